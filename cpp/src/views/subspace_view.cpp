#include "views/subspace_view.hpp"

namespace softspan {

SubspaceView SubspaceView::of(KeptSets factors, Embedding space, const Matrix& projection,
                              Weights weights, Measure measure, const Job& job) {
  Bases bases(factors.size());
  if (projection.size() == 0) {
    job.for_each(length(bases), cost::copying * real(factors[0]->rows.size()),
                 [&](Index i, int, const Job&) {
                   bases[i].assign(basis_of_factor(factors[i]->rows, weights));
                 });
  } else {
    Embedding alone(projection.cast<float>());
    Encoder(InputSpec::vectors(alone.inputs()), alone)
        .encode(InputSet::list(factors).data(), length(bases), weights, bases, job);
    space = space.identity() ? std::move(alone) : std::move(space).then(projection, job);
  }
  factors.clear();
  PackedBases packed(bases, space.outputs(), job);
  require(packed.rows().count() > 0, "the projection leaves nothing of any training set");
  bases.clear();
  return {std::move(space), weights, Gallery(std::move(packed), measure, job)};
}

Matrix similarities_between(const InputSpec& spec, const Sets& first, const Sets& second,
                            Weights weights, bool normalize, const Job& job) {
  const Embedding identity(spec.length);
  Encoder encoder(spec, identity);
  Bases bases;
  encoder.encode(InputSet::list(second).data(), length(second), weights, bases, job);
  const Gallery gallery(PackedBases(bases, spec.length, job), Measure::energy, job);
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
