// Where the class subspaces fill the space, the cut at tau leaves little or nothing.
#include "linalg/tall.hpp"
#include "methods/subspaces.hpp"

namespace softspan {
namespace {

constexpr double filled_ridge = 0.3;
constexpr Index cheap_spectrum = 256;     // dimensions, for which it is worth having in any case
constexpr double rounding_energy = 1e-5;  // a projection no larger is made of rounding error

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
  return 2 * spread >= real(samples * projection.rows());
}

}  // namespace

Matrix cut_or_whiten(const Subspaces& sets, const std::vector<MatrixView>& classes,
                     const std::function<Solution()>& solve, Weighting weighting, bool automatic) {
  const Training& training = sets.training;
  automatic = automatic && !training.options.whiten;
  const bool soft = weighting != Weighting::binary;
  Index rows = 0;
  Index soft_rows = 0;
  for (const MatrixView& vectors : classes) {
    const Eigen::ArrayXd slack = 1 - vectors.rowwise().squaredNorm().array();
    rows += vectors.rows();
    soft_rows += (slack > 1e-5 && slack < 0.999).count();
  }
  // More unit vectors than dimensions fill the space, whatever the cut would leave.
  const bool moot = training.options.whiten.value_or(automatic) && soft_rows == 0 &&
                    rows > sets.dimensions && sets.dimensions > cheap_spectrum;
  Solution between = moot ? Solution() : solve();
  Matrix& projection = between.vectors;
  if (projection.squaredNorm() < rounding_energy) projection.resize(0, sets.dimensions);
  const Index found = length(between.spectrum.eigenvalues);
  const Index rank = found > 0 ? std::min(sets.dimensions, found) : sets.dimensions;
  const bool crowded = 2 * soft_rows < rank && (rows > rank || 4 * rows >= 3 * sets.data_rank());
  training.findings = {
      std::move(between.spectrum),
      crowded || projection.rows() < 2 * sets.m ||
          (automatic && sets_fill(sets, projection, soft ? Weighting::singular : weighting))};
  training.chosen.tau = training.options.tau.value_or(paper_tau);
  training.chosen.whiten = training.options.whiten.value_or(automatic && training.findings.filled);
  if (*training.chosen.whiten) {
    std::vector<Matrix> bases(training.classes.count());
    for (Index c = 0; c < length(bases); ++c)
      bases[c] = sets.class_bases(c, weighting, training.job);
    return soft_whitener(RowParts::of({bases.begin(), bases.end()}), filled_ridge, training.job);
  }
  require(
      projection.rows() > 0, "m=", sets.m, ", tau=", *training.chosen.tau,
      soft ? text(" and epsilon=", training.options.epsilon) : "",
      " leave no projection: no direction has an eigenvalue below tau, as when the class subspaces "
      "fill the feature space. Lower m, raise tau, set whiten, or leave both at their defaults");
  return std::move(projection);
}

}  // namespace softspan
