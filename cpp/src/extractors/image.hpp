// One frame, checked to be an image.
#pragma once

#include <cstring>

#include "softspan/frames.hpp"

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
  static Image first_of(const Frames& frames);

  [[nodiscard]] const char* row(Index y) const { return data + y * row_stride; }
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
