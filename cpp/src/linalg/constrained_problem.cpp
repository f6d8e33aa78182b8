#include "linalg/constrained_problem.hpp"

#include "linalg/merging.hpp"
#include "linalg/used_columns.hpp"
#include "support/routes.hpp"

namespace softspan {
namespace {

// Eigenvalues this close to 1 are taken as equal: the rows are orthogonal only to float32's digits.
constexpr double unit_cluster = 1e-6;

constexpr double least_square = 1e-10;  // of a turned vector: any shorter is rounding error

Vector slack_of(const MatrixView& rows) {
  return (1 - rows.rowwise().squaredNorm().array()).cwiseMax(0);
}

bool are_unit(const Vector& slack) { return (slack.array() < 1e-12).all(); }

// K's non-null eigenvalues, descending, with the means to make the vectors of any of them.
class Decomposition {
 public:
  Decomposition(const Matrix& rows, const Vector& slack, const Job& job)
      : unit(choose({{Route::unit_rows, are_unit(slack) ? 0 : closed}, {Route::dense_solve, 1}}) ==
             Route::unit_rows),
        rows_(rows),
        slack_(slack),
        job_(job) {
    if (unit) {  // K is A A^T, and the vectors are the principal axes of A
      keep(principal_axes(rows, rows.rows(), 1e-13, job));
      squared_norms.setOnes(values.size());
    } else {
      keep(gram_eigenpairs(rows, slack, job));
      found_.array().colwise() *= values.array().rsqrt();
      // |A^T q|^2 = sigma - q^T diag(slack) q
      squared_norms = (1 - found_.cwiseAbs2().lazyProduct(slack).array()).cwiseMax(0);
    }
  }

  Index features() const { return rows_.cols(); }
  Matrix vectors(const std::vector<Index>& chosen) const {
    const Matrix part = found_(chosen, Eigen::all);
    return unit ? part : product(part, rows_, job_);
  }
  // Those vectors turned to be orthogonal. Their coefficients C give them the Gram matrix
  // I - C diag(slack) C^T, so the turn is made on C, before the one product with the rows.
  Matrix orthogonal_vectors(const std::vector<Index>& chosen) const {
    const Matrix part = found_(chosen, Eigen::all);
    Matrix gram = Matrix::Zero(part.rows(), part.rows());
    add_gram(Matrix(part * slack_.cwiseSqrt().asDiagonal()), gram, job_);
    gram = Matrix::Identity(part.rows(), part.rows()) - gram;
    const Eigenpairs axes = leading_eigenpairs(gram, part.rows(), least_square, job_);
    Matrix turned = product(product(axes.vectors, part, job_), rows_, job_);
    for (Index i = 0; i < turned.rows(); ++i)
      turned.row(i) *= std::sqrt(std::min(axes.values[i], 1.0)) / turned.row(i).norm();
    return turned;
  }
  Spectrum spectrum() const {
    return {to_vector(values.reverse()), to_vector(squared_norms.reverse())};
  }

  bool unit;
  Vector values;
  Vector squared_norms;

 private:
  void keep(Eigenpairs pairs) {
    values = pairs.values.head((pairs.values.array() > null_eigenvalue).count());
    found_ = std::move(pairs.vectors);
    found_.conservativeResize(values.size(), Eigen::NoChange);
  }

