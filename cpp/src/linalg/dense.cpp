// LAPACK sees a row-major matrix as its transpose, so operands swap and 'U' means lower.
#include "linalg/dense.hpp"

#include "linalg/lapack.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace softspan {
namespace {

template <class T>
using View = Eigen::Ref<const MatrixOf<T>>;
template <class T>
constexpr bool is_single = std::is_same_v<T, float>;
template <class T>
constexpr double unit_cost = is_single<T> ? 1 : 2;

// out += weight op(a) op(b), where 'T' transposes.
template <class T>
void gemm(char a_op, const View<T>& a, char b_op, const View<T>& b, T weight,
          Eigen::Ref<MatrixOf<T>> out) {
  if (out.size() == 0 || a.size() == 0) return;
  lapack::call(is_single<T> ? lapack::sgemm : lapack::dgemm, b_op, a_op, out.cols(), out.rows(),
               a_op == 'T' ? a.rows() : a.cols(), weight, b.data(), b.outerStride(), a.data(),
               a.outerStride(), T{1}, out.data(), out.outerStride());
}

// Rows `first` to `first + count` of op(a), not yet transposed.
template <class T>
View<T> part(char op, const View<T>& a, Index first, Index count) {
  if (op == 'T') return a.middleCols(first, count);
  return a.middleRows(first, count);
}

// Strips are tall enough for BLAS to reach its speed, and short enough to cancel between.
Index strip_height(Index rows, Index pieces) {
  const Index strips = ((rows + 767) / 768 + pieces - 1) / pieces * pieces;
  return std::max<Index>((rows + strips - 1) / std::max<Index>(strips, 1), 48);
}

template <class T>
MatrixOf<T> general_product(char a_op, const View<T>& a, char b_op, const View<T>& b,
                            const Job& job) {
  const Index rows = a_op == 'T' ? a.cols() : a.rows();
  MatrixOf<T> out(rows, b_op == 'T' ? b.rows() : b.cols());
  if (rows < 48 * job.threads()) {  // too few to share, so the columns are
    job.for_ranges(out.cols(), strip_height(out.cols(), job.threads()),
                   unit_cost<T> * real(a.size()), [&](Index first, Index count, int) {
                     out.middleCols(first, count).setZero();
                     gemm<T>(a_op, a, b_op, part<T>(b_op == 'T' ? 'N' : 'T', b, first, count), 1,
                             out.middleCols(first, count));
                   });
    return out;
  }
  job.for_ranges(rows, strip_height(rows, job.threads()), unit_cost<T> * real(b.size()),
                 [&](Index first, Index count, int) {
                   out.middleRows(first, count).setZero();
                   gemm<T>(a_op, part<T>(a_op, a, first, count), b_op, b, 1,
                           out.middleRows(first, count));
                 });
  return out;
}

// The lower triangle of out += weight op(a) op(a)^T.
template <class T>
void rank_update(char op, const View<T>& a, T weight, Eigen::Ref<MatrixOf<T>> out, const Job& job) {
  if (a.size() == 0) return;
  const Index order = op == 'T' ? a.cols() : a.rows();
  const char other = op == 'T' ? 'N' : 'T';
  const Index height = strip_height(order, job.threads() == 1 ? 1 : 2 * job.threads());
  job.for_ranges(order, height, unit_cost<T> * real(a.size()) / 2,
                 [&](Index done, Index count, int) {
                   const Index first = order - done - count;  // the longest strips go first
                   const View<T> strip = part<T>(op, a, first, count);
                   gemm<T>(op, strip, other, part<T>(op, a, 0, first), weight,
                           out.block(first, 0, count, first));
                   lapack::call(is_single<T> ? lapack::ssyrk : lapack::dsyrk, 'U', other, count,
                                a.size() / order, weight, strip.data(), strip.outerStride(), T{1},
                                &out(first, first), out.outerStride());
                 });
}

template <class Solver>
Index count_leading(const Solver& solver, double least, double share) {
  const auto values = solver.values();
  Index count = 0;
  for (double held = 0; count < values.size() && values[count] > std::max(least, 1e-290) &&
                        (share == 1 || held < share * solver.trace());) {
    held += values[count++];
  }
  return count;
}

Eigenpairs take_leading(SymmetricEigen& solver, Index most, double floor, double share,
                        const Job& job) {
  solver.solve(most, job);
  const auto values = solver.values();
  const Index count = values.size() > 0 ? count_leading(solver, floor * values[0], share) : 0;
  Eigenpairs pairs{values.head(count), Matrix(count, solver.order())};
  solver.vectors(pairs.vectors, job);
  return pairs;
}

}  // namespace

