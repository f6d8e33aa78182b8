// Sets as their Portraits, matched with a gallery of landmark sets and handed to a learned head.
#pragma once

#include "views/gallery.hpp"
#include "views/matcher.hpp"
#include "views/portraits.hpp"

namespace softspan {

struct BlendedView {
  SetTransform transform;
  Lift lift;
  Gallery landmarks;
  /// Of every training set: its mean; and, unless the landmarks are those sets in order, its
  /// subspace as a combination of theirs.
  Packed means;
  Packed combinations;
  double subspace_share;  ///< of a similarity; the mean has the rest

  static BlendedView of(SetTransform transform, Lift lift, Gallery landmarks,
                        const MatrixOf<float>& means, const MatrixOf<float>& combinations,
                        double subspace_share);
  static BlendedView read(const ArchiveReader& archive, Index features, Index lags, Index sets);
  /// Values in a query's row of Scores::evidence: its similarities to the landmarks, then its mean.
  Index evidence() const { return landmarks.bases().size() + lift.outputs(); }
};

/// The gallery of some portraits' subspaces.
Gallery gallery_of(const Portraits& portraits, const Job& job);
std::shared_ptr<const Matcher> match_blended(const InputSpec& spec, BlendedView view,
                                             std::unique_ptr<const Head> head);

}  // namespace softspan
