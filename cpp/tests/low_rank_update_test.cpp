#include "linalg/low_rank_update.hpp"

#include <doctest/doctest.h>

#include <random>

#include "linalg/dense.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace softspan {
namespace {

Matrix gaussian(Index rows, Index cols, unsigned seed) {
  std::mt19937 engine(seed);
  std::normal_distribution<double> normal;
  return Matrix::NullaryExpr(rows, cols, [&] { return normal(engine); });
}

// The weighted bases of a class's sets, each of rank 4 plus noise, at m = 3.
Matrix class_rows(Index sets, Index features, double noise) {
  const Matrix shared = gaussian(4, features, 0);
  Matrix rows(0, features);
  for (unsigned set = 1; set <= sets; ++set) {
    const Matrix frames =
        gaussian(10, 4, 2 * set) * shared + noise * gaussian(10, features, 2 * set + 1);
    const Eigenpairs axes = principal_axes(frames, features, 1e-12);
    rows.conservativeResize(rows.rows() + axes.values.size(), features);
    rows.bottomRows(axes.values.size()) =
        (axes.values / axes.values[2]).cwiseMin(1).asDiagonal() * axes.vectors;
  }
  return rows;
}

Vector unit_diagonal(const Matrix& a) { return (1 - a.rowwise().squaredNorm().array()).max(0); }

ProjectedEigenpairs dense_solve(const Vector& delta, const Matrix& a) {
  SymmetricEigen solver;
  auto lower = solver.prepare(a.rows()).view().topRows(a.rows());
  add_gram(a, lower);
  lower.diagonal() += delta;
  solver.solve(a.rows());
  Matrix vectors(a.rows(), a.rows());
  solver.vectors(vectors);
  return {solver.values(), product(vectors, a)};
}

// A^T f(K) A, which unlike the eigenvectors is well defined where values coincide.
Matrix filtered(const ProjectedEigenpairs& pairs, const Vector& f) {
  return column_products(pairs.projections, f.asDiagonal() * pairs.projections);
}

// Checks the values, and the projections through a smooth and a rapidly varying f.
void check_against_dense(const Vector& delta, const Matrix& a) {
  const ProjectedEigenpairs found = diagonal_plus_low_rank(delta, a);
  const ProjectedEigenpairs expected = dense_solve(delta, a);
  REQUIRE(found.values.size() == a.rows());
  CHECK((found.values - expected.values).cwiseAbs().maxCoeff() <= 1e-13 * expected.values[0]);
  for (const double frequency : {0.0, 1.0, 1000.0}) {
    const auto wave = [&](const ProjectedEigenpairs& pairs) {
      return filtered(pairs, (frequency / expected.values[0] * pairs.values).array().cos());
    };
    CHECK((wave(found) - wave(expected)).norm() <= 1e-13 * (1 + frequency) * a.squaredNorm());
  }
}

// The sum of p p^T over the vectors that gCMSM keeps.
Matrix kept_scatter(const ProjectedEigenpairs& pairs) {
  const auto sigma = pairs.values.array();
  const Eigen::ArrayXd energy = pairs.projections.rowwise().squaredNorm();
  return filtered(pairs, (sigma > 1e-10 && energy > 0.1 * sigma).select(sigma.inverse(), 0));
}

}  // namespace

TEST_CASE("a low-rank update keeps the class vectors that the dense solve keeps") {
  for (const double noise : {1.0, 0.1, 0.01}) {
    CAPTURE(noise);
    const Matrix a = class_rows(50, 20, noise);
    const Vector delta = unit_diagonal(a);
    check_against_dense(delta, a);
    const Matrix expected = kept_scatter(dense_solve(delta, a));
    REQUIRE(expected.trace() > 1);
    CHECK((kept_scatter(diagonal_plus_low_rank(delta, a)) - expected).norm() < 1e-7);
  }
}

TEST_CASE("a low-rank update solves degenerate classes") {
  Matrix a = class_rows(30, 12, 0.1);
  SUBCASE("almost no noise") { a = class_rows(30, 12, 1e-4); }
  SUBCASE("repeated sets") { a = a.topRows(100).replicate(3, 1).eval(); }
  SUBCASE("nearly repeated sets") {
    a = (a.topRows(100).replicate(3, 1) + 1e-13 * gaussian(300, 12, 1)).eval();
  }
  SUBCASE("dependent columns") { a = (a.replicate(1, 4) / 2).eval(); }
  SUBCASE("blank columns") { a.middleCols(0, 3).setZero(); }
  SUBCASE("no weight at all") { a.setZero(); }
  SUBCASE("more columns than rows") { a = a.topRows(5).eval(); }
  SUBCASE("one row") { a = a.topRows(1).eval(); }
  check_against_dense(unit_diagonal(a), a);
}

TEST_CASE("a low-rank update stays orthogonal where a faint pole meets a root") {
  // In the first column half the rows are faint, and sit at eigenvalues of the other half.
  const Vector strong = Vector::LinSpaced(150, 0, 1);
  Matrix a = gaussian(300, 2, 1) / 10;
  Vector delta(300);
  delta << strong, dense_solve(strong, a.topLeftCorner(150, 1)).values;
  a.bottomLeftCorner(150, 1) *= 1e-11;
  check_against_dense(delta, a);
}

TEST_CASE("a low-rank update of no rows is empty") {
  const ProjectedEigenpairs pairs = diagonal_plus_low_rank(Vector(), Matrix(0, 3));
  CHECK(pairs.values.size() == 0);
  CHECK(pairs.projections.cols() == 3);
}

TEST_CASE("a low-rank update past the dense limit has K's moments, on any number of threads") {
  const Matrix a = gaussian(limits::matrix_order + 1, 2, 1) / 10;
  const Vector delta = unit_diagonal(a);
  const ProjectedEigenpairs alone = diagonal_plus_low_rank(delta, a);
  const Matrix gram = column_products(a, a);
  const Matrix moment = column_products(a, delta.asDiagonal() * a) + gram * gram;
  CHECK(filtered(alone, Vector::Ones(a.rows())).isApprox(gram, 1e-12));
  CHECK(filtered(alone, alone.values).isApprox(moment, 1e-12));
  CHECK(alone.values.sum() == doctest::Approx(delta.sum() + gram.trace()).epsilon(1e-12));

  const Run run{4, {}};
  const Job job(run);
  const ProjectedEigenpairs shared = diagonal_plus_low_rank(delta, a, job);
  CHECK((shared.values == alone.values));
  CHECK((shared.projections == alone.projections));
}

TEST_CASE("the low-rank route takes over before the dense one is refused") {
  CHECK_FALSE(low_rank_pays(205, 1024));
  CHECK(low_rank_pays(4000, 12));
  CHECK(low_rank_pays(limits::matrix_order + 1, limits::matrix_order / 2));
}

}  // namespace softspan
