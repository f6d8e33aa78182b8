// Angles and similarities between sets, with no training.
#pragma once

#include "softspan/options.hpp"

namespace softspan {

/// A set's basis vectors, heaviest first, with their weights (Eq. 15).
struct WeightedBasis {
  std::vector<double> weights;
  Table<double> vectors;  ///< (weights, features), at unit length
};

/// In float64. `m` unset gives every direction that the set spans full weight.
SOFTSPAN_API WeightedBasis weighted_basis(const Frames& frames, std::optional<int> m = {},
                                          Weighting weighting = Weighting::eigenvalue);

struct CanonicalAngles {
  std::vector<double> angles;  ///< radians, ascending
  Table<double> first;         ///< (angles, features): the canonical vectors of the first set
  Table<double> second;
  Table<double> first_blends;  ///< (angles, frames): each of those vectors as a sum of frames
  Table<double> second_blends;
};

/// The SVD of Eq. 14, in float64. `m` unset gives every direction that a set spans full weight.
/// Without `vectors`, which is quicker, only the angles are given.
SOFTSPAN_API CanonicalAngles canonical_angles(const Frames& first, const Frames& second,
                                              std::optional<int> m = {},
                                              Weighting weighting = Weighting::eigenvalue,
                                              bool vectors = true, const Run& run = {});

/// (first, second): the sum of squared canonical cosines, a positive semi-definite kernel. With
/// `normalize` a set's similarity to itself is 1. `m` unset is chosen from the feature count.
SOFTSPAN_API Table<double> pairwise_similarity(const Sets& first, const Sets& second,
                                               std::optional<int> m = {},
                                               Weighting weighting = Weighting::eigenvalue,
                                               bool normalize = false, const Run& run = {});

}  // namespace softspan
