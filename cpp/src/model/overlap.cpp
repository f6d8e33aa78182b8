// Noticing calibration sets that the model was trained on, from what it keeps of those.
#include <random>

#include "linalg/strays.hpp"
#include "model/model_data.hpp"

namespace softspan {
namespace {

constexpr Index probed_frames = 8;
constexpr Index telling_features = 16;  // with fewer, equal frames may be chance
constexpr double rounding = 1e-5;

// Points of the calibration sets, in the order of one projection.
class Points {
 public:
  Points(Index features, Index sets) : found_(sets), direction_(features) {
    std::minstd_rand engine;  // NOLINT(cert-msc32-c,cert-msc51-cpp): fits must repeat
    for (double& weight : direction_) weight = real(engine()) / real(std::minstd_rand::max()) - 0.5;
    direction_ /= direction_.lpNorm<1>();
  }
  void add(const RowVector& point, Index set) {
    if (point.isZero(0)) return;
    points_.insert({point.dot(direction_), {point, set}});
  }
  void strike(const RowVector& point, double tolerance) {
    const double key = point.dot(direction_);
    for (auto one = points_.lower_bound(key - tolerance);
         one != points_.end() && one->first <= key + tolerance;) {
      const bool same = (one->second.first - point).lpNorm<Eigen::Infinity>() <= tolerance;
      found_[one->second.second] += same ? 1 : 0;
      one = same ? points_.erase(one) : std::next(one);
    }
  }
  Index found(Index set) const { return found_[set]; }

 private:
  std::multimap<double, std::pair<RowVector, Index>> points_;
  std::vector<Index> found_;
  RowVector direction_;
};

// What a set and its kept form have in common: a factor has the columns' lengths, others the mean.
RowVector signature(const KeptSet& set, Keeps keeps) {
  const RowVector origin = set.origin.size() > 0 ? set.origin : RowVector::Zero(set.rows.cols());
  const auto frames = (set.rows.cast<double>() * std::exp2(set.log_scale)).rowwise() + origin;
  return keeps == Keeps::factor ? RowVector(Matrix(frames).colwise().stableNorm())
                                : RowVector(frames.colwise().mean());
}

}  // namespace

std::vector<bool> trained_on(const InputSpec& spec, const TrainingState& state,
                             const KeptSets& sets) {
  const Index features = state.sets[0]->rows.cols();
  const std::vector<Index> prints = spec.columns([](Column one) { return one.print; });
  const std::vector<Index> telling =
      prints.empty() ? spec.columns([](Column one) { return one.telling; }) : prints;
  const auto frame_of = [&](const KeptSet& set, Index frame) -> RowVector {
    return set.origin(telling) + set.rows(frame, telling).cast<double>() * std::exp2(set.log_scale);
  };
  const bool by_frames = features >= telling_features && state.keeps != Keeps::factor;
  Points wholes(features, length(sets));
  Points frames(length(telling), length(sets));
  for (Index i = 0; i < length(sets); ++i) {
    wholes.add(signature(*sets[i], state.keeps), i);
    for (const Index frame : spaced(sets[i]->rows.rows(), by_frames ? probed_frames : 0))
      frames.add(frame_of(*sets[i], frame), i);
  }
  for (Index i = 0; !sets.empty() && i < length(state.sets); ++i) {
    const KeptSet& set = *state.sets[i];
    const double tolerance = rounding * std::exp2(set.log_scale);
    wholes.strike(signature(set, state.keeps), tolerance);
    for (Index frame = 0; by_frames && set.has_frames() && frame < set.rows.rows(); ++frame)
      frames.strike(frame_of(set, frame), tolerance);
  }
  std::vector<bool> seen(sets.size());
  for (Index i = 0; i < length(sets); ++i) {
    seen[i] =
        wholes.found(i) > 0 ||
        2 * frames.found(i) > (prints.empty() ? std::min(sets[i]->rows.rows(), probed_frames) : 0);
  }
  return seen;
}

}  // namespace softspan
