#include "model/change.hpp"
#include "model/witness.hpp"

namespace softspan {

// The ring itself serves as the set; only a scorer with lags has to put it in order.
struct Stream::State {
  std::shared_ptr<const ModelData> model;
  const Rejection* rule;  // null unless views are weighed
  bool follows;
  bool locates = model->has_patches();
  std::unique_ptr<WindowScorer> scorer;
  std::unique_ptr<WindowScorer> single;  // null unless frames are also scored alone
  SetReader reader;
  Decision decision;
  Matrix ring;
  Matrix alone;  // each slot's class scores
  std::vector<bool> blank;
  std::vector<bool> vacant;  // shows an empty place
  Index filled = 0;
  Index next = 0;
  Index bright = 0;  // recent frames of floats that ran to 255, less the others; at most a window

  RowVector incoming;
  Matrix recent;
  Scores scores;
  Scores spare;
  RowVector pooled;
  std::vector<Index> views;
  ChangeTest change;

  State(std::shared_ptr<const ModelData> data, Index window, bool follow)
      : model(std::move(data)),
        rule(model->rejection && model->rejection->weighs_views() ? &*model->rejection : nullptr),
        follows(follow),
        scorer(model->matcher->window(window)),
        reader(model->spec),
        decision(*model),
        ring(Matrix::Zero(window, model->spec.length)),
        blank(window),
        vacant(window),
        incoming(model->spec.length),
        recent(follow ? ChangeTest::frames : 0, ring.cols()),
        pooled(model->classes.count()),
        change(follow ? window : 0, model->classes.count(), rule) {
    if (follows || (rule != nullptr && model->for_views().pools() != Pooling::whole)) {
      require_memory(8.0 * real(window * pooled.size()), "the window", "make it shorter");
      single = model->for_views().window(1);
      alone.resize(window, pooled.size());
    }
    // Scoring once gives the scores their memory, even if a blank frame comes first.
    views.reserve(most_views);
    take_in(0, 1);
    scorer->score(frames(1), scores);
    scorer->score(frames(1), spare);
  }

  Frames frames(Index count) const { return Frames::rows(ring.topRows(count)); }
  // Of the frame at a place in the window, oldest first.
  Index slot(Index place) const { return (next - filled + ring.rows() + place) % ring.rows(); }

  // Does the work that belongs to the frame in one slot of `count`.
  void take_in(Index at, Index count) {
    blank[at] = model->spec.zero_is_blank && ring.row(at).isZero(0);
    scorer->replace(frames(count), at);
    if (!single) return;
    const Frames one = Frames::rows(ring.middleRows(at, 1));
    single->replace(one, 0);
    single->score(one, spare);
    alone.row(at) = spare.classes;
    vacant[at] = spare.emptiness.size() > 0 && spare.emptiness[0] > 0;
  }

  // Puts `incoming` in place of the oldest frame, and then calls `use`. If either throws, the
  // window is as it was.
  template <class Use>
  auto admit(const Use& use) {
    const Index at = next;
    const Index before = filled;
    ring.row(at).swap(incoming);
    filled = std::min(filled + 1, ring.rows());
    next = (next + 1) % ring.rows();
    try {
      take_in(at, filled);
      return use();
    } catch (...) {
      ring.row(at).swap(incoming);
      filled = before;
      next = at;
      if (at < filled) take_in(at, filled);
      throw;
    }
  }

  void append(const Eigen::Ref<const RowVector>& frame) {
    incoming = frame;
    admit([] {});
  }

  bool is_known() {
    if (!decision.passes_inherited(filled)) return false;
    if (rule == nullptr) return true;
    rule->repeats.find_views(
        filled, [&](Index i) { return blank[slot(i)] ? nullptr : ring.row(slot(i)).data(); },
        views);
    if (model->for_views().pools() != Pooling::whole) {
      pool_views(
          model->for_views().pools(), length(views),
          [&](Index i) { return alone.row(slot(views[i])); }, pooled);
    } else if (length(views) == filled || views.empty()) {
      pooled = scores.classes;
    } else {
      scorer->score_views(frames(filled), views, spare);
      pooled = spare.classes;
    }
    if (length(views) < filled && rule->matches_again(decision.best(), pooled, length(views))) {
      scorer->score_views(frames(filled), views, scores);
      decision.weigh(scores, 0);
    }
    return rule->accepts(decision.best(), pooled, length(views));
  }

  Match match() {
    if (std::find(blank.begin(), blank.begin() + filled, false) == blank.begin() + filled)
      return {};
    scorer->score(frames(filled), scores);
    decision.weigh(scores, 0);
    const bool known = decision.scale() > 0 && is_known();
    Match found = decision.match(model, decision.best(), known);
    if (locates)
      found.box =
          model->matcher->locate(ring.row(slot(filled - 1)).data(), {decision.best()})[0].box;
    return found;
  }

  // Drops all but the last few frames, if those show something else than the window's answer.
  bool follow(const Match& answer) {
    change.clear();
    for (Index i = 0; i < filled; ++i) {
      const double step = i > 0 && i + 2 * ChangeTest::frames > filled
                              ? (ring.row(slot(i)) - ring.row(slot(i - 1))).squaredNorm()
                              : 0;
      change.add(alone.row(slot(i)), step, blank[slot(i)] || vacant[slot(i)]);
    }
    if (!change.found(answer.label ? answer.class_index : -1)) return false;
    for (Index i = 0; i < recent.rows(); ++i)
      recent.row(i) = ring.row(slot(filled - recent.rows() + i));
    filled = next = 0;
    for (const auto frame : recent.rowwise()) append(frame);
    return true;
  }
};

Stream::Stream(std::unique_ptr<State> state) : state_(std::move(state)) {}
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

Stream Model::stream(Index window, bool follow) const {
  require(window >= 1 && window <= limits::frames, "window must be from 1 to ", limits::frames,
          " frames, not ", window);
  require_memory(8.0 * real(window * data_->spec.length), "the window", "make it shorter");
  return Stream(std::make_unique<Stream::State>(data_, window, follow));
}

Match Stream::push(const Frames& frame) {
  State& state = *state_;
  require(frame.count == 1, "push takes one frame, not ", frame.count);
  InputSet one{frame};
  one.frames.floats_run_to_255 |= state.bright > 0;
  state.reader.open(one);
  state.reader.read(0, state.incoming.data());
  const Match match = state.admit([&] { return state.match(); });
  if (state.model->spec.extractor && frame.axes > 1)
    state.bright =
        std::clamp<Index>(state.bright + (state.reader.is_bright() ? 1 : -1), 0, state.ring.rows());
  return state.follows && state.follow(match) ? state.match() : match;
}

void Stream::use(const Model& model) {
  const State& old = *state_;
  require(model.data_->spec.takes_same(old.model->spec),
          "the stream's frames do not suit that model: its features or frame shape differ");
  Stream moved = model.stream(old.ring.rows(), old.follows);
  for (Index i = 0; i < old.filled; ++i) moved.state_->append(old.ring.row(old.slot(i)));
  moved.state_->bright = old.bright;
  *this = std::move(moved);
}

void Stream::reset() { state_->filled = state_->next = state_->bright = 0; }
Index Stream::size() const { return state_->filled; }

}  // namespace softspan
