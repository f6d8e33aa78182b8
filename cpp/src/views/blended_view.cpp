#include "views/blended_view.hpp"

#include <numeric>

#include "linalg/products.hpp"

namespace softspan {
namespace {

// Reads sets through the view's transform and portrays them, for one caller.
class Sitter {
 public:
  Sitter(const InputSpec& spec, const BlendedView& view)
      : spec_(spec.with(view.transform)), portrayer_(view.lift) {}

  const Portraits& portray(const InputSet* sets, Index count, const Job& job) {
    while (length(readers_) < job.threads())
      readers_.emplace_back(SetReader(spec_), RowVector(spec_.outputs()));
    FrameSupply supply{{},
                       [&](Index set, Index first, Eigen::Ref<MatrixOf<float>> out, int worker) {
                         auto& [reader, frame] = readers_[worker];
                         if (first == 0) reader.open(sets[set]);
                         for (Index i = 0; i < out.rows(); ++i) {
                           reader.read(sets[set].frame(first + i), frame.data());
                           out.row(i) = frame.cast<float>();
                         }
                         if (first + out.rows() == sets[set].size()) reader.require_signal();
                       }};
    for (Index set = 0; set < count; ++set) {
      check_set(spec_, sets[set]);
      supply.lengths.push_back(sets[set].size());
    }
    portrayer_.portray(supply, portraits_, job);
    return portraits_;
  }

 private:
  InputSpec spec_;
  Portrayer portrayer_;
  std::vector<std::pair<SetReader, RowVector>> readers_;
  Portraits portraits_;
};

struct BlendedMatcher final : Matcher {
  InputSpec spec;
  BlendedView view;
  std::unique_ptr<const Head> head;

  BlendedMatcher(InputSpec input, BlendedView blended, std::unique_ptr<const Head> learned)
      : spec(std::move(input)), view(std::move(blended)), head(std::move(learned)) {}

  // From the queries' similarities to the landmarks, and their means.
  void finish(const Matrix& subspaces, const MatrixOf<float>& means, bool with_sets, Scores& out,
              const Job& job) const {
    out.evidence.resize(means.rows(), view.evidence());
    out.evidence << subspaces.cast<float>(), means;
    out.scales.setOnes(means.rows());
    head->score(out);
    // With many sets, the similarities to them all would cost more than everything else.
    const bool combines = view.combinations.count() > 0;
    out.sets.resize(means.rows(), combines && !with_sets ? 0 : view.means.count());
    if (out.sets.size() == 0) return;
    const auto times = [&](const auto& rows, const Packed& others) {
      out.operand.assign(rows);
      multiply(out.operand, others, out.products, job);
      return out.products.view();
    };
    out.sets = (1 - view.subspace_share) * times(means, view.means).cast<double>();
    if (combines) {
      out.sets += view.subspace_share * times(subspaces, view.combinations).cast<double>();
    } else {
      out.sets += view.subspace_share * subspaces;
    }
  }

  Scorer scorer_for(const InputSpec& input) const {
    return [this, sitter = std::make_shared<Sitter>(input, view),
            search = std::make_shared<Gallery::Search>(view.landmarks)](
               const InputSet* sets, Index count, Request request, Scores& out, const Job& job) {
      const Portraits& portraits = sitter->portray(sets, count, job);
      Matrix subspaces;
      search->plan(count, std::min(mean_frames(sets, count), real(view.lift.outputs())), 0);
      search->run(portraits.bases.data(), subspaces, job);
      finish(subspaces, portraits.means, request.sets, out, job);
    };
  }
  Pooling pools() const override { return Pooling::whole; }
  Scorer scorer() const override { return scorer_for(spec); }
  std::unique_ptr<WindowScorer> window(Index frames) const override;

