// What a model keeps of its training sets.
#include "methods/subspaces.hpp"
#include "model/model_data.hpp"

namespace softspan {
namespace {

// The mean plus and minus each principal deviation: frames with the set's mean and covariance.
KeptSet keep_moments(InputSpec spec, InputSet set, const Job& job) {
  SetReader reader(spec, true);
  reader.open(set);
  RowVector first(spec.length);
  RowVector frame(spec.length);
  RowVector sum = RowVector::Zero(spec.length);
  RowVector reach = sum;
  reader.read(0, first.data());
  for (Index i = 0; i < set.frames.count; ++i) {
    if (i % 256 == 0) job.poll();
    reader.read(i, frame.data());
    sum += frame - first;
    reach = reach.cwiseMax((frame - first).cwiseAbs());
  }
  reader.require_signal();

  // Each column at its own scale, so that one in small units is not lost as rounding error.
  const double widest = std::max(reach.maxCoeff(), 1e-200);
  reach = reach.cwiseMax(1e-30 * widest);
  spec.transform.origin = (first + sum / real(set.frames.count)) / reader.scale();
  spec.transform.scale = (reach / widest).cwiseInverse().cwiseMin(1e300 / widest * reader.scale());
  set.is_part = true;
  const KeptSet factor = *Encoder(spec, Embedding(spec.length)).factors({set}, job)[0];

  const Index rank = factor.rows.rows();
  KeptSet kept{MatrixOf<float>::Zero(std::max<Index>(2 * rank, 1), spec.length),
               spec.transform.origin};
  kept.rows.topRows(rank) =
      factor.rows * spec.transform.scale.cwiseInverse().cast<float>().asDiagonal();
  kept.rows.bottomRows(rank) = -kept.rows.topRows(rank);
  kept.log_weight = std::log2(real(set.frames.count) / real(kept.rows.rows())) / 2;
  kept.log_scale = rank > 0 ? factor.log_scale - kept.log_weight - 0.5 : -1000;
  return kept;
}

}  // namespace

Keeps keeps_for(const Options& options) {
  const Keeps keeps = row_of(options.method).keeps;
  if (keeps == Keeps::frames || has_kernel(options)) return Keeps::frames;
  return (options.standardize ? *options.standardize != Standardize::none : !options.m)
             ? Keeps::moments
             : keeps;
}

KeptSets exact_sets(const ModelData& model, const Job& job) {
  const TrainingState& state = model.state.value();
  if (state.keeps != Keeps::factor || !row_of(model.given.method).only_matches) return state.sets;
  const Embedding identity(model.spec.length);
  return Encoder(InputSpec::vectors(model.spec.length), identity)
      .factors(InputSet::list(state.sets), job);
}

KeptSets keep_sets(const InputSpec& spec, const std::vector<InputSet>& sets, Keeps keeps,
                   const Options& options, const Job& job) {
  const Index most =
      keeps == Keeps::frames ? limits::frames : (keeps == Keeps::moments ? 2 : 1) * spec.length;
  double rows = 0;
  for (const InputSet& set : sets) {
    check_set(spec, set);
    if (keeps != Keeps::frames) require_order(std::min(set.frames.count, spec.length));
    rows += real(std::min(set.frames.count, most));
  }
  require_memory(4 * rows * real(spec.length), "the training sets",
                 "use fewer sets or frames, or fewer features");

  job.stage("reading sets");
  if (keeps == Keeps::factor) {
    std::optional<Weights> matched;
    if (row_of(options.method).only_matches && options.m) matched = widest_weights(options, false);
    return Encoder(spec, Embedding(spec.length)).factors(sets, job, matched);
  }
  if (keeps == Keeps::frames) return keep_frames(spec, sets, false, job);
  KeptSets kept(sets.size());
  const double work = cost::copying * mean_frames(sets.data(), length(sets)) * real(spec.length);
  job.for_each(length(sets), work, [&](Index i, int, const Job& inner) {
    kept[i] = std::make_shared<const KeptSet>(sets[i].frames.count <= most
                                                  ? SetReader(spec, true).keep(sets[i])
                                                  : keep_moments(spec, sets[i], inner));
  });
  return kept;
}

}  // namespace softspan
