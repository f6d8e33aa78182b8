// The subspace methods as choices of the four stages.
#include "matcher/subspace_matcher.hpp"
#include "methods/landmarks.hpp"

namespace softspan {
namespace {

constexpr Index telling_rank = 57;  // no rule for m looks further

bool has_kernel(const Options& options) {
  return options.method <= Method::gcmsm &&
         options.kernel.value_or(Kernel::linear) != Kernel::linear;
}

Measure measure_of(const Options& options) {
  return options.method == Method::dcc ? Measure::cosines : Measure::energy;
}

Weighting weighting_of(const Options& options) {
  switch (options.method) {
    case Method::gmsm:
      return options.weighting.value_or(Weighting::eigenvalue);
    case Method::gcmsm:
      return options.weighting.value_or(Weighting::singular);
    case Method::gda:
      return options.weighting.value_or(Weighting::binary);
    default:
      return Weighting::binary;
  }
}

// The rank of the training data if its sets crowd a smaller space than the features', else the
// feature count.
Index crowded_rank(const Records& factors, Index dimensions) {
  const Index most = std::min(telling_rank, dimensions);
  Matrix found(most, dimensions);
  Index rank = 0;
  Index rows = 0;
  for (const Record* factor : factors) {
    const bool first = rank == 0;  // its rows are orthogonal already
    for (const auto row : factor->rows.rowwise()) {
      RowVector rest = row.cast<double>();
      for (Index k = 0; !first && k < rank; ++k) rest -= rest.dot(found.row(k)) * found.row(k);
      if (rest.norm() > 1e-5) found.row(rank++) = rest.normalized();
      if (rank == most) return dimensions;
      ++rows;
    }
  }
  return rows >= 2 * rank ? rank : dimensions;
}

// Empty for the methods that learn none.
Matrix learn_projection(const Subspaces& sets) {
  switch (sets.training.options.method) {
    case Method::cmsm:
    case Method::gcmsm:
      return learn_constrained(sets);
    case Method::osm:
      return learn_orthogonal(sets);
    case Method::dcc:
      return learn_canonical(sets);
    default:
      return {};
  }
}

std::vector<Source> sources_of(const Records& records) {
  std::vector<Source> sources;
  for (const Record* record : records) sources.push_back(Source::of(*record));
  return sources;
}

Bases gallery_bases(const Records& factors, const Embedding& projection, const Weights& weights,
                    const Job& job) {
  Bases bases(factors.size());
  if (projection.identity()) {
    job.for_each(length(bases), 50.0 * static_cast<double>(factors[0]->rows.size()),
                 [&](Index i, int, const Job&) {
                   bases[i] = Block<float>(weighted_basis(factors[i]->rows, weights));
                 });
  } else {
    const InputSpec vectors{{}, {projection.inputs()}, projection.inputs()};
    Encoders(vectors, projection)
        .encode(sources_of(factors).data(), length(bases), weights, bases, job);
  }
  return bases;
}

}  // namespace

bool keeps_frames(const Options& options) {
  return has_kernel(options) || options.method >= Method::pss;
}

std::shared_ptr<const Matcher> train_subspace_method(const Training& training) {
  const Options& options = training.options;
  const Job& job = training.job;

  Embedding embedding(training.spec.length);
  Records factors = training.sets;
  std::vector<Record> kernel_factors;
  if (has_kernel(options)) {
    job.stage("kernel features");
    embedding = kernel_space(training);
    training.cache = {};  // the space itself depends on every class
    kernel_factors = Encoders(training.spec, embedding).record(sources_of(training.sets), job);
    for (Index i = 0; i < length(factors); ++i) {
      factors[i] = &kernel_factors[i];
      require(factors[i]->rows.rows() > 0, "set ", i,
              " is too far from every landmark: lower gamma");
    }
  }
  const Index dimensions = embedding.outputs();
  const Index data_rank = crowded_rank(factors, dimensions);
  const Weights weights{weighting_of(options),
                        choose_m(training, std::min(training.spec.length, data_rank),
                                 weighting_of(options), measure_of(options))};
  Matrix learned = learn_projection({training, factors, dimensions, weights.m, data_rank});

  if (has_kernel(options)) {
    for (auto& span : training.cache.spans)
      span = std::make_shared<const ClassSpan>(ClassSpan{{}, span->spectrum});
  }

  job.stage("gallery");
  Embedding projection =
      learned.size() > 0 ? Embedding(Packed(learned.cast<float>())) : Embedding(dimensions);
  if (!has_kernel(options)) learned = {};
  Bases bases = gallery_bases(factors, projection, weights, job);
  kernel_factors = {};
  if (!projection.identity()) {
    embedding =
        embedding.identity() ? std::move(projection) : std::move(embedding).then(learned, job);
  }
  PackedBases packed(bases, embedding.outputs(), job);
  require(packed.rows().count() > 0, "the projection leaves nothing of any training set");
  bases.clear();
  auto matcher =
      std::make_shared<SubspaceMatcher>(training.spec, std::move(embedding), weights,
                                        Gallery(std::move(packed), measure_of(options), job));
  if (options.method == Method::gda) {
    matcher->discriminant.emplace(matcher->gallery, training.classes,
                                  options.regularization.value_or(0.1), job);
  }
  return matcher;
}

std::shared_ptr<const Matcher> read_subspace_method(const ArchiveReader& archive,
                                                    const Options& options, const InputSpec& spec,
                                                    const Classes& classes) {
  const Weights weights{weighting_of(options),
                        archive.indices("m", 1, std::numeric_limits<int>::max())[0]};
  require_intact(weights.m > 0, "m is 0");
  Embedding embedding = Embedding::read(archive, spec.length, options);
  PackedBases bases(archive, length(classes.of_set), embedding.outputs());
  auto matcher = std::make_shared<SubspaceMatcher>(
      spec, std::move(embedding), weights, Gallery(std::move(bases), measure_of(options), {}));
  if (options.method == Method::gda) matcher->discriminant.emplace(archive, length(classes.of_set));
  return matcher;
}

}  // namespace softspan
