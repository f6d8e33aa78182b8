#include <doctest/doctest.h>

#include <numeric>

#include "linalg/dense.hpp"
#include "linalg/products.hpp"
#include "linalg/shorts.hpp"
#include "linalg/small_svds.hpp"
#include "linalg/symmetric_eigen.hpp"
#include "linalg/symmetric_inverse.hpp"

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

TEST_CASE("vectors come back from any lanes, scaled") {
  for (const Index first : {0, 3, 14}) {
    for (const Index depth : {1, 6, 259}) {
      const MatrixOf<float> rows = MatrixOf<float>::Random(21, depth);
      const Eigen::VectorXf scales = Eigen::VectorXf::Random(21);
      MatrixOf<float> expected = MatrixOf<float>::Random(40, depth);
      Packed packed(expected);
      packed.set(first, rows, scales.data());
      expected.middleRows(first, 21) = scales.asDiagonal() * rows;
      CHECK(packed.rows() == expected);
      MatrixOf<float> some(21, depth);
      packed.get(first, some);
      CHECK(some == expected.middleRows(first, 21));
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

TEST_CASE("16-bit products have the stated error, at every edge and for parallel vectors") {
  for (const Index block : {64, 256}) {
    for (const Index rows : {1, 7, 41}) {
      for (const Index depth : {1, 63, 257, 2101}) {
        MatrixOf<float> a = MatrixOf<float>::Random(rows, depth);
        MatrixOf<float> b = MatrixOf<float>::Random(103, depth);
        if (rows == 41) a.leftCols(depth / 2).setZero();
        b.row(0) = a.row(0);  // the greatest sum that there can be
        b.row(1) = -1e-9F * a.row(0);
        const Packed packed(b);
        Shorts shorts(b.rows(), depth, block);
        for (Index panel = 0; panel < packed.panels(); ++panel) shorts.set(panel, packed, panel);
        Padded<std::int32_t> rounded;
        shorts.round(Padded<float>(a), rounded);
        Padded<float> found(rows, b.rows());
        shorts.multiply(rounded, found, {});
        const Matrix error =
            found.view().cast<double>() - row_products(a.cast<double>(), b.cast<double>());
        const Matrix norms = (a.rowwise().norm() * b.rowwise().norm().transpose()).cast<double>();
        CHECK((error.array().abs() <= 6 * std::sqrt(shorts.variance()) * norms.array()).all());
      }
    }
  }
}

TEST_CASE("the integer kernels give exactly what the portable ones do") {
  const auto words = [](Index rows, Index cols) {
    return Padded<std::int32_t>(MatrixOf<std::int32_t>::Random(rows, cols) * 2);
  };
  const simd::Integers& ours = simd::processor().integers;
  for (const Index rows : {1, 5, 9, 17}) {
    Padded<std::int32_t> a = words(rows, 33);
    Padded<std::int32_t> b = words(5, 33 * 16);
    const simd::Right<std::int32_t> panels = {b.row(0), b.stride(), 16};
    std::array<Padded<std::int32_t>, 2> sums = {words(rows, 80), words(rows, 80)};
    ours.multiply_bytes(a.left(), panels, sums[0].out(), rows, 33, 5, false);
    simd::portable_integers.multiply_bytes(a.left(), panels, sums[1].out(), rows, 33, 5, false);
    for (Index i = 0; i < rows; ++i) {
      const auto* bytes = reinterpret_cast<const std::int8_t*>(a.row(i));
      sums[0].view().row(i).array() +=
          (128 - ours.byte_bias) * std::accumulate(bytes, bytes + 4 * 33, 0);
    }
    CHECK(sums[0].view() == sums[1].view());

    // One block, whose unit is 1, of values small enough for 32-bit sums.
    for (Padded<std::int32_t>* side : {&a, &b})
      side->view() =
          side->view().unaryExpr([](std::int32_t word) { return word / 2048 / 256 * 65537; });
    a.view().col(0).setConstant(0x3f800000);
    b.view().leftCols(16).setConstant(0x3f800000);
    std::array<Padded<float>, 2> found = {Padded<float>(rows, 80), Padded<float>(rows, 80)};
    ours.multiply_shorts(a.left(), panels, found[0].out(), rows, 33, 80, 64);
    simd::portable_integers.multiply_shorts(a.left(), panels, found[1].out(), rows, 33, 80, 64);
    CHECK(found[0].view() == found[1].view());
  }
}

TEST_CASE("float32 eigenpairs have small residuals, and do not depend on the threads") {
  for (const Index order : {1, 17, 70, 770}) {
    const Matrix rows = Matrix::Random(order, 40);
    const Matrix matrix = row_products(rows, rows) + Matrix(Vector::Random(order).asDiagonal());
    const auto solve = [&](const Run& run) {
      const Job job(run);
      SymmetricEigenOf<float> solver;
      solver.prepare(order).view().topRows(order) = matrix.cast<float>();
      solver.solve(37, job);
      MatrixOf<float> vectors(solver.values().size(), order);
      solver.vectors(vectors, job);
      return Eigenpairs{solver.values(), vectors.cast<double>()};
    };
    const Eigenpairs pairs = solve({});
    CHECK((product(pairs.vectors, matrix) - pairs.values.asDiagonal() * pairs.vectors).norm() <
          3e-6 * matrix.norm());
    CHECK(pairs.vectors == solve({3, {}}).vectors);
  }
}

TEST_CASE("a complex symmetric inverse is an inverse") {
  for (const Index order : {1, 48, 49, 150}) {
    const Matrix rows = Matrix::Random(order, order);
    MatrixOf<Complex> matrix(order, order);
    matrix.real() = rows + rows.transpose();
    matrix.imag() = 1e-3 * row_products(rows, rows);
    MatrixOf<Complex> inverse = matrix;
    invert_symmetric(inverse, {});
    CHECK(inverse.lazyProduct(matrix).isIdentity(1e-8));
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
