// One frame with all that came with it, and cutting the object out of it.
#pragma once

#include "extractors/image.hpp"

namespace softspan {

struct Picture {
  Image image;
  std::optional<Image> mask;
  std::optional<Box> box;  ///< within the image
  std::optional<Image> depth;
  int turns = 0;

  /// Throws InputError if the parts do not fit together.
  static Picture of(const Frames& set, Index frame);
  Box whole() const { return {0, 0, image.width, image.height}; }
  bool has_region() const { return mask || box; }
};

/// Holds working memory. An image that it returns lasts until the next call of that kind.
class Cutter {
 public:
  /// Finds the picture's region, and returns the least box around it.
  Box mark(const Picture& picture);
  /// A part of the marked region, turned: white inside it and black outside.
  Image region(const Box& part, int turns) const;
  /// A part of an image, turned, and black outside the marked region.
  Image blanked(const Image& image, const Box& part, int turns);
  /// What an extractor of whole images sees: the box, black outside the mask. None if it is empty.
  std::optional<Image> cut(const Picture& picture, const Image& image);

 private:
  std::vector<std::uint8_t> marks_;
  Index height_ = 0;
  Index width_ = 0;
  std::vector<char> pixels_;
};

}  // namespace softspan