  const Matrix& rows_;
  const Vector& slack_;
  const Job& job_;
  Matrix found_;  // the vectors, or from the dense solve their coefficients on the rows
};

// Orthogonal rows with the same scatter, less those of squared norm up to `longer`.
Matrix orthogonal_rows(const Matrix& rows, double longer, const Job& job) {
  Eigenpairs axes = principal_axes(rows, rows.rows(), rank_tolerance, job);
  const Index count = (axes.values.array() > longer).count();
  axes.vectors.conservativeResize(count, Eigen::NoChange);
  for (Index i = 0; i < count; ++i) axes.vectors.row(i) *= std::sqrt(std::min(axes.values[i], 1.0));
  return std::move(axes.vectors);
}

template <class Solve>
Solution on_used_columns(const Matrix& rows, const Solve& solve) {
  const UsedColumns used(rows);
  if (used.count() == 0) return {Matrix(0, rows.cols()), {}};
  if (used.are_all()) return solve(rows);
  Solution narrow = solve(used.narrow(rows));
  return {used.widen(narrow.vectors), std::move(narrow.spectrum)};
}

Solution cut_by_norm(double epsilon, const Decomposition& found, const Job& job) {
  // A set longer than the rest of its class together has the eigenvalue 1 many times. The cut by
  // norm would then depend on an arbitrary basis, so it is made on the principal axes.
  std::vector<Index> kept;
  std::vector<Index> cluster;
  double clustered = 0;
  for (Index i = found.values.size() - 1; i >= 0; --i) {
    if (epsilon > 0 && std::abs(found.values[i] - 1) < unit_cluster) {
      cluster.push_back(i);
      clustered += found.squared_norms[i];
    } else if (found.squared_norms[i] > epsilon) {
      kept.push_back(i);
    }
  }
  if (!found.unit && clustered <= epsilon && !kept.empty() && length(kept) < found.features())
    return {found.orthogonal_vectors(kept), found.spectrum()};
  Matrix vectors = found.vectors(kept);
  if (clustered > epsilon)
    vectors = stack({vectors, orthogonal_rows(found.vectors(cluster), epsilon, job)});
  if (found.unit) return {vectors.rowwise().normalized(), found.spectrum()};
  return {orthogonal_rows(vectors, 0, job), found.spectrum()};
}

// Those that are kept, or nearly.
Eigenpairs long_vectors(double epsilon, const Decomposition& found) {
  std::vector<Index> chosen;
  for (Index i = 0; i < found.values.size(); ++i) {
    if (found.squared_norms[i] > epsilon / 2) chosen.push_back(i);
  }
  return {found.values(chosen), found.vectors(chosen).rowwise().normalized()};
}

// As one set's are. Then K is the identity, and the vectors are the rows.
bool are_orthogonal(const Matrix& rows) {
  for (Index i = rows.rows() - 1; i > 0; --i) {
    for (Index j = 0; j < i; ++j) {
      if (std::abs(rows.row(i).dot(rows.row(j))) > unit_cluster / 4) return false;
    }
  }
  return true;
}

Solution rows_longer_than(double epsilon, const Matrix& rows) {
  const Vector squares = rows.rowwise().squaredNorm().cwiseMin(1);
  std::vector<Index> kept;
  for (Index i = 0; i < rows.rows(); ++i) {
    if (squares[i] > epsilon) kept.push_back(i);
  }
  return {rows(kept, Eigen::all), {std::vector<double>(rows.rows(), 1), to_vector(squares)}};
}

// A long vector's eigenvalue keeps away from slacks that many rows share: from 1, where the light
// rows crowd, and in a very large class from all of them. So those rows are merged on a guess at
// where the long vectors lie, and merged less until the solution bears it out.
Solution solve_class(double epsilon, const Matrix& rows, const Job& job) {
  const Vector slack = slack_of(rows);
  const bool crowded = (slack.array() > 1e-9 && slack.array() < 0.9).count() > 6 * rows.cols();
  // With every vector kept, only T(0) matters.
  Merging merging(rows, slack, epsilon == 0 ? Wanted{0, closed} : Wanted{crowded ? 0 : 0.85, 1.05});
  while (!are_unit(slack) && merging.rows_left() < rows.rows() &&
         takes(merging.pays(), Route::merged_rows, Route::whole_rows)) {
    const SlackRows merged = merging.apply(job);
    const Decomposition found(merged.rows, merged.slack, job);
    if (epsilon == 0 || !merging.refine(merged, long_vectors(epsilon, found), job))
      return cut_by_norm(epsilon, found, job);
  }
  return cut_by_norm(epsilon, Decomposition(rows, slack, job), job);
}

Solution solve_between(double tau, const Matrix& rows, const Vector& slack, const Job& job) {
  const double single = rows.rows() > cost::single_rows ? 0 : 2;
  if (choose({{Route::single_solve, are_unit(slack) ? closed : single},
              {Route::double_solve, 1}}) == Route::single_solve) {
    if (auto solution = solve_in_single(rows, slack, tau, job)) return std::move(*solution);
  }
  const Decomposition found(rows, slack, job);
  std::vector<Index> kept;
  for (Index i = found.values.size() - 1; i >= 0 && found.values[i] < tau; --i) kept.push_back(i);
  return {found.vectors(kept), found.spectrum()};
}

// The routes that give only the scatter cannot tell its rounding from a short vector, so they are
// for where the vectors fill the space. At most one for each feature leaves the slacks below tau.
Route route_for(Index count, bool fills, double features, bool unit) {
  const auto past = [&](double ratio) {
    return count > cost::filter_rows && real(count) > ratio * features &&
           (fills || count > cost::dense_rows);
  };
  const bool too_many = real(count) > std::max(real(limits::matrix_order), features);
  return choose({{Route::filter, unit                                   ? closed
                                 : past(cost::filter_ratio) || too_many ? 0
                                                                        : 3},
                 {Route::complement, unit                           ? closed
                                     : past(cost::complement_ratio) ? 1
                                                                    : 3},
                 {Route::eigenvectors, 2}});
}

// Rows with that scatter, less its eigenvalues under `noise` times the greatest. Without noise they
// are a triangle if they can be, for its cheaper products.
Matrix factor_of(const Matrix& scatter, double noise, const Job& job) {
  if (auto factor = noise == 0 ? lower_factor(scatter) : std::nullopt) return std::move(*factor);
  const Eigenpairs axes = leading_eigenpairs(scatter, scatter.rows(), std::max(noise, 1e-14), job);
  return axes.values.cwiseSqrt().asDiagonal() * axes.vectors;
}

// An orthonormal basis of the rows' span; none if that is the whole space, as a few most often
// show.
std::optional<Matrix> proper_span(const Matrix& rows, const Job& job) {
  for (const Index count : {std::min(rows.rows(), 5 * rows.cols() / 4), rows.rows()}) {
    Matrix scatter = Matrix::Zero(rows.cols(), rows.cols());
    add_scatter(rows.topRows(count), scatter, job);
    const double floor = null_eigenvalue / scatter.diagonal().maxCoeff();
    const Cholesky factors(scatter, floor);
    if (factors.pivots().size() == rows.cols()) break;
    if (count == rows.rows()) return principal_axes(factors.factor(), rows.cols(), 0, job).vectors;
  }
  return {};
}

// As it does a large offset of all the frames, which then magnifies any error along it. A factor
// that is no triangle is nearer still to singular.
bool all_but_removes_a_direction(const Matrix& factor) {
  return !factor.isLowerTriangular(0) || factor.rows() < factor.cols() ||
         factor.diagonal().minCoeff() < 3e-3 * factor.diagonal().maxCoeff();
}

// Within the rows' span, since their rounding outside it would count for much at so little slack.
Matrix solve_for_scatter(Route route, bool fills, const Matrix& rows, const Vector& slack,
                         double tau, const Job& job) {
  const auto span = proper_span(rows, job);
  const Matrix narrow = span ? row_products(rows, *span, job) : Matrix();
  const Vector positive = slack.cwiseMax(least_slack);
  const bool filters = route == Route::filter;
  const Matrix& within = span ? narrow : rows;
  const double noise = fills ? 0 : filters ? 3e-6 : 1e-9;
  Matrix factor;
  if (filters) {
    filter_constrained(within, positive, tau, job, [&](const Matrix& scatter) {
      factor = factor_of(scatter, noise, job);
      return !fills || !all_but_removes_a_direction(factor);
    });
  } else {
    factor = factor_of(solve_by_complement(within, positive, tau, fills, job), noise, job);
  }
  return span ? product(factor, *span, job) : factor;
}

}  // namespace

Solution vectors_longer_than(double epsilon, const Matrix& rows, const Job& job) {
  if (rows.rows() <= rows.cols() && are_orthogonal(rows)) return rows_longer_than(epsilon, rows);
  return on_used_columns(rows, [&](const Matrix& used) { return solve_class(epsilon, used, job); });
}

Solution vectors_below(double tau, const std::vector<MatrixView>& blocks, const Job& job) {
  const auto features = real(blocks.front().cols());
  return on_used_columns(stack(blocks, job), [&](const Matrix& rows) -> Solution {
    const Vector slack = slack_of(rows);
    // Unit rows past the features' number only add null eigenvalues.
    Merging merging(rows, slack, {closed, 0});
    const Index count = merging.rows_left();
    const bool merges = !are_unit(slack) && count < rows.rows();
    const SlackRows merged = merges ? merging.apply(job) : SlackRows{{}, slack};
    const Matrix& fewest = merges ? merged.rows : rows;
    const bool fills = count - (slack.array() >= tau).count() >= 2 * rows.cols();
    const Route route = route_for(count, fills, features, are_unit(slack));
    if (route != Route::eigenvectors)
      return {solve_for_scatter(route, fills, fewest, merged.slack, tau, job), {}};
    Solution solution = solve_between(tau, fewest, merged.slack, job);
    if (solution.vectors.rows() <= rows.cols()) return solution;
    Matrix scatter = Matrix::Zero(rows.cols(), rows.cols());
    add_scatter(solution.vectors, scatter, job);
    return {factor_of(scatter, 0, job), std::move(solution.spectrum)};
  });
}

}  // namespace softspan
