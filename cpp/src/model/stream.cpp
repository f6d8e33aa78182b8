#include "model/decision.hpp"

namespace softspan {

// The ring itself serves as the set; only a scorer with lags has to put it in order.
struct Stream::State {
  std::shared_ptr<const ModelData> model;
  std::unique_ptr<WindowScorer> scorer;
  SetReader reader;
  Decision decision;
  Matrix ring;
  Vector peaks;
  RowVector incoming;
  Scores scores;
  Index filled = 0;
  Index next = 0;

  State(std::shared_ptr<const ModelData> data, Index window)
      : model(std::move(data)),
        scorer(model->matcher->window(window)),
        reader(model->spec),
        decision(*model),
        ring(Matrix::Zero(window, model->spec.length)),
        peaks(Vector::Zero(window)),
        incoming(model->spec.length) {
    // Scoring once gives the scores their memory, even if a blank frame comes first.
    scorer->replace(frames(1), 0);
    scorer->score(frames(1), scores);
  }

  Frames frames(Index count) const { return Frames::rows(ring.topRows(count)); }

  // Exchanges the frame in hand with the oldest.
  void exchange(double& peak) {
    ring.row(next).swap(incoming);
    std::swap(peaks[next], peak);
  }

  Match match(Index count) {
    scorer->replace(frames(count), next);
    if (model->spec.zero_is_blank && peaks.head(count).maxCoeff() == 0) return {};
    scorer->score(frames(count), scores);
    decision.weigh(scores, 0);
    return decision.match(model, decision.best(), count);
  }
};

Stream::Stream(std::unique_ptr<State> state) : state_(std::move(state)) {}
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

Stream Model::stream(Index window) const {
  require(window >= 1 && window <= limits::frames, "window must be from 1 to ", limits::frames,
          " frames, not ", window);
  require_memory(8.0 * real(window * data_->spec.length), "the window", "make it shorter");
  return Stream(std::make_unique<Stream::State>(data_, window));
}

Match Stream::push(const Frames& frame) {
  State& state = *state_;
  require(frame.count == 1, "push takes one frame, not ", frame.count);
  state.reader.open({frame});
  double peak = state.reader.read(0, state.incoming.data());
  const Index count = std::min(state.filled + 1, state.ring.rows());
  state.exchange(peak);
  Match match;
  try {
    match = state.match(count);
  } catch (...) {
    state.exchange(peak);
    if (state.next < state.filled) state.scorer->replace(state.frames(count), state.next);
    throw;
  }
  state.filled = count;
  state.next = (state.next + 1) % state.ring.rows();
  return match;
}

void Stream::reset() { state_->filled = state_->next = 0; }
Index Stream::size() const { return state_->filled; }

}  // namespace softspan
