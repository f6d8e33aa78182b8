#include "input/lessons.hpp"

#include "extractors/area_average.hpp"
#include "linalg/strays.hpp"

namespace softspan {
namespace {

constexpr Index considered = 256;
constexpr Index thumbnail_side = 32;
constexpr double least_change = 0.04;  // of any cell, beside the brightest

// Frames that show something and differ from the one chosen before, and of those `most` from first
// to last.
std::vector<Index> differing(const InputSet& set, Index most) {
  AreaAverage average(thumbnail_side, thumbnail_side);
  Cutter cutter;
  Matrix last;
  Eigen::Array<Index, 4, 1> last_box(0, 0, 0, 0);
  std::vector<Index> frames;
  for (const Index frame : spaced(set.frames.count, considered)) {
    try {
      const Picture picture = Picture::of(set.frames, frame);
      const auto [x, y, width, height] =
          picture.has_region() ? cutter.mark(picture) : picture.whole();
      if (width == 0) continue;
      const Eigen::Array<Index, 4, 1> box(x, y, width, height);
      const Planes planes = average(picture.image);
      const Matrix thumbnail = planes.replicate(3 / planes.rows(), 1);
      if (!frames.empty() &&
          (thumbnail - last).cwiseAbs().maxCoeff() <= least_change * last.maxCoeff() &&
          8 * (box - last_box).abs().maxCoeff() <= std::max(width, height))
        continue;
      last = thumbnail;
      last_box = box;
      frames.push_back(frame);
    } catch (const InputError& error) {
      throw InputError(set.number, frame, error.cause());
    }
  }
  if (frames.empty()) return {0};  // to be refused as blank
  if (length(frames) <= most) return frames;
  std::vector<Index> some(most);
  for (Index i = 0; i < most; ++i)
    some[i] = frames[(i * (length(frames) - 1) + most / 2 - 1) / (most - 1)];
  return some;
}

}  // namespace

Lessons::Lessons(const InputSpec& spec, std::vector<InputSet> sets, bool teaching)
    : sets_(std::move(sets)), chosen_(spec.extractor ? sets_.size() : 0) {
  const int turns = teaching && spec.turns ? 4 : 1;
  for (Index i = 0; i < length(chosen_); ++i) {
    InputSet& set = sets_[i];
    check_set(spec, set);
    set.teaching = teaching;
    const Index most = spec.extractor->most_kept();
    const Index count = set.frames.count;
    if (set.frames.axes == 1) {  // rows, which have been turned already
      const Index step = (count + most * turns - 1) / (most * turns);
      set.frames.count = (count + step - 1) / step;
      set.frames.frame_stride *= step;
      continue;
    }
    if (most == limits::frames && turns == 1) continue;
    for (int turn = 0; turn < turns; ++turn) {
      for (const Index frame :
           most < limits::frames ? differing(set, most) : spaced(count, count)) {
        Frames one = set.frames.slice(frame, 1);
        one.turns = turn;
        chosen_[i].push_back(one);
      }
    }
    set.frames = Frames::list(chosen_[i]);
  }
}

}  // namespace softspan
