#include "linalg/constrained_problem.hpp"

#include "linalg/low_rank_update.hpp"
#include "support/routes.hpp"

namespace softspan {
namespace {

constexpr double null_eigenvalue = 1e-10;  // its vector is 0 / 0
// Eigenvalues this close to 1 are taken as equal: the rows are orthogonal only to float32's digits.
constexpr double unit_cluster = 1e-6;

Vector slack_of(const MatrixView& rows) {
  return (1 - rows.rowwise().squaredNorm().array()).cwiseMax(0);
}

// K's non-null eigenvalues, descending, with the means to make the vectors of any of them.
class Decomposition {
 public:
  Decomposition(const Matrix& rows, const Job& job) : rows_(rows), job_(job) {
    const Vector slack = slack_of(rows);
    route = choose({{Route::unit_rows, (slack.array() < 1e-12).all() ? 0 : closed},
                    {Route::rank_one_updates, low_rank_pays(rows.rows(), rows.cols()) ? 1.0 : 3.0},
                    {Route::dense_solve, 2}});
    if (route == Route::unit_rows) {  // K is A A^T, and the vectors are the principal axes of A
      keep(principal_axes(rows, rows.rows(), 1e-13, job));
      squared_norms.setOnes(values.size());
    } else if (route == Route::rank_one_updates) {
      ProjectedEigenpairs pairs = diagonal_plus_low_rank(slack, rows, job);
      keep({std::move(pairs.values), std::move(pairs.projections)});
      found_.array().colwise() *= values.array().rsqrt();
      squared_norms = found_.rowwise().squaredNorm();
    } else {
      keep(gram_eigenpairs(rows, slack, job));
      found_.array().colwise() *= values.array().rsqrt();
      // |A^T q|^2 = sigma - q^T diag(slack) q
      squared_norms = (1 - found_.cwiseAbs2().lazyProduct(slack).array()).cwiseMax(0);
    }
  }

  Matrix vectors(const std::vector<Index>& chosen) const {
    const Matrix part = found_(chosen, Eigen::all);
    return route == Route::dense_solve ? product(part, rows_, job_) : part;
  }
  Spectrum spectrum() const {
    return {to_vector(values.reverse()), to_vector(squared_norms.reverse())};
  }

  Route route;
  Vector values;
  Vector squared_norms;

 private:
  void keep(Eigenpairs pairs) {
    values = pairs.values.head((pairs.values.array() > null_eigenvalue).count());
    found_ = std::move(pairs.vectors);
    found_.conservativeResize(values.size(), Eigen::NoChange);
  }

  const Matrix& rows_;
  const Job& job_;
  Matrix found_;  // the vectors, or from the dense solve their coefficients on the rows
};

// Orthogonal rows with the same scatter, less those of squared norm up to `longer`.
Matrix orthogonal_rows(const Matrix& rows, double longer, const Job& job) {
  const Eigenpairs axes = principal_axes(rows, rows.rows(), rank_tolerance, job);
  const Index count = (axes.values.array() > longer).count();
  return axes.values.head(count).cwiseMin(1).cwiseSqrt().asDiagonal() * axes.vectors.topRows(count);
}

// Calls solve(rows) without the columns that are zero throughout, as a masked background is.
template <class Solve>
Solution on_used_columns(const Matrix& rows, const Solve& solve) {
  RowVector peaks = RowVector::Zero(rows.cols());
  for (const auto row : rows.rowwise()) peaks = peaks.cwiseMax(row.cwiseAbs());
  std::vector<Index> used;
  for (Index j = 0; j < rows.cols(); ++j) {
    if (peaks[j] > 0) used.push_back(j);
  }
  if (used.empty()) return {Matrix(0, rows.cols()), {}};
  if (length(used) == rows.cols()) return solve(rows);
  Solution narrow = solve(rows(Eigen::all, used));
  Matrix vectors = Matrix::Zero(narrow.vectors.rows(), rows.cols());
  vectors(Eigen::all, used) = narrow.vectors;
  return {std::move(vectors), std::move(narrow.spectrum)};
}

}  // namespace

Solution vectors_longer_than(double epsilon, const Matrix& rows, const Job& job) {
  return on_used_columns(rows, [&](const Matrix& used) -> Solution {
    const Decomposition found(used, job);
    // A set longer than the rest of its class together has the eigenvalue 1 many times. The cut by
    // norm would then depend on an arbitrary basis, so it is made on the principal axes.
    std::vector<Index> kept;
    std::vector<Index> cluster;
    for (Index i = found.values.size() - 1; i >= 0; --i) {
      if (epsilon > 0 && std::abs(found.values[i] - 1) < unit_cluster) {
        cluster.push_back(i);
      } else if (found.squared_norms[i] > epsilon) {
        kept.push_back(i);
      }
    }
    Matrix vectors = found.vectors(kept);
    if (found.squared_norms(cluster).sum() > epsilon)
      vectors = stack({vectors, orthogonal_rows(found.vectors(cluster), epsilon, job)});
    if (found.route == Route::unit_rows) return {vectors.rowwise().normalized(), found.spectrum()};
    return {orthogonal_rows(vectors, 0, job), found.spectrum()};
  });
}

Solution vectors_below(double tau, const std::vector<MatrixView>& blocks, const Job& job) {
  const Index features = blocks.front().cols();
  Index rows = 0;
  bool soft = false;
  for (const MatrixView& block : blocks) {
    const Eigen::ArrayXd slack = slack_of(block);
    rows += block.rows();
    soft = soft || (slack > 1e-5 && slack < 0.999).any();
  }
  const bool many = rows > std::max<Index>(cost::filter_rows, cost::filter_ratio * features) ||
                    rows > std::max(limits::matrix_order, features);
  if (soft && takes(many, Route::filter, Route::eigenvectors))
    return {filter_constrained(blocks, tau, job), {}};
  return on_used_columns(stack(blocks), [&](const Matrix& used) -> Solution {
    const Decomposition found(used, job);
    std::vector<Index> kept;
    for (Index i = found.values.size() - 1; i >= 0 && found.values[i] < tau; --i) kept.push_back(i);
    Matrix vectors = found.vectors(kept);
    if (vectors.rows() <= vectors.cols()) return {std::move(vectors), found.spectrum()};
    Matrix scatter = Matrix::Zero(vectors.cols(), vectors.cols());
    add_scatter(vectors, scatter, job);
    return {Cholesky(std::move(scatter), rank_tolerance).factor(), found.spectrum()};
  });
}

}  // namespace softspan
