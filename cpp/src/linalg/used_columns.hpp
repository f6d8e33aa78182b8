// The columns that are not zero throughout, as a masked background is.
#pragma once

#include "linalg/matrix.hpp"

namespace softspan {

class UsedColumns {
 public:
  template <class Rows>
  explicit UsedColumns(const Rows& rows) : all_(rows.cols()) {
    MatrixOf<typename Rows::Scalar> peaks = MatrixOf<typename Rows::Scalar>::Zero(1, all_);
    for (Index i = 0; i < rows.rows() && (i % 8 != 1 || peaks.minCoeff() == 0); ++i)
      peaks = peaks.cwiseMax(rows.row(i).cwiseAbs());
    for (Index j = 0; j < all_; ++j) {
      if (peaks(0, j) != 0) used_.push_back(j);
    }
  }

  Index count() const { return length(used_); }
  bool are_all() const { return count() == all_; }

  /// Those columns alone, and back among the zeros.
  Matrix narrow(const MatrixView& rows) const {
    Matrix part(rows.rows(), count());
    narrow(rows, part);
    return part;
  }
  /// Into the first columns of `out`, which may be `rows` itself.
  template <class Rows, class Out>
  void narrow(const Rows& rows, Out& out) const {
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = 0; j < count(); ++j) out(i, j) = rows(i, used_[j]);
    }
  }
  Matrix widen(const Matrix& rows) const {
    Matrix wide = Matrix::Zero(rows.rows(), all_);
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = 0; j < count(); ++j) wide(i, used_[j]) = rows(i, j);
    }
    return wide;
  }

  /// The same on both sides of a lower triangle.
  Matrix narrow_square(const Matrix& lower) const { return lower(used_, used_); }
  template <class Lower>
  void add_lower(const Lower& lower, Matrix& wide) const {
    for (Index i = 0; i < count(); ++i) {
      for (Index j = 0; j <= i; ++j) wide(used_[i], used_[j]) += lower(i, j);
    }
  }

 private:
  Index all_;
  std::vector<Index> used_;
};

}  // namespace softspan
