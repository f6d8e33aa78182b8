// Histograms of the directions of a square field of 2-D vectors, one to each cell of a grid.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/check.hpp"

namespace softspan {

/// A place between the centres of two neighbouring cells.
struct Between {
  Index cell;
  float next_share;  ///< that of cell + 1
};

/// Where each of `points` evenly spaced points lies among `cells` cells, at least 2.
inline std::vector<Between> spread_over(Index points, Index cells) {
  std::vector<Between> places(points);
  const auto last = real(cells - 1);
  const double step = real(cells) / real(points);
  for (Index i = 0; i < points; ++i) {
    const double place = std::clamp((real(i) + 0.5) * step - 0.5, 0.0, last);
    const double cell = std::min(std::floor(place), last - 1);
    places[i] = {static_cast<Index>(cell), static_cast<float>(place - cell)};
  }
  return places;
}

/// atan2(y, x) + π in bins, from 0 to 32, without the call or branch that would stop vectorising.
inline float direction(float x, float y) {
  // In the first quadrant the angle is π/4 + atan(r). The polynomial is a least-squares fit of
  // atan, good to 3e-6 of a bin and exact on the axes and diagonals.
  const float r =
      (std::abs(y) - std::abs(x)) / (std::abs(y) + std::abs(x) + std::numeric_limits<float>::min());
  const float square = r * r;
  float series = 0;
  for (const float coefficient :
       {-0.033284611F, 0.13344171F, -0.26675002F, 0.40413842F, -0.60380101F, 1.0929348F}) {
    series = series * square + coefficient;
  }
  const float from_vertical = 4 - r * (4 + (1 - square) * series);
  const float from_right = 8 - std::copysign(from_vertical, x);
  return std::abs(16 + std::copysign(from_right, y));
}

/// A vector votes with its length, shared linearly between two bins and 2 × 2 cells.
class DirectionHistograms {
 public:
  /// Bin b is centred on the angle 2πb/bins − π.
  static constexpr Index bins = 32;

  DirectionHistograms(Index side, Index cells)
      : side_(side),
        cells_(cells),
        places_(spread_over(side, cells)),
        lower_bins_(side),
        lower_votes_(side),
        upper_votes_(side),
        row_votes_(cells * padded_bins),
        votes_(cells * cells * bins) {}

  void clear() { std::fill(votes_.begin(), votes_.end(), 0.0F); }
  /// Adds row `y` of the field: `side` vectors, given by their components.
  void add_row(Index y, const float* along, const float* down) {
    for (Index x = 0; x < side_; ++x) {
      const float length = std::sqrt(along[x] * along[x] + down[x] * down[x]);
      const float place = direction(along[x], down[x]);
      const auto bin = static_cast<std::int32_t>(place);
      const float upper_share = place - static_cast<float>(bin);
      lower_bins_[x] = bin;
      lower_votes_[x] = length * (1 - upper_share);
      upper_votes_[x] = length * upper_share;
    }

    std::fill(row_votes_.begin(), row_votes_.end(), 0.0F);
    for (Index x = 0; x < side_; ++x) {
      const auto [cell, right] = places_[x];
      const float lower = lower_votes_[x];
      const float upper = upper_votes_[x];
      float* votes = row_votes_.data() + cell * padded_bins + lower_bins_[x];
      votes[0] += lower * (1 - right);
      votes[1] += upper * (1 - right);
      votes[padded_bins] += lower * right;
      votes[padded_bins + 1] += upper * right;
    }

    const auto [cell_row, below] = places_[y];
    for (Index cell = 0; cell < cells_; ++cell) {
      float* votes = row_votes_.data() + cell * padded_bins;
      votes[0] += votes[bins];
      votes[1] += votes[bins + 1];
      float* upper_cell = votes_.data() + (cell_row * cells_ + cell) * bins;
      float* lower_cell = upper_cell + cells_ * bins;
      for (Index bin = 0; bin < bins; ++bin) upper_cell[bin] += (1 - below) * votes[bin];
      for (Index bin = 0; bin < bins; ++bin) lower_cell[bin] += below * votes[bin];
    }
  }

  /// (cells, cells, bins).
  const std::vector<float>& votes() const { return votes_; }

 private:
  // Votes just short of a full turn go past the last bin, and are wrapped round once a row.
  static constexpr Index padded_bins = bins + 4;
  Index side_;
  Index cells_;
  std::vector<Between> places_;
  std::vector<std::int32_t> lower_bins_;
  std::vector<float> lower_votes_;
  std::vector<float> upper_votes_;
  std::vector<float> row_votes_;
  std::vector<float> votes_;
};

}  // namespace softspan
