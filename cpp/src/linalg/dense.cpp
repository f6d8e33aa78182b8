// LAPACK sees a row-major matrix as its transpose, so operands swap and 'U' means lower.
#include "linalg/dense.hpp"

#include "linalg/lapack.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace softspan {
namespace {

constexpr double double_work = 2;  // Job counts float32 multiplications

// out += weight op(a) op(b), where 'T' transposes.
void gemm(char a_op, const MatrixView& a, char b_op, const MatrixView& b, double weight,
          Eigen::Ref<Matrix> out) {
  if (out.size() == 0 || a.size() == 0) return;
  lapack::call(lapack::dgemm, b_op, a_op, out.cols(), out.rows(), a_op == 'T' ? a.rows() : a.cols(),
               weight, b.data(), b.outerStride(), a.data(), a.outerStride(), 1.0, out.data(),
               out.outerStride());
}

// Rows `first` to `first + count` of op(a), not yet transposed.
MatrixView part(char op, const MatrixView& a, Index first, Index count) {
  if (op == 'T') return a.middleCols(first, count);
  return a.middleRows(first, count);
}

// Strips are tall enough for BLAS to reach its speed, and short enough to cancel between.
Index strip_height(Index rows, Index pieces) {
  return std::clamp<Index>((rows + pieces - 1) / pieces, 48, 768);
}

Matrix general_product(char a_op, const MatrixView& a, char b_op, const MatrixView& b,
                       const Job& job) {
  const Index rows = a_op == 'T' ? a.cols() : a.rows();
  Matrix out(rows, b_op == 'T' ? b.rows() : b.cols());
  job.for_ranges(rows, strip_height(rows, job.threads()), double_work * real(b.size()),
                 [&](Index first, Index count, int) {
                   out.middleRows(first, count).setZero();
                   gemm(a_op, part(a_op, a, first, count), b_op, b, 1,
                        out.middleRows(first, count));
                 });
  return out;
}

// The lower triangle of out += weight op(a) op(a)^T.
void rank_update(char op, const MatrixView& a, double weight, Eigen::Ref<Matrix> out,
                 const Job& job) {
  if (a.size() == 0) return;
  const Index order = op == 'T' ? a.cols() : a.rows();
  const char other = op == 'T' ? 'N' : 'T';
  const Index height = strip_height(order, job.threads() == 1 ? 1 : 2 * job.threads());
  job.for_ranges(order, height, real(a.size()), [&](Index done, Index count, int) {
    const Index first = order - done - count;  // the longest strips go first
    const MatrixView strip = part(op, a, first, count);
    gemm(op, strip, other, part(op, a, 0, first), weight, out.block(first, 0, count, first));
    lapack::call(lapack::dsyrk, 'U', other, count, a.size() / order, weight, strip.data(),
                 strip.outerStride(), 1.0, &out(first, first), out.outerStride());
  });
}

Eigenpairs take_leading(SymmetricEigen& solver, Index most, double floor, double share,
                        const Job& job) {
  solver.solve(most, job);
  const auto values = solver.values();
  Index count = 0;
  for (double held = 0; count < values.size() &&
                        values[count] > std::max(floor * values[0], 1e-290) &&
                        (share == 1 || held < share * solver.trace());) {
    held += values[count++];
  }
  Eigenpairs pairs{values.head(count), Matrix(count, solver.order())};
  solver.vectors(pairs.vectors, job);
  return pairs;
}

}  // namespace

Matrix product(const MatrixView& a, const MatrixView& b, const Job& job) {
  return general_product('N', a, 'N', b, job);
}

Matrix row_products(const MatrixView& a, const MatrixView& b, const Job& job) {
  return general_product('N', a, 'T', b, job);
}

Matrix column_products(const MatrixView& a, const MatrixView& b, const Job& job) {
  return general_product('T', a, 'N', b, job);
}

void add_gram(const MatrixView& a, Eigen::Ref<Matrix> out, const Job& job) {
  rank_update('N', a, 1, out, job);
}

void add_scatter(const MatrixView& a, Eigen::Ref<Matrix> out, const Job& job, double weight) {
  rank_update('T', a, weight, out, job);
}

