#include "views/basis.hpp"

#include "support/routes.hpp"

namespace softspan {

double Weights::of(const Eigen::Ref<const Vector>& values, Index place) const {
  if (place < m) return 1;
  if (weighting == Weighting::binary) return 0;
  const double ratio = std::min(values[place] / values[m - 1], 1.0);
  return weighting == Weighting::singular ? std::sqrt(ratio) : ratio;
}

Index Weights::kept(const Eigen::Ref<const Vector>& values) const {
  Index count = 0;
  while (count < values.size() && of(values, count) > lightest) ++count;
  return count;
}

Matrix basis_of_factor(const MatrixOf<float>& factor, const Weights& weights) {
  const Index rows =
      weights.weighting == Weighting::binary ? std::min(weights.m, factor.rows()) : factor.rows();
  Matrix basis = factor.topRows(rows).cast<double>();
  const Vector values = basis.rowwise().squaredNorm();
  basis.conservativeResize(weights.kept(values), Eigen::NoChange);
  for (Index i = 0; i < basis.rows(); ++i)
    basis.row(i) *= weights.of(values, i) / std::sqrt(values[i]);
  return basis;
}

void BasisSolver::reserve(Index order) {
  eigen_.reserve(order);
  vectors_.resize(order, order);
  deflation_.resize(order, order);
}

void BasisSolver::solve(Index count, double noise, const Job& job) {
  eigen_.solve(count, job);
  const auto found = eigen_.values();
  rank_ = (found.array() > std::max({rank_tolerance * found[0], noise, 1e-250})).count();
}

void BasisSolver::weigh(const Weights& weights, const Job& job) {
  vectors_.resize(weights.kept(values()), eigen_.order());
  eigen_.vectors(vectors_.view(), job);
  for (Index i = 0; i < vectors_.rows(); ++i) vectors_.view().row(i) *= weights.of(values(), i);
}

const Padded<double>& BasisSolver::axes(const Weights& weights, double noise, const Job& job) {
  solve(weights.weighting == Weighting::binary ? weights.m : limits::matrix_order, noise, job);
  weigh(weights, job);
  return vectors_;
}

const Padded<double>& BasisSolver::coefficients(const Weights& weights, double noise,
                                                const Job& job) {
  const bool deflates = weights.weighting == Weighting::singular && !weights.orthogonal &&
                        takes(true, Route::deflated_basis, Route::whole_basis);
  const bool partial = deflates || weights.weighting == Weighting::binary;
  solve(partial ? weights.m + 1 : limits::matrix_order, noise, job);
  if (!deflates || rank_ <= weights.m) {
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
