// The principal axes of many rows, which need never be held all at once.
#pragma once

#include "linalg/dense.hpp"

namespace softspan {

/// A matrix as consecutive parts, each made when it is needed.
struct RowParts {
  Index cols;
  std::vector<Index> sizes;
  std::function<Matrix(Index part)> make;

  /// A view of blocks, which must outlive it.
  static RowParts of(std::vector<MatrixView> blocks);
};

/// As principal_axes, in float32 unless that would be too coarse for the least of them. Eigenvalues
/// up to `least` are not wanted. `trace`, if given, receives the sum of all of them.
Eigenpairs strong_axes(const RowParts& rows, Index most, double floor, const Job& job, double share,
                       double least, double* trace = nullptr);

/// Rows that whiten the scatter of `rows` within its range, with `ridge` times its mean eigenvalue
/// added to each.
Matrix soft_whitener(const RowParts& rows, double ridge, const Job& job);

}  // namespace softspan
