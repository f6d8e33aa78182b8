// D D^T = A^T f(K) A for f(sigma) = [sigma < tau] / sigma, and for any z
//   A^T (K - z)^-1 A = I - (I + T(z))^-1,  T(z) = sum_i a_i a_i^T / (1 - |a_i|^2 - z),
// which is only features x features. So write f as a sum of poles, by Zolotarev's rational
// approximation of the sign function in x = (sigma - tau) / (sigma + tau).
#include <complex>
#include <mutex>

#include "linalg/lapack.hpp"
#include "linalg/symmetric_eigen.hpp"
#include "methods/constrained_problem.hpp"

namespace softspan {
namespace {

using Complex = std::complex<double>;

constexpr int pole_pairs = 28;
constexpr double gap = 1e-6;  // the sign is right to 1e-7 for gap <= |x| <= 1
constexpr double least_slack = 1e-9;

struct Pole {
  Complex place;
  Complex weight;
};

// f(sigma) = sum Re(weight / (sigma - place)), with weights that sum to 0.
std::vector<Pole> filter_poles(double tau) {
  // Zolotarev's c_j = gap^2 sc^2(j K' / 2n). For so small a gap sc is sinh on the first half of its
  // range, and c_j c_(2n - j) = gap^2 gives the rest.
  std::array<double, 2 * pole_pairs> c{};
  for (int j = 1; j <= pole_pairs; ++j) {
    c[j] = std::pow(gap * std::sinh(j * std::log(4 / gap) / (2 * pole_pairs)), 2);
    c[2 * pole_pairs - j] = gap * gap / c[j];
  }
  // sign(x) ~ scale * sum_j residue_j x / (x^2 + c_j), over odd j.
  std::array<double, 2 * pole_pairs> residues{};
  double at_ends = 0;  // the error peaks with opposite signs at x = 1 and at the next extreme
  const double next_extreme = 1 / std::cosh(std::log(4 / gap) / (2 * pole_pairs));
  for (int j = 1; j < 2 * pole_pairs; j += 2) {
    residues[j] = 1;
    for (int k = 1; k < 2 * pole_pairs; ++k) {
      if (k != j) residues[j] *= k % 2 == 0 ? c[k] - c[j] : 1 / (c[k] - c[j]);
    }
    at_ends += residues[j] * (1 / (1 + c[j]) + next_extreme / (next_extreme * next_extreme + c[j]));
  }
  std::vector<Pole> poles = {{0, 0}};
  for (int j = 1; j < 2 * pole_pairs; j += 2) {
    const Complex side(1, std::sqrt(c[j]));
    const Complex place = tau * side / std::conj(side);
    poles.push_back({place, -residues[j] / at_ends * (place + tau) / std::conj(side) / place});
    poles[0].weight -= poles.back().weight.real();
  }
  return poles;
}

// Adds weight_i a_i a_i^T to a lower triangle, a cache-sized batch of one sign at a time.
class WeightedScatter {
 public:
  WeightedScatter(Index dimensions, const Job& job)
      : sum_(Matrix::Zero(dimensions, dimensions)), rows_(batch, dimensions), job_(job) {}

  void add(const Eigen::Ref<const RowVector>& row, double weight) {
    if (weight == 0) return;
    rows_.row(weight > 0 ? positive_++ : batch - ++negative_) = row * std::sqrt(std::abs(weight));
    if (positive_ + negative_ == batch) flush();
  }
  Matrix finish() {
    flush();
    mirror(sum_);
    return std::move(sum_);
  }

 private:
  static constexpr Index batch = 384;
  void flush() {
    add_scatter(rows_.topRows(positive_), sum_, job_);
    add_scatter(rows_.bottomRows(negative_), sum_, job_, -1);
    positive_ = negative_ = 0;
  }
  Matrix sum_;
  Matrix rows_;
  const Job& job_;
  Index positive_ = 0;
  Index negative_ = 0;
};

// (I + T(z))^-1.
MatrixOf<Complex> inverse_at(const std::vector<const Matrix*>& blocks, Complex z, const Job& job) {
  const Index order = blocks.front()->cols();
  WeightedScatter real(order, job);
  WeightedScatter imaginary(order, job);
  for (const Matrix* block : blocks) {
    for (const auto row : block->rowwise()) {
      const Complex weight = 1.0 / (std::max(1 - row.squaredNorm(), least_slack) - z);
      real.add(row, weight.real());
      imaginary.add(row, weight.imag());
    }
  }
  MatrixOf<Complex> matrix(order, order);
  matrix.real() = real.finish() + Matrix::Identity(order, order);
  matrix.imag() = imaginary.finish();
  std::vector<int> pivots(order);
  lapack::checked(lapack::zgetrf, order, order, matrix.data(), order, pivots.data());
  job.poll();
  std::vector<Complex> work(64 * order);
  lapack::checked(lapack::zgetri, order, matrix.data(), order, pivots.data(), work.data(),
                  length(work));
  return matrix;
}

}  // namespace

bool filter_pays(Index rows, Index dimensions) {
  return rows > std::max<Index>(300, 3 * dimensions) ||
         (rows > limits::matrix_order && rows > dimensions);
}

Matrix filter_constrained(const std::vector<const Matrix*>& blocks, double tau, const Job& job) {
  const Index order = blocks.front()->cols();
  require_order(order);
  const std::vector<Pole> poles = filter_poles(tau);
  Matrix sum = Matrix::Zero(order, order);
  std::mutex guard;
  job.for_each(length(poles), 1000.0 * static_cast<double>(order * order),
               [&](Index i, int, const Job& inner) {
                 const MatrixOf<Complex> inverse = inverse_at(blocks, poles[i].place, inner);
                 const std::lock_guard lock(guard);
                 sum -= (poles[i].weight * inverse).real();
               });

  const Eigenpairs axes = leading_eigenpairs(sum, order, 1e-9, job);
  return axes.values.cwiseSqrt().asDiagonal() * axes.vectors;
}

}  // namespace softspan
