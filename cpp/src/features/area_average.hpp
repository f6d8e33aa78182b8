// Exact area averaging of an image to a square: each cell is the mean of what lies under it.
#pragma once

#include <tuple>

#include "features/footprint.hpp"
#include "features/image.hpp"

namespace softspan {

/// An averaged image, on a scale where white is 1 for the integer types.
struct Square {
  const double* values;  ///< (colours, side, side)
  Index colours;         ///< 1 or 3
  Index side;

  /// The largest magnitude among the values.
  [[nodiscard]] double peak() const;
};

class AreaAverage {
 public:
  explicit AreaAverage(Index side);

  /// Alpha is composited on black. The result lasts until the next call. Throws InputError if the
  /// image holds NaN or infinity.
  Square operator()(Image image);

 private:
  template <class Pixel>
  void average(const Image& image, double* planes);
  template <class Rows>
  void average_rows(const Rows& rows, double full_scale, double* planes);

  Index side_;
  std::vector<Footprint> down_;
  std::vector<Footprint> across_;
  std::vector<double> planes_;
  std::vector<std::uint16_t> byte_sums_;
  std::tuple<std::vector<std::uint32_t>, std::vector<double>> column_sums_;
};

}  // namespace softspan
