#include "methods/constrained_problem.hpp"

#include "linalg/low_rank_update.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace softspan {
namespace {

// Eigenvalues descending, and the squared norms of their vectors.
class Choice {
 public:
  Choice(const Vector& values, const Vector& squared_norms, Cut cut)
      : spectrum{to_vector(values.reverse()), to_vector(squared_norms.reverse())} {
    for (Index i = values.size() - 1; i >= 0; --i) {
      if (values[i] < cut.below && squared_norms[i] > cut.longer) kept.push_back(i);
    }
  }
  Spectrum spectrum;
  std::vector<Index> kept;
};

// With unit rows K is A A^T, and the vectors are the principal axes of A.
Solution solve_binary(const Matrix& rows, Cut cut, const Job& job) {
  const Eigenpairs axes = principal_axes(rows, rows.rows(), 1e-13, job);
  const Index rank = (axes.values.array() > null_eigenvalue).count();
  Choice choice(axes.values.head(rank), Vector::Ones(rank), cut);
  return {axes.vectors(choice.kept, Eigen::all), std::move(choice.spectrum)};
}

Solution solve_dense(const Matrix& rows, const std::vector<const Matrix*>& blocks,
                     const Vector& slack, Cut cut, const Job& job) {
  SymmetricEigen solver;
  auto matrix = solver.prepare(rows.rows()).view();
  add_gram(rows, matrix, job);
  Index start = 0;
  for (const Matrix* block : blocks) {
    matrix.block(start, start, block->rows(), block->rows()).setIdentity();
    start += block->rows();
  }
  solver.solve(rows.rows(), job);
  const Vector values = solver.values().head((solver.values().array() > null_eigenvalue).count());
  Block<double> vectors;
  solver.vectors(0, values.size(), vectors, job);

  // |A^T q|^2 = sigma - q^T diag(slack) q.
  Vector norms(values.size());
  for (Index i = 0; i < values.size(); ++i) {
    norms[i] = std::max(0.0, 1 - vectors.view().row(i).cwiseAbs2().dot(slack) / values[i]);
  }
  Choice choice(values, norms, cut);
  Matrix chosen = vectors.view()(choice.kept, Eigen::all);
  chosen.array().colwise() *= values(choice.kept).array().rsqrt();
  return {product(chosen, rows, job), std::move(choice.spectrum)};
}

// For far more rows than features, without the N x N matrix.
Solution solve_low_rank(const Matrix& rows, const Vector& slack, Cut cut, const Job& job) {
  const ProjectedEigenpairs pairs = diagonal_plus_low_rank(slack, rows, job);
  const Vector values = pairs.values.head((pairs.values.array() > null_eigenvalue).count());
  Choice choice(
      values,
      pairs.projections.topRows(values.size()).rowwise().squaredNorm().cwiseQuotient(values), cut);
  Matrix chosen = pairs.projections(choice.kept, Eigen::all);
  chosen.array().colwise() *= values(choice.kept).array().rsqrt();
  return {std::move(chosen), std::move(choice.spectrum)};
}

}  // namespace

Solution solve_constrained(const std::vector<const Matrix*>& blocks, Cut cut, const Job& job) {
  const Matrix rows = stack(blocks);
  if (rows.rows() == 0) return {rows, {}};
  const Vector slack = (1 - rows.rowwise().squaredNorm().array()).cwiseMax(0);
  Solution solution = slack.maxCoeff() < 1e-12 ? solve_binary(rows, cut, job)
                      : low_rank_pays(rows.rows(), rows.cols())
                          ? solve_low_rank(rows, slack, cut, job)
                          : solve_dense(rows, blocks, slack, cut, job);
  // Theorems 3 and 4 hold the norms to 1; rounding beside a null eigenvalue might not.
  for (auto vector : solution.vectors.rowwise()) vector /= std::max(1.0, vector.norm());
  return solution;
}

}  // namespace softspan
