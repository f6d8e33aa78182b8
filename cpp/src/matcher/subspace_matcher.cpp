#include "matcher/subspace_matcher.hpp"

#include <cmath>

namespace softspan {
namespace {

class SubspaceScorer final : public Scorer {
 public:
  explicit SubspaceScorer(const SubspaceMatcher& matcher)
      : matcher_(matcher), encoders_(matcher.spec, matcher.embedding) {}

  void score(const Source* sets, Index count, Request request, Scores& out,
             const Job& job) override {
    if (matcher_.discriminant) request = {0, false};
    const Gallery& gallery = matcher_.gallery;
    const Route route = gallery.route(count, matcher_.rank(mean_frames(sets, count)), request.keep);
    Weights weights = matcher_.weights;
    weights.orthogonal = route == Route::screen;
    encoders_.encode(sets, count, weights, bases_, job);

    out.sets.resize(count, gallery.bases().size());
    gallery.score(route, bases_.data(), count, request.keep, out.sets.out(), scratch_, job);
    out.scales.resize(count);
    for (Index q = 0; q < count; ++q) {
      out.scales[q] = request.scales ? matcher_.scale(self_similarity(bases_[q], small_))
                                     : static_cast<double>(bases_[q].rows());
    }
    if (matcher_.discriminant) matcher_.discriminant->apply(gallery, out, small_, job);
  }

 private:
  const SubspaceMatcher& matcher_;
  Encoders encoders_;
  Bases bases_;
  Gallery::Scratch scratch_;
  Block<double> small_;
};

}  // namespace

std::unique_ptr<Scorer> SubspaceMatcher::scorer() const {
  return std::make_unique<SubspaceScorer>(*this);
}

double SubspaceMatcher::rank(double frames) const {
  const Index most = weights.weighting == Weighting::binary ? weights.m : embedding.outputs();
  return std::min(frames, static_cast<double>(most));
}

double SubspaceMatcher::scale(double self_similarity) const {
  return gallery.measure() == Measure::energy ? std::sqrt(self_similarity)
         : self_similarity > 0                ? 1
                                              : 0;
}

double SubspaceMatcher::work(double frames) const {
  const Route route = gallery.route(1, rank(frames), 0);
  return encoding_work(embedding, frames) + gallery.cost(route, 1, rank(frames), 0);
}

double SubspaceMatcher::bytes() const { return gallery.bytes() + 4 * embedding.work(); }

void SubspaceMatcher::describe(Summary& summary) const {
  summary.m = weights.m;
  summary.dimensions = embedding.outputs();
  if (embedding.landmarks()) summary.gamma = embedding.landmarks()->gamma;
}

void SubspaceMatcher::write(ArchiveWriter& archive) const {
  archive.add_indices("m", {weights.m});
  embedding.write(archive);
  gallery.bases().write(archive);
  if (discriminant) discriminant->write(archive);
}

Table<double> SubspaceMatcher::transform(const Frames& frames) const {
  SetReader reader(spec, false);
  reader.open({frames});
  Embedder embedder(embedding);
  Block<double> embedded;
  embedder.begin(frames.count);
  const Embedder::Stretch stretch = embedder.add(reader, 0, frames.count, false);
  embedder.finish();
  embedder.take(stretch, embedded);
  return to_table<double>(embedded.view());
}

}  // namespace softspan
