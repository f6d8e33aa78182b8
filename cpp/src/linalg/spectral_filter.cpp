// D D^T = A^T f(K) A for f(sigma) = [sigma < tau] / sigma, and for any z
//   A^T (K - z)^-1 A = I - (I + T(z))^-1,  T(z) = sum_i a_i a_i^T / (1 - |a_i|^2 - z),
// which is only features x features. So write f as a sum of poles, by a rational approximation of
// the step in x = (sigma - tau) / (sigma + tau). The few eigenpairs nearest tau are found and put
// right one by one, so that the step need not be sharp.
#include <mutex>
#include <random>

#include "linalg/constrained_problem.hpp"
#include "linalg/lapack.hpp"
#include "linalg/symmetric_inverse.hpp"

namespace softspan {
namespace {

constexpr double sharpest_gap = 1e-7;

constexpr Index near_vectors = 48;
constexpr int near_steps = 5;

struct Pole {
  Complex place;
  Complex weight;
};

// The step is 1 / (1 + prod (p + x) / (p - x)), which is exact at each node p. Each node goes where
// the error is worst. Frames are largest along the greatest eigenvalues, so those are cut most
// cleanly.
Eigen::ArrayXd step_nodes(double gap, bool fine) {
  const Eigen::ArrayXd x = Eigen::ArrayXd::LinSpaced(2000, std::log(gap), 0).exp();
  Eigen::ArrayXd excess = 1 / (1e-4 * (-40 * x).exp() + (fine ? 1e-12 : 1e-9));
  std::vector<double> nodes;
  for (Index worst = 0; excess.maxCoeff(&worst) > 1 || nodes.size() % 2 == 1;) {
    nodes.push_back(x[worst]);
    excess *= ((x - x[worst]) / (x + x[worst])).abs();
  }
  return Eigen::ArrayXd::Map(nodes.data(), length(nodes));
}

// The y at which the sum of atan(y / p) over the nodes is `angle`.
double height_at(const Eigen::ArrayXd& nodes, double angle) {
  double power = -10;
  for (int halvings = 0; halvings < 56; ++halvings) {
    power += std::ldexp((std::exp(power) / nodes).atan().sum() < angle ? 10 : -10, -halvings);
  }
  return std::exp(power);
}

// f(sigma) = sum Re(weight / (sigma - place)), with weights that sum to 0. The first pole is at 0.
std::vector<Pole> filter_poles(double tau, const Eigen::ArrayXd& nodes) {
  std::vector<Pole> poles = {{0, 0}};
  for (int k = 0; k < nodes.size() / 2; ++k) {
    const double y = height_at(nodes, (k + 0.5) * real(EIGEN_PI));  // poles at x = +-iy
    const double residues = -1 / (nodes / (nodes.square() + y * y)).sum();
    const Complex place = tau * Complex(1, y) / Complex(1, -y);
    poles.push_back({place, residues * (place + tau) / Complex(1, -y) / place});
    poles[0].weight -= poles.back().weight.real();
  }
  return poles;
}

// Eigenvalues sigma with their A^T q, which include all those within `gap` of tau, in x.
struct Nearest {
  Eigenpairs pairs;
  double gap = sharpest_gap;
};

// Subspace iteration on (K - tau)^-1, by Woodbury's identity.
Nearest nearest_to(double tau, const Matrix& rows, const Vector& slack, const Job& job) {
  const Index order = rows.cols();
  const Vector weights = (slack.array() - tau).inverse();
  if (rows.rows() < 4 * near_vectors || !(weights.cwiseAbs().maxCoeff() < 1e9)) return {};
  Matrix middle = weighted_scatter<double>(rows, weights, job);
  mirror(middle);
  middle.diagonal().array() += 1;
  std::vector<int> pivots(order);
  int singular = 0;
  lapack::call(lapack::dgetrf, order, order, middle.data(), order, pivots.data(), &singular);
  if (singular != 0) return {};

  std::mt19937 engine;  // NOLINT(cert-msc32-c,cert-msc51-cpp): fits must repeat
  Matrix images(near_vectors, rows.rows());
  for (double& value : images.reshaped()) value = engine() % 2 == 0 ? 1 : -1;
  Matrix basis;
  for (int step = 0; step < near_steps; ++step) {
    basis = principal_axes(images, near_vectors, 1e-11, job).vectors;
    images = basis * weights.asDiagonal();
    Matrix solved = product(images, rows, job);
    lapack::checked(lapack::dgetrs, 'N', order, solved.rows(), middle.data(), order, pivots.data(),
                    solved.data(), order);
    images -= row_products(solved, rows, job) * weights.asDiagonal();
  }
  if (basis.rows() < near_vectors) return {};  // one eigenvalue is all but tau, and hides the rest

  // The outer half has not settled.
  const Vector squares = principal_axes(images, near_vectors / 2, 0, job).values;
  const double reach = 1 / std::sqrt(squares[squares.size() - 1]);
  Matrix small = row_products(images, basis, job);
  const double shift = 2 * std::sqrt(squares[0]);
  small.diagonal().array() += shift;
  const Eigenpairs ritz = leading_eigenpairs(small, near_vectors, 0);
  const Eigen::ArrayXd inverses = ritz.values.array() - shift;
  std::vector<Index> near;
  for (Index i = 0; i < inverses.size(); ++i) {
    if (std::abs(inverses[i]) * std::min(reach, tau / 2) > 1) near.push_back(i);
  }
  const Matrix vectors =
      product(ritz.vectors(near, Eigen::all), images, job).rowwise().normalized();
  return {{tau + inverses(near).inverse(), product(vectors, rows, job)},
          std::clamp(reach / (2 * tau + reach), sharpest_gap, 0.1)};
}

// T at every complex pole, as sums of a few scatters: the poles' weights on the rows span little.
class Scatters {
 public:
  Scatters(const Matrix& rows, const Vector& slack, const std::vector<Pole>& poles, bool fine,
           const Job& job)
      : order_(rows.cols()) {
    const Eigen::ArrayXd is_soft = (slack.array() > least_slack).cast<double>();
    Matrix weights(rows.rows(), 2 * (length(poles) - 1));
    RowVector of_units(weights.cols());
    for (Index k = 0; k + 1 < length(poles); ++k) {
      const Complex place = poles[k + 1].place;
      const Eigen::ArrayXcd values = (slack.array() - place).inverse();
      weights.col(2 * k) = values.real() * is_soft;
      weights.col(2 * k + 1) = values.imag() * is_soft;
      of_units.segment<2>(2 * k) << (1.0 / (least_slack - place)).real(),
          (1.0 / (least_slack - place)).imag();
    }
    // A short row's weight may be large, and counts for little.
    const Svd parts = svd((1 - slack.array()).matrix().asDiagonal() * weights);
    const Index rank = (parts.values.array() > 2e-7 * std::sqrt(real(rows.rows()))).count();
    shares_ = stack({parts.right.topRows(rank), of_units}).transpose();
    const Matrix terms = row_products(parts.right.topRows(rank), weights, job);

    triangles_.resize(rank + 1, order_ * (order_ + 1) / 2);
    job.for_each(rank + 1, real(rows.size() * order_) / 2, [&](Index k, int, const Job& inner) {
      const auto keep = [&](const auto& lower) {
        for (Index i = 0; i < order_; ++i)
          triangles_.row(k).segment(i * (i + 1) / 2, i + 1) =
              lower.row(i).head(i + 1).template cast<double>();
      };
      if (k == rank) return keep(weighted_scatter<double>(rows, 1 - is_soft, inner));
      if (fine) return keep(weighted_scatter<double>(rows, terms.row(k), inner));
      keep(weighted_scatter<float>(rows, terms.row(k), inner));
    });
  }

