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

/// How an image's values are laid out. YUV is BT.601 with limited range, as cameras give it.
enum class PixelFormat : std::uint8_t {
  rgb,   ///< grey, grey and alpha, RGB or RGBA, as the shape says
  bgr,   ///< (height, width, 3)
  bgrx,  ///< (height, width, 4); the last channel is ignored
  yuyv,  ///< (height, width, 2) bytes
  nv12,  ///< (height * 3 / 2, width) bytes
};

/// In pixels, as in OpenCV. What lies outside the frame is cut off; one with no area shows nothing.
struct Box {
  Index x = 0;
  Index y = 0;
  Index width = 0;
  Index height = 0;
};

/// A set: `count` frames of one shape, or a list of images. Nothing is copied, and the memory need
/// only outlive the call that takes the view. Strides are in bytes and may be negative.
struct Frames {
  static constexpr int max_axes = 6;

  const void* data = nullptr;
  Scalar scalar = Scalar::float32;
  Index count = 0;
  Index frame_stride = 0;
  int axes = 0;  ///< of one frame: 1 for a vector, 2 for a grey image, 3 with channels
  std::array<Index, max_axes> shape{};
  std::array<Index, max_axes> strides{};

  // For image features. Each pointer, like `data`, need only outlive the call.
  PixelFormat format = PixelFormat::rgb;
  const Frames* each = nullptr;    ///< one image for each frame, in place of `data`
  const Box* boxes = nullptr;      ///< one for each frame: where the object is
  const Frames* masks = nullptr;   ///< the object is where its mask is over half its greatest value
  const Frames* depths = nullptr;  ///< what depth features read, beside other features
  Index first_mask = 0;
  Index first_depth = 0;
  int turns = 0;                   ///< quarter turns to give each frame
  bool floats_run_to_255 = false;  ///< even if no frame is bright enough to show it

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
    const Index packed = width * channels * item;
    const Index row = row_stride != 0 ? row_stride : packed;
    if (row < packed && -row < packed) {
      throw InputError("the row stride is " + std::to_string(row) +
                       " bytes, but a row of the image takes " + std::to_string(packed));
    }
    return {data,
            scalar_of<T>(),
            count,
            height * row,
            channels == 1 ? 2 : 3,
            {height, width, channels},
            {row, channels * item, item}};
  }

  /// One image from a camera, of `height` rows of pixels whatever its format.
  static Frames image(const std::uint8_t* data, PixelFormat format, Index height, Index width,
                      Index row_stride = 0) {
    constexpr std::array<Index, 5> channels = {3, 3, 4, 2, 1};
    Frames view = images(data, 1, format == PixelFormat::nv12 ? height + (height + 1) / 2 : height,
                         width, channels.at(static_cast<std::size_t>(format)), row_stride);
    view.format = format;
    return view;
  }

  /// Single images, which may differ in size.
  static Frames list(const std::vector<Frames>& images) {
    Frames view = images.empty() ? Frames() : images[0];
    view = {view.data,  view.scalar, static_cast<Index>(images.size()), 0, view.axes,
            view.shape, view.strides};
    view.each = images.data();
    return view;
  }
  static Frames list(std::vector<Frames>&&) = delete;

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

  /// With a box for each frame.
  [[nodiscard]] Frames with_boxes(const Box* first) const {
    Frames view = *this;
    view.boxes = first;
    return view;
  }
  /// With a mask of each frame's size.
  [[nodiscard]] Frames with_masks(const Frames* all) const {
    Frames view = *this;
    view.masks = all;
    view.first_mask = 0;
    return view;
  }

  /// With a depth map for each frame.
  [[nodiscard]] Frames with_depths(const Frames* all) const {
    Frames view = *this;
    view.depths = all;
    view.first_depth = 0;
    return view;
  }

  /// Frames `first` to `first + length`, which must lie in the set.
  [[nodiscard]] Frames slice(Index first, Index length) const {
    Frames view = *this;
    view.data = static_cast<const char*>(data) + first * frame_stride;
    view.count = length;
    if (each != nullptr) view.each += first;
    if (boxes != nullptr) view.boxes += first;
    view.first_mask += masks != nullptr ? first : 0;
    view.first_depth += depths != nullptr ? first : 0;
    return view;
  }
};

using Sets = std::vector<Frames>;

}  // namespace softspan
