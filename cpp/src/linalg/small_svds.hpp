// Singular values and polar factors of tiny matrices, several at a time.
#pragma once

#include "linalg/packed.hpp"

namespace softspan {

class SmallSvds {
 public:
  static constexpr Index batch = simd::panel<double>;
  /// One number for each matrix of the batch.
  using Lanes = Eigen::Array<double, batch, 1>;

  /// Starts a batch of zero matrices of the given order.
  void reset(Index order, bool with_polar) {
    order_ = order;
    total_ = with_polar ? 2 * order : order;
    values_.assign(order * total_, Lanes::Zero());
    // An identity beside each matrix collects the rotations.
    for (Index i = 0; with_polar && i < order; ++i) at(i, order + i).setOnes();
  }
  /// Fills a matrix's top left corner.
  template <class Derived>
  void set(Index matrix, const Eigen::MatrixBase<Derived>& corner) {
    for (Index i = 0; i < corner.rows(); ++i) {
      for (Index j = 0; j < corner.cols(); ++j) at(i, j)[matrix] = corner(i, j);
    }
  }
  void solve() {
    if (order_ > 1) simd::kernels().orthogonalize(values_[0].data(), order_, order_, total_);
  }

  Lanes singular_value_sums() {
    Lanes sums = Lanes::Zero();
    for (Index i = 0; i < order_; ++i) sums += singular_values(i);
    return sums;
  }

  /// Writes U V^T, for each of the first `count` matrices U S V^T, side by side, leaving out null
  /// singular values.
  void write_polars(Index count, Eigen::Ref<Matrix> out) {
    for (Index k = 0; k < order_; ++k) {
      const Lanes values = singular_values(k);
      const Lanes inverse = (values > 1e-8).select(values.inverse(), 0);
      for (Index j = 0; j < order_; ++j) at(k, j) *= inverse;
    }
    for (Index i = 0; i < order_; ++i) {
      for (Index j = 0; j < order_; ++j) {
        Lanes sum = Lanes::Zero();
        for (Index k = 0; k < order_; ++k) sum += at(k, order_ + i) * at(k, j);
        for (Index matrix = 0; matrix < count; ++matrix) out(i, matrix * order_ + j) = sum[matrix];
      }
    }
  }

 private:
  Lanes& at(Index i, Index j) { return values_[i * total_ + j]; }
  Lanes singular_values(Index i) {
    Lanes energy = Lanes::Zero();
    for (Index j = 0; j < order_; ++j) energy += at(i, j).square();
    return energy.sqrt();
  }

  std::vector<Lanes> values_;
  Index order_ = 0;
  Index total_ = 0;
};

/// The polar factor of each of the square matrices that stand side by side in `blocks`.
inline void polar_factors(const MatrixView& blocks, Eigen::Ref<Matrix> out) {
  const Index order = blocks.rows();
  SmallSvds svds;
  for (Index first = 0; first < blocks.cols(); first += SmallSvds::batch * order) {
    const Index count = std::min(SmallSvds::batch, (blocks.cols() - first) / order);
    svds.reset(order, true);
    for (Index k = 0; k < count; ++k) svds.set(k, blocks.middleCols(first + k * order, order));
    svds.solve();
    svds.write_polars(count, out.middleCols(first, count * order));
  }
}

}  // namespace softspan
