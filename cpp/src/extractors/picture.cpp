#include "extractors/picture.hpp"

#include <algorithm>
#include <utility>

namespace softspan {
namespace {

std::optional<Image> companion(const Frames* all, Index frame, const char* what) {
  if (all == nullptr) return {};
  require(frame < all->count, "has no ", what, ": there are only ", all->count);
  return Image::first_of(all->each != nullptr ? all->each[frame] : all->slice(frame, 1));
}

Box within(const Box& box, const Image& image) {
  constexpr Index far = Index{1} << 40;
  require(box.width >= 0 && box.height >= 0 && std::max(box.width, box.height) < far &&
              std::min(box.x, box.y) > -far && std::max(box.x, box.y) < far,
          "a box is (x, y, width, height), with no negative side");
  if (box.width == 0 || box.height == 0) return {};
  const Index x = std::max<Index>(box.x, 0);
  const Index y = std::max<Index>(box.y, 0);
  const Box inner{x, y, std::min(box.x + box.width, image.width) - x,
                  std::min(box.y + box.height, image.height) - y};
  require(inner.width > 0 && inner.height > 0, "its box lies outside the image, which is ",
          image.width, " wide and ", image.height, " high");
  return inner;
}

template <class Pixel>
void mark_mask(const Image& mask, const Box& box, std::uint8_t* marks) {
  const auto value = [&](Index y, Index x) {
    const char* const pixel = mask.row(y) + x * mask.pixel_stride;
    auto most = load<Pixel>(pixel);
    for (Index c = 1; c < mask.colours; ++c)
      most = std::max(most, load<Pixel>(pixel + c * mask.channel_stride));
    return most;
  };
  Pixel greatest{};
  for (Index y = 0; y < mask.height; ++y) {
    for (Index x = 0; x < mask.width; ++x) greatest = std::max(greatest, value(y, x));
  }
  for (Index y = box.y; y < box.y + box.height; ++y) {
    for (Index x = box.x; x < box.x + box.width; ++x)
      marks[y * mask.width + x] = value(y, x) > greatest / 2 ? 255 : 0;
  }
}

}  // namespace

Picture Picture::of(const Frames& set, Index frame) {
  // A list's entry may itself be one frame of a list. The outermost that says a thing holds.
  Frames one = set.slice(frame, 1);
  while (one.each != nullptr) {
    const Frames outer = std::exchange(one, *one.each);
    if (outer.format != PixelFormat::rgb) one.format = outer.format;
    if (outer.boxes != nullptr) one.boxes = outer.boxes;
    if (outer.masks != nullptr) one.masks = outer.masks, one.first_mask = outer.first_mask;
    if (outer.depths != nullptr) one.depths = outer.depths, one.first_depth = outer.first_depth;
    one.turns += outer.turns;
    one.floats_run_to_255 |= outer.floats_run_to_255;
  }
  Picture picture{Image::first_of(one),
                  companion(one.masks, one.first_mask, "mask"),
                  {},
                  companion(one.depths, one.first_depth, "depth map"),
                  one.turns & 3};
  picture.image.floats_run_to_255 = one.floats_run_to_255;
  if (one.boxes != nullptr) picture.box = within(*one.boxes, picture.image);
  const auto require_size = [&](const std::optional<Image>& other, const char* what) {
    const Image& image = picture.image;
    if (other)
      require(other->height == image.height && other->width == image.width, "its ", what, " is ",
              other->height, "x", other->width, " pixels, but the image is ", image.height, "x",
              image.width);
  };
  require_size(picture.mask, "mask");
  if (picture.has_region()) require_size(picture.depth, "depth map");
  return picture;
}

Box Cutter::mark(const Picture& picture) {
  height_ = picture.image.height;
  width_ = picture.image.width;
  const Box box = picture.box.value_or(picture.whole());
  marks_.assign(height_ * width_, 0);
  if (const auto& mask = picture.mask) {
    with_pixel_type(mask->scalar,
                    [&](auto zero) { mark_mask<decltype(zero)>(*mask, box, marks_.data()); });
  } else {
    for (Index y = box.y; y < box.y + box.height; ++y)
      std::fill_n(&marks_[y * width_ + box.x], box.width, 255);
  }
  Index left = width_;
  Index right = 0;
  Index top = height_;
  Index bottom = 0;
  for (Index y = box.y; y < box.y + box.height; ++y) {
    const auto row = marks_.begin() + y * width_;
    const Index first = std::find(row, row + width_, 255) - row;
    if (first == width_) continue;
    left = std::min(left, first);
    right = std::max<Index>(
        right,
        std::find(std::reverse_iterator(row + width_), std::reverse_iterator(row), 255).base() -
            row);
    top = std::min(top, y);
    bottom = y + 1;
  }
  return bottom > 0 ? Box{left, top, right - left, bottom - top} : Box();
}

Image Cutter::region(const Box& part, int turns) const {
  return Image::first_of(Frames::images(marks_.data(), 1, height_, width_))
      .cropped(part)
      .turned(turns);
}

Image Cutter::blanked(const Image& image, const Box& part, int turns) {
  const Image from = image.cropped(part);
  const Index item = item_size(image.scalar);
  const Index channels = image.colours + (image.alpha ? 1 : 0);
  pixels_.reserve(height_ * width_ * channels * item);
  pixels_.assign(part.height * part.width * channels * item, 0);
  Image to = from;
  static_cast<Grid&>(to) = {pixels_.data(), part.height, part.width, part.width * channels * item,
                            channels * item};
  to.channel_stride = item;
  if (image.u) {
    to.u = Grid{to.data + 1, to.height, to.width, to.row_stride, to.pixel_stride};
    to.v_offset = 1;
  }
  char* out = pixels_.data();
  for (Index y = 0; y < part.height; ++y) {
    const std::uint8_t* const marks = &marks_[(part.y + y) * width_ + part.x];
    for (Index x = 0; x < part.width; ++x, out += to.pixel_stride) {
      const char* const pixel = from.row(y) + x * from.pixel_stride;
      if (const auto& u = image.u) {
        const char* const chroma =
            u->row((part.y + y) * u->height / image.height) + (part.x + x) / 2 * u->pixel_stride;
        const std::array<char, 3> shown = {*pixel, *chroma, chroma[image.v_offset]};
        constexpr std::array<char, 3> black = {'\x10', '\x80', '\x80'};
        std::copy_n(marks[x] != 0 ? shown.data() : black.data(), 3, out);
      } else if (marks[x] != 0) {
        for (Index c = 0; c < channels; ++c)
          std::copy_n(pixel + c * from.channel_stride, item, out + c * item);
      }
    }
  }
  return to.turned(turns);
}

std::optional<Image> Cutter::cut(const Picture& picture, const Image& image) {
  const Box box = picture.box.value_or(Box{0, 0, image.width, image.height});
  if (box.width == 0) return {};
  if (!picture.mask) return image.cropped(box).turned(picture.turns);
  mark(picture);
  return blanked(image, box, picture.turns);
}

}  // namespace softspan
