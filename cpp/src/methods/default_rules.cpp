// The rules behind the subspace methods' defaults; docs/methods.md states them.
#include "methods/subspaces.hpp"

namespace softspan {
namespace {

constexpr Index telling_rank = 57;  // no rule for m looks further
constexpr Index long_rank = 16;
constexpr Index tried_sets = 200;
constexpr double filled_ridge = 0.3;
constexpr double rounding_energy = 1e-5;  // a projection no larger is made of rounding error

// How many training sets have their nearest other set, before any learning, in their own class.
Index neighbourly_sets(const Subspaces& sets, Index m) {
  const Training& training = sets.training;
  KeptSets tried;
  std::vector<Index> classes;
  for (Index c = 0; c < training.classes.count() && length(tried) < tried_sets; ++c) {
    const KeptSets members = of_class(sets.factors, training.classes, c);
    tried.insert(tried.end(), members.begin(),
                 members.begin() + std::min(length(members), tried_sets / 10));
    classes.resize(tried.size(), c);
  }
  const Weights weights = matching_weights(training.options, m);
  Matrix scores =
      SubspaceView::of(tried, Embedding(sets.dimensions), {}, weights, sets.measure, training.job)
          .gallery.similarities(training.job);
  scores.diagonal().setConstant(-1);
  Index hits = 0;
  for (Index set = 0, nearest = 0; set < scores.rows(); ++set) {
    scores.row(set).maxCoeff(&nearest);
    hits += classes[nearest] == classes[set] ? 1 : 0;
  }
  return hits;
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
  return 2 * spread >= real(samples * projection.rows());
}

}  // namespace

Index crowded_rank(const KeptSets& factors, Index dimensions) {
  const Index most = std::min(telling_rank, dimensions);
  Matrix found(most, dimensions);
  Index rank = 0;
  for (const auto& factor : factors) {
    const bool first = rank == 0;  // its rows are orthogonal already
    for (const auto row : factor->rows.rowwise()) {
      RowVector rest = row.cast<double>();
      for (Index k = 0; !first && k < rank; ++k) rest -= rest.dot(found.row(k)) * found.row(k);
      if (rest.norm() > 1e-5) found.row(rank++) = rest.normalized();
      if (rank == most) return dimensions;
    }
  }
  return total_rows(factors) >= 2 * rank ? rank : dimensions;
}

Index choose_m(const Subspaces& sets) {
  const Options& options = sets.training.options;
  if (options.m) return *options.m;
  std::vector<Index> ranks;
  for (const auto& set : sets.training.sets) ranks.push_back(set->rows.rows());
  std::sort(ranks.begin(), ranks.end());
  const Index rank = ranks[ranks.size() / 2];
  const Index data_rank = std::min(sets.training.spec.length, sets.data_rank);
  const auto hits = [&](Index m) { return neighbourly_sets(sets, m); };

  // A short set is often best known by its first vector alone, but not if all classes share that.
  if (sets.measure == Measure::cosines) {
    // Unsquared cosines let noise decide unless m is a small part of a set's rank.
    const Index m = std::clamp<Index>(std::min((rank + 3) / 4, data_rank / 6), 1, 10);
    return rank >= long_rank || hits(m) > hits(1) ? m : 1;
  }
  const Index m = automatic_m(data_rank);
  const bool unlearned = row_of(options.method).least_classes == 1 && !has_kernel(options);
  return unlearned && rank > 1 && rank <= m && hits(1) > hits(m) ? 1 : m;
}

Matrix cut_or_whiten(const Subspaces& sets, const std::vector<MatrixView>& classes,
                     Solution between, Weighting weighting, bool automatic) {
  const Training& training = sets.training;
  const bool soft = weighting != Weighting::binary;
  Matrix& projection = between.vectors;
  if (projection.squaredNorm() < rounding_energy) projection.resize(0, sets.dimensions);
  Index rows = 0;
  Index soft_rows = 0;
  for (const MatrixView& vectors : classes) {
    const Eigen::ArrayXd slack = 1 - vectors.rowwise().squaredNorm().array();
    rows += vectors.rows();
    soft_rows += (slack > 1e-5 && slack < 0.999).count();
  }
  const Index found = length(between.spectrum.eigenvalues);
  const Index rank = found > 0 ? std::min(sets.dimensions, found) : sets.dimensions;
  const bool crowded = rows > rank || 4 * rows >= 3 * sets.data_rank;
  training.findings = {
      std::move(between.spectrum),
      (crowded && 2 * soft_rows < rank) || projection.rows() < 2 * sets.m ||
          (automatic && sets_fill(sets, projection, soft ? Weighting::singular : weighting))};
  if (training.findings.filled && automatic) {
    std::vector<Matrix> bases(training.classes.count());
    for (Index c = 0; c < length(bases); ++c)
      bases[c] = sets.class_bases(c, weighting, training.job);
    return soft_whitener(stack({bases.begin(), bases.end()}), filled_ridge, training.job);
  }
  require(
      projection.rows() > 0, "m=", sets.m, ", tau=", training.options.tau.value_or(paper_tau),
      soft ? text(" and epsilon=", training.options.epsilon) : "",
      " leave no projection: no direction has an eigenvalue below tau, as when the class subspaces "
      "fill the feature space. Lower m, raise tau, or leave both at their defaults");
  return std::move(projection);
}

}  // namespace softspan
