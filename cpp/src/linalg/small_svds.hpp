// Singular values and polar factors of tiny matrices, several at a time.
#pragma once

#include "linalg/packed.hpp"

namespace softspan {

class SmallSvds {
 public:
  static constexpr Index batch = simd::panel<double>;
  /// One number for each matrix of the batch.
  using Lanes = Eigen::Array<double, batch, 1>;

  /// Solves `count` matrices of the given order, whose top left corners are corner(k).
  template <class Corner>
  void solve(Index order, bool with_polar, Index count, const Corner& corner) {
    total_ = with_polar ? 2 * order : order;
    values_.assign(order * total_, Lanes::Zero());
    // An identity beside each matrix collects the rotations.
    for (Index i = 0; with_polar && i < order; ++i) at(i, order + i).setOnes();
    for (Index k = 0; k < count; ++k) {
      const auto matrix = corner(k);
      for (Index i = 0; i < matrix.rows(); ++i) {
        for (Index j = 0; j < matrix.cols(); ++j) at(i, j)[k] = matrix(i, j);
      }
    }
    if (order > 1) simd::kernels().orthogonalize(values_[0].data(), order, order, total_);
    singular_values.assign(order, Lanes::Zero());
    for (Index i = 0; i < order; ++i) {
      for (Index j = 0; j < order; ++j) singular_values[i] += at(i, j).square();
      singular_values[i] = singular_values[i].sqrt();
    }
  }

  /// Row i holds a singular value times its right vector, and then its left vector.
  Lanes& at(Index i, Index j) { return values_[i * total_ + j]; }
  std::vector<Lanes> singular_values;

 private:
  std::vector<Lanes> values_;
  Index total_ = 0;
};

/// U V^T for each of the square matrices U S V^T that stand side by side in `blocks`, leaving out
/// null singular values.
inline void polar_factors(const MatrixView& blocks, Eigen::Ref<Matrix> out) {
  const Index order = blocks.rows();
  SmallSvds svds;
  for (Index first = 0; first < blocks.cols(); first += SmallSvds::batch * order) {
    const Index count = std::min(SmallSvds::batch, (blocks.cols() - first) / order);
    svds.solve(order, true, count,
               [&](Index k) { return blocks.middleCols(first + k * order, order); });
    for (auto& values : svds.singular_values) values = (values > 1e-8).select(values.inverse(), 0);
    for (Index i = 0; i < order; ++i) {
      for (Index j = 0; j < order; ++j) {
        SmallSvds::Lanes sum = SmallSvds::Lanes::Zero();
        for (Index k = 0; k < order; ++k)
          sum += svds.at(k, order + i) * svds.singular_values[k] * svds.at(k, j);
        for (Index k = 0; k < count; ++k) out(i, first + k * order + j) = sum[k];
      }
    }
  }
}

}  // namespace softspan
