// What a set shows: its different views, and the class scores that they give together. Eq. 15 would
// give a still object's sensor noise full weight, so most methods score the views one at a time.
#pragma once

#include <deque>

#include "model/decision.hpp"

namespace softspan {

/// Pools the class scores of `count` views, which `view(i)` gives. Similarities are pooled by their
/// root mean square, since one clear view says more than a few poor ones.
template <class View>
void pool_views(Pooling pooling, Index count, const View& view, Eigen::Ref<RowVector> out) {
  out.setZero();
  for (Index i = 0; i < count; ++i) {
    if (pooling == Pooling::subspace) {
      out += view(i).cwiseAbs2() / real(count);
    } else {
      out += view(i) / real(count);
    }
  }
  if (pooling == Pooling::subspace) out = out.cwiseSqrt();
}

/// Holds working memory, so it serves one caller.
class Witness {
 public:
  Witness(const ModelData& model, const Repeats& repeats)
      : model_(model), repeats_(repeats), reader_(model.spec) {}

  /// One for each of the job's threads.
  static std::deque<Witness> team(const ModelData& model, const Repeats& repeats, const Job& job) {
    std::deque<Witness> witnesses;
    while (length(witnesses) < job.threads()) witnesses.emplace_back(model, repeats);
    return witnesses;
  }

  /// Finds the views of a set, which must outlive the other calls, and returns their number.
  Index open(const InputSet& set);
  /// (runs, classes), for runs of consecutive views.
  const Matrix& scores(const std::vector<Span>& runs, const Job& job);
  /// Whether a set is no stranger. If its repeats alone had misled the `decision`, that is weighed
  /// again, on scores that last as long as this.
  bool judge(const InputSet& set, Decision& decision, const Job& job);

 private:
  const ModelData& model_;
  const Repeats& repeats_;
  SetReader reader_;
  InputSet set_;
  Matrix frames_;
  std::vector<Index> views_;
  Scorer scorer_;
  Scores scores_;
  Matrix pooled_;
};

}  // namespace softspan
