#include "model/thresholds.hpp"

#include <set>

namespace softspan {
namespace {

constexpr Index runs_tried = 8;         // of each length, at most
constexpr double telling_objects = 50;  // whose own tail counts as much as the logistic one
// The next stranger may reach further than n have: by from 3 / n to 8 / n of their spread.
constexpr double least_doubt = 3;
constexpr double most_doubt = 8;
constexpr double gap_share =
    0.08;  // of the way to the known objects: one stranger's least deviation
constexpr Index several_objects = 4;
constexpr Index levels = 96;

Attempt try_set(Witness& witness, const InputSet& set, Index object, bool known, const Job& job) {
  Attempt attempt{object, witness.open(set), 0, {}};
  if (attempt.views == 0) return attempt;
  std::vector<Span> runs;
  for (Index size = 1; size < attempt.views; size *= 2) {
    const Index count = std::min(runs_tried, (attempt.views + size - 1) / size);
    for (Index i = 0; i < count; ++i)
      runs.push_back({i * (attempt.views - size) / (count - 1), size});
  }
  runs.push_back({0, attempt.views});
  const Matrix& scores = witness.scores(runs, job);
  for (Index i = 0; i < scores.rows(); ++i) {
    if (i == 0 || runs[i].count != runs[i - 1].count) attempt.evidence.emplace_back();
    scores.row(i).maxCoeff(&attempt.nearest);
    attempt.evidence.back().push_back(
        evidence_for(known ? object : attempt.nearest, scores.row(i)));
  }
  return attempt;
}

// The evidence of runs of one length. Every object counts alike, and within it every set; one that
// is too short is taken whole.
struct Sample {
  Eigen::ArrayXd values;
  Eigen::ArrayXd shares;
  double labels;
  double objects;  // many sets under one label may well be of several
  double mean;
  double deviation;

  Sample(const Attempts& attempts, Index rung) {
    std::map<Index, double> sets_of;
    for (const Attempt& one : attempts) ++sets_of[one.object];
    labels = real(sets_of.size());
    objects = std::max(labels, std::sqrt(real(attempts.size())));
    std::vector<double> all;
    std::vector<double> weights;
    for (const Attempt& one : attempts) {
      const std::vector<double>& runs = one.evidence[std::min(rung, length(one.evidence) - 1)];
      all.insert(all.end(), runs.begin(), runs.end());
      weights.insert(weights.end(), runs.size(),
                     1 / (real(runs.size()) * labels * sets_of[one.object]));
    }
    values = Vector::Map(all.data(), length(all));
    shares = Vector::Map(weights.data(), length(weights));
    mean = (shares * values).sum();
    deviation = std::sqrt((shares * (values - mean).square()).sum());
  }
};

// How far above the mean each share of the sample reaches. The tail of a few objects is mostly
// chance, so it is blended with a logistic one of that deviation.
Eigen::ArrayXd reach_of(const Sample& sample, double deviation) {
  const double own = 1 / (1 + std::pow(telling_objects / sample.objects, 2));
  const Eigen::ArrayXd values = std::sqrt(own) * (sample.values - sample.mean);
  const double width =
      std::sqrt(3 * (1 - own)) / real(EIGEN_PI) * deviation + 1e-9 * std::abs(sample.mean) + 1e-30;
  const Eigen::ArrayXd level = Eigen::ArrayXd::LinSpaced(levels, values.maxCoeff() + 4 * width,
                                                         values.minCoeff() - 4 * width);
  const Eigen::ArrayXd odds = level.unaryExpr([&](double at) {
    const double above = (sample.shares / (1 + ((at - values) / width).min(50.0).exp())).sum();
    return std::log(above / std::max(1 - above, 1e-15));
  });
  return Eigen::ArrayXd::NullaryExpr(Thresholds::rates, [&](Index column) {
    const double wanted = Thresholds::log_odds_at(real(column));
    const Index i = std::lower_bound(odds.begin(), odds.end(), wanted) - odds.begin();
    // Past the values, the log odds change by 1 for each width.
    if (i == 0) return level[0] + width * (odds[0] - wanted);
    if (i == levels) return level[i - 1] + width * (odds[i - 1] - wanted);
    return level[i] + (level[i - 1] - level[i]) * (odds[i] - wanted) / (odds[i] - odds[i - 1]);
  });
}

// How many deviations below the known sets' mean the doubt may reach. Views that are scored one at
// a time hold the rate with less of it.
double known_deviations(Pooling pooling) { return pooling == Pooling::subspace ? 3 : 2; }

// The doubt is resolved toward "unknown" as far as that costs hardly a known object.
RowVector thresholds_for(const Sample& strangers, const std::optional<Sample>& known,
                         Pooling pooling, double least = least_doubt) {
  const double gap = known ? gap_share * (known->mean - strangers.mean) : 0;
  const Eigen::ArrayXd reach =
      reach_of(strangers, std::hypot(strangers.deviation, gap / std::sqrt(strangers.objects)));
  const auto with = [&](double doubt) {
    return strangers.mean + reach + reach.max(0.0) * doubt / strangers.objects;
  };
  if (!known) return with(least);
  const double harmless = std::min(known->mean - known_deviations(pooling) * known->deviation,
                                   (known->mean + strangers.mean) / 2);
  return with(most_doubt).min(harmless).max(with(least));
}

}  // namespace

Attempts try_sets(const ModelData& model, const Repeats& repeats, const KeptSets& sets,
                  const std::vector<Index>& objects, bool known, const Job& job) {
  const std::vector<InputSet> inputs = InputSet::list(sets);
  Attempts attempts(sets.size());
  auto witnesses = Witness::team(model, repeats, job);
  job.stage("calibrating");
  job.for_each(length(sets), model.matcher->work(mean_frames(inputs.data(), length(sets))),
               [&](Index i, int worker, const Job& inner) {
                 attempts[i] = try_set(witnesses[worker], inputs[i], objects[i], known, inner);
               });
  return attempts;
}

Thresholds fit_thresholds(const Attempts& strangers, const Attempts& left_out,
                          const Attempts& known, Pooling pooling, bool are_all) {
  Attempts all = strangers;
  all.insert(all.end(), left_out.begin(), left_out.end());
  Index longest = 1;
  for (const Attempt& one : all) longest = std::max(longest, one.views);
  Thresholds thresholds;
  for (Index size = 1; size < longest; size *= 2) thresholds.views.push_back(size);
  thresholds.views.push_back(longest);
  const Index rungs = length(thresholds.views);

  // Easy left-out classes must not excuse look-alikes, nor outvote many strangers under one label.
  // So the rate must also hold among the given sets, unless they are just more objects of a kind.
  Attempts given = left_out.empty() ? Attempts() : strangers;
  if (!given.empty()) {
    const Sample theirs(given, rungs);
    const Sample usual(left_out, rungs);
    if (theirs.labels >= several_objects && theirs.mean < usual.mean + usual.deviation)
      given.clear();
  }
  for (Index i = 0; i < length(given); ++i) given[i].object = i;

  thresholds.values.resize(rungs, Thresholds::rates);
  for (Index rung = 0; rung < rungs; ++rung) {
    const auto own = known.empty() ? std::nullopt : std::optional(Sample(known, rung));
    auto row = thresholds.values.row(rung);
    row = thresholds_for({all, rung}, own, pooling, are_all ? 0 : least_doubt);
    if (!given.empty()) row = row.cwiseMax(thresholds_for({given, rung}, {}, pooling));
  }
  return thresholds;
}

}  // namespace softspan
