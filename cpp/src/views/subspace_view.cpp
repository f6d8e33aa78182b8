#include "views/subspace_view.hpp"

namespace softspan {

SubspaceView SubspaceView::of(KeptSets factors, Embedding space, Weights weights, Measure measure,
                              bool normalize, const Job& job) {
  std::vector<Vector> lengths;
  RowVector norms(normalize ? length(factors) : 0);
  for (Index i = 0; i < length(factors); ++i) {
    lengths.push_back(weights_of_factor(*factors[i], weights));
    if (!normalize) continue;
    norms[i] = norm_of(lengths[i].cwiseAbs2().squaredNorm(), weights, measure);
    lengths[i] /= measure == Measure::energy ? std::sqrt(norms[i]) : norms[i];
  }
  PackedBases packed(factors, lengths, !space.whole_kernel_space(), weights.m, job);
  require(packed.rows().count() > 0, "the projection leaves nothing of any training set");
  factors.clear();
  return {std::move(space), weights, Gallery(std::move(packed), measure, job), std::move(norms)};
}

double SubspaceView::compare(const InputSpec& spec, const Frames& first, const Frames& second,
                             const Job& job) const {
  const Weights both{weights.weighting, gallery.bases().m()};
  Bases bases;
  Encoder(spec.with(transform), embedding)
      .encode(InputSet::list(Sets{first, second}).data(), 2, both, bases, job);
  if (bases[0].rows() == 0 || bases[1].rows() == 0) return 0;
  const Gallery pair(PackedBases(bases, embedding.outputs(), both.m, job), gallery.measure(), job,
                     Rounding::none);
  const Matrix all = pair.similarities(job);
  return std::min((all(0, 1) + all(1, 0)) / 2 / std::sqrt(all(0, 0) * all(1, 1)), 1.0);
}

void Queries::encode(const InputSet* sets, Index count, Bases& bases, double* variances,
                     const Job& job) {
  Weights weights = view_.weights;
  weights.orthogonal = search_.plan(count, view_.rank(mean_frames(sets, count)), nearest_);
  encoder_.encode(sets, count, weights, bases, job, variances);
}

void Queries::find_bases(const InputSet* sets, Index count, Index nearest, const Job& job) {
  sets_ = sets;
  nearest_ = nearest;
  variances_.assign(count, 0);
  // Binary weights would magnify the rounding, by the narrowness of the gap after the m-th.
  encode(sets, count, bases_,
         view_.weights.weighting == Weighting::binary ? nullptr : variances_.data(), job);
}

// A rough basis moves a similarity s by up to about 6 sqrt(variance s), which is a large share of a
// small one, and must not choose between two that nearly tie.
void Queries::score_doubtful_again(Matrix& scores, const Job& job) {
  std::vector<Index> doubtful;
  std::vector<InputSet> sets;
  for (Index q = 0; q < scores.rows(); ++q) {
    if (variances_[q] == 0) continue;
    const double best = scores.row(q).maxCoeff();
    const double doubt = 6 * std::sqrt(variances_[q] * best);
    if (doubt < rough_error * best && (scores.row(q).array() > best - 2 * doubt).count() == 1)
      continue;
    doubtful.push_back(q);
    sets.push_back(sets_[q]);
  }
  if (doubtful.empty()) return;
  Bases bases;
  Matrix again;
  encode(sets.data(), length(sets), bases, nullptr, job);
  search_.run(bases.data(), again, job);
  scores(doubtful, Eigen::all) = again;
}

void Queries::compare(bool scales, Scores& out, const Job& job) {
  search_.run(bases_.data(), out.sets, job);
  score_doubtful_again(out.sets, job);
  out.scales.resize(out.sets.rows());
  for (Index q = 0; q < out.scales.size(); ++q) {
    out.scales[q] =
        scales ? view_.gallery.scale(self_similarity(bases_[q], small_)) : real(bases_[q].rows());
  }
}

Matrix similarities_between(const InputSpec& spec, const Sets& first, const Sets& second,
                            Weights weights, bool normalize, const Job& job) {
  const Embedding identity(spec.length);
  Encoder encoder(spec, identity);
  Bases bases;
  encoder.encode(InputSet::list(second).data(), length(second), weights, bases, job);
  const Gallery gallery(PackedBases(bases, spec.length, weights.m, job), Measure::energy, job,
                        Rounding::none);
  bases.resize(first.size());
  if (&first != &second)
    encoder.encode(InputSet::list(first).data(), length(first), weights, bases, job);
  Matrix similarities = gallery.similarities(bases, job);
  Padded<double> scratch;
  for (Index i = 0; normalize && i < similarities.rows(); ++i) {
    similarities.row(i).array() *=
        (gallery.bases().self_similarities().array() * self_similarity(bases[i], scratch))
            .rsqrt()
            .transpose();
  }
  return similarities;
}

}  // namespace softspan
