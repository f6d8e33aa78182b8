// One frame, checked to be an image.
#pragma once

#include <cstring>

#include "support/check.hpp"

namespace softspan {

constexpr Index item_size(Scalar scalar) { return Index{1} << static_cast<int>(scalar); }

/// A floating-point image with a value above this is taken to run to 255, not to 1.
constexpr float past_unit_white = 2;

/// Strides are in bytes, of any sign and alignment.
struct Grid {
  const char* data;
  Index height;
  Index width;
  Index row_stride;
  Index pixel_stride;

  const char* row(Index y) const { return data + y * row_stride; }
  void crop(const Box& box) {
    *this = {row(box.y) + box.x * pixel_stride, box.height, box.width, row_stride, pixel_stride};
  }
  /// A quarter turn anticlockwise.
  void turn() {
    *this = {data + (width - 1) * pixel_stride, width, height, -pixel_stride, row_stride};
  }
};

struct Image : Grid {
  Scalar scalar;
  Index colours;  ///< 1 or 3
  bool alpha;     ///< one more channel follows the colours
  Index channel_stride;
  /// For YUV, whose luma is the image's own grid: the coarser one of U, and the way from U to V.
  std::optional<Grid> u = {};
  Index v_offset = 0;
  bool floats_run_to_255 = false;  ///< as in Frames

  /// The first of `frames`. Throws InputError if its shape is no image's.
  static Image first_of(const Frames& frames);
  bool is_floating() const { return scalar == Scalar::float32 || scalar == Scalar::float64; }
  /// Whether it holds floats whose white is 255, if `peak` is its greatest value.
  bool runs_to_255(double peak) const {
    return is_floating() && (floats_run_to_255 || peak > past_unit_white);
  }
  /// Whether a glance shows floats far above 1, in more than a stray pixel.
  bool plainly_runs_to_255() const;
  Image cropped(const Box& box) const;
  Image turned(int quarters) const;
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
