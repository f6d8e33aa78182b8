#include "model/change.hpp"

namespace softspan {
namespace {

constexpr double abrupt_step = 1.6;  // times the mean of the steps around it
// How far the answer's lead must fall, in its deviations, after an abrupt step and without one.
constexpr double abrupt_fall = 1;
constexpr double gradual_fall = 5;
constexpr double arrival_fall = 2.5;    // from "unknown", when there is no label to lose
constexpr double plain_stranger = 0.5;  // a rate whose threshold even a hard known view passes

}  // namespace

// The last frames must prefer one rival answer, by more than the earlier frames vary.
bool ChangeTest::found(Index answer) {
  const Index older = length(scores_) - frames;
  if (older < 2) return false;
  const auto blanks = [&](Index from, Index count) {
    return std::count(scores_.begin() + from, scores_.begin() + from + count, nullptr);
  };
  if (blanks(0, older) == older || blanks(older, frames) == frames) return true;
  if (blanks(older, frames) > 0) return false;

  const auto row = [&](Index i) { return RowVector::Map(scores_[i], mean_.size()); };
  mean_.setZero();
  for (Index i = older; i < older + frames; ++i) mean_ += row(i) / real(frames);
  const Index first = std::max<Index>(older - frames + 1, 1);
  const auto around = steps_.segment(first, older + frames - first);
  const bool abrupt =
      steps_[older] > abrupt_step * (around.sum() - steps_[older]) / real(around.size() - 1);
  // "Unknown" is one more answer, whose evidence is always the threshold.
  const double rate = rule_ == nullptr       ? 0
                      : abrupt || answer < 0 ? rule_->rate
                                             : std::max(rule_->rate, plain_stranger);
  const double unknown = rule_ != nullptr ? rule_->thresholds.at(answer < 0 ? frames : 1, rate) : 0;
  Index rival = 0;
  mean_.maxCoeff(&rival);
  if (rule_ != nullptr && evidence_for(rival, mean_) <= unknown) rival = -1;
  if (rival == answer) return false;

  const auto evidence = [&](Index c, Index i) { return c < 0 ? unknown : evidence_for(c, row(i)); };
  Index count = 0;
  for (Index i = 0; i < older + frames; ++i) {
    if (scores_[i] != nullptr) leads_[count++] = evidence(answer, i) - evidence(rival, i);
  }
  const auto before = leads_.head(count - frames);
  const auto after = leads_.segment(count - frames, frames);
  const double deviation = std::sqrt((before - before.mean()).square().mean());
  const double fall = abrupt ? abrupt_fall : answer < 0 ? arrival_fall : gradual_fall;
  return (abrupt || answer < 0 ? after.mean() : after.maxCoeff()) < 0 &&
         after.mean() < before.mean() - fall * deviation;
}

}  // namespace softspan
