// Turning images of any size into vectors.
#pragma once

#include <optional>

#include "softspan/frames.hpp"

namespace softspan {

enum class FeatureKind : std::uint8_t { pixels, gradients, depth };

/// Takes grey (height, width) or RGB (height, width, channels) frames; see Frames::from_bgr.
struct SOFTSPAN_API ImageFeatures {
  FeatureKind kind = FeatureKind::pixels;
  /// Side of the square that a frame is averaged down to. Unset: the kind's own default.
  std::optional<int> size;

  /// `size`, or the kind's default. Throws InputError if it is out of range.
  [[nodiscard]] Index side() const;
  /// Values in the vector of one frame.
  [[nodiscard]] Index length() const;
  /// (frames, length()).
  [[nodiscard]] Table<float> extract(const Frames& frames, const Run& run = {}) const;
};

}  // namespace softspan
