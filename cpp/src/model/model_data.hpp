// What a Model holds.
#pragma once

#include "methods/method.hpp"
#include "model/rejection.hpp"

namespace softspan {

struct LabelledSets {
  KeptSets sets;
  std::vector<Label> labels;

  LabelledSets without(const std::vector<bool>& dropped) const {
    LabelledSets rest;
    for (Index i = 0; i < length(sets); ++i) {
      if (!dropped[i]) rest.sets.push_back(sets[i]), rest.labels.push_back(labels[i]);
    }
    return rest;
  }
};

/// What enrolment needs in place of the original sets. Models made from one another share parts.
struct TrainingState {
  Keeps keeps;
  KeptSets sets;
  std::vector<std::optional<Label>> ids;  ///< a set without one goes by its place
  KeptSets background;
  ClassCache cache;
  std::optional<LabelledSets> held;  ///< the calibration sets, once calibrated
};

struct ModelData {
  Options given;
  Options options;  ///< as the method sees them, with what it chose
  InputSpec spec;
  std::vector<Label> labels;  ///< of the classes, ascending
  Classes classes;
  Trained matcher;
  Findings findings;
  std::optional<TrainingState> state;
  std::optional<Rejection> rejection;

  bool has_patches() const { return spec.extractor && spec.extractor->has_patches(); }
  /// What scores a set's views, for rejection.
  const Matcher& for_views() const {
    return rejection && rejection->verifier ? *rejection->verifier : matcher->for_views();
  }
  /// -1 for a label that the model does not know.
  Index class_of(const Label& label) const;
};

/// Throws unless there is one label for each of at least one set, all of the kind of `like`.
void check_labels(const Sets& sets, const std::vector<Label>& labels, const Label* like);
/// What the method takes, if `first` is its first training set.
inline InputSpec spec_for(const Options& given, const Frames& first,
                          const ArchiveReader* saved = nullptr) {
  InputSpec spec = InputSpec::of(first, given.features, saved);
  spec.regions = given.regions.value_or(Regions::none);
  spec.colour = given.colour.value_or(false);
  spec.white = given.white.value_or(0);
  spec.zero_is_blank = !row_of(given.method).takes_zeros || spec.shape.size() != 1;
  return spec;
}

/// The options with what the training images show filled in: their regions and their colour.
Options fitted_to(Options options, const Sets& sets);
Keeps keeps_for(const Options& options);
KeptSets keep_sets(const InputSpec& spec, const std::vector<InputSet>& sets, Keeps keeps,
                   const Options& options, const Job& job);
/// The training sets, with any factors that were only good enough to match with made orthogonal.
KeptSets exact_sets(const ModelData& model, const Job& job);
/// Which of the sets, whole or for the most part, the model was trained on.
std::vector<bool> trained_on(const InputSpec& spec, const TrainingState& state,
                             const KeptSets& sets);

/// The model trained, with all that it chose, on other sets in the places of its own; null for
/// none.
ModelData trial_with(const ModelData& model, const KeptSets& sets, const Job& job);
ModelData trial_without(const ModelData& model, const std::vector<bool>& dropped, const Job& job);
/// gCMSM on the model's training sets; none if its method needs no verifier, or none can be had.
std::optional<ModelData> verifier_of(const ModelData& model, const Job& job);
Options verifier_options();
/// Calls use(trial model, the sets held out of it, their classes) for each fold that holds any.
void for_each_fold(
    const ModelData& model, const Job& job,
    const std::function<void(const ModelData&, const KeptSets&, const std::vector<Index>&)>& use);
/// Gives the model its probabilities, if any set can be held out.
void cross_validate(ModelData& model, const Job& job);
/// The calibration sets, less any strangers that plainly are a class that has just been enrolled.
LabelledSets without_enrolled(const LabelledSets& held, const ModelData& before,
                              const ModelData& after, const Job& job);
/// Gives it probabilities, and the rule that is `asked` for. `earlier` is its rule before it
/// changed.
void calibrate(ModelData& model, std::optional<LabelledSets> held, std::optional<Rejection> asked,
               const Rejection* earlier, const Job& job);

}  // namespace softspan
