// A window's basis is C Y for its embedded frames Y, so its products with the gallery are C (Y
// G^T). Each frame's row of Y G^T and of the Gram matrix is computed once, when it enters, and
// nothing is ever subtracted, so nothing drifts.
#include <cmath>

#include "linalg/products.hpp"
#include "matcher/subspace_matcher.hpp"

namespace softspan {
namespace {

// Kept products are float32 and not anchored. They serve while the m-th eigenvalue holds this share
// of the frames' energy; a window of frames more alike than that is classified afresh.
constexpr double least_share = 1e-6;

class SubspaceWindow final : public WindowScorer {
 public:
  SubspaceWindow(const SubspaceMatcher& matcher, Index frames)
      : matcher_(matcher),
        bases_(matcher.gallery.bases()),
        incremental_(frames <= matcher.embedding.outputs() &&
                     !matcher.embedding.whole_kernel_space()),
        reader_(matcher.spec, false),
        embedder_(matcher.embedding),
        encoder_(matcher.spec, matcher.embedding) {
    const Index dimensions = matcher.embedding.outputs();
    const auto rank = static_cast<Index>(matcher.rank(static_cast<double>(frames)));
    encoder_.reserve(frames);
    left_.resize(rank, dimensions);
    small_.resize(rank, std::max(rank, bases_.size() + 1));
    bases_.reserve(rank, matcher.gallery.measure(), scratch_);
    if (!incremental_) return;
    embedder_.reserve(1);
    frame_.resize(1, dimensions);
    embedded_.reset(frames, dimensions);
    gram_.reset(frames, frames);
    products_.reset(frames, bases_.rows().count());
    energies_.resize(frames);
    scales_.resize(frames);
    solver_.reserve(frames);
    weighted_gram_.resize(frames, frames);
  }

  void replace(const Frames& window, Index slot) override {
    if (!incremental_) return;
    reader_.open({window, -1, true});
    embedder_.begin(1);
    const Embedder::Stretch stretch = embedder_.add(reader_, slot, 1, false);
    embedder_.finish();
    energies_[slot] = embedder_.input_energy(0);
    embedder_.take(stretch, frame_);
    embedded_.view().row(slot) = frame_.view();

    gram_.view().row(slot).setZero();
    products<double>().add_dots(frame_.in(), embedded_.in(), gram_.out(slot), 1, window.count,
                                frame_.padded_cols());
    gram_.view().col(slot) = gram_.view().row(slot).transpose();

    scales_[slot] = unit_scale(frame_.view().cwiseAbs().maxCoeff());
    left_.resize(1, frame_.cols());
    left_.view() = (frame_.view() * scales_[slot]).cast<float>();
    products<float>().multiply(left_.left(), bases_.rows().right(), products_.out(slot), 1,
                               left_.cols(), products_.panels(), false);
  }

  void score(const Frames& window, Scores& out) override {
    out.sets.resize(1, bases_.size());
    out.scales.resize(1);
    if (!incremental_ || !score_from_products(window.count, out)) score_afresh(window, out);
    if (matcher_.discriminant) matcher_.discriminant->apply(matcher_.gallery, out, small_, {});
  }

 private:
  void compare(simd::Right<float> right, Scores& out) {
    const std::array<Index, 2> starts = {0, left_.rows()};
    for (const SetRange chunk : bases_.chunks()) {
      bases_.compare(left_, starts.data(), 1, right, chunk, matcher_.gallery.measure(),
                     out.sets.out(), scratch_);
    }
  }

  bool score_from_products(Index count, Scores& out) {
    const auto gram = gram_.view().topLeftCorner(count, count);
    const double energy = std::max(gram.trace(), energies_.head(count).sum());
    if (!(energy > 1e-100 && energy < 1e100)) return false;
    solver_.prepare(count).view().topRows(count) = gram;
    const Block<double>& coefficients = solver_.coefficients(matcher_.weights, 0);
    const Index last = std::min(matcher_.weights.m, count) - 1;
    if (solver_.values().size() <= last || solver_.values()[last] < least_share * energy)
      return false;

    left_.resize(coefficients.rows(), count);
    for (Index j = 0; j < count; ++j) {
      const double unscale = gram(j, j) > 0 ? 1 / scales_[j] : 0;
      left_.view().col(j) = (coefficients.view().col(j) * unscale).cast<float>();
    }
    compare(products_.right(), out);

    // B B^T = C (Y Y^T) C^T.
    weighted_gram_.resize(coefficients.rows(), count);
    products<double>().multiply(coefficients.left(), gram_.right(), weighted_gram_.out(),
                                coefficients.rows(), count, weighted_gram_.panels(), false);
    weighted_gram_.clear_padding();
    small_.reset(coefficients.rows(), coefficients.rows());
    products<double>().add_dots(weighted_gram_.in(), coefficients.in(), small_.out(), small_.rows(),
                                small_.rows(), coefficients.padded_cols());
    out.scales[0] = matcher_.scale(symmetric_energy(small_));
    return true;
  }

  void score_afresh(const Frames& window, Scores& out) {
    const Source source{window, -1, true};
    encoder_.encode(&source, 1, matcher_.weights, {}, [&](Index, const Block<double>& basis) {
      left_.resize(basis.rows(), basis.cols());
      left_.view() = basis.view().cast<float>();
    });
    compare(bases_.rows().right(), out);
    out.scales[0] = matcher_.scale(self_similarity(left_, small_));
  }

  const SubspaceMatcher& matcher_;
  const PackedBases& bases_;
  bool incremental_;
  SetReader reader_;
  Embedder embedder_;
  Encoder encoder_;
  BasisSolver solver_;
  CompareScratch scratch_;
  Block<double> frame_;
  Block<double> embedded_;  // Y
  Block<double> gram_;
  Block<double> weighted_gram_;
  Block<double> small_;
  Block<float> products_;  // Y G^T, each row times its scale
  Block<float> left_;
  Vector energies_;
  Vector scales_;
};

}  // namespace

std::unique_ptr<WindowScorer> SubspaceMatcher::window(Index frames) const {
  const Index kept = frames <= embedding.outputs() ? gallery.bases().rows().count() : 0;
  require_memory(4.0 * static_cast<double>(frames * kept), "the window", "make it shorter");
  return std::make_unique<SubspaceWindow>(*this, frames);
}

}  // namespace softspan
