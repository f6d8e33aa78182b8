// The eigenvalues of diag(poles) + z z^T: the roots of f(x) = 1 + sum_i z_i^2 / (pole_i - x).
#pragma once

#include "linalg/gap_tree.hpp"

namespace softspan {

/// One root in each gap. It is held as an offset from the nearer pole, so that its distance from
/// any pole has full relative accuracy.
struct SecularRoots {
  Vector origins;
  Vector offsets;

  /// Root i - x.
  double beyond(Index i, double x) const { return (origins[i] - x) + offsets[i]; }
};

/// `poles` ascend strictly and end with an extra one, of no weight, at least 2 |z|^2 further on.
/// `weights` are the z_i^2, all positive.
SecularRoots secular_roots(const Vector& poles, const Vector& weights, const Job& job);

/// The weights for which these roots are exact, by Loewner's formula. Eigenvectors made from them
/// are orthogonal however close the roots are (Gu and Eisenstat).
Vector exact_weights(const Vector& poles, const SecularRoots& roots, const Job& job);

}  // namespace softspan
