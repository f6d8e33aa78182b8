// Thresholds from the evidence that strangers' sets reach.
#pragma once

#include "model/witness.hpp"

namespace softspan {

/// A set, tried in runs of 1, 2, 4, ... views and at last whole.
struct Attempt {
  Index object = 0;  ///< sets of one object are much alike, and count as one
  Index views = 0;
  Index nearest = 0;                          ///< the best class for all of them
  std::vector<std::vector<double>> evidence;  ///< of each length's runs; empty if it shows nothing

  double whole() const { return evidence.back()[0]; }
};
using Attempts = std::vector<Attempt>;

/// The evidence is for the class `objects[i]` if the sets are `known`, and else for the best one.
Attempts try_sets(const ModelData& model, const Repeats& repeats, const KeptSets& sets,
                  const std::vector<Index>& objects, bool known, const Job& job);

/// Every attempt must show something, and there must be a stranger or a left-out class.
/// `are_all`: the threshold is for these very strangers, and no others.
Thresholds fit_thresholds(const Attempts& strangers, const Attempts& left_out,
                          const Attempts& known, Pooling pooling, bool are_all);

}  // namespace softspan
