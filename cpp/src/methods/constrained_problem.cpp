#include "methods/constrained_problem.hpp"

#include "linalg/low_rank_update.hpp"
#include "linalg/products.hpp"
#include "linalg/symmetric_eigen.hpp"
#include "subspace/basis.hpp"
#include "support/check.hpp"

namespace softspan {
namespace {

// Eigenvalues this close to 1 are taken as equal: the rows are orthogonal only to float32's digits.
constexpr double unit_cluster = 1e-6;

// K's non-null eigenvalues, descending, with the means to make the vectors of any of them.
struct Decomposition {
  Vector values;
  Vector squared_norms;
  std::function<Matrix(const std::vector<Index>&)> vectors;
};

Decomposition listed(Vector values, Vector squared_norms, Matrix vectors) {
  return {std::move(values), std::move(squared_norms),
          [all = std::move(vectors)](const std::vector<Index>& chosen) {
            return Matrix(all(chosen, Eigen::all));
          }};
}

Vector non_null(const Eigen::Ref<const Vector>& values) {
  return values.head((values.array() > null_eigenvalue).count());
}

// With unit rows K is A A^T, and the vectors are the principal axes of A.
Decomposition decompose_binary(const Matrix& rows, const Job& job) {
  Eigenpairs axes = principal_axes(rows, rows.rows(), 1e-13, job);
  const Vector values = non_null(axes.values);
  return listed(values, Vector::Ones(values.size()), std::move(axes.vectors));
}

Decomposition decompose_dense(const Matrix& rows, const Vector& slack, const Job& job) {
  struct Parts {
    std::vector<Index> columns;  // those not zero throughout, as a masked background is
    Block<double> rows;
    Block<double> eigenvectors;
  };
  const auto parts = std::make_shared<Parts>();
  RowVector peaks = RowVector::Zero(rows.cols());
  for (const auto row : rows.rowwise()) peaks = peaks.cwiseMax(row.cwiseAbs());
  for (Index j = 0; j < rows.cols(); ++j) {
    if (peaks[j] > 0) parts->columns.push_back(j);
  }
  parts->rows = Block<double>(rows(Eigen::all, parts->columns));

  SymmetricEigen solver;
  Block<double>& matrix = solver.prepare(rows.rows());
  add_gram(parts->rows, 0, rows.rows(), matrix, job);
  matrix.view().diagonal() += slack;
  solver.solve(rows.rows(), job);
  const Vector values = non_null(solver.values());
  solver.vectors(0, values.size(), parts->eigenvectors, job);
  Vector squared_norms(values.size());
  for (Index i = 0; i < values.size(); ++i) {
    auto scaled = parts->eigenvectors.view().row(i);
    scaled *= 1 / std::sqrt(values[i]);
    squared_norms[i] =
        std::max(0.0, 1 - scaled.cwiseAbs2().dot(slack));  // |A^T q|^2 = sigma - q^T diag(slack) q
  }
  return {values, squared_norms,
          [parts, features = rows.cols(), job](const std::vector<Index>& chosen) {
            Block<double> narrow;
            multiply(Block<double>(parts->eigenvectors.view()(chosen, Eigen::all)), parts->rows,
                     narrow, job);
            Matrix vectors = Matrix::Zero(length(chosen), features);
            vectors(Eigen::all, parts->columns) = narrow.view();
            return vectors;
          }};
}

// For far more rows than features, without the N x N matrix.
Decomposition decompose_low_rank(const Matrix& rows, const Vector& slack, const Job& job) {
  ProjectedEigenpairs pairs = diagonal_plus_low_rank(slack, rows, job);
  const Vector values = non_null(pairs.values);
  auto vectors = pairs.projections.topRows(values.size());
  vectors.array().colwise() *= values.array().rsqrt();
  const Vector squared_norms = vectors.rowwise().squaredNorm();
  return listed(values, squared_norms, std::move(pairs.projections));
}

}  // namespace

Matrix orthogonal_rows(const Matrix& rows, double longer, const Job& job) {
  const Eigenpairs axes = principal_axes(rows, rows.rows(), rank_tolerance, job);
  const Index count = (axes.values.array() > longer).count();
  return axes.values.head(count).cwiseMin(1).cwiseSqrt().asDiagonal() * axes.vectors.topRows(count);
}

Solution solve_constrained(const Matrix& rows, Cut cut, const Job& job) {
  if (rows.rows() == 0) return {rows, {}};
  const Vector slack = (1 - rows.rowwise().squaredNorm().array()).cwiseMax(0);
  const Decomposition found = slack.maxCoeff() < 1e-12 ? decompose_binary(rows, job)
                              : low_rank_pays(rows.rows(), rows.cols())
                                  ? decompose_low_rank(rows, slack, job)
                                  : decompose_dense(rows, slack, job);
  // A lone set, or one longer than the rest of its class together, has the eigenvalue 1 many times.
  // The cut by norm would then depend on an arbitrary basis, so it is made on the principal axes.
  std::vector<Index> kept;
  std::vector<Index> cluster;
  double cluster_mass = 0;
  for (Index i = found.values.size() - 1; i >= 0 && found.values[i] < cut.below; --i) {
    if (cut.longer > 0 && std::abs(found.values[i] - 1) < unit_cluster) {
      cluster.push_back(i);
      cluster_mass += found.squared_norms[i];
    } else if (found.squared_norms[i] > cut.longer) {
      kept.push_back(i);
    }
  }
  Solution solution{found.vectors(kept),
                    {to_vector(found.values.reverse()), to_vector(found.squared_norms.reverse())}};
  if (cluster_mass > cut.longer) {
    const Matrix axes = orthogonal_rows(found.vectors(cluster), cut.longer, job);
    solution.vectors = stack({&solution.vectors, &axes});
  }
  return solution;
}

}  // namespace softspan
