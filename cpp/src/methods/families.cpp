#include "methods/families.hpp"

#include <numeric>
#include <set>

#include "linalg/strays.hpp"

namespace softspan {
namespace {

constexpr Index telling_values = 16;  // a run of frames with fewer may recur by chance
constexpr Index probes = 6;           // runs of each set that are looked for in the others
constexpr Index neighbours = 6;       // tried on either side of a probe's key
// Squared distances, beside that from a run to the next.
constexpr float same_run = 1e-4F;
constexpr float noisy_run = 0.02F;
constexpr float pause = 1e-6F;  // a step no longer, beside the run's squared length

// Consecutive frames of a set, with their sum's component along one direction.
struct Stretch {
  float key;
  Index set;
  Index row;
  bool operator<(const Stretch& other) const { return key < other.key; }
};

struct Probe {
  Stretch stretch;
  float step;
};

class Search {
 public:
  explicit Search(const Lesson& lesson)
      : frames_(lesson.reduction.frames),
        sets_(lesson.sets),
        run_((telling_values + frames_.cols() - 1) / frames_.cols()),
        direction_(frames_.cols()) {
    Chance chance;
    for (float& weight : direction_) weight = static_cast<float>(chance.below(2001) - 1000);
  }

  // Calls join(set, other) where the other holds two of the set's probes anywhere, or has its
  // length and nearly holds most of them in the same places.
  template <class Join>
  void among(const std::vector<Index>& members, const Join& join) const {
    std::vector<Stretch> all;
    std::vector<std::vector<Probe>> sought;
    std::array<std::vector<Stretch>, probes> aligned;
    for (const Index set : members) {
      const Index first = length(all);
      list(set, all);
      sought.push_back(probes_of(all.data() + first, length(all) - first));
      for (Index i = 0; i < length(sought.back()); ++i)
        aligned[i].push_back(sought.back()[i].stretch);
    }
    std::stable_sort(all.begin(), all.end());
    for (auto& some : aligned) std::stable_sort(some.begin(), some.end());
    for (const std::vector<Probe>& own : sought) {
      std::map<Index, Index> same;
      std::map<Index, Index> alike;
      for (Index i = 0; i < length(own); ++i) {
        const Index set = own[i].stretch.set;
        for (const Index other : holders(own[i], all, same_run)) {
          if (++same[other] == std::min<Index>(2, length(own))) join(set, other);
        }
        for (const Index other : holders(own[i], aligned[i], noisy_run)) {
          if (sets_[other].count == sets_[set].count && 2 * ++alike[other] > length(own))
            join(set, other);
        }
      }
    }
  }

 private:
  Eigen::Map<const Eigen::VectorXf> values(Index row) const {
    return {frames_.row(row).data(), run_ * frames_.cols()};
  }

  void list(Index set, std::vector<Stretch>& out) const {
    const auto [first, count] = sets_[set];
    const Eigen::VectorXf keys = frames_.middleRows(first, count).lazyProduct(direction_);
    for (Index i = 0; i + run_ <= count; ++i)
      out.push_back({keys.segment(i, run_).sum(), set, first + i});
  }

  // A pause looks the same in any two recordings, so it counts only in a set that never moves.
  std::vector<Probe> probes_of(const Stretch* runs, Index count) const {
    std::vector<Probe> chosen;
    const auto least = [&](Index i) { return pause * values(runs[i].row).squaredNorm(); };
    for (const Index i : spaced(std::max<Index>(count - 1, 0), probes)) {
      const float step = (values(runs[i].row) - values(runs[i + 1].row)).squaredNorm();
      if (step > least(i)) chosen.push_back({runs[i], step});
    }
    const auto is_first = [&](const Stretch& run) { return run.key == runs[0].key; };
    if (count > 0 && std::all_of(runs, runs + count, is_first)) return {{runs[0], least(0)}};
    return chosen;
  }

  std::set<Index> holders(const Probe& probe, const std::vector<Stretch>& sorted,
                          float share) const {
    const Stretch& own = probe.stretch;
    const Index at = std::lower_bound(sorted.begin(), sorted.end(), own) - sorted.begin();
    const Index end = std::min(at + neighbours + 1, length(sorted));
    std::set<Index> found;
    for (Index i = std::max<Index>(at - neighbours, 0); i < end; ++i) {
      if (sorted[i].set != own.set &&
          (values(sorted[i].row) - values(own.row)).squaredNorm() <= share * probe.step)
        found.insert(sorted[i].set);
    }
    return found;
  }

  const MatrixOf<float>& frames_;
  const std::vector<Span>& sets_;
  Index run_;
  Eigen::VectorXf direction_;
};

}  // namespace

std::vector<Index> families_of(const Lesson& lesson) {
  std::vector<Index> family(lesson.sets.size());
  std::iota(family.begin(), family.end(), 0);
  const MatrixOf<float>& frames = lesson.reduction.frames;
  if (frames.cols() == 0) return family;
  const auto first_of = [&](Index set) {
    while (family[set] != set) set = family[set] = family[family[set]];
    return set;
  };
  const Search search(lesson);
  const Classes& classes = lesson.classes;
  lesson.job.for_each(
      classes.count(),
      cost::copying * real(frames.size() + 50 * frames.rows()) / real(classes.count()),
      [&](Index c, int, const Job&) {
        if (classes.members[c].size() < 2) return;
        search.among(classes.members[c], [&](Index set, Index other) {
          const Index a = first_of(set);
          const Index b = first_of(other);
          family[std::max(a, b)] = std::min(a, b);
        });
      });
  for (Index set = 0; set < length(family); ++set) family[set] = first_of(set);
  return family;
}

}  // namespace softspan
