#include "methods/validation.hpp"

#include "linalg/strays.hpp"

namespace softspan {
namespace {

constexpr Index sampled_sets = 128;
constexpr Index glanced_sets = 32;
constexpr Index suspected_sets = 4;
constexpr Index clearly = 4;        // the square of two standard errors
constexpr double light_row = 0.17;  // a trial leaves out soft weights below this
constexpr Index telling_rank = 57;  // no rule for m looks further
constexpr Index long_rank = 16;
constexpr double faint = 0.03;

// A direction is noise if in most sets its share is `faint` beside the share that the same
// direction has among the sets' first vectors, as in a still clip.
Index above_noise(const KeptSets& factors, Index m, const Job& job) {
  const KeptSets some = picked(factors, spaced(length(factors), glanced_sets));
  Matrix firsts(length(some), some[0]->rows.cols());
  for (Index i = 0; i < firsts.rows(); ++i) firsts.row(i) = some[i]->rows.row(0).cast<double>();
  const Vector between = principal_axes(firsts, m, rank_tolerance, job).values;
  for (Index k = 1; k < between.size(); ++k) {
    const auto is_faint = [&](const auto& set) {
      return set->rows.rows() > k && set->squares[k] < faint * between[k] / between[0];
    };
    if (2 * std::count_if(some.begin(), some.end(), is_faint) > length(some)) return k;
  }
  return m;
}

Index median_rank(const KeptSets& factors) {
  return static_cast<Index>(quantile(
      Vector::NullaryExpr(length(factors), [&](Index i) { return real(factors[i]->rows.rows()); }),
      0.5));
}

// Of all the sets' rows in every step-th column, counted up to `most`.
Index rank_among(const KeptSets& factors, Index step, Index most) {
  const auto columns = Eigen::seqN(0, factors[0]->rows.cols() / step, step);
  Matrix found(most, columns.size());
  Index rank = 0;
  for (const auto& factor : factors) {
    for (Index i = 0; i < factor->rows.rows(); ++i) {
      RowVector rest = factor->rows(i, columns).cast<double>();
      for (Index k = 0; k < rank; ++k) rest -= rest.dot(found.row(k)) * found.row(k);
      if (rest.norm() > 1e-5) found.row(rank++) = rest.normalized();
      if (rank == most) return most;
    }
  }
  return rank;
}

}  // namespace

Trial::Trial(const Classes& classes, const std::vector<Index>& suspects) {
  std::vector<const std::vector<Index>*> groups;
  for (const auto& members : classes.members) {
    if (members.size() > 1) groups.push_back(&members);
  }
  const std::vector<Index> chosen = spaced(length(groups), sampled_sets / 4);
  for (const Index group : chosen) {
    for (const Index i : spaced(length(*groups[group]), sampled_sets / length(chosen)))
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

std::array<Trial::Outcome, 2> Trial::run(const KeptSets& factors, Weights weights, Measure measure,
                                         const Job& job) const {
  // Its cost is bounded by leaving out rows that change little.
  const Index dimensions = factors[0]->rows.cols();
  const Index most = std::max({Index{12}, weights.m + 1, 8192 / dimensions});
  if (weights.weighting != Weighting::binary) weights.lightest = light_row;
  std::vector<Vector> lengths;
  for (const auto& factor : factors) lengths.push_back(weights_of_factor(*factor, weights, most));
  const Gallery gallery(PackedBases(factors, lengths, true, weights.m, job), measure, job,
                        Rounding::none);
  Matrix scores = gallery.similarities(job);
  scores.diagonal().setZero();

  std::array<Outcome, 2> outcomes;
  for (Outcome& outcome : outcomes) {
    outcome.hits.resize(queries_);
    Eigen::ArrayXi votes = Eigen::ArrayXi::Zero(scores.cols());
    for (Index q = 0, rival = 0; q < queries_; ++q) {
      const auto same = Eigen::Map<const Eigen::Array<Index, 1, Eigen::Dynamic>>(
                            classes_.data(), length(classes_)) == classes_[q];
      const double other = same.select(0, scores.row(q)).maxCoeff(&rival);
      outcome.hits[q] = same.select(scores.row(q), 0).maxCoeff() > (1 + tied_share) * other;
      votes[rival] += other > 0 ? 1 : 0;
    }
    outcome.attracted = votes.maxCoeff() >= clearly && 2 * votes.maxCoeff() > queries_;
    for (Index set = 0; set < scores.cols(); ++set)
      scores.col(set) /= norm_of(gallery.bases().self_similarities()[set], weights, measure);
  }
  return outcomes;
}

bool has_high_rank(const KeptSets& factors) {
  const Index step = factors[0]->rows.cols() / (2 * telling_rank);
  return step > 1 && rank_among(factors, step, telling_rank) == telling_rank;
}

bool could_show_high_rank(Index sets, Index dimensions) {
  return dimensions >= 4 * telling_rank && sets * greatest_automatic_m >= telling_rank;
}

Index crowded_rank(const KeptSets& factors, Index dimensions) {
  if (has_high_rank(factors)) return dimensions;
  const Index most = std::min(telling_rank, dimensions);
  const Index rank = rank_among(factors, 1, most);
  return rank < most && total_rows(factors) >= 2 * rank ? rank : dimensions;
}

Index choose_m(const Subspaces& sets) {
  Options& options = sets.training.chosen;
  if (options.m) return *options.m;
  const Index data_rank = std::min(sets.training.spec.length, sets.data_rank);
  // Unsquared cosines let noise decide unless m is a small part of a set's rank.
  const Index m =
      sets.measure == Measure::energy
          ? automatic_m(data_rank)
          : std::clamp<Index>(std::min((median_rank(sets.factors) + 3) / 4, data_rank / 6), 1, 10);
  options.m = m;
  return above_noise(sets.factors, m, sets.training.job);
}

void choose_matching(const Subspaces& sets, const KeptSets& factors) {
  Options& options = sets.training.chosen;
  const bool m_is_free = sets.automatic && !options.match_m;
  const bool norm_is_free = sets.automatic && !options.normalize;
  const Weights paper = matching_weights(options, options.match_m.value_or(sets.signal_m));
  options.match_m = paper.m;
  options.normalize = options.normalize.value_or(false);
  if (!m_is_free && !norm_is_free) return;

  // Eq. 14 favours the sets of greatest self-similarity, and a mean cosine those of least rank.
  RowVector pull(length(factors));
  for (Index i = 0; i < pull.size(); ++i)
    pull[i] =
        norm_of(weights_of_factor(*factors[i], paper).array().pow(4).sum(), paper, sets.measure);
  const bool may_normalize = norm_is_free && pull.maxCoeff() > (1 + tied_share) * pull.minCoeff();
  std::vector<Index> suspects;
  rank_best(pull, std::min(suspected_sets, pull.size()), suspects);
  suspects.resize(std::min(suspected_sets, pull.size()));
  const Trial trial(sets.training.classes, suspects);

  // The paper's; a set's scatter as it is; the paper's, normalised.
  std::vector<std::pair<Index, bool>> candidates = {{paper.m, *options.normalize}};
  const bool soft = paper.weighting != Weighting::binary;
  if (m_is_free) candidates.emplace_back(1, norm_is_free ? soft : *options.normalize);
  if (m_is_free && sets.measure == Measure::cosines && median_rank(factors) < long_rank)
    std::swap(candidates[0], candidates[1]);
  if (may_normalize) candidates.emplace_back(paper.m, true);

  std::map<Index, std::array<Trial::Outcome, 2>> outcomes;
  const Trial::Outcome* best = nullptr;
  for (const auto& [m, normalize] : candidates) {
    if (outcomes.count(m) == 0)
      outcomes[m] = trial.run(picked(factors, trial.sets), matching_weights(options, m),
                              sets.measure, sets.training.job);
    const Trial::Outcome& outcome = outcomes[m][normalize ? 1 : 0];
    if (best == nullptr || outcome.beats(*best)) {
      best = &outcome;
      options.match_m = m;
      options.normalize = normalize || (may_normalize && outcome.attracted);
    }
    if (!trial.enough || best->is_safe()) break;
  }
}

}  // namespace softspan
