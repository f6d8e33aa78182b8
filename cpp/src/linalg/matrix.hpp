// Matrix types. Vectors are rows throughout.
#pragma once

#include <Eigen/Core>
#include <algorithm>

#include "linalg/memory.hpp"
#include "simd/kernels.hpp"
#include "softspan/common.hpp"

namespace softspan {

template <class T>
using MatrixOf = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Matrix = MatrixOf<double>;
using Vector = Eigen::VectorXd;
using RowVector = Eigen::RowVectorXd;
using MatrixView = Eigen::Ref<const Matrix>;

template <class T>
constexpr Index panels_for(Index cols) {
  return (cols + simd::panel<T> - 1) / simd::panel<T>;
}

/// A matrix for the SIMD kernels: aligned rows, padded with zeros to whole panels. Its memory only
/// grows, so reusing one allocates nothing.
template <class T>
class Block {
 public:
  Block() = default;
  Block(Index rows, Index cols) { resize(rows, cols); }
  template <class Derived>
  explicit Block(const Eigen::MatrixBase<Derived>& values) : Block(values.rows(), values.cols()) {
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
    clear_padding();
  }
  void clear_padding() {
    for (Index i = 0; i < rows_ && cols_ < padded_cols(); ++i)
      std::fill(row(i) + cols_, row(i) + padded_cols(), T{});
  }
  void reset(Index rows, Index cols) {
    resize(rows, cols);
    std::fill_n(row(0), rows * stride_, T{});
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index stride() const { return stride_; }
  [[nodiscard]] Index panels() const { return panels_for<T>(cols_); }
  [[nodiscard]] Index padded_cols() const { return panels() * simd::panel<T>; }
  T* row(Index i) { return static_cast<T*>(data_.get()) + i * stride_; }
  [[nodiscard]] const T* row(Index i) const { return static_cast<T*>(data_.get()) + i * stride_; }

  using View = Eigen::Map<MatrixOf<T>, Eigen::Unaligned, Eigen::OuterStride<>>;
  using ConstView = Eigen::Map<const MatrixOf<T>, Eigen::Unaligned, Eigen::OuterStride<>>;
  View view() { return {row(0), rows_, cols_, Eigen::OuterStride<>(stride_)}; }
  [[nodiscard]] ConstView view() const {
    return {row(0), rows_, cols_, Eigen::OuterStride<>(stride_)};
  }

  /// As a kernel's operand, from a row or a panel on.
  [[nodiscard]] simd::Left<T> left(Index first = 0) const { return {row(first), stride_, 1}; }
  [[nodiscard]] simd::Right<T> right(Index first_panel = 0) const {
    return {row(0) + first_panel * simd::panel<T>, simd::panel<T>, stride_};
  }
  [[nodiscard]] simd::Rows<const T> in(Index first = 0) const { return {row(first), stride_}; }
  simd::Rows<T> out(Index first = 0) { return {row(first), stride_}; }

 private:
  Memory data_;
  Index capacity_ = 0;
  Index rows_ = 0;
  Index cols_ = 0;
  Index stride_ = 0;
};

template <class T, class Derived>
Table<T> to_table(const Eigen::MatrixBase<Derived>& values) {
  Table<T> table(values.rows(), values.cols());
  Eigen::Map<MatrixOf<T>>(table.values.data(), table.rows, table.cols) = values.template cast<T>();
  return table;
}

inline std::vector<double> to_vector(const Vector& values) {
  return {values.data(), values.data() + values.size()};
}

}  // namespace softspan
