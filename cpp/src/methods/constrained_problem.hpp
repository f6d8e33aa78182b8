// The eigenproblem that gCMSM solves within each class and then between them (Eq. 18):
// K = A A^T + diag(1 - |a_i|^2), for stacked blocks A of orthogonal rows no longer than 1.
// An eigenpair (sigma, q) gives the vector A^T q / sqrt(sigma).
#pragma once

#include "linalg/dense.hpp"
#include "softspan/model.hpp"

namespace softspan {

/// Eigenvalues up to this are null: their vectors are 0 / 0.
constexpr double null_eigenvalue = 1e-10;

/// Which vectors to keep.
struct Cut {
  double longer = 0;                                       ///< squared norm
  double below = std::numeric_limits<double>::infinity();  ///< eigenvalue
};

struct Solution {
  Matrix vectors;
  Spectrum spectrum;  ///< of every vector, cut or not
};

Solution solve_constrained(const Matrix& rows, Cut cut, const Job& job);

/// Orthogonal rows with the same scatter, less those of squared norm up to `longer`.
Matrix orthogonal_rows(const Matrix& rows, double longer, const Job& job);

/// Rows D^T with the same D D^T as solve_constrained's for eigenvalues below `tau`, in time linear
/// in the rows. Eigenvalues within a millionth of tau count in part.
Matrix filter_constrained(const std::vector<const Matrix*>& blocks, double tau, const Job& job);
/// Whether that is quicker, for so many rows.
bool filter_pays(Index rows, Index dimensions);

}  // namespace softspan
