// From one query's scores to classes. Reusing one allocates nothing.
#pragma once

#include "model/model_data.hpp"

namespace softspan {

class Decision {
 public:
  explicit Decision(const ModelData& model);

  void weigh(const Scores& scores, Index query);
  /// The best class; of equals, the one whose best set comes first.
  [[nodiscard]] Index best() const { return best_; }
  /// The classes' similarities, or with several neighbours their votes plus up to a half for
  /// closeness. best() alone has the greatest.
  [[nodiscard]] const Vector& class_scores() const { return class_scores_; }
  /// A class's similarity over the query's scale, and its lead over the others on that scale.
  [[nodiscard]] double evidence(Index class_index) const {
    return similarities_[class_index] / scale_;
  }
  [[nodiscard]] double margin(Index class_index) const;
  /// Needs calibration.
  const Vector& probabilities();
  /// The match with a class, for a query of that many frames.
  Match match(const std::shared_ptr<const ModelData>& owner, Index class_index, Index frames);

 private:
  const ModelData& model_;
  Vector similarities_;
  Vector class_scores_;
  Vector probabilities_;
  std::vector<Index> neighbors_;
  std::vector<Index> order_;
  Index best_ = 0;
  double scale_ = 1;
};

/// Leaves the places of the `k` greatest scores at the front of `order`, earlier ones first if
/// equal.
void rank_best(const double* scores, Index count, Index k, std::vector<Index>& order);
/// Softmax of sharpness * scores.
void softmax(const Vector& scores, double sharpness, Vector& out);

}  // namespace softspan