  // I + T, for a pole after the first.
  void fill(Index pole, MatrixOf<Complex>& out) const {
    const Matrix parts = product(shares_.middleRows(2 * (pole - 1), 2), triangles_);
    out.resize(order_, order_);
    for (Index i = 0, next = 0; i < order_; ++i) {
      for (Index j = 0; j <= i; ++j, ++next) out(i, j) = {parts(0, next), parts(1, next)};
    }
    mirror<Complex>(out);
    out.diagonal().array() += 1;
  }

 private:
  Index order_;
  Matrix shares_;     // (real and imaginary part of each pole, scatters)
  Matrix triangles_;  // a row for each scatter
};

Matrix filtered(const Matrix& rows, const Vector& slack, double tau, const Nearest& nearest,
                bool fine, const Job& job) {
  const Index order = rows.cols();
  const std::vector<Pole> poles = filter_poles(tau, step_nodes(nearest.gap, fine));
  const Scatters scatters(rows, slack, poles, fine, job);

  Matrix sum = Matrix::Zero(order, order);
  std::vector<MatrixOf<Complex>> inverses(job.threads());
  std::mutex guard;
  job.for_each(length(poles), 4 * std::pow(real(order), 3),
               [&](Index i, int worker, const Job& inner) {
                 if (i == 0) {
                   const Matrix part = inverse_at_zero(rows, slack, inner);
                   const std::lock_guard lock(guard);
                   sum -= poles[0].weight.real() * part;
                   return;
                 }
                 scatters.fill(i, inverses[worker]);
                 invert_symmetric(inverses[worker], inner);
                 const std::lock_guard lock(guard);
                 sum -= (poles[i].weight * inverses[worker]).real();
               });
  inverses.clear();

  if (const Vector& values = nearest.pairs.values; values.size() > 0) {
    Vector missing = (values.array() < tau).select(values.cwiseInverse(), 0);
    for (const Pole& pole : poles)
      missing -= (pole.weight / (values.array() - pole.place)).real().matrix();
    sum += weighted_scatter<double>(nearest.pairs.vectors, missing, job);
  }
  return sum;
}

}  // namespace

Matrix inverse_at_zero(const Matrix& rows, const Vector& slack, const Job& job) {
  Matrix lower = weighted_scatter<double>(rows, slack.cwiseInverse(), job);
  lower.diagonal().array() += 1;
  Matrix inverse = Matrix::Zero(rows.cols(), rows.cols());
  add_scatter(inverse_cholesky(std::move(lower)), inverse, job);
  return inverse;
}

void filter_constrained(const Matrix& rows, const Vector& slack, double tau, const Job& job,
                        const std::function<bool(const Matrix&)>& suffices) {
  require_order(rows.cols());
  const Nearest nearest = nearest_to(tau, rows, slack, job);
  for (const bool fine : {false, true}) {
    if (suffices(filtered(rows, slack, tau, nearest, fine, job))) return;
  }
}

}  // namespace softspan
