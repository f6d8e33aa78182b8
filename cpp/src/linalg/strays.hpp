// Rows so far from the rest that one of them would set any mean or spread alone.
#pragma once

#include "linalg/matrix.hpp"

namespace softspan {

/// The value that has `share` of the others below it.
inline double quantile(Vector values, double share) {
  double* const place = values.data() + static_cast<Index>(share * real(values.size() - 1));
  std::nth_element(values.data(), place, values.data() + values.size());
  return *place;
}

/// `count` evenly spaced numbers below `total`, or all of them.
inline std::vector<Index> spaced(Index total, Index count) {
  std::vector<Index> places(std::min(total, count));
  for (Index i = 0; i < length(places); ++i) places[i] = i * total / length(places);
  return places;
}

/// A stray is over five times as far from the rows' median as nine in ten of them.
class StrayTest {
 public:
  /// `spreads`, if given, add to each row's squared distance.
  explicit StrayTest(const Matrix& rows, const Vector& spreads = {})
      : centre_(medians(rows(spaced(rows.rows(), 17), Eigen::all))) {
    limit_ = 25 * quantile(squares(rows, spreads), 0.9);
  }

  /// The places of the rows that are no strays.
  std::vector<Index> typical(const Matrix& rows, const Vector& spreads = {}) const {
    const Vector distances = squares(rows, spreads);
    std::vector<Index> places;
    for (Index i = 0; i < rows.rows(); ++i) {
      if (limit_ == 0 || distances[i] <= limit_) places.push_back(i);
    }
    return places;
  }

 private:
  // A partial selection sort of all the columns at once.
  static RowVector medians(Matrix some) {
    const Index middle = (some.rows() - 1) / 2;
    RowVector least(some.cols());
    for (Index i = 0; i <= middle; ++i) {
      least = some.row(i);
      for (Index k = i + 1; k < some.rows(); ++k) {
        for (Index j = 0; j < some.cols(); ++j) {
          const double other = some(k, j);
          some(k, j) = std::max(least[j], other);
          least[j] = std::min(least[j], other);
        }
      }
    }
    return least;
  }
  Vector squares(const Matrix& rows, const Vector& spreads) const {
    const Vector distances = (rows.rowwise() - centre_).rowwise().squaredNorm();
    return spreads.size() > 0 ? Vector(distances + spreads) : distances;
  }

  RowVector centre_;
  double limit_;
};

}  // namespace softspan
