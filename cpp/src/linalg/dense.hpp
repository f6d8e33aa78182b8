// Training's large operations, through BLAS and LAPACK. Products are shared out among the
// job's threads, on the understanding that BLAS itself is serial when there are several.
#pragma once

#include <optional>

#include "linalg/matrix.hpp"
#include "platform/job.hpp"

namespace softspan {

using SingleView = Eigen::Ref<const MatrixOf<float>>;

/// a b.
Matrix product(const MatrixView& a, const MatrixView& b, const Job& job = {});
/// a b^T.
Matrix row_products(const MatrixView& a, const MatrixView& b, const Job& job = {});
/// a^T b.
Matrix column_products(const MatrixView& a, const MatrixView& b, const Job& job = {});

/// The lower triangle of out += a a^T.
void add_gram(const MatrixView& a, Eigen::Ref<Matrix> out, const Job& job = {});
/// The lower triangle of out += weight a^T a.
void add_scatter(const MatrixView& a, Eigen::Ref<Matrix> out, const Job& job = {});
/// The lower triangle of a^T diag(weights) a, in T.
template <class T>
MatrixOf<T> weighted_scatter(const MatrixView& a, const Vector& weights, const Job& job);
/// add_scatter and add_gram, in float32.
void add_single_scatter(const SingleView& a, Eigen::Ref<MatrixOf<float>> out, const Job& job);
void add_single_gram(const MatrixOf<float>& a, Eigen::Ref<MatrixOf<float>> out, const Job& job);
/// a b, a b^T, and the lower triangle of a^T a, in float32 at twice the speed.
MatrixOf<float> single_product(const SingleView& a, const SingleView& b, const Job& job);
MatrixOf<float> single_row_products(const SingleView& a, const SingleView& b, const Job& job);
Matrix scatter_of(const MatrixOf<float>& a, const Job& job);
/// L^-1, for a positive definite lower triangle L L^T.
Matrix inverse_cholesky(Matrix lower);
/// The lower triangular F with F^T F = A, for a lower triangle A; none unless it is plainly
/// definite.
std::optional<Matrix> lower_factor(const Matrix& lower);

/// Copies the lower triangle to the upper, in strips that stay in the cache.
template <class T>
void mirror(Eigen::Ref<MatrixOf<T>> lower) {
  constexpr Index strip = 16;
  for (Index first = 0; first < lower.rows(); first += strip) {
    const Index end = std::min(first + strip, lower.rows());
    for (Index j = 0; j < end; ++j) {
      for (Index i = std::max(first, j + 1); i < end; ++i) lower(j, i) = lower(i, j);
    }
  }
}
inline void mirror(Matrix& lower) { mirror<double>(lower); }

/// Eigenvalues, descending, with their unit eigenvectors as rows.
struct Eigenpairs {
  Vector values;
  Matrix vectors;
};

/// The leading eigenpairs of a lower triangle: at most `most`, those above `floor` times the
/// greatest, and no more than hold `share` of its trace.
Eigenpairs leading_eigenpairs(const MatrixView& lower, Index most, double floor,
                              const Job& job = {}, double share = 1);
/// Those above `least`, in float32; none if that is too coarse for the least of them.
std::optional<Eigenpairs> single_eigenpairs(const Matrix& lower, Index most, double share,
                                            double least, const Job& job);
/// All the positive ones of a a^T + diag(diagonal).
Eigenpairs gram_eigenpairs(const MatrixView& a, const Vector& diagonal, const Job& job);
/// The leading ones of a^T a, through whichever Gram matrix is smaller.
Eigenpairs principal_axes(const MatrixView& a, Index most, double floor, const Job& job = {},
                          double share = 1);

/// A pivoted Cholesky factorisation of a positive semi-definite lower triangle A, which stops at a
/// pivot of `floor` times the greatest.
class Cholesky {
 public:
  Cholesky(const MatrixView& lower, double floor);
  /// The rows of A that were pivots.
  Eigen::VectorXi pivots() const { return order_.head(rank_); }
  /// F (rank, order), with F^T F = A.
  Matrix factor() const;
  /// W (rank, order), with W A W^T = I. Columns that were no pivot are zero.
  Matrix whitener() const;

 private:
  Matrix unpivot(const Matrix& columns) const;
  Matrix lower_;  // with spare columns
  Eigen::VectorXi order_;
  int rank_ = 0;
};

/// a = left^T diag(values) right, thin.
struct Svd {
  Matrix left;
  Vector values;
  Matrix right;
};
/// Without `vectors`, left and right are empty.
Svd svd(Matrix a, bool vectors = true);

/// The parts, at least one, one below another.
Matrix stack(const std::vector<MatrixView>& parts, const Job& job = {});

}  // namespace softspan
