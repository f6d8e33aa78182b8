// Kernels, and the samples of frames that span their spaces.
#pragma once

#include "linalg/dense.hpp"
#include "softspan/options.hpp"

namespace softspan {

/// A kernel on vectors that have been multiplied by the root of gamma.
struct UnitKernel {
  Kernel kind;
  int degree = 1;

  constexpr explicit UnitKernel(Kernel of_kind = Kernel::linear) : kind(of_kind) {}
  explicit UnitKernel(const Options& options)
      : kind(options.kernel.value_or(Kernel::linear)), degree(options.degree) {}
  /// Turns the lower triangle of a Gram matrix into that of the kernel matrix.
  void apply(Eigen::Ref<Matrix> lower) const;
  /// The whole kernel matrix of some points.
  Matrix matrix(const Matrix& points, const Job& job) const;
  static void require_in_range(bool holds);
};

/// `count` of the numbers below `total`, ascending, or all of them; the same on every platform.
std::vector<Index> sample_below(Index total, Index count, std::uint32_t seed);

}  // namespace softspan
