// What PSS and PKSS share: a Gaussian with p principal variances and one noise variance.
#pragma once

#include "methods/method.hpp"
#include "views/frame_matcher.hpp"

namespace softspan {

struct Variances {
  Vector principal;  ///< none below the noise
  double noise;      ///< rho, never 0
};

/// How many directions to keep when `n_components` is unset.
struct ComponentRule {
  double share;  ///< the fewest that hold this much of the variance
  Index most;
};
constexpr ComponentRule linear_components = {0.5, 256};

/// From the leading eigenvalues of a covariance with the given trace, in a space of `dimensions`.
Variances split_variances(const Vector& leading, double trace, Index dimensions,
                          const Options& options, ComponentRule rule);

/// Calls learn() on the training without its stray frames, if they are to be dropped, and matches
/// frames by what it gives. The gallery keeps them all.
Trained match_without_strays(const Training& training,
                             std::pair<Centring, Differences> (*learn)(const Training&));

/// The training frames' mean, and a scale that brings their distance from it near 1.
Centring centring_of(const Training& training);

/// The frames in each class. Throws unless some class has two.
std::vector<Index> class_frame_counts(const Training& training);

}  // namespace softspan
