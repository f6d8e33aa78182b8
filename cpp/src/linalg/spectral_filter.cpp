// D D^T = A^T f(K) A for f(sigma) = [sigma < tau] / sigma, and for any z
//   A^T (K - z)^-1 A = I - (I + T(z))^-1,  T(z) = sum_i a_i a_i^T / (1 - |a_i|^2 - z),
// which is only features x features. So write f as a sum of poles, by a rational approximation of
// the step in x = (sigma - tau) / (sigma + tau).
#include <complex>
#include <mutex>

#include "linalg/lapack.hpp"

#include "linalg/constrained_problem.hpp"

namespace softspan {
namespace {

using Complex = std::complex<double>;

constexpr int pole_pairs = 26;
constexpr double gap = 1e-7;
constexpr double least_slack = 1e-9;

struct Pole {
  Complex place;
  Complex weight;
};

// The y at which the sum of atan(y / p) over the nodes is `angle`.
double height_at(const Eigen::ArrayXd& nodes, double angle) {
  double power = -10;
  for (int halvings = 0; halvings < 56; ++halvings) {
    power += std::ldexp((std::exp(power) / nodes).atan().sum() < angle ? 10 : -10, -halvings);
  }
  return std::exp(power);
}

// f(sigma) = sum Re(weight / (sigma - place)), with weights that sum to 0.
//
// The step is 1 / (1 + prod (p + x) / (p - x)), which is exact at each node p. Zolotarev's nodes
// would spread the error evenly; these crowd toward 1, because frames are largest along the
// greatest eigenvalues, which must be cut most cleanly. The error is 1e-4 at |x| = 1e-6 and 1e-12
// from 0.5 on.
std::vector<Pole> filter_poles(double tau) {
  const Eigen::ArrayXd nodes =
      (Eigen::ArrayXd::LinSpaced(2 * pole_pairs, 0, 1).pow(1.7) * std::log(gap)).exp();
  std::vector<Pole> poles = {{0, 0}};
  for (int k = 0; k < pole_pairs; ++k) {
    const double y = height_at(nodes, (k + 0.5) * real(EIGEN_PI));  // poles at x = +-iy
    const double residues = -1 / (nodes / (nodes.square() + y * y)).sum();
    const Complex place = tau * Complex(1, y) / Complex(1, -y);
    poles.push_back({place, residues * (place + tau) / Complex(1, -y) / place});
    poles[0].weight -= poles.back().weight.real();
  }
  return poles;
}

// sum_i weight(slack_i) a_i a_i^T, a cache-sized batch of one sign at a time.
template <class Weight>
Matrix weighted_scatter(const std::vector<MatrixView>& blocks, const Weight& weight,
                        const Job& job) {
  constexpr Index batch = 384;
  Matrix rows(batch, blocks.front().cols());
  Matrix sum = Matrix::Zero(rows.cols(), rows.cols());
  Index positive = 0;
  Index negative = 0;
  const auto flush = [&] {
    add_scatter(rows.topRows(std::exchange(positive, 0)), sum, job);
    add_scatter(rows.bottomRows(std::exchange(negative, 0)), sum, job, -1);
  };
  for (const MatrixView& block : blocks) {
    for (const auto row : block.rowwise()) {
      const double w = weight(std::max(1 - row.squaredNorm(), least_slack));
      if (w != 0) rows.row(w > 0 ? positive++ : batch - ++negative) = row * std::sqrt(std::abs(w));
      if (positive + negative == batch) flush();
    }
  }
  flush();
  mirror(sum);
  return sum;
}

// (I + T(z))^-1.
MatrixOf<Complex> inverse_at(const std::vector<MatrixView>& blocks, Complex z, const Job& job) {
  const Index order = blocks.front().cols();
  MatrixOf<Complex> matrix(order, order);
  matrix.real() = weighted_scatter(blocks, [z](double s) { return (1.0 / (s - z)).real(); }, job);
  matrix.imag() = weighted_scatter(blocks, [z](double s) { return (1.0 / (s - z)).imag(); }, job);
  matrix.diagonal().array() += 1;
  std::vector<int> pivots(order);
  lapack::checked(lapack::zgetrf, order, order, matrix.data(), order, pivots.data());
  job.poll();
  std::vector<Complex> work(64 * order);
  lapack::checked(lapack::zgetri, order, matrix.data(), order, pivots.data(), work.data(),
                  length(work));
  return matrix;
}

}  // namespace

Matrix filter_constrained(const std::vector<MatrixView>& blocks, double tau, const Job& job) {
  const Index order = blocks.front().cols();
  require_order(order);
  const std::vector<Pole> poles = filter_poles(tau);
  Matrix sum = Matrix::Zero(order, order);
  std::mutex guard;
  job.for_each(length(poles), 1000.0 * real(order * order), [&](Index i, int, const Job& inner) {
    const MatrixOf<Complex> inverse = inverse_at(blocks, poles[i].place, inner);
    const std::lock_guard lock(guard);
    sum -= (poles[i].weight * inverse).real();
  });

  const Eigenpairs axes = leading_eigenpairs(sum, order, 1e-14, job);
  return axes.values.cwiseSqrt().asDiagonal() * axes.vectors;
}

}  // namespace softspan