void mirror(Eigen::Ref<Matrix> lower) {
  for (Index i = 1; i < lower.rows(); ++i) lower.col(i).head(i) = lower.row(i).head(i);
}

Eigenpairs leading_eigenpairs(const MatrixView& lower, Index most, double floor, const Job& job) {
  SymmetricEigen solver;
  solver.prepare(lower.rows()).view().topRows(lower.rows()) = lower;
  return take_leading(solver, most, floor, 1, job);
}

Eigenpairs gram_eigenpairs(const MatrixView& a, const Vector& diagonal, const Job& job) {
  SymmetricEigen solver;
  auto lower = solver.prepare(a.rows()).view();
  lower.diagonal() = diagonal;
  add_gram(a, lower, job);
  return take_leading(solver, a.rows(), 0, 1, job);
}

Eigenpairs principal_axes(const MatrixView& a, Index most, double floor, const Job& job,
                          double share) {
  SymmetricEigen solver;
  const bool wide = a.rows() < a.cols();
  rank_update(wide ? 'N' : 'T', a, 1, solver.prepare(std::min(a.rows(), a.cols())).view(), job);
  Eigenpairs pairs = take_leading(solver, most, floor, share, job);
  if (wide) {
    pairs.vectors.array().colwise() *= pairs.values.array().rsqrt();
    pairs.vectors = product(pairs.vectors, a, job);
  }
  return pairs;
}

Cholesky::Cholesky(Matrix lower, double floor) : lower_(std::move(lower)), order_(lower_.rows()) {
  const Index order = lower_.rows();
  if (order == 0) return;
  Vector work(2 * order);
  int incomplete = 0;
  lapack::call(lapack::dpstrf, 'U', order, lower_.data(), order, order_.data(), &rank_,
               floor * lower_.diagonal().maxCoeff(), work.data(), &incomplete);
  order_.array() -= 1;
  for (Index i = 0; i < order; ++i) lower_.row(i).tail(order - i - 1).setZero();
}

Matrix Cholesky::unpivot(const Matrix& columns) const {
  Matrix out = Matrix::Zero(rank_, lower_.rows());
  out(Eigen::all, order_.head(columns.cols())) = columns;
  return out;
}

Matrix Cholesky::factor() const { return unpivot(lower_.leftCols(rank_).transpose()); }

Matrix Cholesky::whitener() const {
  Matrix inverse = lower_.topLeftCorner(rank_, rank_);
  if (rank_ > 0) lapack::checked(lapack::dtrtri, 'U', 'N', rank_, inverse.data(), rank_);
  return unpivot(inverse);
}

Svd svd(Matrix a, bool vectors) {
  const Index rank = std::min(a.rows(), a.cols());
  Matrix left(vectors ? a.rows() : 0, rank);
  Svd parts{{}, Vector(rank), Matrix(vectors ? rank : 0, a.cols())};
  std::vector<int> integers(8 * rank);
  const auto run = [&](double* work, Index size) {
    lapack::checked(lapack::dgesdd, vectors ? 'S' : 'N', a.cols(), a.rows(), a.data(), a.cols(),
                    parts.values.data(), parts.right.data(), a.cols(), left.data(), rank, work,
                    size, integers.data());
  };
  double size = 0;
  run(&size, -1);
  run(Vector(static_cast<Index>(size)).data(), static_cast<Index>(size));
  parts.left = left.transpose();
  return parts;
}

Matrix soft_whitener(const MatrixView& rows, double ridge, const Job& job) {
  const Eigenpairs axes = principal_axes(rows, rows.cols(), 1e-10, job);
  const Eigen::ArrayXd values = axes.values.array() + ridge * axes.values.mean();
  return (values.minCoeff() / values).sqrt().matrix().asDiagonal() * axes.vectors;
}

Matrix stack(const std::vector<MatrixView>& parts) {
  Index rows = 0;
  for (const MatrixView& next : parts) rows += next.rows();
  Matrix stacked(rows, parts.front().cols());
  rows = 0;
  for (const MatrixView& next : parts) {
    stacked.middleRows(rows, next.rows()) = next;
    rows += next.rows();
  }
  return stacked;
}

}  // namespace softspan
