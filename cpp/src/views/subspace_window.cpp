// A window's basis is C Y for its embedded frames Y, so its products with the gallery are C (Y
// G^T). Each frame's row of Y G^T and of the Gram matrix is computed once, when it enters, and
// nothing is ever subtracted, so nothing drifts.

#include "linalg/products.hpp"
#include "views/subspace_view.hpp"

namespace softspan {
namespace {

// Kept products are float32 and not anchored. They serve while the m-th eigenvalue holds this share
// of the frames' energy; a window of frames more alike than that is classified afresh.
constexpr double least_share = 1e-6;

class SubspaceWindow final : public WindowScorer {
 public:
  SubspaceWindow(const SubspaceView& view, const Head& head, Index frames)
      : view_(view),
        head_(head),
        bases_(view.gallery.bases()),
        incremental_(frames <= view.embedding.outputs() && !view.embedding.whole_kernel_space()),
        reader_(InputSpec::vectors(view.embedding.inputs(), view.transform)),
        embedder_(view.embedding),
        encoder_(reader_.spec(), view.embedding) {
    const Index dimensions = view.embedding.outputs();
    const Index rank = std::min(frames, dimensions);  // which a tie can reach
    encoder_.reserve(frames);
    views_.resize(std::min(frames, most_views), view.embedding.inputs());
    left_.resize(rank, dimensions);
    small_.resize(rank, rank);
    bases_.reserve(rank, view.gallery.measure(), scratch_);
    if (!incremental_) return;

    embedded_.reset(frames, dimensions);
    gram_.reset(frames, frames);
    products_.reset(frames, bases_.rows().count());
    energies_.resize(frames);
    unscales_.resize(frames);
    solver_.reserve(frames);
    weighted_gram_.resize(frames, frames);
  }

  void replace(const Frames& window, Index slot) override {
    newest_ = slot;
    if (!incremental_) return;
    reader_.open({window});
    embedder_.embed(reader_, slot, 1, false, frame_);
    energies_[slot] = embedder_.input_energy(0);
    embedded_.view().row(slot) = frame_.view();

    gram_.view().row(slot).setZero();
    products<double>().add_dots(frame_.in(), embedded_.in(), gram_.out(slot), 1, window.count,
                                frame_.padded_cols(), window.count);
    gram_.view().col(slot) = gram_.view().row(slot).transpose();

    const double scale = unit_scale(frame_.view().cwiseAbs().maxCoeff());
    unscales_[slot] = gram_.row(slot)[slot] > 0 ? 1 / scale : 0;
    left_.assign(frame_.view() * scale);
    products<float>().multiply(left_.left(), bases_.rows().right(), products_.out(slot), 1,
                               left_.cols(), products_.panels(), false);
  }

  void score(const Frames& window, Scores& out) override {
    out.sets.resize(1, bases_.size());
    out.scales.resize(1);
    const Padded<double>* coefficients = incremental_ ? solve(window.count) : nullptr;
    if (choose({{Route::kept_products, coefficients != nullptr ? 0 : closed},
                {Route::fresh_window, 1}}) == Route::fresh_window) {
      score_afresh(window, out);
    } else {
      score_from_products(*coefficients, out);
    }
    head_.score(out);
  }

  void score_views(const Frames& window, const std::vector<Index>& views, Scores& out) override {
    const auto ring =
        Matrix::Map(static_cast<const double*>(window.data), window.count, views_.cols());
    for (Index i = 0; i < length(views); ++i)
      views_.row(i) = ring.row((newest_ + 1 + views[i]) % ring.rows());
    out.sets.resize(1, bases_.size());
    out.scales.resize(1);
    score_afresh(Frames::rows(views_.topRows(length(views))), out);
    head_.score(out);
  }

 private:
  void compare(simd::Right<float> right, Scores& out) {
    const std::array<Index, 2> starts = {0, left_.rows()};
    for (const SetRange chunk : bases_.chunks()) {
      bases_.compare(left_, starts.data(), right, chunk, view_.gallery.measure(), out.sets,
                     scratch_);
    }
  }

  // C, or null if the kept products would not serve.
  const Padded<double>* solve(Index count) {
    const auto gram = gram_.view().topLeftCorner(count, count);
    const double energy = std::max(gram.trace(), energies_.head(count).sum());
    if (!(energy > 1e-100 && energy < 1e100)) return nullptr;
    solver_.prepare(count).view().topRows(count) = gram;
    const Padded<double>& coefficients = solver_.coefficients(view_.weights, 0);
    const Index last = std::min(view_.weights.m, count) - 1;
    if (solver_.values().size() <= last || solver_.values()[last] < least_share * energy)
      return nullptr;
    return &coefficients;
  }

  void score_from_products(const Padded<double>& coefficients, Scores& out) {
    left_.assign(coefficients.view() * unscales_.head(coefficients.cols()).asDiagonal());
    compare(products_.right(), out);

    // B B^T = C (Y Y^T) C^T.
    multiply(coefficients, 0, coefficients.rows(), gram_.right(), coefficients.panels(),
             weighted_gram_);
    weighted_gram_.resize(coefficients.rows(), coefficients.cols());  // clears what is stale
    small_.reset(coefficients.rows(), coefficients.rows());
    products<double>().add_dots(weighted_gram_.in(), coefficients.in(), small_.out(), small_.rows(),
                                small_.rows(), coefficients.padded_cols(), 0);
    out.scales[0] = view_.gallery.scale(symmetric_energy(small_));
  }

  void score_afresh(const Frames& window, Scores& out) {
    const InputSet set{window, {}, true};
    encoder_.encode(&set, 1, view_.weights, lefts_, {});
    compare(bases_.rows().right(), out);
    out.scales[0] = view_.gallery.scale(self_similarity(left_, small_));
  }

  const SubspaceView& view_;
  const Head& head_;
  const PackedBases& bases_;
  bool incremental_;
  SetReader reader_;
  Embedder embedder_;
  Encoder encoder_;
  BasisSolver solver_;
  CompareScratch scratch_;
  Padded<double> frame_;
  Padded<double> embedded_;  // Y
  Padded<double> gram_;
  Padded<double> weighted_gram_;
  Padded<double> small_;
  Padded<float> products_;  // Y G^T, each row times its scale
  Bases lefts_ = Bases(1);
  Padded<float>& left_ = lefts_[0];
  Vector energies_;
  Vector unscales_;
  Matrix views_;
  Index newest_ = 0;
};

}  // namespace

std::unique_ptr<WindowScorer> SubspaceView::window(Index frames, const Head& head) const {
  const Index kept = frames <= embedding.outputs() ? gallery.bases().rows().count() : 0;
  require_memory(4.0 * real(frames * kept), "the window", "make it shorter");
  return std::make_unique<SubspaceWindow>(*this, head, frames);
}

}  // namespace softspan