  double compare(const Frames& first, const Frames& second, const Job& job) const override {
    Sitter sitter(spec, view);
    const Portraits& both = sitter.portray(InputSet::list(Sets{first, second}).data(), 2, job);
    const double subspaces = gallery_of(both, job).similarities(job)(0, 1);
    return std::min(view.subspace_share * subspaces +
                        (1 - view.subspace_share) * both.means.row(0).dot(both.means.row(1)),
                    1.0);
  }

  double work(double frames) const override {
    return Portrayer::work(view.lift, frames) +
           view.landmarks.work(std::min(frames, real(view.lift.outputs())));
  }
  double bytes() const override { return view.landmarks.bytes() + 4 * view.lift.work(); }
  void describe(Summary& summary) const override { summary.dimensions = view.lift.outputs(); }
  void write(ArchiveWriter& archive) const override {
    view.transform.write(archive);
    view.lift.write(archive);
    archive.add_indices("blend.landmarks", {view.landmarks.bases().size()});
    view.landmarks.bases().write(archive);
    archive.add_vectors("blend.means", view.means);
    if (view.combinations.count() > 0) archive.add_vectors("blend.combinations", view.combinations);
    archive.add_number("blend.subspace_share", view.subspace_share);
    head->write(archive);
  }
};

// With lags, a frame's vector changes as the window's start passes the frames before it.
class FreshWindow final : public WindowScorer {
 public:
  explicit FreshWindow(const BlendedMatcher& matcher)
      : scorer_(matcher.scorer_for(InputSpec::vectors(matcher.spec.length))) {}
  void replace(const Frames&, Index slot) override { newest_ = slot; }
  void score(const Frames& window, Scores& out) override { score_views(window, {}, out); }
  void score_views(const Frames& window, const std::vector<Index>& views, Scores& out) override {
    const auto ring =
        Matrix::Map(static_cast<const double*>(window.data), window.count, window.shape[0]);
    ordered_.resize(ring.rows(), ring.cols());
    for (Index i = 0; i < ring.rows(); ++i)
      ordered_.row(i) = ring.row((newest_ + 1 + i) % ring.rows());
    const InputSet set{
        Frames::rows(ordered_), {}, true, nullptr, views.empty() ? nullptr : views.data(),
        length(views)};
    scorer_(&set, 1, {}, out, {});
  }

 private:
  Scorer scorer_;
  Matrix ordered_;
  Index newest_ = 0;
};

// Each frame is lifted, and multiplied by the gallery, once.
class KeptWindow final : public WindowScorer {
 public:
  KeptWindow(const BlendedMatcher& matcher, Index frames)
      : matcher_(matcher),
        bases_(matcher.view.landmarks.bases()),
        reader_(InputSpec::vectors(matcher.spec.length, matcher.view.transform)),
        frame_(matcher.spec.length),
        subspaces_(1, bases_.size()) {
    lifted_.reset(frames, matcher.view.lift.outputs());
    gram_.reset(frames, frames);
    products_.reset(frames, bases_.rows().count());
    // Scoring a whole blank window gives everything its memory.
    Scores unused;
    KeptWindow::score(Frames::vectors(frame_.data(), frames, 1), unused);
  }

  void replace(const Frames& window, Index slot) override {
    newest_slot_ = slot;
    reader_.open({window});
    reader_.read(slot, frame_.data());
    input_.assign(frame_);
    matcher_.view.lift.apply(input_, scratch_, newest_, {});
    lifted_.view().row(slot) = newest_.view();
    gram_.view().row(slot).setZero();
    products<float>().add_dots(newest_.in(), lifted_.in(), gram_.out(slot), 1, window.count,
                               newest_.padded_cols(), window.count);
    gram_.view().col(slot) = gram_.view().row(slot).transpose();
    products<float>().multiply(newest_.left(), bases_.rows().right(), products_.out(slot), 1,
                               newest_.cols(), products_.panels(), false);
  }

