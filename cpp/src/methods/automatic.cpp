// Auto: a softened whitening, as gCMSM's where the classes fill the space; two normalised
// similarities between the whitened sets, one of them Eq. 14 with soft weights; and a discriminant
// head on those. docs/methods.md gives the steps. It takes any number of classes, from one.
#include "methods/automatic.hpp"

#include "heads/centres.hpp"
#include "methods/holding_out.hpp"
#include "views/patch_view.hpp"

namespace softspan {
namespace {

constexpr Index landmark_sets = 128;
constexpr double mean_penalty = 3;
constexpr std::array subspace_penalties = {0.1, 1.0, 10.0, 1000.0};  // the first, unless beaten
constexpr double standard_errors = 2;                                // by this many
constexpr Index sets_per_axis = 4;  // with fewer, the whitening remembers its sets
constexpr Index sets_to_spare = 5;  // a class of so many can do without a third of them
constexpr double usual_sharpness = 25;

Vector penalties(const Description& sets, double subspace_penalty) {
  Vector all = Vector::Constant(sets.features.cols(), mean_penalty);
  all.head(sets.subspace_map.rows()).setConstant(std::max(subspace_penalty, 1e-6));
  return all;
}

// How a head with one penalty does on the held-out sets.
struct Verdict {
  double penalty;
  Matrix whitener;
  HeldOutFit fit;
  Matrix scores;  // less the handicaps
};

Verdict try_penalty(double penalty, const Lesson& lesson, const Description& sets,
                    const Centres& head, const std::vector<Index>& held, const Job& job) {
  Verdict found{penalty, head.whitener(penalties(sets, penalty)), {}, {}};
  found.scores = head.held_out_scores(found.whitener, held, job);
  found.fit = judge(found.scores, lesson.truth(held), lesson.counts());
  found.scores.rowwise() -= found.fit.handicaps;
  return found;
}

Verdict choose_penalty(const Lesson& lesson, const Description& sets, const Centres& head,
                       const std::vector<Index>& held, std::optional<double> given = {}) {
  std::array<Verdict, subspace_penalties.size()> all;
  all[0] = try_penalty(given.value_or(subspace_penalties[0]), lesson, sets, head, held, lesson.job);
  if (given || real((!all[0].fit.hits).count()) <= standard_errors * standard_errors)
    return std::move(all[0]);  // too few misses to be beaten
  const Index size = sets.features.cols();
  lesson.job.for_each(
      length(all) - 1, real(size * size * (size + length(held) + lesson.classes.count())),
      [&](Index i, int, const Job& job) {
        all[i + 1] = try_penalty(subspace_penalties[i + 1], lesson, sets, head, held, job);
      });
  Verdict* best = all.data();
  for (Verdict& one : all) {
    const double lead = real(one.fit.hits.count() - all[0].fit.hits.count());
    if (lead > standard_errors * std::sqrt(real((one.fit.hits != all[0].fit.hits).count())) &&
        one.fit.hits.count() > best->fit.hits.count())
      best = &one;
  }
  return std::move(*best);
}

// Where hardly a class has two sets, the first half of each set must recognise the second.
double penalty_from_halves(const Lesson& lesson, const std::vector<Index>& landmarks,
                           Chance& chance) {
  std::map<Index, Index> renumbered;
  std::vector<Span> halves;
  std::vector<Index> classes;
  for (const Index set : landmarks) {
    const auto [first, count] = lesson.sets[set];
    if (count < 2) continue;
    halves.insert(halves.end(), {{first, count / 2}, {first + count / 2, count - count / 2}});
    classes.insert(
        classes.end(), 2,
        renumbered.emplace(lesson.classes.of_set[set], length(renumbered)).first->second);
  }
  if (length(halves) < 2 * fewest_held_out || renumbered.size() < 2) return subspace_penalties[0];
  std::vector<bool> is_second(halves.size());
  std::array<std::vector<Index>, 2> parts;
  for (Index i = 0; i < length(halves); ++i) {
    is_second[i] = i % 2 == 1;
    parts[i % 2].push_back(i);
  }
  const Lesson trial{lesson.reduction, halves, {classes, length(renumbered)}, lesson.job};
  const Description sets = describe(trial, parts[0], is_second, chance);
  return choose_penalty(trial, sets, Centres(sets.features, trial.classes, {}, trial.job), parts[1])
      .penalty;
}

// Times the sharpness, what to add to the scores.
RowVector log_priors(const RowVector& counts, const RowVector& weights) {
  const RowVector logs = counts.cwiseProduct(weights).array().log();
  return logs.array() - logs.maxCoeff();
}

double weighted_accuracy(const Matrix& scores, const std::vector<Index>& truth,
                         const RowVector& bias, const RowVector& weights) {
  double right = 0;
  for (Index i = 0, best = 0; i < scores.rows(); ++i) {
    (scores.row(i) + bias).maxCoeff(&best);
    right += best == truth[i] ? weights[best] : 0;
  }
  return right / weights(truth).sum();
}

// The maps fold into the head, and the axes into the whitening.
Trained assemble(const Training& training, const Reduction& reduction, Description sets,
                 const Matrix& coefficients, const RowVector& origin, RowVector bias) {
  const Job& job = training.job;
  const Index subspaces = sets.subspace_map.cols();
  MatrixOf<float> folded(coefficients.rows(), subspaces + sets.lift.outputs());
  folded << product(coefficients.leftCols(subspaces), sets.subspace_map, job).cast<float>(),
      product(coefficients.rightCols(sets.mean_map.rows()), sets.mean_map, job).cast<float>();
  bias -= row_products(origin, coefficients);
  MatrixOf<float> combinations;
  if (subspaces < sets.features.rows())
    combinations = single_product(sets.features.leftCols(subspaces),
                                  (sets.subspace_map * sets.subspace_spread).cast<float>(), job);
  return match_blended(
      training.spec,
      BlendedView::of(
          reduction.transform,
          reduction.axes.size() > 0 ? sets.lift.after(reduction.axes, job) : std::move(sets.lift),
          std::move(sets.landmarks.value()), sets.means, combinations,
          sets.mean_spread / (sets.mean_spread + sets.subspace_spread)),
      linear_head(folded, bias));
}

Trained train_blended(const Training& training) {
  const Job& job = training.job;
  const Classes& classes = training.classes;
  const Index count = length(training.sets);
  Chance chance;
  job.stage("scaling columns");
  const Reduction reduction(training, chance);
  const Lesson lesson{reduction, reduction.sets, classes, job};
  const Units units(lesson);
  const std::vector<Index>& family = units.of_set;
  const Turns turns(classes, family, chance);
  std::vector<Index> landmarks(turns.order.begin(),
                               turns.order.begin() + std::min(count, landmark_sets));
  std::sort(landmarks.begin(), landmarks.end());

  // A whitening that has seen a set flatters it, unless the sets far outnumber the axes. Large
  // classes can spare the held-out sets from it; small ones need a trial model beside the real one.
  // Leaving out one set at a time would leave its family in.
  const bool remembers = count < sets_per_axis * reduction.frames.cols();
  const bool related = units.count < count;
  const bool apart = remembers || related;
  const bool can_spare = units.count >= sets_to_spare * classes.count();
  const std::vector<Index> held = hold_out(classes, turns, landmarks,
                                           !apart      ? 1
                                           : can_spare ? 3
                                                       : 2,
                                           chance);
  std::vector<bool> unseen(count);
  for (const Index set : held) unseen[family[set]] = apart;
  for (Index set = 0; set < count; ++set) unseen[set] = unseen[family[set]];

  Description sets = describe(lesson, landmarks, can_spare ? unseen : std::vector<bool>(), chance);
  const Centres head(sets.features, classes, {}, job);
  job.stage("validating");
  const RowVector counts = lesson.counts();
  const RowVector weights = class_weights(training, counts);
  const RowVector priors = log_priors(counts, weights);
  const auto finish = [&](const Matrix& white, double sharpness, const RowVector& handicaps) {
    training.findings.sharpness = sharpness;
    return assemble(training, reduction, std::move(sets), head.coefficients(white, job),
                    head.origin(), (priors / sharpness - handicaps).array() + handicaps.minCoeff());
  };
  std::optional<double>& penalty = training.chosen.regularization;
  if (held.empty()) {
    if (!penalty) penalty = penalty_from_halves(lesson, landmarks, chance);
    return finish(head.whitener(penalties(sets, *penalty)), usual_sharpness, 0 * counts);
  }

  std::optional<Description> second;
  if (apart && !can_spare) second = describe(lesson, landmarks, unseen, chance);
  const Description& trial = second ? *second : sets;
  std::optional<Centres> other;
  if (second || related)
    other.emplace(trial.features, classes, related ? unseen : std::vector<bool>(), job);
  const Verdict verdict = choose_penalty(lesson, trial, other ? *other : head, held, penalty);
  penalty = verdict.penalty;
  const std::vector<Index> truth = lesson.truth(held);
  const double sharpness = sharpness_of(verdict.scores, truth, counts);

  if (units.honest) {
    // Sets that the whitening has not seen are alike in that, so leaving out one at a time counts
    // against its class. The estimate leaves them all out.
    const bool again = remembers && !related;
    const Matrix scores =
        again ? try_penalty(verdict.penalty, lesson, trial,
                            Centres(trial.features, classes, unseen, job), held, job)
                    .scores
              : verdict.scores;
    training.findings.held_out = length(held);
    training.findings.held_out_accuracy = weighted_accuracy(
        scores, truth, priors / (again ? sharpness_of(scores, truth, counts) : sharpness), weights);
  }
  return finish(other ? head.whitener(penalties(sets, verdict.penalty)) : verdict.whitener,
                sharpness, verdict.fit.handicaps);
}

Trained read_blended(const Saved& saved) {
  BlendedView view = BlendedView::read(saved.archive, saved.spec.length, saved.options.lags,
                                       length(saved.classes.of_set));
  auto head = read_linear_head(saved.archive, saved.classes.count(), view.evidence());
  return match_blended(saved.spec, std::move(view), std::move(head));
}

}  // namespace

RowVector class_weights(const Training& training, const RowVector& counts) {
  const ClassWeight given = training.options.class_weight.value_or(ClassWeight());
  return RowVector::NullaryExpr(counts.size(), [&](Index c) {
    const auto found = given.weights.find(training.labels[c]);
    return (found != given.weights.end() ? found->second : 1) / (given.balanced ? counts[c] : 1);
  });
}

Trained train_auto(const Training& training) {  // NOLINT(misc-no-recursion)
  const Extractor* const extractor = training.spec.extractor.get();
  if (extractor != nullptr && !extractor->parts().empty()) return train_each_view(training);
  return extractor != nullptr && extractor->patches() != nullptr ? train_on_patches(training)
                                                                 : train_blended(training);
}

Trained read_auto(const Saved& saved) {  // NOLINT(misc-no-recursion)
  const Extractor* const extractor = saved.spec.extractor.get();
  if (extractor != nullptr && !extractor->parts().empty()) return read_each_view(saved);
  if (extractor == nullptr || extractor->patches() == nullptr) return read_blended(saved);
  return match_patches(
      saved.spec, saved.classes,
      PatchView::read(saved.archive, *extractor->patches(), saved.classes.count()));
}

MethodRow automatic_row() {
  MethodRow row{
      "auto", train_auto,    read_auto, {"features", "lags", "class_weight", "regularization"},
      1,      Keeps::frames, true};
  row.tells_strangers = true;
  return row;
}

}  // namespace softspan
