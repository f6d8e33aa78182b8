// Exact area averaging of an image: each cell is the mean of what lies under it.
#pragma once

#include <tuple>

#include "extractors/footprint.hpp"
#include "extractors/image.hpp"
#include "linalg/matrix.hpp"

namespace softspan {

/// An averaged image, (1 or 3 colours, cells), on a scale where white is 1 for the integer types.
using Planes = Eigen::Map<const Matrix>;

class AreaAverage {
 public:
  /// Cells down and across, each from 1 to 65,535.
  AreaAverage(Index height, Index width) : rows_(height), columns_(width) {}

  /// Alpha is composited on black. The result lasts until the next call. Throws InputError if the
  /// image holds NaN or infinity.
  Planes operator()(Image image);

 private:
  Planes from_yuv(const Grid& luma, Grid chroma, Index v_offset);
  template <class Pixel>
  void average(const Image& image, double* planes);
  template <class Rows>
  void average_rows(const Rows& rows, double full_scale, double* planes);

  std::vector<Footprint> rows_;
  std::vector<Footprint> columns_;
  bool by_columns_ = false;  // the image in hand is read transposed
  std::vector<double> planes_;
  Matrix yuv_;
  std::vector<std::uint16_t> byte_sums_;
  std::tuple<std::vector<std::uint32_t>, std::vector<double>> column_sums_;
};

}  // namespace softspan
