// A view of frames in the caller's memory.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include "softspan/common.hpp"

namespace softspan {

enum class Scalar : std::uint8_t { uint8, uint16, float32, float64 };

template <class T>
constexpr Scalar scalar_of() {
  if constexpr (std::is_same_v<T, std::uint8_t>) {
    return Scalar::uint8;
  } else if constexpr (std::is_same_v<T, std::uint16_t>) {
    return Scalar::uint16;
  } else if constexpr (std::is_same_v<T, float>) {
    return Scalar::float32;
  } else {
    static_assert(std::is_same_v<T, double>, "frames hold uint8_t, uint16_t, float or double");
    return Scalar::float64;
  }
}

/// A set: `count` frames of one shape. Nothing is copied, and the memory need only outlive the
/// call that takes the view. Strides are in bytes and may be negative.
struct Frames {
  static constexpr int max_axes = 6;

  const void* data = nullptr;
  Scalar scalar = Scalar::float32;
  Index count = 0;
  Index frame_stride = 0;
  int axes = 0;  ///< of one frame: 1 for a vector, 2 for a grey image, 3 with channels
  std::array<Index, max_axes> shape{};
  std::array<Index, max_axes> strides{};

  /// `count` vectors of `length` values, `stride` bytes apart (0: back to back).
  template <class T>
  static Frames vectors(const T* data, Index count, Index length, Index stride = 0) {
    constexpr Index item = sizeof(T);
    return {data, scalar_of<T>(), count, stride != 0 ? stride : length * item, 1, {length}, {item}};
  }

  /// `count` images, back to back, with interleaved channels and rows `row_stride` bytes apart
  /// (0: no padding).
  template <class T>
  static Frames images(const T* data, Index count, Index height, Index width, Index channels = 1,
                       Index row_stride = 0) {
    constexpr Index item = sizeof(T);
    const Index row = row_stride != 0 ? row_stride : width * channels * item;
    return {data,
            scalar_of<T>(),
            count,
            height * row,
            channels == 1 ? 2 : 3,
            {height, width, channels},
            {row, channels * item, item}};
  }

  /// The rows of an Eigen matrix, block or map, in either storage order.
  template <class Matrix>
  static Frames rows(const Matrix& matrix) {
    constexpr Index item = sizeof(*matrix.data());
    Frames view = vectors(matrix.data(), matrix.rows(), matrix.cols());
    view.frame_stride = matrix.rowStride() * item;
    view.strides[0] = matrix.colStride() * item;
    return view;
  }

  /// BGR or BGRA images, such as OpenCV's, seen as RGB. Grey images are left as they are.
  [[nodiscard]] Frames from_bgr() const {
    Frames view = *this;
    if (axes == 3 && shape[2] >= 3) {
      view.data = static_cast<const char*>(data) + 2 * strides[2];
      view.shape[2] = 3;
      view.strides[2] = -strides[2];
    }
    return view;
  }

  /// Frames `first` to `first + length`, which must lie in the set.
  [[nodiscard]] Frames slice(Index first, Index length) const {
    Frames view = *this;
    view.data = static_cast<const char*>(data) + first * frame_stride;
    view.count = length;
    return view;
  }
};

using Sets = std::vector<Frames>;

}  // namespace softspan
