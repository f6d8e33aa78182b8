// Kobayashi's Eqs. 18 and 19. For rows A, stacked from blocks of orthogonal rows no longer than 1,
// each eigenpair (sigma, q) of K = A A^T + diag(1 - |a_i|^2) gives a vector A^T q / sqrt(sigma).
#pragma once

#include "linalg/dense.hpp"
#include "softspan/model.hpp"

namespace softspan {

constexpr double null_eigenvalue = 1e-10;  ///< its vector is 0 / 0

struct Solution {
  /// Those not cut. Only their scatter is defined: they may come rotated among themselves.
  Matrix vectors;
  Spectrum spectrum;  ///< of every vector, cut or not; empty if the route does not find it
};

/// The vectors of squared norm above `epsilon`, as orthogonal rows.
Solution vectors_longer_than(double epsilon, const Matrix& rows, const Job& job);
/// The vectors of eigenvalue below `tau`, in no more rows than there are features.
Solution vectors_below(double tau, const std::vector<MatrixView>& blocks, const Job& job);

// Its routes, for rows of that slack, 1 - |a|^2.

/// In float32; none if too few vectors are kept for that to be accurate.
std::optional<Solution> solve_in_single(const Matrix& rows, const Vector& slack, double tau,
                                        const Job& job);

/// These give only the lower triangle of the vectors' scatter, and need at least this slack.
constexpr double least_slack = 1e-10;
/// From the scatter of all the vectors, less those that are cut. `fills`: the rest span the space.
Matrix solve_by_complement(const Matrix& rows, const Vector& slack, double tau, bool fills,
                           const Job& job);
/// Linear in the rows. It offers the scatter to `suffices`, and if that says no, one that takes
/// longer and cuts the strongest directions more cleanly.
void filter_constrained(const Matrix& rows, const Vector& slack, double tau, const Job& job,
                        const std::function<bool(const Matrix&)>& suffices);
/// I less the scatter of all the vectors.
Matrix inverse_at_zero(const Matrix& rows, const Vector& slack, const Job& job);

}  // namespace softspan
