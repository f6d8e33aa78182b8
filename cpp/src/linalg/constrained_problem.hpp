// Kobayashi's Eqs. 18 and 19. For rows A, stacked from blocks of orthogonal rows no longer than 1,
// each eigenpair (sigma, q) of K = A A^T + diag(1 - |a_i|^2) gives a vector A^T q / sqrt(sigma).
#pragma once

#include "linalg/dense.hpp"
#include "softspan/model.hpp"

namespace softspan {

struct Solution {
  /// Those not cut. Only their scatter is defined: they may come rotated among themselves.
  Matrix vectors;
  Spectrum spectrum;  ///< of every vector, cut or not; empty if the route does not find it
};

/// The vectors of squared norm above `epsilon`, as orthogonal rows.
Solution vectors_longer_than(double epsilon, const Matrix& rows, const Job& job);
/// The vectors of eigenvalue below `tau`, in no more rows than there are features.
Solution vectors_below(double tau, const std::vector<MatrixView>& blocks, const Job& job);

/// One of its routes, linear in the rows. Eigenvalues within a millionth of tau count in part.
Matrix filter_constrained(const std::vector<MatrixView>& blocks, double tau, const Job& job);

}  // namespace softspan
