// The row that stands for a frame when a network's patches are kept.
#pragma once

#include <memory>

#include "linalg/matrix.hpp"

namespace softspan {

/// The frame's own vector; the patches of a first look, then some of a second; which of the first
/// lie in the frame's region; and a few facts. Patches are whole numbers, which a file keeps as
/// bytes.
struct PatchRow {
  /// Two such values differ by less than a byte holds.
  static constexpr float greatest = 63;
  enum Fact : std::uint8_t {
    width,
    height,
    box_x,
    box_y,
    box_width,
    box_height,
    close_up,
    turns,
    print,  ///< and the next two: a hash of the picture, to know it again whatever its region
    facts = print + 3
  };

  Index depth = 0;
  Index rows = 0;
  Index cols = 0;

  Index patches() const { return rows * cols; }
  Index more_patches() const { return (3 * patches() + 7) / 8; }
  Index first() const { return depth; }
  Index second() const { return first() + patches() * depth; }
  Index inside() const { return second() + more_patches() * depth; }
  Index place_of(Fact fact) const { return inside() + patches() + fact; }
  Index length() const { return place_of(facts); }
};

/// The crop for a close look at a box: a square, moved into the frame and cut to it.
inline Box around(const Box& box, Index frame_width, Index frame_height) {
  constexpr double zoom = 1.3;
  const auto side = static_cast<Index>(std::ceil(zoom * real(std::max(box.width, box.height))));
  const Index width = std::min(side, frame_width);
  const Index height = std::min(side, frame_height);
  return {std::clamp<Index>(box.x + (box.width - width) / 2, 0, frame_width - width),
          std::clamp<Index>(box.y + (box.height - height) / 2, 0, frame_height - height), width,
          height};
}

/// A trained model's help with the second look, for one thread.
class Guide {
 public:
  virtual ~Guide() = default;
  /// Where the row's first look shows an object, if it does.
  virtual std::optional<Box> find(const float* row) = 0;
  /// The places of the `count` patches that look most like any object.
  virtual std::vector<Index> likeliest(const MatrixOf<float>& patches, Index count) = 0;
};
using Guides = std::function<std::unique_ptr<Guide>()>;

}  // namespace softspan
