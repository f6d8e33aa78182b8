#include "views/basis.hpp"

#include "softspan/frames.hpp"
#include "support/routes.hpp"

namespace softspan {

double Weights::of(const Eigen::Ref<const Vector>& values, Index place) const {
  if (values.size() <= m) return 1;
  if (weighting == Weighting::binary) {
    const Index above = (values.array() > values[m - 1] * (1 + tied_share)).count();
    const Index tied = (values.array() >= values[m - 1] * (1 - tied_share)).count() - above;
    return place < above ? 1 : place < above + tied ? std::sqrt(real(m - above) / real(tied)) : 0;
  }
  const double ratio = std::min(values[place] / values[m - 1], 1.0);
  return weighting == Weighting::singular ? std::sqrt(ratio) : ratio;
}

Index Weights::kept(const Eigen::Ref<const Vector>& values) const {
  Index count = 0;
  while (count < values.size() && of(values, count) > lightest) ++count;
  return count;
}

Vector weights_of_factor(const KeptSet& factor, const Weights& weights, Index most) {
  Vector values = factor.squares.head(std::min(most, factor.squares.size()));
  // Landmarks hold more of some of a kernel's vectors than of others, which must not reorder them.
  for (Index i = 1; i < values.size(); ++i) {
    if (values[i] > values[i - 1] * (1 + tied_share))
      values[i] = values[i - 1] * (1 - 2 * tied_share);
  }
  return Vector::NullaryExpr(weights.kept(values), [&](Index i) { return weights.of(values, i); });
}

void write_basis(const KeptSet& factor, const Vector& lengths, Eigen::Ref<Matrix> out) {
  for (Index i = 0; i < lengths.size(); ++i)
    out.row(i) = factor.rows.row(i).cast<double>() * (lengths[i] / std::sqrt(factor.squares[i]));
}

Matrix basis_of_factor(const KeptSet& factor, const Weights& weights) {
  const Vector lengths = weights_of_factor(factor, weights);
  Matrix basis(lengths.size(), factor.rows.cols());
  write_basis(factor, lengths, basis);
  return basis;
}

Bases bases_of_factors(const KeptSets& factors, const Weights& weights, Index most) {
  Bases bases;
  for (const auto& factor : factors) {
    const Eigen::VectorXf scales = scales_for(*factor, weights_of_factor(*factor, weights, most));
    bases.emplace_back(scales.asDiagonal() * factor->rows.topRows(scales.size()));
  }
  return bases;
}

// A basis moves by about the error over the m-th eigenvalue, or with binary weights over the gap
// after it.
bool BasisSolver::bears(double error, const Weights& weights) const {
  constexpr double greatest_move = 3e-5;
  const auto found = eigen_.values();
  const Index m = std::min(std::max(weights.m, weights.leading), found.size());
  double margin = found[m - 1];
  for (Index k = weights.leading > 0 ? 1 : m; weights.are_few() && k <= m && k < found.size(); ++k)
    margin = std::min(margin, found[k - 1] - found[k]);
  return rank_ >= m && error < greatest_move * margin;
}

void BasisSolver::reserve(Index order) {
  eigen_.reserve(order);
  vectors_.resize(order, order);
  deflation_.resize(order, order);
}

// Finds as few eigenvalues as the weights need, and says whether the rest may be left as they are.
bool BasisSolver::solve(const Weights& weights, bool may_deflate, double noise, const Job& job) {
  const bool binary = weights.are_few();
  const Index m = std::max(weights.m, weights.leading);
  eigen_.solve(binary || may_deflate ? m + 1 : limits::matrix_order, job);
  const double floor = std::max({rank_tolerance * eigen_.values()[0], noise, 1e-250});
  const auto count_rank = [&] { rank_ = (eigen_.values().array() > floor).count(); };
  count_rank();
  if (rank_ <= m || !(binary || may_deflate)) return false;
  // Deflation keeps the directions under the floor, so together they must weigh next to nothing.
  const double last = values()[m - 1];
  if (binary ? values()[m] < last * (1 - 2 * tied_share)
             : real(eigen_.order()) * floor <= 1e-5 * last)
    return !binary;
  eigen_.find(limits::matrix_order, job);
  count_rank();
  return false;
}

void BasisSolver::weigh(const Weights& weights, const Job& job) {
  vectors_.resize(weights.kept(values()), eigen_.order());
  eigen_.vectors(vectors_.view(), job);
  for (Index i = 0; i < vectors_.rows(); ++i) vectors_.view().row(i) *= weights.of(values(), i);
}

const Padded<double>& BasisSolver::axes(const Weights& weights, double noise, const Job& job) {
  solve(weights, false, noise, job);
  weigh(weights, job);
  return vectors_;
}

const Padded<double>& BasisSolver::coefficients(const Weights& weights, double noise,
                                                const Job& job) {
  const bool deflates = weights.weighting == Weighting::singular && !weights.orthogonal &&
                        takes(true, Route::deflated_basis, Route::whole_basis);
  if (!solve(weights, deflates, noise, job)) {
    weigh(weights, job);
    for (Index i = 0; i < vectors_.rows(); ++i) vectors_.view().row(i) /= std::sqrt(values()[i]);
    return vectors_;
  }
  // Past the m-th, singular-value weights make the basis Y / s_m itself. So shrink the m - 1
  // leading directions u to unit weight and leave the rest: C = I / s_m + sum (1 / s - 1 / s_m) u
  // u^T.
  const Index order = eigen_.order();
  vectors_.resize(weights.m - 1, order);
  eigen_.vectors(vectors_.view(), job);
  const double base = 1 / std::sqrt(values()[weights.m - 1]);
  deflation_.reset(order, order);
  deflation_.view().diagonal().setConstant(base);
  for (Index k = 0; k < vectors_.rows(); ++k) {
    const double shrink = 1 / std::sqrt(values()[k]) - base;
    const auto u = vectors_.view().row(k);
    for (Index i = 0; i < order; ++i) deflation_.view().row(i) += shrink * u[i] * u;
  }
  return deflation_;
}

}  // namespace softspan
