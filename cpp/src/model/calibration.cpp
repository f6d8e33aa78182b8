// No statistic has the same distribution for a query of 3 frames as for one of 100, so thresholds
// are fitted for a ladder of lengths, on windows cut from the held-out sets.
#include <set>

#include "model/decision.hpp"

namespace softspan {
namespace {

constexpr Index most_folds = 8;
constexpr double unlimited = std::numeric_limits<double>::lowest();

// A held-out set, or a window of it, as the model sees it.
struct Outcome {
  Index set;
  Index rung;  // of the ladder
  bool strided;
  double evidence;
  double margin;
  RowVector class_scores;
};

// Exceeding the k-th greatest of n strangers' values has probability at most k / (n + 1).
Index allowed_above(Index strangers, double rate) {
  return static_cast<Index>(rate * real(strangers + 1) + 1e-9);
}

// Too few values set no threshold.
double threshold(std::vector<double> values, double rate) {
  std::sort(values.begin(), values.end(), std::greater<>());
  const Index above = std::min(allowed_above(length(values), rate), length(values));
  return above == 0 ? unlimited : values[above - 1];
}

// The higher of a rung's thresholds for the two kinds of window.
double strictest(const std::vector<Outcome>& outcomes, Index rung, double Outcome::* value,
                 double rate) {
  std::array<std::vector<double>, 2> values;
  for (const Outcome& outcome : outcomes) {
    if (outcome.rung == rung) values[outcome.strided ? 1 : 0].push_back(outcome.*value);
  }
  return std::max(threshold(values[0], rate), threshold(values[1], rate));
}

struct HeldOut {
  std::vector<Index> truth;  // each set's class, or -1
  std::vector<Index> known;
  std::vector<Index> strangers;
  Index known_labels = 0;
  Index stranger_labels = 0;
};

HeldOut sort_out(const ModelData& model, const Sets& sets, const std::vector<Label>& labels) {
  check_labels(sets, labels, model.labels.data());
  HeldOut held;
  std::set<Label> seen;
  SetReader reader(model.spec);
  RowVector frame(model.spec.length);
  for (Index set = 0; set < length(sets); ++set) {
    held.truth.push_back(model.class_of(labels[set]));
    const bool stranger = held.truth[set] < 0;
    (stranger ? held.strangers : held.known).push_back(set);
    if (seen.insert(labels[set]).second) ++(stranger ? held.stranger_labels : held.known_labels);
    reader.open({sets[set], set});  // windows would miss some bad frames, and misnumber others
    for (Index i = 0; i < sets[set].count; ++i) reader.read(i, frame.data());
    reader.require_signal();
  }
  require(
      !held.known.empty(),
      "calibration needs held-out sets of the model's own classes, but no label is one of them");
  return held;
}

// 1, 2, 3, 4, 6, 8, 12, ... and the greatest length that enough strangers reach.
std::vector<Index> ladder(std::vector<Index> stranger_lengths, double rate, bool genuine) {
  const double needed = std::ceil((1 - 1e-9) / rate) - 1;  // the fewest with any allowed above
  require(real(stranger_lengths.size()) >= needed, "a false-accept rate of ", rate,
          " needs at least ", needed, genuine ? " stranger sets" : " held-out sets",
          ", but there are ", stranger_lengths.size());
  std::sort(stranger_lengths.begin(), stranger_lengths.end(), std::greater<>());
  const Index longest = stranger_lengths[std::max<Index>(static_cast<Index>(needed), 1) - 1];
  std::vector<Index> lengths;
  for (Index size = 1; size < longest;
       size += size < 4 ? 1 : (size % 3 == 0 ? size / 3 : size / 2)) {
    lengths.push_back(size);
  }
  lengths.push_back(longest);
  return lengths;
}

// Each set gives each length a run of neighbouring frames, as a stream sees, and an even spread.
std::vector<Outcome> try_windows(const ModelData& model, const Sets& sets,
                                 const std::vector<Index>& chosen,
                                 const std::vector<Index>& lengths, const Job& job) {
  std::vector<Outcome> outcomes;
  std::vector<InputSet> windows;
  for (const Index set : chosen) {
    const Frames& frames = sets[set];
    for (Index rung = 0; rung < length(lengths) && lengths[rung] <= frames.count; ++rung) {
      const Index size = lengths[rung];
      Frames spread = frames.slice(0, size);
      spread.frame_stride *= frames.count / size;
      const Frames run = frames.slice(set * 7 % (frames.count - size + 1), size);
      for (const bool strided : {false, true}) {
        windows.push_back({strided ? spread : run, set, true});
        outcomes.push_back({set, rung, strided, unlimited, 0, {}});
      }
    }
  }
  decide(model, windows, {0, true, false}, job, [&](Index i, const Decision& decision) {
    if (decision.scale() == 0) return;
    Outcome& outcome = outcomes[i];
    outcome.evidence = decision.evidence(decision.best());
    outcome.margin = decision.margin(decision.best());
    outcome.class_scores = decision.standings();
  });
  return outcomes;
}

// The projection has made its own classes unlike each other, so it is refitted without them.
std::vector<Outcome> leave_classes_out(const ModelData& model, const Sets& sets,
                                       const std::vector<Index>& truth,
                                       const std::vector<Index>& lengths, const Job& job) {
  const Index folds = std::min(model.classes.count(), most_folds);
  std::vector<Outcome> outcomes;
  for (Index fold = 0; fold < folds; ++fold) {
    std::vector<bool> dropped;
    dropped.reserve(model.classes.of_set.size());
    for (const Index c : model.classes.of_set) dropped.push_back(c % folds == fold);
    std::vector<Index> chosen;
    for (Index set = 0; set < length(sets); ++set) {
      if (truth[set] >= 0 && truth[set] % folds == fold) chosen.push_back(set);
    }
    if (chosen.empty()) continue;
    const auto found = try_windows(trial_without(model, dropped, job), sets, chosen, lengths, job);
    outcomes.insert(outcomes.end(), found.begin(), found.end());
  }
  return outcomes;
}

}  // namespace

bool Calibration::accepts(Index frames, double evidence, double margin) const {
  const Index rung = std::lower_bound(lengths.begin(), lengths.end(), frames) - lengths.begin();
  // Past the ladder a stranger's score keeps rising, but its margin does not.
  if (rung == length(lengths)) return evidence > thresholds[rung - 1] && margin >= long_margin;
  return evidence > thresholds[rung] &&
         (rung == 0 || lengths[rung] == frames || evidence > thresholds[rung - 1]);
}

Model Model::calibrate(const Sets& sets, const std::vector<Label>& labels,
                       std::optional<double> false_accept_rate, const Run& run) const {
  const double rate = false_accept_rate.value_or(0.5);
  require(rate > 0 && rate < 1, "false_accept_rate must be between 0 and 1, not ", rate);
  const ModelData& model = *data_;
  const HeldOut held = sort_out(model, sets, labels);
  const Job job(run);
  ModelData calibrated = model;
  if (!false_accept_rate) {
    std::vector<InputSet> known;
    std::vector<Index> truth;
    for (const Index set : held.known) {
      known.push_back({sets[set], set});
      truth.push_back(held.truth[set]);
    }
    calibrated.findings.sharpness =
        fit_sharpness(score_known(model, known, truth, job), length(known));
    calibrated.calibration.reset();
    return Model(std::move(calibrated));
  }
  const bool can_leave_out = model.classes.count() >= 3;
  require(can_leave_out || !held.strangers.empty(),
          "calibrating without strangers needs a model of at least 3 classes: add sets under a "
          "label that the model does not know, or give no rate, for probabilities alone");
  std::vector<Index> stranger_lengths;
  for (const Index set : held.strangers.empty() ? held.known : held.strangers)
    stranger_lengths.push_back(sets[set].count);
  const std::vector<Index> lengths = ladder(stranger_lengths, rate, !held.strangers.empty());

  std::vector<Scored> known;
  for (Outcome& outcome : try_windows(model, sets, held.known, lengths, job))
    known.emplace_back(std::move(outcome.class_scores), held.truth[outcome.set]);
  calibrated.findings.sharpness = fit_sharpness(known, length(held.known));
  const std::vector<Outcome> strangers = try_windows(model, sets, held.strangers, lengths, job);
  std::vector<Outcome> left_out;
  // Sets of one stranger are much alike, so a handful of strangers is not trusted alone.
  const bool handful =
      allowed_above(held.stranger_labels, rate) == 0 && held.stranger_labels < held.known_labels;
  if (held.strangers.empty() || (handful && can_leave_out && model.state)) {
    left_out = leave_classes_out(model, sets, held.truth, lengths, job);
  }

  const auto limit = [&](Index rung, double Outcome::* value) {
    return std::max(strictest(strangers, rung, value, rate),
                    strictest(left_out, rung, value, rate));
  };
  Calibration calibration{rate, lengths, Vector(length(lengths)), unlimited};
  for (Index rung = 0; rung < length(lengths); ++rung)
    calibration.thresholds[rung] = limit(rung, &Outcome::evidence);
  // A mean over frames does not rise with their number.
  if (!model.matcher->averages_frames())
    calibration.long_margin = limit(length(lengths) - 1, &Outcome::margin);

  calibrated.calibration = std::move(calibration);
  return Model(std::move(calibrated));
}

}  // namespace softspan
