// Probabilities are a softmax of the class scores, with one sharpness fitted to held-out sets.
#include "linalg/strays.hpp"
#include "model/decision.hpp"

namespace softspan {
namespace {
constexpr Index folds = 3;
constexpr Index held_out_sets = 500;  // in a fold, at most
}  // namespace

// Maximum likelihood, with Platt's share of the target on the best wrong class so that it is
// finite.
double fit_sharpness(const std::vector<Scored>& outcomes, Index sets) {
  const double doubt = 1 / real(sets + 2);
  RowVector probabilities;
  const auto slope = [&](double sharpness) {
    double total = 0;
    for (const auto& [standings, truth] : outcomes) {
      if (standings.size() < 2) continue;
      RowVector scores = standings.array() - standings[truth];
      softmax(scores, sharpness, probabilities);
      total += probabilities.dot(scores);
      scores[truth] = std::numeric_limits<double>::lowest();
      total -= doubt * scores.maxCoeff();
    }
    return total;
  };
  double power = 0;
  for (int halvings = 0; halvings < 16; ++halvings)
    power += std::ldexp(slope(std::exp2(power)) < 0 ? 16 : -16, -halvings);
  return std::exp2(power);
}

std::vector<Scored> score_known(const ModelData& model, const std::vector<InputSet>& sets,
                                const std::vector<Index>& truth, const Job& job) {
  std::vector<Scored> outcomes(sets.size());
  decide(model, sets, {0, false, false}, job, [&](Index i, const Decision& decision) {
    if (decision.scale() > 0) outcomes[i] = {decision.standings(), truth[i]};
  });
  return outcomes;
}

void cross_validate(ModelData& model, const Job& job) {
  std::vector<Scored> outcomes;
  for (Index fold = 0; fold < folds; ++fold) {
    std::vector<Index> held;
    for (const std::vector<Index>& members : model.classes.members) {
      for (Index i = fold; length(members) > 1 && i < length(members); i += folds)
        held.push_back(members[i]);
    }
    std::vector<bool> dropped(model.classes.of_set.size());
    KeptSets sets;
    std::vector<Index> truth;
    for (const Index i : spaced(length(held), held_out_sets)) {
      dropped[held[i]] = true;
      sets.push_back(model.state.value().sets[held[i]]);
      truth.push_back(model.classes.of_set[held[i]]);
    }
    if (sets.empty()) continue;
    for (Scored& one :
         score_known(trial_without(model, dropped, job), InputSet::list(sets), truth, job))
      outcomes.push_back(std::move(one));
  }
  require(!outcomes.empty(),
          "probability needs a class with at least 2 sets, to hold one out; or call calibrate with "
          "other sets");
  model.findings.sharpness = fit_sharpness(outcomes, length(outcomes));
}

}  // namespace softspan
