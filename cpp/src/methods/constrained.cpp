// CMSM and gCMSM: Algorithm 1 of Kobayashi, "Generalized Mutual Subspace Based Methods for Image
// Set Classification". CMSM is the case of binary weights.
#include "methods/class_spans.hpp"
#include "methods/constrained_problem.hpp"

namespace softspan {
namespace {

constexpr double paper_tau = 0.9999;
constexpr double filled_ridge = 0.3;
constexpr double rounding_energy = 1e-5;  // a projection no larger is made of rounding error

struct Census {
  Index rows = 0;
  Index soft = 0;  // rows whose length tells anything
};

Census take_census(const std::vector<const Matrix*>& spans) {
  Census census;
  for (const Matrix* span : spans) {
    const Eigen::ArrayXd slack = 1 - span->rowwise().squaredNorm().array();
    census.rows += span->rows();
    census.soft += (slack > 1e-5 && slack < 0.999).count();
  }
  return census;
}

// Only D D^T matters, so D needs no more columns than rows.
Matrix at_most_square(Matrix vectors, const Job& job) {
  if (vectors.rows() <= vectors.cols()) return vectors;
  Matrix scatter = Matrix::Zero(vectors.cols(), vectors.cols());
  add_scatter(vectors, scatter, job);
  return Cholesky(std::move(scatter), rank_tolerance).factor();
}

// Whether projected sets spread over half of the projection, so that they all look alike. The
// spread of an operator M is (tr M)^2 / |M|^2, which is m for binary weights.
bool sets_fill(const Subspaces& sets, const Matrix& projection, Weighting weighting) {
  const Index count = length(sets.factors);
  const Index samples = std::min<Index>(count, 8);
  const Weights weights{weighting, sets.m};
  double spread = 0;
  for (Index i = 0; i < samples; ++i) {
    const MatrixOf<float>& factor = sets.factors[i * count / samples]->rows;
    if (2 * factor.rows() < projection.rows()) continue;
    const Vector values = principal_axes(row_products(factor.cast<double>(), projection),
                                         limits::matrix_order, rank_tolerance)
                              .values;
    Eigen::ArrayXd squares(values.size());
    for (Index k = 0; k < values.size(); ++k) squares[k] = std::pow(weights.of(values, k), 2);
    if (values.size() > 0) spread += std::pow(squares.sum(), 2) / squares.square().sum();
  }
  return 2 * spread >= static_cast<double>(samples * projection.rows());
}

// Where the classes share every direction, weaken the most shared rather than cutting them.
Matrix filled_projection(const Subspaces& sets, Weighting weighting) {
  const Job& job = sets.training.job;
  std::vector<Matrix> classes;
  classes.reserve(sets.training.classes.count());
  for (Index c = 0; c < sets.training.classes.count(); ++c) {
    classes.push_back(class_bases(sets, c, weighting, job));
  }
  const Matrix rows = stack(pointers(classes));
  classes.clear();
  return soft_whitener(rows, filled_ridge, job);
}

}  // namespace

Matrix learn_constrained(const Subspaces& sets) {
  const Options& options = sets.training.options;
  Findings& findings = sets.training.findings;
  const Job& job = sets.training.job;
  const bool soft = options.method == Method::gcmsm;
  const Weighting weighting = soft ? Weighting::eigenvalue : Weighting::binary;
  const double tau = options.tau.value_or(paper_tau);
  const bool automatic = soft ? !options.m && tau == paper_tau : !options.tau;

  const std::vector<const Matrix*> spans = class_spans(sets, weighting);  // lines 1 to 6
  const Census census = take_census(spans);
  job.stage("between classes");
  Matrix projection;  // lines 7 to 9
  Index rank = sets.dimensions;
  if (census.soft > 0 && filter_pays(census.rows, sets.dimensions)) {
    projection = filter_constrained(spans, tau, job);
  } else {
    Solution solution = solve_constrained(stack(spans), {0, tau}, job);
    projection = at_most_square(std::move(solution.vectors), job);
    rank = std::min(rank, length(solution.spectrum.eigenvalues));
    findings.between_class = std::move(solution.spectrum);
  }

  if (projection.squaredNorm() < rounding_energy) projection.resize(0, sets.dimensions);

  const bool crowded = census.rows > rank || 4 * census.rows >= 3 * sets.data_rank;
  findings.filled =
      (crowded && 2 * census.soft < rank) || projection.rows() < 2 * sets.m ||
      (automatic && sets_fill(sets, projection, soft ? Weighting::singular : weighting));
  if (findings.filled && automatic) return filled_projection(sets, weighting);
  require(
      projection.rows() > 0, "m=", sets.m, ", tau=", tau,
      soft ? text(" and epsilon=", options.epsilon) : "",
      " leave no projection: no direction has an eigenvalue below tau, as when the class subspaces "
      "fill the feature space. Lower m, raise tau, or leave both at their defaults");
  return projection;
}

}  // namespace softspan
