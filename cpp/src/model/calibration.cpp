// Fitting the probabilities and the threshold for strangers, to sets that the model keeps so that
// it can fit them again when it changes.
#include "input/lessons.hpp"
#include "linalg/strays.hpp"

#include "model/thresholds.hpp"

namespace softspan {
namespace {

// A model with fewer classes flatters strangers, so a small one, quick to refit, gets more folds.
constexpr Index least_folds = 8;
constexpr Index most_folds = 32;
constexpr Index refitted_rows = 8192;  // of a usual length
constexpr Index least_classes = 3;     // to leave one out
constexpr Index few = 5;               // classes, which say less than as many real strangers
constexpr Index enough_objects = 100;  // to play strangers
constexpr Index probes_a_fold = 150;
constexpr Index probes_a_class = 8;  // from each source
constexpr Index most_known = 500;
constexpr double past_doubt = 0.005;  // a false-accept rate
constexpr double ample_recall = 0.85;
constexpr Index scale_sets = 128;
constexpr double outdated_refusals = 0.1;  // of known sets, at least

void check_rate(double rate) {
  require(rate > 0 && rate < 1, "false_accept_rate must be between 0 and 1, not ", rate);
}

// Sets with a number each: their class, or which stranger they show.
struct Numbered {
  KeptSets sets;
  std::vector<Index> numbers;

  void add(std::shared_ptr<const KeptSet> set, Index number) {
    sets.push_back(std::move(set));
    numbers.push_back(number);
  }
  Numbered thinned(Index most) const {
    Numbered some;
    for (const Index i : spaced(length(sets), most)) some.add(sets[i], numbers[i]);
    return some;
  }
};

// The calibration sets as this model sees them.
struct Sorted {
  Numbered known;
  Numbered strangers;  // numbered after the classes
  Index stranger_labels = 0;
  Index seen = 0;
  std::vector<Scored> scored;  // of at most `most_known` of the known sets
};

// Drops from `held` the sets that the model was trained on.
Sorted sort_out(const ModelData& model, LabelledSets& held) {
  const std::vector<bool> seen = model.state ? trained_on(model.spec, *model.state, held.sets)
                                             : std::vector<bool>(held.sets.size());
  Sorted sorted;
  std::map<Label, Index> strangers;
  std::vector<bool> dropped(held.sets.size());
  for (Index i = 0; i < length(held.sets); ++i) {
    const Index truth = model.class_of(held.labels[i]);
    if (truth < 0) {
      const Index next = model.classes.count() + length(strangers);
      sorted.strangers.add(held.sets[i], strangers.emplace(held.labels[i], next).first->second);
    } else if (seen[i]) {
      dropped[i] = true;
      ++sorted.seen;
    } else {
      sorted.known.add(held.sets[i], truth);
    }
  }
  held = held.without(dropped);
  sorted.stranger_labels = length(strangers);
  if (!model.state || model.state->background.empty() || model.has_patches()) return sorted;
  for (const auto& set : model.state->background)
    sorted.strangers.add(set, model.classes.count() + sorted.stranger_labels);
  ++sorted.stranger_labels;
  return sorted;
}

Numbered training_probes(const ModelData& model, const std::vector<Index>& sets) {
  Numbered probes;
  for (const Index set : sets)
    probes.add(as_frames(model.state.value().sets[set]), model.classes.of_set[set]);
  return probes;
}

Repeats fit_repeats(const ModelData& model, const Sorted& sorted) {
  const Index training = model.state ? length(model.state->sets) : 0;
  KeptSets sets = training_probes(model, spaced(training, scale_sets)).sets;
  for (const Numbered* source : {&sorted.known, &sorted.strangers}) {
    for (const auto& set : source->thinned(scale_sets).sets) sets.push_back(set);
  }
  const Index most = std::clamp<Index>(4'000'000 / model.spec.length, 16, 512);
  const std::vector<Index> telling = model.spec.columns([](Column one) { return one.telling; });
  Repeats repeats{RowVector::Zero(model.spec.length)};
  repeats.scale(telling) =
      Repeats::among(frames_at(sets, spaced(total_rows(sets), most))(Eigen::all, telling)).scale;
  return repeats;
}

void add_shown(const Attempts& attempts, Attempts& all) {
  std::copy_if(attempts.begin(), attempts.end(), std::back_inserter(all),
               [](const Attempt& one) { return one.views > 0; });
}

// The projection has made its own classes unlike each other, so it is refitted without them.
Attempts leave_classes_out(const ModelData& model, const Numbered& known, Rejection& rule,
                           const Job& job) {
  Attempts attempts;
  const Index classes = model.classes.count();
  const Classes held(known.numbers, classes);
  const Index affordable = std::clamp(
      refitted_rows / total_rows(model.state.value().sets) / (model.spec.length / 2048 + 1),
      least_folds, most_folds);
  // Of very many classes, one small group is enough.
  const Index folds = std::max(std::min(classes, affordable), classes / enough_objects);
  for (Index fold = 0; fold < folds && rule.strangers + rule.left_out < enough_objects; ++fold) {
    Numbered probes;
    std::vector<bool> dropped(model.classes.of_set.size());
    const Index most = std::clamp<Index>(probes_a_fold * folds / classes / 2, 1, probes_a_class);
    for (Index c = fold; c < classes; c += folds, ++rule.left_out) {
      const std::vector<Index>& members = model.classes.members[c];
      for (const Index set : members) dropped[set] = true;
      for (const Index i : spaced(length(held.members[c]), most))
        probes.add(known.sets[held.members[c][i]], c);
      for (const Index i : spaced(length(members), most)) {
        const auto& set = model.state.value().sets[members[i]];
        // Training sets are often clearer than queries, so they only make up for a lack.
        if (held.members[c].empty() || (set->has_frames() && rule.strangers < few))
          probes.add(as_frames(set), c);
      }
    }
    add_shown(try_sets(trial_without(model, dropped, job), rule.repeats, probes.sets,
                       probes.numbers, false, job),
              attempts);
  }
  return attempts;
}

// Known sets: those that the model takes for their own class, and how many it was asked about.
struct Recognised {
  Attempts attempts;
  Index asked = 0;