Matrix product(const MatrixView& a, const MatrixView& b, const Job& job) {
  return general_product<double>('N', a, 'N', b, job);
}

Matrix row_products(const MatrixView& a, const MatrixView& b, const Job& job) {
  return general_product<double>('N', a, 'T', b, job);
}

Matrix column_products(const MatrixView& a, const MatrixView& b, const Job& job) {
  return general_product<double>('T', a, 'N', b, job);
}

void add_gram(const MatrixView& a, Eigen::Ref<Matrix> out, const Job& job) {
  if (a.rows() > 192 || a.cols() < 16 * std::max<Index>(a.rows(), 64))
    return rank_update<double>('N', a, 1, out, job);
  // A few long rows are shared out by their columns, in the same parts on any number of threads.
  std::array<Matrix, 4> parts;
  const Index width = (a.cols() + length(parts) - 1) / length(parts);
  job.for_ranges(a.cols(), width, real(a.rows() * a.rows()), [&](Index first, Index count, int) {
    Matrix& own = parts[first / width].setZero(a.rows(), a.rows());
    rank_update<double>('N', a.middleCols(first, count), 1, own, {});
  });
  for (const Matrix& own : parts) out.topLeftCorner(a.rows(), a.rows()) += own;
}

void add_scatter(const MatrixView& a, Eigen::Ref<Matrix> out, const Job& job) {
  rank_update<double>('T', a, 1, out, job);
}

// A cache-sized batch of one sign at a time.
template <class T>
MatrixOf<T> weighted_scatter(const MatrixView& a, const Vector& weights, const Job& job) {
  MatrixOf<T> batch(std::min<Index>(a.rows(), 512), a.cols());
  MatrixOf<T> sum = MatrixOf<T>::Zero(a.cols(), a.cols());
  for (const T sign : {T{1}, T{-1}}) {
    for (Index i = 0; i < a.rows();) {
      Index count = 0;
      for (; i < a.rows() && count < batch.rows(); ++i) {
        if (sign * weights[i] > 0)
          batch.row(count++) = (a.row(i) * std::sqrt(sign * weights[i])).template cast<T>();
      }
      rank_update<T>('T', batch.topRows(count), sign, sum, job);
    }
  }
  return sum;
}
template MatrixOf<float> weighted_scatter(const MatrixView&, const Vector&, const Job&);
template Matrix weighted_scatter(const MatrixView&, const Vector&, const Job&);

void add_single_gram(const MatrixOf<float>& a, Eigen::Ref<MatrixOf<float>> out, const Job& job) {
  rank_update<float>('N', a, 1, out, job);
}

MatrixOf<float> single_product(const SingleView& a, const SingleView& b, const Job& job) {
  return general_product<float>('N', a, 'N', b, job);
}

MatrixOf<float> single_row_products(const SingleView& a, const SingleView& b, const Job& job) {
  return general_product<float>('N', a, 'T', b, job);
}

void add_single_scatter(const SingleView& a, Eigen::Ref<MatrixOf<float>> out, const Job& job) {
  rank_update<float>('T', a, 1, out, job);
}

Matrix scatter_of(const MatrixOf<float>& a, const Job& job) {
  MatrixOf<float> lower = MatrixOf<float>::Zero(a.cols(), a.cols());
  add_single_scatter(a, lower, job);
  return lower.cast<double>();
}

