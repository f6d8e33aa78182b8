#include "linalg/packed.hpp"

namespace softspan {
namespace {

// Calls copy(row, k, panel, place) for every element, in tiles that stay in the first-level cache.
template <class Copy>
void for_elements(Index first, Index count, Index depth, const Copy& copy) {
  constexpr Index tile = 256;
  for (Index start = 0; start < depth; start += tile) {
    const Index end = std::min(depth, start + tile);
    for (Index row = 0; row < count; ++row) {
      const Index panel = (first + row) / Packed::lanes;
      const Index lane = (first + row) % Packed::lanes;
      for (Index k = start; k < end; ++k) copy(row, k, panel, k * Packed::lanes + lane);
    }
  }
}

}  // namespace

Packed::Packed(Index count, Index depth) : count_(count), depth_(depth) {
  panels_.resize(panels_for<float>(count), depth * lanes);
  if (count > 0) panels_.view().bottomRows(1).setZero();
}

Packed::Packed(const Eigen::Ref<const MatrixOf<float>>& vectors)
    : Packed(vectors.rows(), vectors.cols()) {
  set(0, vectors);
}

void Packed::set(Index first, const Eigen::Ref<const MatrixOf<float>>& vectors) {
  for_elements(first, vectors.rows(), depth_, [&](Index row, Index k, Index panel, Index place) {
    panels_.row(panel)[place] = vectors(row, k);
  });
}

void Packed::get(Index first, Eigen::Ref<MatrixOf<float>> vectors) const {
  for_elements(first, vectors.rows(), depth_, [&](Index row, Index k, Index panel, Index place) {
    vectors(row, k) = panels_.row(panel)[place];
  });
}

Padded<float> Packed::squared_norms() const {
  Padded<float> norms(1, count_);
  for (Index p = 0; p < panels(); ++p) {
    simd::kernels().column_energy({panels_.row(p), lanes}, depth_, 1, norms.row(0) + p * lanes);
  }
  return norms;
}

}  // namespace softspan
