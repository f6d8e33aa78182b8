// The eigenproblem between the classes in float32, at twice the speed. That moves K by a few parts
// in ten million, which matters only to small eigenvalues, to those next to tau, and along the
// strongest directions. All three are put right.
#include "linalg/constrained_problem.hpp"
#include "linalg/products.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace softspan {
namespace {

constexpr double small_eigenvalue = 0.02;
constexpr double doubtful = 1e-5;  // distance from tau
constexpr Index neighbors = 8;
constexpr Index strongest = 8;
constexpr Index fewest_kept = 48;  // so that no one vector's error counts for much

class SingleProblem {
 public:
  SingleProblem(const Matrix& given, const Vector& slack, const Job& job)
      : rows(given.rows(), given.cols()), given_(given), slack_(slack), job_(job) {
    job.for_each(rows.rows(), cost::copying * real(rows.cols()),
                 [&](Index i, int, const Job&) { rows.row(i) = given.row(i).cast<float>(); });
    auto lower = solver_.prepare(rows.rows()).view().topRows(rows.rows());
    lower.diagonal() = slack.cast<float>();
    add_single_gram(rows, lower, job);
  }

  void find_values(Index count) {
    solver_.solve(count, job_);
    values = solver_.values();
  }

  // Those that reach tau or may, and some more.
  Index count_around(double tau) const {
    return std::min((values.array() > tau - doubtful).count() + neighbors, values.size());
  }

  // Finds the first `count` vectors, and returns how many eigenvalues reach tau. Vectors on either
  // side of it are the most mixed, so they are solved again among themselves, in float64.
  Index find_vectors(Index count, double tau) {
    q.resize(count, rows.rows());
    solver_.vectors(q, job_);
    solver_ = {};
    const Index first = std::max<Index>((values.array() >= tau + doubtful).count() - neighbors, 0);
    const Index size = count_around(tau) - first;
    Matrix basis = q.middleRows(first, size).cast<double>();
    basis = product(inverse_cholesky(row_products(basis, basis)), basis);
    Matrix small = weighted_scatter<double>(basis.transpose(), slack_, job_);
    add_gram(product(basis, given_, job_), small);
    small.diagonal().array() += 1;  // so that none is left out as null
    const Eigenpairs ritz = leading_eigenpairs(small, size, 0);
    q.middleRows(first, size) = product(ritz.vectors, basis).cast<float>();
    values.segment(first, size) = ritz.values.array() - 1;
    return first + (values.segment(first, size).array() >= tau).count();
  }

  // A^T q / sqrt(sigma) for those from `cut` to `end`, last first. Frames may be far longer along
  // the strongest cut vectors than along these, so these are made orthogonal to them under K, in
  // float64.
  void write_large(Index cut, Index end, Eigen::Ref<Matrix> out) const {
    const auto own = q.middleRows(cut, end - cut);
    const MatrixOf<float> found = single_product(own, rows, job_);
    const Matrix strong = q.topRows(std::min(cut, strongest)).cast<double>();
    const MatrixOf<float> through_slack =
        single_row_products(own, (strong * slack_.asDiagonal()).cast<float>(), job_);
    const Padded<double> axes(product(strong, given_, job_));
    job_.for_ranges(out.rows(), 12, cost::copying * real(out.cols()),
                    [&](Index first, Index count, int) {
                      Padded<double> block(found.middleRows(first, count));
                      Padded<double> along(through_slack.middleRows(first, count));
                      products<double>().add_dots(block.in(), axes.in(), along.out(), count,
                                                  axes.rows(), block.padded_cols(), axes.rows());
                      along.view() *= (-values.head(axes.rows()).cwiseInverse()).asDiagonal();
                      products<double>().multiply(along.left(), axes.right(), block.out(), count,
                                                  axes.rows(), block.panels(), true);
                      for (Index i = first; i < first + count; ++i)
                        out.row(out.rows() - 1 - i) =
                            block.view().row(i - first) * (1 / std::sqrt(values[cut + i]));
                    });
  }

