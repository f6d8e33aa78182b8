#include "views/frame_race.hpp"

#include "support/routes.hpp"

namespace softspan {
namespace {

constexpr Index most_queries = 64;
constexpr Index most_values = 4 << 20;  // of the frames held at once, or of their scores
constexpr Index most_rounds = 8;
constexpr Index round_frames = 20;  // with fewer, the time goes on reading the gallery

}  // namespace

Index FrameRace::takes_on(const InputSet* sets, Index count) const {
  if (gallery_.model->pair_work > 0) return 0;
  const Index most_frames = most_values / std::max(batch_.reader.spec().length, gallery_.sets());
  Index taken = 0;
  Index frames = 0;
  for (; taken < std::min(count, most_queries) && frames + sets[taken].frames.count <= most_frames;
       ++taken)
    frames += sets[taken].frames.count;
  const bool pays = frames >= std::max(2 * round_frames, 3 * taken);
  return taken > 0 && takes(pays, Route::class_race, Route::every_frame) ? taken : 0;
}

// Calls use(query, row), in the rows' order, for the frames of those rounds.
template <class Use>
void FrameRace::for_rows(Queries queries, Index first, Index end, const Use& use) const {
  for (Index q = 0; q < distances_.rows(); ++q) {
    if ((queries >> q & 1) == 0) continue;
    for (Index row = starts_[q]; row < starts_[q + 1]; row += rounds_) {
      for (Index i = row + first; i < std::min(row + end, starts_[q + 1]); ++i) use(q, i);
    }
  }
}

// `asking` has, for each class, the queries that meet it.
void FrameRace::add_rounds(Index first, Index end, const std::vector<Queries>& asking,
                           const Job& job) {
  std::vector<Queries> of_panel(gallery_.reference.points.panels());
  for (Index set = 0; set < gallery_.sets(); ++set) {
    for (Index panel = gallery_.starts[set] / Packed::lanes;
         panel < panels_for<float>(gallery_.starts[set + 1]); ++panel)
      of_panel[panel] |= asking[gallery_.classes.of_set[set]];
  }
  std::vector<Index> rows;
  std::vector<FrameBatch::Stretch> stretches;
  for (Index panel = 0, next = 0; panel < length(of_panel); panel = next) {
    const Index last = std::min(panel + FrameBatch::chunk_panels, length(of_panel));
    while (next < last && of_panel[next] == of_panel[panel]) ++next;
    Index listed = length(rows);
    for_rows(of_panel[panel], first, end, [&](Index, Index row) { rows.push_back(row); });
    while (listed < length(rows)) {
      const Index left = length(rows) - listed;
      const Index pieces = (left + FrameBatch::usual_frames - 1) / FrameBatch::usual_frames;
      stretches.push_back({listed, left / pieces, panel, next - panel});
      listed += left / pieces;
    }
  }
  if (stretches.empty()) return;
  batch_.compare(rows, stretches, job);
  for (Index c = 0; c < length(asking); ++c) {
    if (asking[c] == 0) continue;
    for_rows(asking[c], first, end, [&](Index q, Index row) {
      distances_(q, c) += gallery_.model->constant - batch_.best_in(row, c);
    });
  }
}

void FrameRace::run(const InputSet* sets, Index count, const Job& job) {
  starts_.assign(1, 0);
  for (Index q = 0; q < count; ++q) starts_.push_back(starts_.back() + sets[q].frames.count);
  batch_.begin(starts_.back());
  variances_.setZero(count);
  for (Index q = 0; q < count; ++q) {
    batch_.reader.open(sets[q]);
    for (Index i = 0; i < sets[q].frames.count; ++i)
      variances_[q] += batch_.put(starts_[q] + i, i, gallery_.centring.origin);
    batch_.reader.require_signal();
  }
  variances_ *= batch_.prepare(job);
  rounds_ = std::clamp<Index>(std::min(starts_.back() / round_frames, starts_.back() / count), 2,
                              most_rounds);
  distances_.setZero(count, gallery_.classes.count());
  slack_.setZero(count);
  const Queries all = ~Queries{0} >> (most_queries - count);
  for_rows(all, 0, rounds_, [&](Index q, Index row) { slack_[q] += 4 * batch_.doubt(row); });

  std::vector<Queries> running(distances_.cols(), all);
  add_rounds(0, 1, running, job);
  std::vector<Index> leaders(count);
  std::vector<Queries> leading(running.size());
  for (Index q = 0; q < count; ++q) {
    distances_.row(q).minCoeff(&leaders[q]);
    leading[leaders[q]] |= Queries{1} << q;
  }
  add_rounds(1, rounds_, leading, job);
  for (Index round = 1; round < rounds_; ++round) {
    for (Index q = 0; q < count; ++q) {
      const double most = limit(q, distances_(q, leaders[q]));
      for (Index c = 0; c < length(running); ++c) {
        if (c == leaders[q] || distances_(q, c) > most) running[c] &= ~(Queries{1} << q);
      }
    }
    add_rounds(round, round + 1, running, job);
  }
}

// A class that dropped out trails the leader, and so the winner too.
std::optional<Index> FrameRace::winner(Index query) const {
  Index best = 0;
  const double least = distances_.row(query).minCoeff(&best);
  const Index behind = (distances_.row(query).array() > limit(query, least)).count();
  return behind == distances_.cols() - 1 ? std::optional(best) : std::nullopt;
}

double FrameRace::score(Index query, Index class_index) const {
  return gallery_.model->constant -
         distances_(query, class_index) / real(starts_[query + 1] - starts_[query]);
}

}  // namespace softspan
