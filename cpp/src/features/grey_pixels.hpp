// FeatureKind::pixels: the averaged image in grey, row by row.
#pragma once

#include "features/area_average.hpp"

namespace softspan {

class GreyPixels {
 public:
  explicit GreyPixels(Index side) : area_(side * side), average_(side) {}

  void extract(const Image& image, float* out);

 private:
  Index area_;
  AreaAverage average_;
};

}  // namespace softspan
