// Matrix types. Vectors are rows throughout.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "support/check.hpp"

namespace softspan {

template <class T>
using MatrixOf = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Matrix = MatrixOf<double>;
using Vector = Eigen::VectorXd;
using RowVector = Eigen::RowVectorXd;
using MatrixView = Eigen::Ref<const Matrix>;

/// Consecutive rows of a matrix.
struct Span {
  Index first;
  Index count;
};

/// Eigenvalues below this share of the greatest are rounding error in float64.
constexpr double rank_tolerance = 1e-12;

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
