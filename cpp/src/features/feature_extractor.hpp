// One image at a time into ImageFeatures' vector.
#pragma once

#include "features/depth_relief.hpp"
#include "features/grey_pixels.hpp"
#include "features/oriented_gradients.hpp"
#include "softspan/image_features.hpp"

namespace softspan {

/// Holds scratch memory: one to a thread. Allocates only when a frame is larger than any before.
class FeatureExtractor {
 public:
  explicit FeatureExtractor(const ImageFeatures& features);

  /// Writes features.length() values for the first frame of `image`. Throws InputError with the
  /// cause alone (a shape that is no image, NaN, ...): the caller adds the set and frame.
  void extract(const Frames& image, float* out);

 private:
  using Kind = std::variant<GreyPixels, OrientedGradients, DepthRelief>;
  static Kind kind_for(const ImageFeatures& features);

  Kind kind_;
};

}  // namespace softspan
