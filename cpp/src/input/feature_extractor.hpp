// One image at a time into ImageFeatures' vector.
#pragma once

#include "softspan/image_features.hpp"

namespace softspan {

/// Holds scratch memory: one to a thread. Allocates only when a frame is larger than any before.
class FeatureExtractor {
 public:
  explicit FeatureExtractor(const ImageFeatures& features);

  /// Writes features.length() values for the first frame of `image`. Throws InputError with the
  /// cause alone (a shape that is no image, NaN, ...): the caller adds the set and frame.
  void extract(const Frames& image, float* out);
};

}  // namespace softspan
