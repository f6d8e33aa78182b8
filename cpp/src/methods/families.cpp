#include "methods/families.hpp"

#include <numeric>

#include "linalg/strays.hpp"

namespace softspan {
namespace {

constexpr Index probes = 4;            // runs of each set that are looked for in the others
constexpr Index run_values = 16;       // at least
constexpr Index neighbours = 4;        // tried on either side of a probe's key
constexpr Index least_overlap = 4;     // frames
constexpr Index telling_changes = 32;  // of a value from frame to frame; fewer may recur by chance
constexpr float copy_error = 0.02F;    // squared, beside the steps between frames
constexpr float rounding = 1e-5F;      // of a reduced value, which is about 1

// Consecutive frames of a set, with their sum's component along one direction.
struct Stretch {
  float key;
  Index set;
  Index start;
  bool operator<(const Stretch& other) const { return key < other.key; }
};

// Runs of like key suggest how two sets might line up.
class Search {
 public:
  Search(const Lesson& lesson, std::vector<Index>& family)
      : frames_(lesson.reduction.frames),
        sets_(lesson.sets),
        family_(family),
        history_(lesson.reduction.transform.history()),
        run_((run_values + frames_.cols() - 1) / frames_.cols()),
        direction_(frames_.cols()) {
    Chance chance;
    for (float& weight : direction_) weight = static_cast<float>(chance.below(2001) - 1000);
  }

  void join_among(const std::vector<Index>& members) {
    std::vector<Stretch> all;
    // A noisy copy's key strays, so a probe is also sought among the few at the same place.
    std::array<std::vector<Stretch>, probes> placed;
    for (const Index set : members) {
      const auto [first, count] = sets_[set];
      const Eigen::VectorXf keys = frames_.middleRows(first, count).lazyProduct(direction_);
      const Index run = std::min(run_, count);
      const Index before = length(all);
      for (Index i = std::min(history_, count - run); i + run <= count; ++i)
        all.push_back({keys.segment(i, run).sum(), set, i});
      const std::vector<Index> chosen = spaced(length(all) - before, probes);
      for (Index i = 0; i < length(chosen); ++i) placed[i].push_back(all[before + chosen[i]]);
    }
    std::stable_sort(all.begin(), all.end());
    for (std::vector<Stretch>& some : placed) {
      std::stable_sort(some.begin(), some.end());
      for (const Stretch& probe : some) {
        join_near(probe, all);
        join_near(probe, some);
      }
    }
  }

  Index first_of(Index set) {
    while (family_[set] != set) set = family_[set] = family_[family_[set]];
    return set;
  }

 private:
  // Whether the sets agree wherever they overlap, once those two runs are lined up.
  bool agree(const Stretch& one, const Stretch& other) const {
    const Span a = sets_[one.set];
    const Span b = sets_[other.set];
    const Index before = std::min(one.start, other.start);
    const Index overlap = before + std::min(a.count - one.start, b.count - other.start);
    if (overlap < std::min({least_overlap, a.count, b.count})) return false;
    // With lags, a window's first frames lack their past.
    const Index skipped = one.start == other.start ? 0 : std::min(history_, before);
    const auto first =
        frames_.middleRows(a.first + one.start - before + skipped, overlap - skipped);
    const auto second = frames_.middleRows(b.first + other.start - before + skipped, first.rows());

    float error = 0;
    float steps = 0;
    for (Index i = 0; i < first.rows(); ++i) {
      error += (first.row(i) - second.row(i)).squaredNorm();
      if (i > 0) steps += (first.row(i) - first.row(i - 1)).squaredNorm();
      if (i > 1 && error > steps / 2 + rounding) return false;  // as most do at once
    }
    const auto moves = first.bottomRows(first.rows() - 1) - first.topRows(first.rows() - 1);
    if ((moves.array().abs() > rounding).count() >= telling_changes)
      return error <= copy_error * steps;
    return overlap == std::max(a.count, b.count) && first.size() >= run_values &&
           (first - second).isZero(rounding);
  }

  void join_near(const Stretch& probe, const std::vector<Stretch>& sorted) {
    const Index at = std::lower_bound(sorted.begin(), sorted.end(), probe) - sorted.begin();
    const Index end = std::min(at + neighbours + 1, length(sorted));
    for (Index i = std::max<Index>(at - neighbours, 0); i < end; ++i) {
      const Index a = first_of(probe.set);
      const Index b = first_of(sorted[i].set);
      if (a != b && agree(probe, sorted[i])) family_[std::max(a, b)] = std::min(a, b);
    }
  }

  const MatrixOf<float>& frames_;
  const std::vector<Span>& sets_;
  std::vector<Index>& family_;
  Index history_;
  Index run_;
  Eigen::VectorXf direction_;
};

}  // namespace

std::vector<Index> families_of(const Lesson& lesson) {
  std::vector<Index> family(lesson.sets.size());
  std::iota(family.begin(), family.end(), 0);
  const MatrixOf<float>& frames = lesson.reduction.frames;
  if (frames.cols() == 0) return family;
  Search search(lesson, family);
  const Classes& classes = lesson.classes;
  const double work =
      cost::reading * real(frames.size()) + 50 * cost::copying * real(frames.rows());
  lesson.job.for_each(classes.count(), work / real(classes.count()), [&](Index c, int, const Job&) {
    if (classes.members[c].size() > 1) search.join_among(classes.members[c]);
  });
  for (Index set = 0; set < length(family); ++set) family[set] = search.first_of(set);
  return family;
}

}  // namespace softspan
