#include "methods/class_spans.hpp"

#include "methods/constrained_problem.hpp"

namespace softspan {
namespace {

// A row this light moves the solution by about its square.
constexpr double training_weight = 1e-6;

bool pools(const Options& options) { return options.mono && options.method != Method::osm; }

MatrixOf<float> pooled_factor(const Subspaces& sets, const std::vector<Index>& members,
                              const Job& job) {
  double greatest = -std::numeric_limits<double>::infinity();
  for (const Index set : members) greatest = std::max(greatest, sets.factors[set]->log_scale);
  std::vector<Matrix> parts;
  parts.reserve(members.size());
  for (const Index set : members) {
    const Record& factor = *sets.factors[set];
    parts.emplace_back(factor.rows.cast<double>() * std::exp2(factor.log_scale - greatest));
  }
  const Eigenpairs axes =
      principal_axes(stack(pointers(parts)), sets.dimensions, rank_tolerance, job);
  return (axes.values.cwiseSqrt().asDiagonal() * axes.vectors).cast<float>();
}

// For a lone basis the matrix is the identity, and the vectors are its own rows.
ClassSpan lone_span(const Matrix& basis, double epsilon) {
  const Vector norms = basis.rowwise().squaredNorm();
  return {basis.topRows((norms.array() > epsilon).count()),
          {std::vector<double>(norms.size(), 1), to_vector(norms)}};
}

ClassSpan solve_class(const Subspaces& sets, Index class_index, Weighting weighting,
                      const Job& job) {
  const Options& options = sets.training.options;
  const double epsilon = options.epsilon;
  const bool soft = weighting != Weighting::binary;
  const Matrix bases = class_bases(sets, class_index, weighting, job);
  if (pools(options) || sets.training.classes.members[class_index].size() == 1)
    return lone_span(bases, epsilon);
  Solution solution = solve_constrained(bases, {soft ? epsilon : 0}, job);
  if (soft) {
    // The between-class step depends on P only through P^T P, so any rotation of the rows will do.
    solution.vectors = orthogonal_rows(solution.vectors, 0, job);
  } else {
    solution.vectors.rowwise().normalize();
  }
  return {std::move(solution.vectors), std::move(solution.spectrum)};
}

}  // namespace

Matrix class_bases(const Subspaces& sets, Index class_index, Weighting weighting, const Job& job) {
  const Options& options = sets.training.options;
  const Weights weights{weighting, sets.m, true, training_weight};
  const std::vector<Index>& members = sets.training.classes.members[class_index];
  std::vector<Matrix> bases;
  if (pools(options)) {
    bases.push_back(weighted_basis(pooled_factor(sets, members, job), weights));
  } else {
    for (const Index set : members)
      bases.push_back(weighted_basis(sets.factors[set]->rows, weights));
  }
  return stack(pointers(bases));
}

std::vector<const Matrix*> class_spans(const Subspaces& sets, Weighting weighting) {
  const Training& training = sets.training;
  auto& spans = training.cache.spans;
  if (training.cache.m != sets.m) spans.clear();
  training.cache.m = sets.m;
  spans.resize(training.classes.count());

  const auto rows = static_cast<double>(length(sets.factors) * sets.factors[0]->rows.rows()) /
                    static_cast<double>(spans.size());
  training.job.stage("within classes");
  training.job.for_each(
      length(spans), rows * rows * (4 * static_cast<double>(sets.dimensions) + 3000),
      [&](Index c, int, const Job& job) {
        if (spans[c]) return;
        spans[c] = std::make_shared<const ClassSpan>(solve_class(sets, c, weighting, job));
      });
  std::vector<const Matrix*> vectors;
  vectors.reserve(spans.size());
  for (const auto& span : spans) vectors.push_back(&span->vectors);
  return vectors;
}

}  // namespace softspan
