// Whether a window's last few frames show something else than those before them.
#pragma once

#include "model/rejection.hpp"

namespace softspan {

class ChangeTest {
 public:
  static constexpr Index frames = 4;  ///< that must agree on the change

  /// `rule` is null for a model that calls nothing unknown.
  ChangeTest(Index window, Index classes, const Rejection* rule)
      : rule_(rule), steps_(window), leads_(window), mean_(classes) {
    scores_.reserve(window);
  }

  void clear() { scores_.clear(); }
  /// The next frame's own class scores, which must stay in place, and its squared distance from the
  /// frame before, which counts only for the last 2 * frames.
  void add(const Eigen::Ref<const RowVector>& scores, double step, bool blank) {
    steps_[length(scores_)] = step;
    scores_.push_back(blank ? nullptr : scores.data());
  }
  /// `answer` is the whole window's class, or -1 for none.
  bool found(Index answer);

 private:
  const Rejection* rule_;
  std::vector<const double*> scores_;
  Vector steps_;
  Eigen::ArrayXd leads_;
  RowVector mean_;
};

}  // namespace softspan
