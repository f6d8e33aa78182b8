#include "methods/trial.hpp"

#include "linalg/strays.hpp"

namespace softspan {
namespace {
constexpr Index clearly = 4;        // the square of two standard errors
constexpr double light_row = 0.17;  // a trial leaves out soft weights below this
}  // namespace

Trial::Trial(const Classes& classes, const std::vector<Index>& suspects) {
  std::vector<const std::vector<Index>*> groups;
  for (const auto& members : classes.members) {
    if (members.size() > 1) groups.push_back(&members);
  }
  const std::vector<Index> chosen = spaced(length(groups), most_sets / 2);
  for (const Index group : chosen) {
    for (const Index i : spaced(length(*groups[group]), most_sets / length(chosen)))
      sets.push_back((*groups[group])[i]);
  }
  enough = length(sets) >= clearly;
  if (!enough) sets = spaced(length(classes.of_set), glanced_sets);
  queries_ = length(sets);
  for (const Index set : suspects) {
    if (std::find(sets.begin(), sets.end(), set) == sets.end()) sets.push_back(set);
  }
  for (const Index set : sets) classes_.push_back(classes.of_set[set]);
}

bool Trial::Outcome::beats(const Outcome& holder) const {
  const Index lead = hits.count() - holder.hits.count();
  return lead > 0 && lead * lead >= clearly * (hits != holder.hits).count();
}

bool Trial::Outcome::is_safe() const { return (!hits).count() < clearly; }

Trial::Outcome Trial::judge(const Matrix& scores) const {
  const auto classes =
      Eigen::Map<const Eigen::Array<Index, 1, Eigen::Dynamic>>(classes_.data(), length(classes_));
  Outcome outcome{decltype(Outcome::hits)(queries_), false};
  Eigen::ArrayXi votes = Eigen::ArrayXi::Zero(scores.cols());
  for (Index q = 0, rival = 0; q < queries_; ++q) {
    const auto same = classes == classes_[q];
    const double other = same.select(0, scores.row(q)).maxCoeff(&rival);
    outcome.hits[q] = same.select(scores.row(q), 0).maxCoeff() > (1 + tied_share) * other;
    votes[rival] += other > 0 ? 1 : 0;
  }
  outcome.attracted = votes.maxCoeff() >= clearly && 2 * votes.maxCoeff() > queries_;
  return outcome;
}

// Its cost is bounded by leaving out rows that change little.
Trial::Round::Round(const Trial& trial, KeptSets factors, Weights weights, Measure measure,
                    const Job& job)
    : trial_(trial),
      job_(job),
      factors_(std::move(factors)),
      weights_{weights.weighting, weights.m, false,
               weights.are_few() ? weights.lightest : light_row},
      most_rows_(std::max({Index{12}, weights.m + 1, 8192 / factors_[0]->rows.cols()})),
      gallery_(packed(measure)) {}

Gallery Trial::Round::packed(Measure measure) const {
  std::vector<Vector> lengths;
  for (const auto& factor : factors_)
    lengths.push_back(weights_of_factor(*factor, weights_, most_rows_));
  return {PackedBases(factors_, lengths, true, weights_.m, job_), measure, job_, Rounding::none};
}

const std::array<Trial::Outcome, 2>& Trial::Round::outcomes(Index query_m) {
  if (outcomes_.count(query_m) > 0) return outcomes_[query_m];
  Weights asked = weights_;
  asked.m = query_m;
  Matrix scores = query_m == weights_.m
                      ? gallery_.similarities(job_)
                      : gallery_.similarities(bases_of_factors(factors_, asked, most_rows_), job_);
  scores.diagonal().setZero();
  const Outcome plain = trial_.judge(scores);
  for (Index set = 0; set < scores.cols(); ++set)
    scores.col(set) /=
        norm_of(gallery_.bases().self_similarities()[set], weights_, gallery_.measure());
  return outcomes_[query_m] = {plain, trial_.judge(scores)};
}

}  // namespace softspan
