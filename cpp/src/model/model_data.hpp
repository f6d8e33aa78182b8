// What a Model holds.
#pragma once

#include "methods/method.hpp"

namespace softspan {

/// Thresholds for strangers, by the query's length, and the scale of the probabilities.
struct Calibration {
  double false_accept_rate = 0;
  std::vector<Index> lengths;  ///< ascending
  Vector thresholds;           ///< on a score over its scale
  double long_margin = 0;      ///< the margin that a query longer than all of them also needs
  double sharpness = 1;        ///< probabilities are the softmax of this times the class scores

  bool accepts(Index frames, double evidence, double margin) const;
};

/// What enrolment needs in place of the original sets. Models made from one another share parts.
struct TrainingState {
  KeptSets sets;
  ClassCache cache;
};

struct ModelData {
  Options given;
  Options options;  ///< as the method sees them
  InputSpec spec;
  std::vector<Label> labels;  ///< of the classes, ascending
  Classes classes;
  Trained matcher;
  Findings findings;
  std::optional<TrainingState> state;
  std::optional<Calibration> calibration;

  /// -1 for a label that the model does not know.
  Index class_of(const Label& label) const;
  bool keeps_frames() const {
    return row_of(options.method).keeps == Keeps::frames || has_kernel(options);
  }
};

/// Throws unless there is one label for each of at least one set, all of the kind of `like`.
void check_labels(const Sets& sets, const std::vector<Label>& labels, const Label* like);
/// The model without the marked classes.
ModelData without_classes(const ModelData& model, const std::vector<bool>& dropped, const Job& job);

}  // namespace softspan