  // The last `count` eigenvalues that are not null, with their A^T q / sqrt(sigma). Their q are
  // first made orthogonal under K to the others, and then solved again among themselves in float64.
  Eigenpairs refine_small(Index count) const {
    if (count == 0) return {{}, Matrix(0, rows.cols())};
    const auto others = q.topRows(q.rows() - count);
    Matrix basis = q.bottomRows(count).cast<double>();
    Matrix moved = row_products(product(basis, given_, job_), given_, job_);
    moved += basis * slack_.asDiagonal();
    MatrixOf<float> overlaps = single_row_products(moved.cast<float>(), others, job_);
    overlaps *= values.head(others.rows()).cwiseInverse().cast<float>().asDiagonal();
    basis -= single_product(overlaps, others, job_).cast<double>();

    const Matrix images = product(basis, given_, job_);
    Matrix small = Matrix::Zero(count, count);
    add_gram(Matrix(basis * slack_.cwiseSqrt().asDiagonal()), small, job_);
    add_gram(images, small, job_);
    const Eigenpairs ritz = leading_eigenpairs(small, count, 0, job_);
    const Vector found = ritz.values.head((ritz.values.array() > null_eigenvalue).count());
    return {found, product(found.array().rsqrt().matrix().asDiagonal() *
                               ritz.vectors.topRows(found.size()),
                           images, job_)};
  }

  MatrixOf<float> rows;
  Vector values;      // descending
  MatrixOf<float> q;  // their unit vectors

 private:
  const Matrix& given_;
  const Vector& slack_;
  const Job& job_;
  SymmetricEigenOf<float> solver_;
};

}  // namespace

std::optional<Solution> solve_in_single(const Matrix& rows, const Vector& slack, double tau,
                                        const Job& job) {
  const Index order = rows.rows();
  SingleProblem problem(rows, slack, job);
  problem.find_values(order);
  const Vector& values = problem.values;
  if ((values.array() >= small_eigenvalue && values.array() < tau).count() < fewest_kept) return {};
  const Index cut = problem.find_vectors(order, tau);
  const Index large = (values.array() >= small_eigenvalue).count();
  const Eigenpairs small = problem.refine_small(order - large);
  const Index least = small.values.size();
  Solution solution{Matrix(least + large - cut, rows.cols()), {}};
  solution.vectors.topRows(least) = small.vectors.colwise().reverse();
  problem.write_large(cut, large, solution.vectors.bottomRows(large - cut));

  const Eigen::RowVectorXf single_slack = slack.cast<float>();
  Vector all(large + least);
  all << values.head(large), small.values;
  const Vector norms = Vector::NullaryExpr(all.size(), [&](Index i) {
    return i >= large ? small.vectors.row(i - large).squaredNorm()
                      : std::max(1 - problem.q.row(i).cwiseAbs2().dot(single_slack) / all[i], 0.0);
  });
  std::sort(all.begin(), all.end());
  solution.spectrum = {to_vector(all), to_vector(norms.reverse())};
  return solution;
}

// The share of the cut vectors Q is A^T Q^T (Q K Q^T)^-1 Q A. Solved in float64, that takes an
// exact subspace out of the whole, so no rounding error is left along the strongest directions.
Matrix solve_by_complement(const Matrix& rows, const Vector& slack, double tau, bool fills,
                           const Job& job) {
  SingleProblem problem(rows, slack, job);
  // No more eigenvalues pass the slacks than there are features.
  problem.find_values(rows.cols() + (slack.array() > tau - 2 * doubtful).count() + neighbors);
  const Index cut = problem.find_vectors(problem.count_around(tau), tau);
  Matrix scatter = Matrix::Identity(rows.cols(), rows.cols()) - inverse_at_zero(rows, slack, job);
  if (cut == 0) return scatter;

  MatrixOf<float> q = problem.q.topRows(cut);
  Matrix images;
  Matrix gram;  // Q diag(slack) Q^T at first
  if (fills) {  // so no null direction has to be told from float32's rounding
    images = single_product(q, problem.rows, job).cast<double>();
    q *= slack.cwiseSqrt().cast<float>().asDiagonal();
    MatrixOf<float> lower = MatrixOf<float>::Zero(cut, cut);
    add_single_gram(q, lower, job);
    gram = lower.cast<double>();
  } else {
    images = product(q.cast<double>(), rows, job);
    gram = weighted_scatter<double>(q.transpose().cast<double>(), slack, job);
  }
  add_gram(images, gram, job);
  scatter = -scatter;
  add_scatter(product(inverse_cholesky(std::move(gram)), images, job), scatter, job);
  return -scatter;
}

}  // namespace softspan
