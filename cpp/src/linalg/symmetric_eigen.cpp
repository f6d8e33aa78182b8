#include "linalg/symmetric_eigen.hpp"

#include <cmath>

#include "linalg/lapack.hpp"
#include "support/routes.hpp"

namespace softspan {
namespace {

enum Band : std::uint8_t { diagonal, beside, factors, unscaled, band_count };

// A vector found on its own is accurate to about 1e-16 over its eigenvalue's relative gap.
constexpr double least_gap = 1e-10;

}  // namespace

Padded<double>& SymmetricEigen::prepare(Index order) {
  require_order(order);
  order_ = order;
  matrix_.reset(panels_for<double>(order) * simd::panel<double>, order);
  return matrix_;
}

void SymmetricEigen::reserve(Index order) {
  prepare(order);
  bands_.resize(band_count, order);
  values_.reserve(order);
  overlaps_.reserve(order * simd::reflector_block);
  if (scratch_.empty()) scratch_.resize(1);
  scratch_[0].resize(1, 3 * matrix_.rows() * simd::kernels().group);
  size_clustered(order);
}

void SymmetricEigen::reduce(const Job& job) {
  // The loop of dsytrd, so that it can be cancelled, until what is left fits the cache.
  constexpr Index step = 32;
  Index order = order_;
  for (; order > step &&
         takes(order > cost::cached_order, Route::blocked_reduction, Route::cached_reduction);
       order -= step) {
    job.poll();
    Padded<double>& work = scratch_[0];
    work.resize(step, order);
    lapack::call(lapack::dlatrd, 'U', order, step, matrix_.row(0), matrix_.stride(),
                 bands_.row(beside), bands_.row(factors), work.row(0), work.stride());
    lapack::call(lapack::dsyr2k, 'U', 'N', order - step, step, -1.0, matrix_.row(order - step),
                 matrix_.stride(), work.row(0), work.stride(), 1.0, matrix_.row(0),
                 matrix_.stride());
    for (Index i = order - step; i < order; ++i) bands_.row(diagonal)[i] = matrix_.row(i)[i];
  }
  scratch_[0].resize(1, 4 * matrix_.rows());
  simd::kernels().tridiagonalize(matrix_.out(), order, bands_.row(diagonal), bands_.row(beside),
                                 bands_.row(factors), scratch_[0].row(0));
  overlaps_.resize(order_ * simd::reflector_block);
  simd::kernels().relate_reflectors(matrix_.out(), order_, overlaps_.data());
}

void SymmetricEigen::solve(Index count, const Job& job) {
  count_ = 0;
  trace_ = 0;
  if (order_ == 0) return;
  auto square = matrix_.view().topRows(order_);
  trace_ = square.trace();
  require(std::isfinite(trace_), "the values are too large to compute with: rescale the frames");
  peak_ = std::max(square.diagonal().cwiseAbs().maxCoeff(), 1e-300);
  for (Index i = 0; i < order_; ++i) square.row(i).head(i + 1) *= 1 / peak_;

  bands_.reset(band_count, order_);
  if (length(scratch_) < job.threads()) scratch_.resize(job.threads());
  reduce(job);
  find(count, job);
}

void SymmetricEigen::find(Index count, const Job& job) {
  count_ = std::min(count, order_);
  values_.resize(count_);
  const simd::Kernels& kernels = simd::kernels();
  // One more than asked for, to know the last one's gap.
  job.for_ranges(std::min(count_ + 1, order_), kernels.group, 1000.0 * real(order_),
                 [&](Index first, Index size, int) {
                   kernels.bisect({bands_.row(diagonal), bands_.row(beside), order_}, first, size,
                                  bands_.row(unscaled) + first);
                 });
  for (Index i = 0; i < count_; ++i) values_[i] = bands_.row(unscaled)[i] * peak_;
}

bool SymmetricEigen::separated(Index count) const {
  const double* values = bands_.row(unscaled);
  const double gap = least_gap * std::max(1.0, values[0]);
  for (Index i = 1; i < std::min(count + 1, order_); ++i) {
    if (values[i - 1] - values[i] < gap) return false;
  }
  return true;
}

void SymmetricEigen::size_clustered(Index order) {
  clustered_.resize(2 * order * order + 6 * order + 1);
  integer_work_.resize(5 * order + 3);
}

void SymmetricEigen::solve_clustered() {
  size_clustered(order_);
  double* bands = clustered_.data() + order_ * order_;  // dstedc overwrites them
  std::copy_n(bands_.row(diagonal), order_, bands);
  std::copy_n(bands_.row(beside), order_, bands + order_);
  lapack::checked(lapack::dstedc, 'I', order_, bands, bands + order_, clustered_.data(), order_,
                  bands + 2 * order_, order_ * order_ + 4 * order_ + 1, integer_work_.data(),
                  length(integer_work_));
}

void SymmetricEigen::vectors(Eigen::Ref<Matrix> out, const Job& job) {
  const Index count = out.rows();
  if (count == 0) return;
  const bool alone = choose({{Route::separate_vectors, separated(count) ? 0 : closed},
                             {Route::clustered_vectors, 1}}) == Route::separate_vectors;
  if (!alone) solve_clustered();
  const simd::Kernels& kernels = simd::kernels();
  if (length(scratch_) < job.threads()) scratch_.resize(job.threads());
  const double work = 4.0 * real(order_ * order_);
  job.for_ranges(count, kernels.group, work, [&](Index start, Index size, int worker) {
    scratch_[worker].resize(1, 3 * order_ * kernels.group);
    Eigen::Map<Matrix> z(scratch_[worker].row(0), order_, kernels.group);
    if (alone) {
      kernels.eigenvectors({bands_.row(diagonal), bands_.row(beside), order_},
                           bands_.row(unscaled) + start, size, z.data(), z.data() + z.size());
    } else {
      const Eigen::Map<const Matrix> ascending(clustered_.data(), order_, order_);
      z.setZero();
      for (Index j = 0; j < size; ++j) z.col(j) = ascending.row(order_ - 1 - start - j);
    }
    kernels.reflect(matrix_.in(), bands_.row(factors), overlaps_.data(), order_, size, z.data());
    out.middleRows(start, size) = z.leftCols(size).transpose();
  });
}

}  // namespace softspan
