// What a Model holds.
#pragma once

#include "methods/method.hpp"

namespace softspan {

/// Thresholds for strangers, by the query's length.
struct Calibration {
  double false_accept_rate = 0;
  std::vector<Index> lengths;  ///< ascending
  Vector thresholds;           ///< on a score over its scale
  double long_margin = 0;      ///< the margin that a query longer than all of them also needs

  bool accepts(Index frames, double evidence, double margin) const;
};

/// What enrolment needs in place of the original sets. Models made from one another share parts.
struct TrainingState {
  Keeps keeps;
  KeptSets sets;
  ClassCache cache;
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
  std::optional<Calibration> calibration;

  /// -1 for a label that the model does not know.
  Index class_of(const Label& label) const;
};

/// Throws unless there is one label for each of at least one set, all of the kind of `like`.
void check_labels(const Sets& sets, const std::vector<Label>& labels, const Label* like);
/// What the method takes, if `first` is its first training set.
inline InputSpec spec_for(const Options& given, const Frames& first,
                          const ArchiveReader* saved = nullptr) {
  InputSpec spec = InputSpec::of(first, given.features, saved);
  spec.zero_is_blank = !row_of(given.method).takes_zeros || spec.shape.size() != 1;
  return spec;
}

Keeps keeps_for(const Options& options);
KeptSets keep_sets(const InputSpec& spec, const std::vector<InputSet>& sets, Keeps keeps,
                   const Job& job);
/// The model without the marked training sets, and with no cross-validation of its own.
ModelData trial_without(const ModelData& model, const std::vector<bool>& dropped, const Job& job);
/// Gives the model its probabilities.
void cross_validate(ModelData& model, const Job& job);

}  // namespace softspan
