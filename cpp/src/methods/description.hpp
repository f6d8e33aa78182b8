// Auto's second step: the frames are whitened within the classes, and each set becomes one vector.
#pragma once

#include "methods/reduction.hpp"
#include "views/blended_view.hpp"

namespace softspan {

/// Sets of the reduced frames, with their classes.
struct Lesson {
  const Reduction& reduction;
  std::vector<Span> sets;
  Classes classes;
  const Job& job;

  FrameSupply supply(const std::vector<Index>& chosen) const {
    FrameSupply made{
        {}, [this, chosen](Index set, Index first, Eigen::Ref<MatrixOf<float>> out, int) {
          out = reduction.frames.middleRows(sets[chosen[set]].first + first, out.rows());
        }};
    for (const Index set : chosen) made.lengths.push_back(sets[set].count);
    return made;
  }
  std::vector<Index> truth(std::vector<Index> chosen) const {
    for (Index& set : chosen) set = classes.of_set[set];
    return chosen;
  }
  RowVector counts() const {
    return RowVector::NullaryExpr(classes.count(),
                                  [&](Index c) { return real(classes.members[c].size()); });
  }
};

/// Every set's coordinates in each view, scaled so that two sets lie as far apart in one as in the
/// other.
struct Description {
  Lift lift;
  std::optional<Gallery> landmarks;
  Matrix subspace_map;  ///< from similarities to the landmarks
  Matrix mean_map;      ///< from a mean
  double subspace_spread;
  double mean_spread;
  MatrixOf<float> means;
  MatrixOf<float> features;  ///< the subspace view's coordinates, then the mean's
};

/// `landmarks` ascend. The whitening does not look at the `unseen` sets.
Description describe(const Lesson& lesson, const std::vector<Index>& landmarks,
                     const std::vector<bool>& unseen, Chance& chance);

}  // namespace softspan
