#include "input/lessons.hpp"

#include <numeric>

#include "extractors/area_average.hpp"
#include "linalg/strays.hpp"

namespace softspan {
namespace {

constexpr Index considered = 256;
constexpr Index thumbnail_side = 16;
constexpr double least_change = 0.02;  // of a thumbnail's length

// Frames that differ from the one chosen before, and of those `most` from first to last.
std::vector<Index> differing(const InputSet& set, Index most) {
  AreaAverage average(thumbnail_side, thumbnail_side);
  RowVector last;
  std::vector<Index> frames;
  for (const Index frame : spaced(set.frames.count, considered)) {
    try {
      const Picture picture = Picture::of(set.frames, frame);
      if (picture.box && picture.box->width == 0 && frame > 0) continue;
      const Planes planes = average(picture.image);
      const RowVector thumbnail = planes.replicate(3 / planes.rows(), 1).reshaped().transpose();
      if (!frames.empty() && (thumbnail - last).norm() <= least_change * last.norm()) continue;
      last = thumbnail;
      frames.push_back(frame);
    } catch (const InputError& error) {
      throw InputError(set.number, frame, error.cause());
    }
  }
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
