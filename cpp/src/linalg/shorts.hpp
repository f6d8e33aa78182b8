// Products in 16-bit integers: nearly twice float32's rate, on half the memory.
#pragma once

#include "linalg/packed.hpp"
#include "platform/job.hpp"

namespace softspan {

/// A copy of packed vectors, rounded in blocks of `block` values, a multiple of 16.
class Shorts {
 public:
  /// None if the processor or the size makes floats as fast.
  static Shorts where_faster(const Packed& vectors, Index block, const Job& job);

  Shorts() = default;
  /// Vectors yet to be set.
  Shorts(Index count, Index depth, Index block) : depth_(depth), block_(block) {
    panels_.resize(panels_for<float>(count), words_for(depth) * Packed::lanes);
  }
  /// From one of the panels of `vectors`.
  void set(Index panel, const Packed& vectors, Index their_panel) {
    simd::kernels().panel_to_shorts(vectors.right(their_panel).data, depth_, block_,
                                    panels_.row(panel));
  }

  bool empty() const { return panels_.rows() == 0; }
  double bytes() const { return 4 * real(panels_.rows() * panels_.cols()); }
  /// The variance of a product's error, for unit vectors.
  double variance() const { return 8e-11 * std::min(real(block_) / real(depth_), 1.0); }

  /// Rounds the other side of a product: a padded row, or all of a matrix's.
  void round(const float* row, std::int32_t* words) const {
    simd::kernels().to_shorts(row, padded_depth(), block_, words);
  }
  void round(const Padded<float>& rows, Padded<std::int32_t>& out) const {
    make_room(rows.rows(), out);
    for (Index i = 0; i < rows.rows(); ++i) round(rows.row(i), out.row(i));
  }
  void make_room(Index rows, Padded<std::int32_t>& out) const {
    out.resize(rows, words_for(padded_depth()));
  }

  /// out (rows, panels * 16) = those of the rounded rows `a` times those panels' vectors.
  void multiply(simd::Left<std::int32_t> a, Index rows, Index first_panel, Index panels,
                simd::Rows<float> out) const {
    multiply_to(depth_, a, rows, first_panel, panels * Packed::lanes, out);
  }
  /// The same for all of both. `out` must have the product's shape. `lower`: these are a triangle.
  void multiply(const Padded<std::int32_t>& a, Padded<float>& out, const Job& job,
                bool lower = false) const;

 private:
  Index padded_depth() const { return panels_for<float>(depth_) * Packed::lanes; }
  Index words_for(Index depth) const { return (depth + block_ - 1) / block_ + (depth + 1) / 2; }
  void multiply_to(Index depth, simd::Left<std::int32_t> a, Index rows, Index first_panel,
                   Index cols, simd::Rows<float> out) const {
    simd::processor().integers.multiply_shorts(
        a, {panels_.row(first_panel), panels_.stride(), Packed::lanes}, out, rows, words_for(depth),
        cols, block_);
  }

  Padded<std::int32_t> panels_;
  Index depth_ = 0;
  Index block_ = 0;
};

}  // namespace softspan
