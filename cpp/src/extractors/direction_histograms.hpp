// Histograms of the directions of a square field of 2-D vectors, one to each cell of a grid.
#pragma once

#include <vector>

#include "softspan/common.hpp"

namespace softspan {

/// A place between the centres of two neighbouring cells.
struct Between {
  Index cell;
  float next_share;  ///< that of cell + 1
};

/// Where each of `points` evenly spaced points lies among `cells` cells, at least 2.
std::vector<Between> spread_over(Index points, Index cells);

/// A vector votes with its length, shared linearly between two bins and 2 × 2 cells.
class DirectionHistograms {
 public:
  /// Bin b is centred on the angle 2πb/bins − π.
  static constexpr Index bins = 32;

  DirectionHistograms(Index side, Index cells);

  void clear();
  /// Adds row `y` of the field: `side` vectors, given by their components.
  void add_row(Index y, const float* along, const float* down);
  /// (cells, cells, bins).
  [[nodiscard]] const std::vector<float>& votes() const { return votes_; }

 private:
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
