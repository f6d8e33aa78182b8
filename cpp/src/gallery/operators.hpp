// A basis B as its operator M = B^T B = V Omega^2 V^T. Two sets' similarity is the inner product of
// their operators: L (L + 1) / 2 multiplications whatever their ranks.
#pragma once

#include "linalg/products.hpp"

namespace softspan {

constexpr Index operator_size(Index dimensions) { return dimensions * (dimensions + 1) / 2; }

/// Writes M's lower triangle, with the diagonal over the root of 2, so that the dot product of two
/// is half the similarity.
inline void write_operator(const Block<float>& basis, Block<float>& scratch, float* out) {
  constexpr Index strip = 16;
  scratch.reset(strip, basis.cols());
  for (Index first = 0; first < basis.cols(); first += strip) {
    const Index width = std::min(strip, basis.cols() - first);
    scatter_strip(basis, 0, basis.rows(), first, width, scratch.out(), false);
    for (Index i = 0; i < width; ++i) scratch.row(i)[first + i] *= 0.70710678F;
    for (Index i = 0; i < width; ++i) out = std::copy_n(scratch.row(i), first + i + 1, out);
  }
}

}  // namespace softspan
