// Holding training sets out of trial models.
#include "linalg/strays.hpp"
#include "model/model_data.hpp"

namespace softspan {
namespace {

constexpr Index folds = 3;
constexpr Index held_out_sets = 500;  // in a fold, at most

using Parts = std::array<std::shared_ptr<const KeptSet>, 2>;

// A fold's run of a set's frames, and the rest of them.
Parts split(const KeptSet& set, Index fold) {
  const Index count = set.rows.rows();
  std::array<std::vector<Index>, 2> rows;
  for (Index i = 0; i < count; ++i) rows[i * folds / count == fold ? 0 : 1].push_back(i);
  return {std::make_shared<const KeptSet>(set.part(rows[0])),
          std::make_shared<const KeptSet>(set.part(rows[1]))};
}

}  // namespace

// Whole sets are held out, unless no class has two.
void for_each_fold(
    const ModelData& model, const Job& job,
    const std::function<void(const ModelData&, const KeptSets&, const std::vector<Index>&)>& use) {
  const KeptSets& all = model.state.value().sets;
  const bool splits = length(all) == model.classes.count();
  for (Index fold = 0, tried = 0; fold < folds && tried < held_out_sets; ++fold) {
    std::vector<Index> chosen;
    for (const std::vector<Index>& members : model.classes.members) {
      const KeptSet& first = *all[members[0]];
      if (splits && first.has_frames() && first.rows.rows() >= folds) chosen.push_back(members[0]);
      for (Index i = fold; length(members) > 1 && i < length(members); i += folds)
        chosen.push_back(members[i]);
    }
    KeptSets rest = all;
    KeptSets held;
    std::vector<Index> truth;
    for (const Index i : spaced(length(chosen), held_out_sets)) {
      const Index set = chosen[i];
      const auto parts = splits ? split(*all[set], fold) : Parts{all[set], nullptr};
      held.push_back(parts[0]);
      rest[set] = parts[1];
      truth.push_back(model.classes.of_set[set]);
    }
    tried += length(held);
    if (!held.empty()) use(trial_with(model, rest, job), held, truth);
  }
}

}  // namespace softspan