  // `scored` are the model's own answers.
  void add(const ModelData& judge, const Repeats& repeats, const Numbered& known,
           const std::vector<Scored>& scored, const Job& job) {
    Attempts found = try_sets(judge, repeats, known.sets, known.numbers, true, job);
    for (Index i = 0; i < length(found); ++i) {
      const auto& [standings, truth] = scored[i];
      if (standings.size() == 0 || standings[truth] < standings.maxCoeff()) found[i].views = 0;
    }
    add_shown(found, attempts);
    asked += length(found);
  }
};

// Fits the model's sharpness too, if it has none.
Recognised ask_training_folds(ModelData& model, const Rejection& rule, const Job& job) {
  Recognised known;
  std::vector<Scored> all;
  for_each_fold(model, job,
                [&](const ModelData& trial, const KeptSets& sets, const std::vector<Index>& truth) {
                  const std::vector<Scored> scored = score_known(trial, sets, truth, job);
                  Numbered probes{{}, truth};
                  for (const auto& set : sets) probes.sets.push_back(as_frames(set));
                  const auto verifier = rule.verifier ? verifier_of(trial, job) : std::nullopt;
                  known.add(verifier ? *verifier : trial, rule.repeats, probes, scored, job);
                  all.insert(all.end(), scored.begin(), scored.end());
                });
  if (!all.empty() && !model.findings.sharpness) model.findings.sharpness = fit_sharpness(all);
  return known;
}

Attempts try_training_sets(const ModelData& judge, const Repeats& repeats, const Job& job) {
  const Numbered own =
      training_probes(judge, spaced(length(judge.state.value().sets), probes_a_class));
  Recognised seen;
  seen.add(judge, repeats, own, score_known(judge, own.sets, own.numbers, job), job);
  return seen.attempts;
}

// With no strangers to be had: the earlier thresholds, raised to refuse some known sets too.
Thresholds outdated_thresholds(const Rejection& earlier, const Rejection& rule,
                               const Attempts& named) {
  Thresholds thresholds = earlier.thresholds;
  if (named.empty()) return thresholds;
  const double least =
      quantile(Vector::NullaryExpr(length(named), [&](Index i) { return named[i].whole(); }),
               outdated_refusals);
  // Another judge's evidence is on another scale.
  if (!earlier.verifier != !rule.verifier) thresholds.values.setConstant(least);
  thresholds.values = thresholds.values.cwiseMax(least);
  return thresholds;
}

bool can_leave_out(const ModelData& model, const Sorted& sorted, const Rejection& rule) {
  return model.state && !rule.only_background &&
         model.classes.count() >= (sorted.stranger_labels < few ? least_classes : few);
}

// Completes `rule` with thresholds on the evidence of `judge`: the model, or its verifier.
Rejection judged_by(const ModelData& judge, ModelData& model, const Sorted& sorted, Rejection rule,
                    const Rejection* earlier, const Job& job) {
  if (&judge != &model) rule.verifier = judge.matcher;
  Recognised known;
  known.add(judge, rule.repeats, sorted.known.thinned(most_known), sorted.scored, job);
  if (known.asked == 0 && model.state) known = ask_training_folds(model, rule, job);
  Attempts strangers;
  add_shown(
      try_sets(judge, rule.repeats, sorted.strangers.sets, sorted.strangers.numbers, false, job),
      strangers);
  const Attempts left_out = can_leave_out(model, sorted, rule)
                                ? leave_classes_out(judge, sorted.known, rule, job)
                                : Attempts();

  // Where no stranger, or a lone one, shows the evidence's scale, the training sets must.
  const Attempts& named = known.attempts;
  const bool lacks_scale = named.empty() && model.state && left_out.empty();
  const Attempts shown = lacks_scale ? try_training_sets(judge, rule.repeats, job) : named;
  if (strangers.empty() && left_out.empty()) {
    require(earlier != nullptr, "no calibration set shows anything");
    rule.outdated = true;
    rule.thresholds =
        outdated_thresholds(*earlier, rule, !earlier->verifier == !rule.verifier ? named : shown);
  } else {
    rule.thresholds =
        fit_thresholds(strangers, left_out, shown, judge.for_views().pools(), rule.only_background);
  }
  rule.outdated = rule.outdated || rule.inherited;
  rule.named_from = Vector::Ones(rule.inherited ? 0 : known.asked);
  for (Index i = 0; !rule.inherited && i < length(named); ++i)
    rule.named_from[i] = rule.thresholds.rate_for(named[i].views, named[i].whole());
  return rule;
}

// A method that learns no difference between single frames tells strangers poorly, so it is given
// a verifier, unless that names few known sets and the method's own scores name more.
Rejection fit_rejection(ModelData& model, const Sorted& sorted, Rejection rule,
                        const Rejection* earlier, const Job& job) {
  require(can_leave_out(model, sorted, rule) || sorted.stranger_labels > 0 || earlier != nullptr,
          model.state ? "calibrating without strangers needs a model of at least 3 classes"
                      : "this model was saved without its training state, so it needs strangers",
          ": add sets under a label that the model does not know, or give no rate, for "
          "probabilities alone");
  rule.repeats = fit_repeats(model, sorted);
  rule.strangers = sorted.stranger_labels;
  rule.held_out = length(sorted.known.sets);
  rule.seen = sorted.seen;
  if (earlier != nullptr) rule.inherited = earlier->inherited;

  const auto by = [&](const ModelData& judge) {
    return judged_by(judge, model, sorted, rule, earlier, job);
  };
  const bool refits = can_leave_out(model, sorted, rule) || sorted.stranger_labels > 0;
  const bool may_verify = refits || earlier->verifier;
  const auto verifier = may_verify ? verifier_of(model, job) : std::nullopt;
  if (!verifier) return by(model);
  Rejection verified = by(*verifier);
  const double recall = verified.report().recall.value_or(1);
  if (!refits || recall >= ample_recall) return verified;
  Rejection own = by(model);
  return own.report().recall.value_or(0) > recall + 1 - ample_recall ? own : verified;
}

}  // namespace

// Otherwise the object would count as a perfect look-alike of itself, and nothing would be named.
LabelledSets without_enrolled(const LabelledSets& held, const ModelData& before,
                              const ModelData& after, const Job& job) {
  if (!before.rejection || !before.rejection->weighs_views()) return held;
  const Rejection& rule = *before.rejection;
  Numbered strangers;
  for (Index i = 0; i < length(held.sets); ++i) {
    if (after.class_of(held.labels[i]) < 0) strangers.add(held.sets[i], i);
  }
  std::vector<bool> dropped(held.sets.size());
  std::map<Label, Index> votes;  // for dropping all of a label's sets
  for (const Attempt& one :
       try_sets(after, rule.repeats, strangers.sets, strangers.numbers, false, job)) {
    dropped[one.object] = one.views > 0 && before.class_of(after.labels[one.nearest]) < 0 &&
                          one.whole() > rule.thresholds.at(one.views, past_doubt);
    votes[held.labels[one.object]] += dropped[one.object] ? 1 : -1;
  }
  for (const Index i : strangers.numbers) dropped[i] = dropped[i] || votes[held.labels[i]] >= 0;
  return held.without(dropped);
}

void calibrate(ModelData& model, std::optional<LabelledSets> held, std::optional<Rejection> asked,
               const Rejection* earlier, const Job& job) {
  LabelledSets none;
  Sorted sorted = sort_out(model, held ? *held : none);
  if (!sorted.known.sets.empty()) {
    const Numbered some = sorted.known.thinned(most_known);
    sorted.scored = score_known(model, some.sets, some.numbers, job);
    model.findings.sharpness = fit_sharpness(sorted.scored);
  } else if (!asked && !model.findings.sharpness && model.state) {
    cross_validate(model, job);
  }
  model.rejection.reset();
  if (asked) model.rejection = fit_rejection(model, sorted, std::move(*asked), earlier, job);
  if (model.state) model.state->held = std::move(held);
}

Model Model::calibrate(const Sets& sets, const std::vector<Label>& labels,
                       std::optional<double> false_accept_rate, const Run& run) const {
  if (false_accept_rate) check_rate(*false_accept_rate);
  if (!sets.empty() || !labels.empty()) check_labels(sets, labels, data_->labels.data());
  const Job job(run);
  ModelData model = *data_;
  softspan::calibrate(
      model,
      LabelledSets{keep_frames(model.spec, Lessons(model.spec, InputSet::list(sets), false).sets(),
                               true, job),
                   labels},
      false_accept_rate ? std::optional(Rejection::at(*false_accept_rate)) : std::nullopt, nullptr,
      job);
  require(false_accept_rate || model.findings.sharpness,
          "probabilities need held-out sets of the model's own classes, but there are none");
  if (!false_accept_rate && data_->rejection) {  // which goes on as it was
    model.rejection = data_->rejection;
    model.state = data_->state;
  }
  return Model(std::move(model));
}

Model Model::with_false_accept_rate(double rate) const {
  check_rate(rate);
  ModelData model = *data_;
  require(model.rejection.has_value(), "the model has no threshold to move: calibrate it first");
  require(!model.rejection->inherited,
          "an earlier release set this model's threshold, for one rate only: calibrate it again");
  model.rejection->rate = rate;
  return Model(std::move(model));
}

}  // namespace softspan
