// Turning images of any size into vectors.
#pragma once

#include <optional>

#include "softspan/frames.hpp"

namespace softspan {

/// The table of extractors. Each has its row in src/extractors/NAME.cpp.
#define SOFTSPAN_EXTRACTORS(X) X(pixels) X(gradients) X(depth)
enum class FeatureKind : std::uint8_t { SOFTSPAN_EXTRACTORS(SOFTSPAN_ENUMERATOR) };

/// Takes grey (height, width) or RGB (height, width, channels) frames; see Frames::from_bgr.
struct SOFTSPAN_API ImageFeatures {
  FeatureKind kind = FeatureKind::pixels;
  /// Side of the square that a frame is averaged down to. Unset: the kind's own default.
  std::optional<int> size;

  /// `size`, or the kind's default. Throws InputError if it is out of range.
  [[nodiscard]] Index side() const;
  /// Values in the vector of one frame.
  [[nodiscard]] Index length() const;
  /// How to lay that vector out: (side, side) if it is itself a picture, else (length).
  [[nodiscard]] std::vector<Index> shape() const;
  /// (frames, length()).
  [[nodiscard]] Table<float> extract(const Frames& frames, const Run& run = {}) const;
};

}  // namespace softspan