Matrix inverse_cholesky(Matrix lower) {
  const Index order = lower.rows();
  lapack::checked(lapack::dpotrf, 'U', order, lower.data(), order);
  lapack::checked(lapack::dtrtri, 'U', 'N', order, lower.data(), order);
  lower.triangularView<Eigen::StrictlyUpper>().setZero();
  return lower;
}

// Cholesky's factor of the matrix turned end for end, which LAPACK sees transposed.
std::optional<Matrix> lower_factor(const Matrix& lower) {
  const Index order = lower.rows();
  Matrix factor = lower.reverse();
  int indefinite = 0;
  lapack::call(lapack::dpotrf, 'L', order, factor.data(), order, &indefinite);
  if (indefinite != 0 || factor.diagonal().minCoeff() < 1e-6 * factor.diagonal().maxCoeff())
    return {};
  factor.reverseInPlace();
  factor.triangularView<Eigen::StrictlyUpper>().setZero();
  return factor;
}

Eigenpairs leading_eigenpairs(const MatrixView& lower, Index most, double floor, const Job& job,
                              double share) {
  SymmetricEigen solver;
  solver.prepare(lower.rows()).view().topRows(lower.rows()) = lower;
  return take_leading(solver, most, floor, share, job);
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
  auto lower = solver.prepare(std::min(a.rows(), a.cols())).view();
  if (wide) {
    add_gram(a, lower, job);
  } else {
    add_scatter(a, lower, job);
  }
  Eigenpairs pairs = take_leading(solver, most, floor, share, job);
  if (wide) {
    pairs.vectors.array().colwise() *= pairs.values.array().rsqrt();
    pairs.vectors = product(pairs.vectors, a, job);
  }
  return pairs;
}

std::optional<Eigenpairs> single_eigenpairs(const Matrix& lower, Index most, double share,
                                            double least, const Job& job) {
  constexpr double single_range = 3e-4;  // of the greatest eigenvalue
  SymmetricEigenOf<float> solver;
  solver.prepare(lower.rows()).view().topRows(lower.rows()) = lower.cast<float>();
  solver.solve(most, job);
  const auto values = solver.values();
  const Index count = count_leading(solver, least, share);
  // What they leave of the trace must be accurate too, unless it is not wanted.
  const bool leaves = least > 0 || values.head(count).sum() < 0.99 * solver.trace();
  if (count == 0 || !leaves || values[count - 1] <= single_range * values[0]) return {};
  MatrixOf<float> vectors(count, lower.rows());
  solver.vectors(vectors, job);
  return Eigenpairs{values.head(count), vectors.cast<double>()};
}

// Pivoting walks down columns, three times as slowly if rows are a power of two apart.
Cholesky::Cholesky(const MatrixView& lower, double floor)
    : lower_(lower.rows(), (lower.rows() + 7) / 16 * 16 + 8), order_(lower.rows()) {
  const Index order = lower_.rows();
  lower_.leftCols(order) = lower.triangularView<Eigen::Lower>();
  if (order == 0) return;
  Vector work(2 * order);
  int incomplete = 0;
  lapack::call(lapack::dpstrf, 'U', order, lower_.data(), lower_.cols(), order_.data(), &rank_,
               floor * lower.diagonal().maxCoeff(), work.data(), &incomplete);
  order_.array() -= 1;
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

Matrix stack(const std::vector<MatrixView>& parts, const Job& job) {
  std::vector<Index> starts = {0};
  for (const MatrixView& next : parts) starts.push_back(starts.back() + next.rows());
  Matrix stacked(starts.back(), parts.front().cols());
  job.for_each(
      length(parts), cost::copying * real(parts.front().size()),
      [&](Index i, int, const Job&) { stacked.middleRows(starts[i], parts[i].rows()) = parts[i]; });
  return stacked;
}

}  // namespace softspan
