#include <doctest/doctest.h>

#include "linalg/dense.hpp"
#include "linalg/products.hpp"
#include "linalg/small_svds.hpp"

namespace softspan {

TEST_CASE("packed products are right at every tile's edge") {
  for (const Index rows : {1, 7, 9, 41}) {
    for (const Index cols : {1, 16, 49, 70}) {
      for (const Index depth : {1, 33, 1030}) {
        const MatrixOf<float> a = MatrixOf<float>::Random(rows, depth);
        const MatrixOf<float> b = MatrixOf<float>::Random(cols, depth);
        Padded<float> found;
        multiply(Padded<float>(a), Packed(b), found);
        CHECK((found.view().cast<double>() - row_products(a.cast<double>(), b.cast<double>()))
                  .cwiseAbs()
                  .maxCoeff() < 2e-4);
      }
    }
  }
}

TEST_CASE("columns of zeros are skipped without changing a product") {
  for (const Index rows : {1, 41, 110}) {
    MatrixOf<float> a = MatrixOf<float>::Random(rows, 1303);
    for (Index i = 0; i < rows; ++i) {
      for (Index k = 0; k < a.cols(); ++k) a(i, k) *= (k + i / 5) % 9 < 3 && k / 100 != 2 ? 1 : 0;
    }
    const MatrixOf<float> b = MatrixOf<float>::Random(100, 1303);
    Padded<float> found;
    multiply(Padded<float>(a), Packed(b), found);
    CHECK(found.view().cast<double>().isApprox(row_products(a.cast<double>(), b.cast<double>()),
                                               1e-6));
  }
}

TEST_CASE("eigenpairs have small residuals, whether or not eigenvalues repeat") {
  for (const Index order : {1, 2, 7, 8, 9, 33, 70, 150}) {
    const Matrix axes = svd(Matrix::Random(order, order)).right;
    for (const double decay : {1.0, 1 - 1e-11, 1 - 1e-8, 0.9}) {
      Vector values(order);
      for (Index i = 0; i < order; ++i) values[i] = 1e20 * std::pow(decay, i);
      const Matrix matrix = column_products(axes, values.asDiagonal() * axes);
      const Eigenpairs pairs = leading_eigenpairs(matrix, order, 0);
      CAPTURE(order);
      CAPTURE(decay);
      REQUIRE(pairs.values.size() == order);
      CHECK((pairs.values - values).norm() < 1e-13 * values.norm());
      CHECK((product(pairs.vectors, matrix) - values.asDiagonal() * pairs.vectors).norm() <
            1e-13 * matrix.norm());
      CHECK((row_products(pairs.vectors, pairs.vectors) - Matrix::Identity(order, order)).norm() <
            1e-5);
    }
  }
}

TEST_CASE("a pivoted Cholesky factor finds the rank and whitens") {
  const Matrix root = Matrix::Random(5, 12);
  const Matrix matrix = column_products(root, root);
  const Cholesky factors(matrix, 1e-12);
  REQUIRE(factors.pivots().size() == 5);
  CHECK(column_products(factors.factor(), factors.factor()).isApprox(matrix, 1e-10));
  CHECK(row_products(product(factors.whitener(), matrix), factors.whitener()).isIdentity(1e-8));
}

TEST_CASE("small SVDs agree with LAPACK's") {
  const Matrix matrix = Matrix::Random(6, 6);
  const Svd parts = svd(matrix);
  SmallSvds svds;
  svds.solve(6, false, 1, [&](Index) { return matrix; });
  double sum = 0;
  for (const auto& values : svds.singular_values) sum += values[0];
  CHECK(sum == doctest::Approx(parts.values.sum()).epsilon(1e-10));
  Matrix polar(6, 6);
  polar_factors(matrix, polar);
  CHECK(polar.isApprox(column_products(parts.left, parts.right), 1e-8));
}

}  // namespace softspan
