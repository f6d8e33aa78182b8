// One frame, checked to be an image.
#pragma once

#include <cstring>

#include "support/check.hpp"

namespace softspan {

/// Strides are in bytes, of any sign and alignment.
struct Image {
  const char* data;
  Scalar scalar;
  Index height;
  Index width;
  Index colours;  ///< 1 or 3
  bool alpha;     ///< one more channel follows the colours
  Index row_stride;
  Index pixel_stride;
  Index channel_stride;

  /// The first of `frames`. Throws InputError if its shape is no image's.
  static Image first_of(const Frames& frames) {
    const Index height = frames.shape[0];
    const Index width = frames.shape[1];
    const Index channels = frames.axes == 3 ? frames.shape[2] : 1;
    require(frames.axes >= 2 && frames.axes <= 3 && channels >= 1 && channels <= 4,
            "an image has the shape (height, width) or (height, width, 1 to 4 channels), not ",
            frames);
    require(frames.count > 0 && height > 0 && width > 0 && frames.data != nullptr,
            "the image of shape ", frames, " is empty");
    require(height <= limits::image_pixels / width, "the image of shape ", frames,
            " is past the limit of ", limits::image_pixels, " pixels");
    return {static_cast<const char*>(frames.data),
            frames.scalar,
            height,
            width,
            channels < 3 ? 1 : 3,
            channels % 2 == 0,
            frames.strides[0],
            frames.strides[1],
            channels == 1 ? 0 : frames.strides[2]};
  }

  const char* row(Index y) const { return data + y * row_stride; }
};

/// The value at an address that need not be aligned.
template <class T>
T load(const char* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

/// Calls `action` with a zero of the type that `scalar` names.
template <class Action>
void with_pixel_type(Scalar scalar, const Action& action) {
  switch (scalar) {
    case Scalar::uint8:
      return action(std::uint8_t{});
    case Scalar::uint16:
      return action(std::uint16_t{});
    case Scalar::float32:
      return action(float{});
    case Scalar::float64:
      return action(double{});
  }
  throw InputError("unknown pixel type");
}

}  // namespace softspan
