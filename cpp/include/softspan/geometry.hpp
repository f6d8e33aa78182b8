// Angles and similarities between sets, with no training.
#pragma once

#include "softspan/options.hpp"

namespace softspan {

struct CanonicalAngles {
  std::vector<double> angles;  ///< radians, ascending
  Table<double> first;         ///< (angles, features): the canonical vectors of the first set
  Table<double> second;
};

/// The SVD of Eq. 14, in float64. `m` unset gives every direction that a set spans full weight.
SOFTSPAN_API CanonicalAngles canonical_angles(const Frames& first, const Frames& second,
                                              std::optional<int> m = {},
                                              Weighting weighting = Weighting::eigenvalue);

/// (first, second): the sum of squared canonical cosines, a positive semi-definite kernel. With
/// `normalize` a set's similarity to itself is 1. `m` unset is chosen from the feature count.
SOFTSPAN_API Table<double> pairwise_similarity(const Sets& first, const Sets& second,
                                               std::optional<int> m = {},
                                               Weighting weighting = Weighting::eigenvalue,
                                               bool normalize = false, const Run& run = {});

}  // namespace softspan
