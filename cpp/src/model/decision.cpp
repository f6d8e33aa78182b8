#include "model/decision.hpp"

namespace softspan {
namespace {
constexpr double lowest = -std::numeric_limits<double>::infinity();
constexpr double batch_values = 3e7;  // of the frames in one batch, at most
}  // namespace

void softmax(const RowVector& scores, double sharpness, RowVector& out) {
  out = ((scores.array() - scores.maxCoeff()) * sharpness).exp();
  out /= out.sum();
}

Index Decision::neighbor(Index class_index) const {
  const std::vector<Index>& members = model_.classes.members[class_index];
  if (scores_->sets.cols() == 0) return members[0];
  return *std::max_element(members.begin(), members.end(),
                           [&](Index a, Index b) { return similarities()[a] < similarities()[b]; });
}

void Decision::weigh(const Scores& scores, Index query) {
  scores_ = &scores;
  query_ = query;
  standings_ = (scores.votes.size() > 0 ? scores.votes : scores.classes).row(query);
  const double greatest = standings_.maxCoeff(&best_);
  for (Index c = 0; c < standings_.size(); ++c) {
    if (standings_[c] != greatest) continue;
    standings_[c] = std::nextafter(greatest, lowest);
    if (c != best_ && neighbor(c) < neighbor(best_)) best_ = c;
  }
  standings_[best_] = greatest;
}

double Decision::margin(Index class_index) const {
  double other = lowest;
  for (Index c = 0; c < standings_.size(); ++c) {
    if (c != class_index) other = std::max(other, scores_->classes(query_, c));
  }
  return other == lowest ? 0 : (scores_->classes(query_, class_index) - other) / scale();
}

const RowVector& Decision::probabilities() {
  softmax(standings_, model_.findings.sharpness.value(), probabilities_);
  return probabilities_;
}

bool Decision::passes_inherited(Index frames) const {
  return !model_.rejection || !model_.rejection->inherited ||
         model_.rejection->inherited->accepts(frames, scores_->classes(query_, best_) / scale(),
                                              margin(best_));
}

Match Decision::match(const std::shared_ptr<const ModelData>& owner, Index class_index,
                      bool known) {
  if (scale() == 0) return {};
  Match found{{},
              class_index,
              neighbor(class_index),
              scores_->classes(query_, class_index),
              margin(class_index),
              {}};

  if (model_.findings.sharpness) found.confidence = probabilities()[class_index];
  const bool empty = scores_->emptiness.size() > 0 && scores_->emptiness[query_] > 0;
  if (known && !empty) found.label = {owner, &model_.labels[class_index]};
  return found;
}

// A model that fits the cache gives each thread whole batches; a larger one is read once a batch,
// by all the threads together.
void decide(const ModelData& model, const std::vector<InputSet>& sets, Request request,
            const Job& job, const std::function<void(Index, Decision&)>& done) {
  const Index count = length(sets);
  for (const InputSet& set : sets) check_set(model.spec, set);
  const double frames = mean_frames(sets.data(), count);
  const bool cached = model.matcher->bytes() < cost::cache_bytes;
  const Index most = std::clamp<Index>(
      static_cast<Index>(batch_values / (frames * real(model.spec.length))), 1, cached ? 20 : 64);
  const Index sharers = cached ? job.threads() : 1;
  const Index batches =
      std::min(count, ((count + most - 1) / most + sharers - 1) / sharers * sharers);
  const double work = cached ? model.matcher->work(frames) * real(count) : 0;

  std::vector<std::pair<Scorer, Scores>> workers(job.threads());
  job.stage("matching");
  job.for_each(batches, work / real(std::max<Index>(batches, 1)),
               [&](Index batch, int index, const Job& inner) {
                 auto& [scorer, scores] = workers[index];
                 if (!scorer) scorer = model.matcher->scorer();
                 const Index first = batch * count / batches;
                 const Index size = (batch + 1) * count / batches - first;
                 scorer(&sets[first], size, request, scores, inner);
                 Decision decision(model);
                 for (Index i = 0; i < size; ++i) {
                   sets[first + i].require(
                       !std::isnan(scores.sets.row(i).sum() + scores.classes.row(i).sum()),
                       "is too far from the training frames to be scored");
                   decision.weigh(scores, i);
                   done(first + i, decision);
                 }
               });
}

}  // namespace softspan
