#include "model/decision.hpp"

#include <numeric>

namespace softspan {
namespace {

constexpr double lowest = -std::numeric_limits<double>::infinity();

}  // namespace

void rank_best(const double* scores, Index count, Index k, std::vector<Index>& order) {
  order.resize(count);
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.begin(), order.begin() + k, order.end(), [scores](Index a, Index b) {
    return scores[a] > scores[b] || (scores[a] == scores[b] && a < b);
  });
}

void softmax(const Vector& scores, double sharpness, Vector& out) {
  out = ((scores.array() - scores.maxCoeff()) * sharpness).exp();
  out /= out.sum();
}

Decision::Decision(const ModelData& model)
    : model_(model),
      similarities_(model.classes.count()),
      class_scores_(model.classes.count()),
      probabilities_(model.classes.count()),
      neighbors_(model.classes.count()) {}

void Decision::weigh(const Scores& scores, Index query) {
  const double* sets = scores.sets.row(query);
  const bool pooled = model_.matcher->pools_frames();
  scale_ = scores.scales[query];
  for (Index c = 0; c < model_.classes.count(); ++c) {
    Index nearest = model_.classes.members[c][0];
    for (const Index set : model_.classes.members[c])
      nearest = sets[set] > sets[nearest] ? set : nearest;
    neighbors_[c] = nearest;
    similarities_[c] = pooled ? scores.classes.row(query)[c] : sets[nearest];
  }
  class_scores_ = similarities_;
  if (const Index voters = model_.options.n_neighbors; voters > 1 && !pooled) {
    class_scores_ = similarities_.cwiseMax(0) / (2 * std::max(similarities_.maxCoeff(), 1e-300));
    rank_best(sets, scores.sets.cols(), voters, order_);
    for (Index i = 0; i < voters; ++i) class_scores_[model_.classes.of_set[order_[i]]] += 1;
  }
  best_ = 0;
  for (Index c = 1; c < class_scores_.size(); ++c) {
    const bool tied = class_scores_[c] == class_scores_[best_];
    if (tied ? neighbors_[c] < neighbors_[best_] : class_scores_[c] > class_scores_[best_])
      best_ = c;
  }
  for (Index c = 0; c < class_scores_.size(); ++c) {
    if (c != best_ && class_scores_[c] == class_scores_[best_]) {
      class_scores_[c] = std::nextafter(class_scores_[c], lowest);
    }
  }
}

double Decision::margin(Index class_index) const {
  double other = lowest;
  for (Index c = 0; c < similarities_.size(); ++c) {
    if (c != class_index) other = std::max(other, similarities_[c]);
  }
  return other == lowest ? 0 : (similarities_[class_index] - other) / scale_;
}

const Vector& Decision::probabilities() {
  softmax(class_scores_, model_.calibration.value().sharpness, probabilities_);
  return probabilities_;
}

Match Decision::match(const std::shared_ptr<const ModelData>& owner, Index class_index,
                      Index frames) {
  if (scale_ == 0) return {};
  Match found{
      {}, class_index, neighbors_[class_index], similarities_[class_index], margin(class_index),
      {}};
  const auto& calibration = model_.calibration;
  if (calibration) found.confidence = probabilities()[class_index];
  if (!calibration || calibration->accepts(frames, evidence(best_), margin(best_))) {
    found.label = {owner, &model_.labels[class_index]};
  }
  return found;
}

}  // namespace softspan
