#include "views/subspace_view.hpp"

namespace softspan {

SubspaceView SubspaceView::of(KeptSets factors, Embedding space, Weights weights, Measure measure,
                              bool normalize, const Job& job) {
  Bases bases(factors.size());
  RowVector norms(normalize ? length(bases) : 0);
  job.for_each(
      length(bases), cost::copying * real(factors[0]->rows.size()), [&](Index i, int, const Job&) {
        Matrix basis = basis_of_factor(std::exchange(factors[i], nullptr)->rows, weights);
        if (normalize) {
          norms[i] = norm_of(basis.rowwise().squaredNorm().squaredNorm(), weights, measure);
          basis /= measure == Measure::energy ? std::sqrt(norms[i]) : norms[i];
        }
        bases[i].assign(basis);
      });
  PackedBases packed(bases, space.outputs(), weights.m, job);
  require(packed.rows().count() > 0, "the projection leaves nothing of any training set");
  bases.clear();
  return {std::move(space), weights, Gallery(std::move(packed), measure, job), std::move(norms)};
}

double SubspaceView::compare(const InputSpec& spec, const Frames& first, const Frames& second,
                             const Job& job) const {
  Bases bases;
  Encoder(spec.with(transform), embedding)
      .encode(InputSet::list(Sets{first, second}).data(), 2, weights, bases, job);
  if (bases[0].rows() == 0 || bases[1].rows() == 0) return 0;
  const Gallery pair(PackedBases(bases, embedding.outputs(), weights.m, job), gallery.measure(),
                     job);
  const Matrix all = pair.similarities(job);
  return std::min((all(0, 1) + all(1, 0)) / 2 / std::sqrt(all(0, 0) * all(1, 1)), 1.0);
}

Matrix similarities_between(const InputSpec& spec, const Sets& first, const Sets& second,
                            Weights weights, bool normalize, const Job& job) {
  const Embedding identity(spec.length);
  Encoder encoder(spec, identity);
  Bases bases;
  encoder.encode(InputSet::list(second).data(), length(second), weights, bases, job);
  const Gallery gallery(PackedBases(bases, spec.length, weights.m, job), Measure::energy, job);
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
