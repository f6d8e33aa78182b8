// The two layouts that the SIMD kernels read.
#pragma once

#include "linalg/matrix.hpp"
#include "platform/memory.hpp"
#include "platform/simd/kernels.hpp"

namespace softspan {

template <class T>
constexpr Index panels_for(Index cols) {
  return (cols + simd::panel<T> - 1) / simd::panel<T>;
}

/// A matrix for the SIMD kernels: aligned rows, padded with zeros to whole panels. Its memory only
/// grows, so reusing one allocates nothing.
template <class T>
class Padded {
 public:
  Padded() = default;
  Padded(Index rows, Index cols) { resize(rows, cols); }
  template <class Derived>
  explicit Padded(const Eigen::MatrixBase<Derived>& values) {
    assign(values);
  }
  template <class Derived>
  void assign(const Eigen::MatrixBase<Derived>& values) {
    resize(values.rows(), values.cols());
    view() = values.template cast<T>();
  }

  /// Leaves the values unspecified.
  void resize(Index rows, Index cols) {
    const Index padded = panels_for<T>(cols) * simd::panel<T>;
    // Rows a multiple of 1 KiB apart would compete for the same cache lines.
    const Index stride = padded + (rows > 1 && padded * sizeof(T) % 1024 == 0 ? simd::panel<T> : 0);
    if (rows * stride > capacity_ || !data_) {
      // With room for that extra panel in any case, no smaller shape needs more.
      const Index capacity = rows * (padded + simd::panel<T>);
      data_ = allocate_aligned(capacity * sizeof(T));
      capacity_ = capacity;
    }
    rows_ = rows;
    cols_ = cols;
    stride_ = stride;
    for (Index i = 0; i < rows_ && cols_ < padded_cols(); ++i)
      std::fill(row(i) + cols_, row(i) + padded_cols(), T{});
  }
  /// Drops the rows after those.
  void keep_rows(Index rows) { rows_ = rows; }
  void reset(Index rows, Index cols) {
    resize(rows, cols);
    std::fill_n(row(0), rows * stride_, T{});
  }

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index stride() const { return stride_; }
  Index panels() const { return panels_for<T>(cols_); }
  Index padded_cols() const { return panels() * simd::panel<T>; }
  T* row(Index i) { return static_cast<T*>(data_.get()) + i * stride_; }
  const T* row(Index i) const { return static_cast<T*>(data_.get()) + i * stride_; }

  using View = Eigen::Map<MatrixOf<T>, Eigen::Unaligned, Eigen::OuterStride<>>;
  using ConstView = Eigen::Map<const MatrixOf<T>, Eigen::Unaligned, Eigen::OuterStride<>>;
  View view() { return {row(0), rows_, cols_, Eigen::OuterStride<>(stride_)}; }
  ConstView view() const { return {row(0), rows_, cols_, Eigen::OuterStride<>(stride_)}; }

  /// As a kernel's operand, from a row or a panel on.
  simd::Left<T> left(Index first = 0) const { return {row(first), stride_, 1}; }
  simd::Right<T> right(Index first_panel = 0) const {
    return {row(0) + first_panel * simd::panel<T>, simd::panel<T>, stride_};
  }
  simd::Rows<const T> in(Index first = 0) const { return {row(first), stride_}; }
  simd::Rows<T> out(Index first = 0) { return {row(first), stride_}; }

 private:
  Memory data_;
  Index capacity_ = 0;
  Index rows_ = 0;
  Index cols_ = 0;
  Index stride_ = 0;
};

/// Fixed vectors, interleaved sixteen at a time so that a kernel streams through them.
class Packed {
 public:
  static constexpr Index lanes = simd::panel<float>;

  Packed() = default;
  /// Vectors yet to be set; those of the last panel are zero.
  Packed(Index count, Index depth)
      : panels_(panels_for<float>(count), depth * lanes), count_(count), depth_(depth) {
    if (count > 0) panels_.view().bottomRows(1).setZero();
  }
  explicit Packed(const Eigen::Ref<const MatrixOf<float>>& vectors)
      : Packed(vectors.rows(), vectors.cols()) {
    set(0, vectors);
  }

  Index count() const { return count_; }
  Index depth() const { return depth_; }
  Index panels() const { return panels_.rows(); }
  simd::Right<float> right(Index first_panel = 0) const {
    return {panels_.row(first_panel), panels_.stride(), lanes};
  }

  /// Copy consecutive vectors, as rows, in and out. `scales`, if given, multiply them.
  void set(Index first, const Eigen::Ref<const MatrixOf<float>>& vectors,
           const float* scales = nullptr);
  void get(Index first, Eigen::Ref<MatrixOf<float>> vectors) const;
  MatrixOf<float> rows() const {
    MatrixOf<float> all(count_, depth_);
    get(0, all);
    return all;
  }
  /// (1, count).
  Padded<float> squared_norms() const {
    Padded<float> norms(1, count_);
    for (Index p = 0; p < panels(); ++p)
      simd::kernels().column_energy({panels_.row(p), lanes}, depth_, 1, norms.row(0) + p * lanes);
    return norms;
  }

 private:
  Padded<float> panels_;
  Index count_ = 0;
  Index depth_ = 0;
};

}  // namespace softspan
