// FeatureKind::depth: a depth image's relief, whatever its unit and distance from the camera.
#pragma once

#include "features/footprint.hpp"
#include "features/image.hpp"

namespace softspan {

/// A cell's depth d is the area average of the readings under it. Its value is
/// 1 + clamp((median − d) / (3 · mean |d − median|), −1, 1), or 0 if only holes lie under it.
/// A hole is 0, NaN, infinity or a transparent pixel.
class DepthRelief {
 public:
  explicit DepthRelief(Index side);

  void extract(const Image& image, float* out);

 private:
  template <class Pixel>
  void average_readings(const Image& image);

  Index side_;
  std::vector<Footprint> down_;
  std::vector<Footprint> across_;
  std::vector<double> depths_;  ///< (side, side); 0 for a hole
  std::vector<double> ranked_;  ///< the same without holes, for the median
};

}  // namespace softspan
