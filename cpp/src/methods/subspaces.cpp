#include "methods/large_classes.hpp"
#include "methods/validation.hpp"

namespace softspan {
namespace {

// A row this light moves a solution by about its square.
constexpr double training_weight = 1e-6;

KeptSet pooled_factor(const KeptSets& factors, const Job& job) {
  double greatest = -std::numeric_limits<double>::infinity();
  for (const auto& factor : factors) greatest = std::max(greatest, factor->log_scale);
  std::vector<Matrix> parts;
  for (const auto& factor : factors)
    parts.emplace_back(factor->rows.cast<double>() * std::exp2(factor->log_scale - greatest));
  const Eigenpairs axes =
      principal_axes(stack({parts.begin(), parts.end()}), parts[0].cols(), rank_tolerance, job);
  return KeptSet::factor((axes.values.cwiseSqrt().asDiagonal() * axes.vectors).cast<float>());
}

// The mean of the sets' leading directions, which is near the frames' own where they share much.
Eigen::RowVectorXf common_direction(const KeptSets& factors) {
  Eigen::RowVectorXf sum = Eigen::RowVectorXf::Zero(factors[0]->rows.cols());
  for (const auto& factor : factors)
    sum += factor->rows.row(0) * (sum.dot(factor->rows.row(0)) < 0 ? -1.0F : 1.0F);
  return sum.normalized();
}

}  // namespace

Subspaces::Subspaces(const Training& given, Reads reads, Measure pair_measure)
    : training(given),
      measure(pair_measure),
      only_matches(row_of(given.options.method).only_matches),
      automatic(!given.options.m),
      factors(given.sets),
      transform_(choose_standardize(given)),
      embedding_(given.spec.length) {
  const Job& job = training.job;
  const InputSpec spec = InputSpec::vectors(training.spec.length, transform_);
  const std::vector<InputSet> sets = InputSet::list(training.sets);
  if (has_kernel(training.options)) {
    job.stage("kernel features");
    embedding_ = Embedding::kernel_space(
        transform_.is_identity() ? factors : keep_frames(spec, sets, false, job), training.options,
        job);
  }
  dimensions = embedding_.outputs();
  if (!sets[0].is_factor()) {
    // Choosing m needs the data's rank, which their leading rows most often show.
    brief_ = reads == Reads::leading && widest_weights(training.options, automatic).are_few() &&
             (!automatic || could_show_high_rank(length(sets), dimensions));
    factors = factors_of(training.sets);
    if (brief_ && automatic && has_high_rank(factors)) {
      data_rank_ = dimensions;
    } else if (brief_ && automatic) {
      brief_ = false;
      factors = factors_of(training.sets);
    }
  }
  for (Index i = 0; i < length(sets); ++i) {
    sets[i].require(factors[i]->rows.rows() > 0,
                    embedding_.identity() ? "is the very point that standardize takes off"
                                          : "is too far from every landmark: lower gamma");
  }
  signal_m = choose_m(*this);
  m = training.options.m.value();
}

Index Subspaces::data_rank() const {
  if (!data_rank_) data_rank_ = crowded_rank(factors, dimensions);
  return *data_rank_;
}

Weights widest_weights(const Options& options, bool automatic) {
  const int m = options.m.value_or(greatest_automatic_m);
  const auto [least, greatest] =
      std::minmax({m, options.match_m.value_or(m), options.query_m.value_or(m)});
  Weights weights = matching_weights(options, greatest);
  if (weights.are_few() && (automatic || least < greatest)) weights.leading = greatest;
  return weights;
}

// A mean cosine's m goes by the exact rank, so it needs every row, in float64.
KeptSets Subspaces::encode(const KeptSets& sets, const SetTransform& transform,
                           const Embedding& space, bool to_match, bool briefly) const {
  const Weights widest = widest_weights(training.options, automatic);
  const bool energy = measure == Measure::energy;
  return Encoder(InputSpec::vectors(space.inputs(), transform), space)
      .factors(InputSet::list(sets), training.job,
               to_match && energy ? std::optional(widest) : std::nullopt,
               briefly && energy && widest.are_few() ? widest.m : 0);
}

KeptSets Subspaces::factors_of(const KeptSets& others) const {
  return encode(others, transform_, embedding_, only_matches, brief_);
}

Matrix Subspaces::class_bases(Index class_index, Weighting weighting, const Job& job,
                              Index most) const {
  const Weights weights{weighting, m, true, training_weight};
  const KeptSets members = picked(factors, training.classes.members[class_index]);
  if (training.options.mono) return basis_of_factor(pooled_factor(members, job), weights);
  std::vector<Vector> lengths;
  for (const auto& factor : members) lengths.push_back(weights_of_factor(*factor, weights));
  if (most > 0) thin_out(lengths, most, m);
  std::vector<Index> starts = {0};
  for (const Vector& own : lengths) starts.push_back(starts.back() + own.size());
  Matrix bases(starts.back(), dimensions);
  for (Index i = 0; i < length(members); ++i)
    write_basis(*members[i], lengths[i], bases.middleRows(starts[i], lengths[i].size()));
  return bases;
}

std::vector<MatrixView> Subspaces::for_each_class(
    const std::function<Solution(Index, const Job&)>& solve) const {
  auto& solutions = training.cache.solutions;
  if (training.earlier.m == m && !depends_on_every_class()) solutions = training.earlier.solutions;
  training.cache.m = m;
  solutions.resize(training.classes.count());
  const double rows = real(total_rows(factors)) / real(solutions.size());
  training.job.stage("within classes");
  training.job.for_each(length(solutions),
                        rows * ((4 * rows + cost::copying) * real(dimensions) + cost::eigenpair),
                        [&](Index c, int, const Job& job) {
                          if (!solutions[c])
                            solutions[c] = std::make_shared<const Solution>(solve(c, job));
                        });
  training.job.stage("between classes");
  std::vector<MatrixView> vectors;
  vectors.reserve(solutions.size());
  for (const auto& solution : solutions) vectors.emplace_back(solution->vectors);
  return vectors;
}

std::vector<MatrixView> Subspaces::class_spans() const {
  return for_each_class([&](Index c, const Job& job) {
    return vectors_longer_than(0, class_bases(c, Weighting::binary, job), job);
  });
}

SubspaceView Subspaces::view(const Matrix& projection) {
  const Job& job = training.job;
  job.stage("gallery");
  if (depends_on_every_class()) {  // so only the spectra are worth keeping
    for (auto& solution : training.cache.solutions)
      solution = std::make_shared<const Solution>(Solution{{}, solution->spectrum});
    training.cache.m = 0;
  }
  if (projection.size() > 0) {
    Embedding alone(projection, job);
    if (embedding_.identity()) alone.round(common_direction(factors), job);
    factors = encode(brief_ ? training.sets : factors, brief_ ? transform_ : SetTransform(), alone,
                     true, true);
    embedding_ =
        embedding_.identity() ? std::move(alone) : std::move(embedding_).then(projection, job);
  }
  choose_matching(*this, factors);
  const Options& options = training.options;
  if (projection.size() == 0) training.chosen.m = options.match_m;

  SubspaceView made = SubspaceView::of(std::move(factors), std::move(embedding_),
                                       matching_weights(options, options.match_m.value()), measure,
                                       options.normalize.value(), job);
  made.weights.m = options.query_m.value_or(made.weights.m);
  made.transform = std::move(transform_);
  return made;
}

SubspaceView read_view(const Saved& saved, bool projected, Measure measure) {
  const ArchiveReader& archive = saved.archive;
  const Index sets = length(saved.classes.of_set);
  const Index m = archive.indices("m", 1, std::numeric_limits<int>::max())[0];
  require_intact(m > 0, "m is 0");
  Embedding embedding = Embedding::read(archive, saved.spec.length, saved.options, projected);
  embedding.round(
      archive.has("projection.common")
          ? Eigen::RowVectorXf(archive.matrix<float>("projection.common", 1, embedding.inputs()))
          : Eigen::RowVectorXf(),
      {});
  PackedBases bases(archive, sets, embedding.outputs(), m);
  return {std::move(embedding),
          matching_weights(saved.options, saved.options.query_m.value_or(m)),
          {std::move(bases), measure, {}},
          archive.has("gallery.norms") ? RowVector(archive.matrix<double>("gallery.norms", 1, sets))
                                       : RowVector(),
          SetTransform::read(archive, saved.spec.length, 0)};
}

std::vector<std::string> subspace_parameters(std::vector<std::string> own, bool with_kernel) {
  own.insert(own.begin(), "m");
  own.insert(own.end(), {"standardize", "n_neighbors", "probability"});
  if (with_kernel)
    own.insert(own.end(), {"kernel", "gamma", "degree", "n_landmarks", "random_state"});
  return own;
}

}  // namespace softspan
