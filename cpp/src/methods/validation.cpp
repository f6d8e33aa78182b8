#include "methods/validation.hpp"

#include "linalg/strays.hpp"

namespace softspan {
namespace {

constexpr Index halved_frames = 32;
constexpr Index suspected_sets = 4;
constexpr Index telling_rank = 57;  // no rule for m looks further
constexpr Index long_rank = 16;
constexpr double faint = 0.03;

// A direction is noise if in most sets its share is `faint` beside the share that the same
// direction has among the sets' first vectors, as in a still clip.
Index above_noise(const KeptSets& factors, Index m, const Job& job) {
  const KeptSets some = picked(factors, spaced(length(factors), Trial::glanced_sets));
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

struct Matching {
  Index m;
  Index query_m;
  bool normalize;

  void write(Options& options) const {
    options.match_m = m;
    if (row_of(options.method).only_matches) options.query_m = query_m;
    options.normalize = normalize;
  }
};

// Where classes have one set each: whether the sets' halves find each other better with query_m 1.
bool halves_prefer_one(const Subspaces& sets, const Weights& weights) {
  const Training& training = sets.training;
  KeptSets halves;
  std::vector<Index> owners;
  for (const Index c : spaced(training.classes.count(), Trial::most_sets / 2)) {
    const KeptSet& set = *training.sets[training.classes.members[c][0]];
    if (!set.has_frames() || set.rows.rows() < 2) continue;
    const std::vector<Index> frames = spaced(set.rows.rows(), halved_frames);
    const auto middle = frames.begin() + length(frames) / 2;
    owners.insert(owners.end(), 2, length(halves) / 2);
    halves.push_back(std::make_shared<const KeptSet>(set.part({frames.begin(), middle})));
    halves.push_back(std::make_shared<const KeptSet>(set.part({middle, frames.end()})));
  }
  const Trial trial(Classes(owners, length(halves) / 2));
  if (!trial.enough) return false;
  Trial::Round round(trial, sets.factors_of(picked(halves, trial.sets)), weights, sets.measure,
                     training.job);
  const Trial::Outcome& holder = round.outcomes(weights.m)[0];
  return !holder.is_safe() && round.outcomes(1)[0].beats(holder);
}

}  // namespace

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
  const Index data_rank = std::min(sets.training.spec.length, sets.data_rank());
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
  const bool m_is_free = sets.automatic && !(sets.only_matches ? options.query_m : options.match_m);
  const bool norm_is_free = sets.automatic && !options.normalize;
  const Weights paper = matching_weights(options, options.match_m.value_or(sets.signal_m));
  const Matching first{paper.m, options.query_m.value_or(paper.m),
                       options.normalize.value_or(false)};
  first.write(options);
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

  // The paper's; a query's main direction; a set's scatter as it is; the paper's, normalised.
  std::vector<Matching> candidates = {first};
  if (m_is_free && sets.only_matches) candidates.push_back({paper.m, 1, first.normalize});
  if (m_is_free) candidates.push_back({1, 1, norm_is_free ? !paper.are_few() : first.normalize});
  if (m_is_free && sets.measure == Measure::cosines && median_rank(factors) < long_rank)
    std::swap(candidates[0], candidates[1]);
  if (may_normalize) candidates.push_back({first.m, first.query_m, true});

  std::map<Index, Trial::Round> rounds;
  // Of those that beat the first, the one with most hits.
  const Trial::Outcome* holder = nullptr;
  const Trial::Outcome* best = nullptr;
  for (Matching tried : candidates) {
    Trial::Round& round =
        rounds
            .try_emplace(tried.m, trial, picked(factors, trial.sets),
                         matching_weights(options, tried.m), sets.measure, sets.training.job)
            .first->second;
    const Trial::Outcome& outcome = round.outcomes(tried.query_m)[tried.normalize ? 1 : 0];
    if (holder == nullptr) holder = &outcome;
    if (best == nullptr || (outcome.beats(*holder) && outcome.hits.count() > best->hits.count())) {
      best = &outcome;
      tried.normalize = tried.normalize || (may_normalize && outcome.attracted);
      tried.write(options);
    }
    if (!trial.enough || best->is_safe()) break;
  }
  if (m_is_free && sets.only_matches && !trial.enough && paper.m > 1 &&
      halves_prefer_one(sets, paper))
    options.query_m = 1;
}

}  // namespace softspan
