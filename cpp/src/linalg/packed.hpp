// Fixed vectors, interleaved sixteen at a time so that a kernel streams through them.
#pragma once

#include "linalg/matrix.hpp"

namespace softspan {

class Packed {
 public:
  static constexpr Index lanes = simd::panel<float>;

  Packed() = default;
  /// Vectors yet to be set; those of the last panel are zero.
  Packed(Index count, Index depth);
  explicit Packed(const Eigen::Ref<const MatrixOf<float>>& vectors);

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index depth() const { return depth_; }
  [[nodiscard]] Index panels() const { return panels_.rows(); }
  [[nodiscard]] simd::Right<float> right(Index first_panel = 0) const {
    return {panels_.row(first_panel), panels_.stride(), lanes};
  }

  /// Copy consecutive vectors, as rows, in and out.
  void set(Index first, const Eigen::Ref<const MatrixOf<float>>& vectors);
  void get(Index first, Eigen::Ref<MatrixOf<float>> vectors) const;
  /// (1, count).
  [[nodiscard]] Block<float> squared_norms() const;

 private:
  Block<float> panels_;
  Index count_ = 0;
  Index depth_ = 0;
};

}  // namespace softspan
