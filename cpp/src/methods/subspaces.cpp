#include "methods/subspaces.hpp"

namespace softspan {
namespace {

// A row this light moves a solution by about its square.
constexpr double training_weight = 1e-6;

MatrixOf<float> pooled_factor(const KeptSets& factors, const Job& job) {
  double greatest = -std::numeric_limits<double>::infinity();
  for (const auto& factor : factors) greatest = std::max(greatest, factor->log_scale);
  std::vector<Matrix> parts;
  for (const auto& factor : factors)
    parts.emplace_back(factor->rows.cast<double>() * std::exp2(factor->log_scale - greatest));
  const Eigenpairs axes =
      principal_axes(stack({parts.begin(), parts.end()}), parts[0].cols(), rank_tolerance, job);
  return (axes.values.cwiseSqrt().asDiagonal() * axes.vectors).cast<float>();
}

}  // namespace

Subspaces::Subspaces(const Training& given, Measure pair_measure)
    : training(given), measure(pair_measure), factors(given.sets), embedding_(given.spec.length) {
  if (has_kernel(training.options)) {
    training.job.stage("kernel features");
    embedding_ = Embedding::kernel_space(training.sets, training.options, training.job);
    training.cache = {};  // the space itself depends on every class
    const std::vector<InputSet> sets = InputSet::list(training.sets);
    factors =
        Encoder(InputSpec::vectors(training.spec.length), embedding_).factors(sets, training.job);
    for (Index i = 0; i < length(sets); ++i)
      sets[i].require(factors[i]->rows.rows() > 0, "is too far from every landmark: lower gamma");
  }
  dimensions = embedding_.outputs();
  data_rank = crowded_rank(factors, dimensions);
  m = choose_m(*this);
}

Matrix Subspaces::class_bases(Index class_index, Weighting weighting, const Job& job) const {
  const Weights weights{weighting, m, true, training_weight};
  const KeptSets members = of_class(factors, training.classes, class_index);
  if (training.options.mono) return basis_of_factor(pooled_factor(members, job), weights);
  std::vector<Matrix> bases;
  for (const auto& factor : members) bases.push_back(basis_of_factor(factor->rows, weights));
  return stack({bases.begin(), bases.end()});
}

std::vector<MatrixView> Subspaces::for_each_class(
    const std::function<Solution(Index, const Job&)>& solve) const {
  auto& solutions = training.cache.solutions;
  if (training.cache.m != m) solutions.clear();
  training.cache.m = m;
  solutions.resize(training.classes.count());
  const double rows = real(total_rows(factors)) / real(solutions.size());
  training.job.stage("within classes");
  training.job.for_each(length(solutions), rows * (4 * rows * real(dimensions) + cost::eigenpair),
                        [&](Index c, int, const Job& job) {
                          if (!solutions[c])
                            solutions[c] = std::make_shared<const Solution>(solve(c, job));
                        });
  training.job.stage("between classes");
  std::vector<MatrixView> vectors;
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
  const Weights weights = matching_weights(training.options, m);
  if (has_kernel(training.options)) {  // only the spectra outlive that space
    for (auto& solution : training.cache.solutions)
      solution = std::make_shared<const Solution>(Solution{{}, solution->spectrum});
  }
  return SubspaceView::of(std::move(factors), std::move(embedding_), projection, weights, measure,
                          job);
}

SubspaceView read_view(const Saved& saved, bool projected, Measure measure) {
  const Index m = saved.archive.indices("m", 1, std::numeric_limits<int>::max())[0];
  require_intact(m > 0, "m is 0");
  Embedding embedding = Embedding::read(saved.archive, saved.spec.length, saved.options, projected);
  PackedBases bases(saved.archive, length(saved.classes.of_set), embedding.outputs());
  return {
      std::move(embedding), matching_weights(saved.options, m), {std::move(bases), measure, {}}};
}

std::vector<std::string> subspace_parameters(std::vector<std::string> own, bool with_kernel) {
  own.insert(own.begin(), "m");
  own.emplace_back("n_neighbors");
  if (with_kernel)
    own.insert(own.end(), {"kernel", "gamma", "degree", "n_landmarks", "random_state"});
  return own;
}

}  // namespace softspan