  void score(const Frames& window, Scores& out) override {
    slots_.resize(window.count);
    std::iota(slots_.begin(), slots_.end(), 0);
    score_slots(window.count, out);
  }

  void score_views(const Frames& window, const std::vector<Index>& views, Scores& out) override {
    slots_ = views;
    for (Index& slot : slots_) slot = (newest_slot_ + 1 + slot) % window.count;
    score_slots(window.count, out);
  }

 private:
  void score_slots(Index filled, Scores& out) {
    const std::array<Index, 2> starts = {0, length(slots_)};
    const auto slots = Eigen::Array<Index, Eigen::Dynamic, 1>::Map(slots_.data(), starts[1]);
    solver_.prepare(starts[1]).view() = gram_.view()(slots, slots);
    coefficients_.reset(starts[1], filled);
    coefficients_.view()(Eigen::all, slots) = solver_.solve(starts[1]).view();
    for (const SetRange chunk : bases_.chunks())
      bases_.compare(coefficients_, starts.data(), products_.right(), chunk, Measure::energy,
                     subspaces_, compared_);
    mean_.setZero(1, lifted_.cols());
    for (const Index slot : slots_) mean_ += lifted_.view().row(slot);
    mean_.normalize();
    matcher_.finish(subspaces_, mean_, true, out, {});
  }

  const BlendedMatcher& matcher_;
  const PackedBases& bases_;
  SetReader reader_;
  RowVector frame_;
  Matrix subspaces_;
  MatrixOf<float> mean_;
  Lift::Scratch scratch_;
  SoftCoefficients solver_;
  CompareScratch compared_;
  Padded<float> input_;
  Padded<float> newest_;
  Padded<float> lifted_;
  Padded<float> products_;
  Padded<float> coefficients_;
  Padded<double> gram_;
  std::vector<Index> slots_;
  Index newest_slot_ = 0;
};

std::unique_ptr<WindowScorer> BlendedMatcher::window(Index frames) const {
  const bool may_keep = view.transform.history() == 0 && frames <= view.lift.outputs();
  if (choose({{Route::kept_products, may_keep ? 0 : closed}, {Route::fresh_window, 1}}) ==
      Route::fresh_window)
    return std::make_unique<FreshWindow>(*this);
  return std::make_unique<KeptWindow>(*this, frames);
}

}  // namespace

Gallery gallery_of(const Portraits& portraits, const Job& job) {
  return {PackedBases(portraits.bases, portraits.means.cols(), 1, job), Measure::energy, job,
          Rounding::unsettled};
}

BlendedView BlendedView::of(SetTransform transform, Lift lift, Gallery landmarks,
                            const MatrixOf<float>& means, const MatrixOf<float>& combinations,
                            double subspace_share) {
  return {std::move(transform), std::move(lift),      std::move(landmarks),
          Packed(means),        Packed(combinations), subspace_share};
}

BlendedView BlendedView::read(const ArchiveReader& archive, Index features, Index lags,
                              Index sets) {
  SetTransform transform = SetTransform::read(archive, features, lags);
  Lift lift = Lift::read(archive, transform.outputs(features));
  const Index count = archive.indices("blend.landmarks", 1, sets)[0];
  Gallery landmarks(PackedBases(archive, count, lift.outputs(), 1), Measure::energy, {},
                    Rounding::unsettled);
  const MatrixOf<float> means = archive.matrix<float>("blend.means", sets, lift.outputs());
  return of(std::move(transform), std::move(lift), std::move(landmarks), means,
            count < sets ? MatrixOf<float>(archive.matrix<float>("blend.combinations", sets, count))
                         : MatrixOf<float>(),
            archive.number("blend.subspace_share"));
}

std::shared_ptr<const Matcher> match_blended(const InputSpec& spec, BlendedView view,
                                             std::unique_ptr<const Head> head) {
  return std::make_shared<BlendedMatcher>(spec, std::move(view), std::move(head));
}

}  // namespace softspan
