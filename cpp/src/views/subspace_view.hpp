// The third stage for the subspace methods: a set as its weighted basis in an embedding's space.
#pragma once

#include "views/encoder.hpp"
#include "views/gallery.hpp"
#include "views/matcher.hpp"

namespace softspan {

struct SubspaceView {
  Embedding embedding;
  Weights weights;  ///< a query's; the gallery's may have another m
  Gallery gallery;

  /// What each gallery basis's similarities have been divided by; empty for none.
  RowVector norms = {};
  SetTransform transform = {};

  /// From factors among the outputs of `space`.
  static SubspaceView of(KeptSets factors, Embedding space, Weights weights, Measure measure,
                         bool normalize, const Job& job);
  /// The normalised similarity of two sets.
  double compare(const InputSpec& spec, const Frames& first, const Frames& second,
                 const Job& job) const;

  /// The rows of a basis of that many frames, at most.
  double rank(double frames) const {
    const Index most = weights.weighting == Weighting::binary ? weights.m : embedding.outputs();
    return std::min(frames, real(most));
  }
  /// Scores a sliding window of vectors. This view and `head` must outlive the result.
  std::unique_ptr<WindowScorer> window(Index frames, const Head& head) const;
};

/// What takes a training set's own breadth out of its similarities, from its similarity to itself.
inline double norm_of(double self, const Weights& weights, Measure measure) {
  if (self == 0) return 1;
  return std::sqrt(measure == Measure::energy ? self : std::max(real(weights.m) / self, 1.0));
}

/// Eq. 14 between sets as they are, (first, second).
Matrix similarities_between(const InputSpec& spec, const Sets& first, const Sets& second,
                            Weights weights, bool normalize, const Job& job);

/// Batches of queries in a view, for one caller.
class Queries {
 public:
  Queries(const InputSpec& spec, const SubspaceView& view)
      : view_(view), encoder_(spec.with(view.transform), view.embedding), search_(view.gallery) {}

  /// Embeds the sets and finds their weighted bases, for a search of `nearest` sets (0: all).
  /// The sets must last until compare() has returned.
  void find_bases(const InputSet* sets, Index count, Index nearest, const Job& job);
  /// Their similarities to the gallery. Without `scales`, a scale only tells whether it is 0.
  void compare(bool scales, Scores& out, const Job& job);

 private:
  void encode(const InputSet* sets, Index count, Bases& bases, double* variances, const Job& job);
  void score_doubtful_again(Matrix& scores, const Job& job);

  const SubspaceView& view_;
  Encoder encoder_;
  Gallery::Search search_;
  const InputSet* sets_ = nullptr;
  Index nearest_ = 0;
  Bases bases_;
  std::vector<double> variances_;
  Padded<double> small_;
};

}  // namespace softspan
