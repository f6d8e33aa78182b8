// Which pixels of a row or column lie under each cell of the averaged square.
#pragma once

#include "support/check.hpp"

namespace softspan {

/// A pixel is `side` units long and a cell `pixels` units, so every overlap is a whole number.
/// The pixels between `first` and `last` lie wholly in the cell, and weigh `side`.
struct Footprint {
  Index first;
  Index last;
  std::uint16_t first_weight;
  std::uint16_t last_weight;  ///< 0 if last == first

  Index weight(Index pixel, Index side) const {
    if (pixel == first) return first_weight;
    return pixel == last ? last_weight : side;
  }
};

/// Lays the cells evenly over `pixels` pixels.
inline void lay_over(Index pixels, std::vector<Footprint>& cells) {
  const auto side = length(cells);
  for (Index cell = 0; cell < side; ++cell) {
    const Index begin = cell * pixels;
    const Index end = begin + pixels;
    const Index first = begin / side;
    const Index last = (end - 1) / side;
    cells[cell] = {first, last,
                   static_cast<std::uint16_t>(first == last ? pixels : (first + 1) * side - begin),
                   static_cast<std::uint16_t>(first == last ? 0 : end - last * side)};
  }
}

}  // namespace softspan
