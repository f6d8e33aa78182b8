#include "linalg/tall.hpp"

#include <numeric>

#include "linalg/used_columns.hpp"

namespace softspan {
namespace {

constexpr Index batch_values = 1 << 20;
constexpr Index least_batch = 512;

Index height_of(const RowParts& rows) { return std::reduce(rows.sizes.begin(), rows.sizes.end()); }

bool is_large(const RowParts& rows) {
  return rows.cols > cost::single_rows && height_of(rows) >= rows.cols;
}

// From part `next` on, until there are at least `height` rows or no more parts. `batch` only grows.
template <class T>
auto gather(const RowParts& rows, Index& next, Index height, MatrixOf<T>& batch, const Job& job) {
  const Index first = next;
  std::vector<Index> starts = {0};
  while (next < length(rows.sizes) && starts.back() < height)
    starts.push_back(starts.back() + rows.sizes[next++]);
  batch.resize(std::max(starts.back(), batch.rows()), rows.cols);
  job.for_each(next - first, cost::copying * real(rows.sizes[first] * rows.cols),
               [&](Index i, int, const Job&) {
                 batch.middleRows(starts[i], rows.sizes[first + i]) =
                     rows.make(first + i).template cast<T>();
               });
  return batch.topRows(starts.back());
}

// A lower triangle, among the columns that are not all zero.
struct Scatter {
  UsedColumns used;
  Matrix lower;

  template <class T>
  static Scatter of(const RowParts& rows, const Job& job) {
    require_order(rows.cols);
    Matrix sum = Matrix::Zero(rows.cols, rows.cols);
    MatrixOf<T> room;
    MatrixOf<T> part(rows.cols, rows.cols);
    for (Index next = 0; next < length(rows.sizes);) {
      auto batch = gather(rows, next, std::max(batch_values / rows.cols, least_batch), room, job);
      const UsedColumns own(batch);
      if (!own.are_all()) own.narrow(batch, batch);
      auto lower = part.topLeftCorner(own.count(), own.count());
      lower.template triangularView<Eigen::Lower>().setZero();
      if constexpr (std::is_same_v<T, float>) {
        add_single_scatter(batch.leftCols(own.count()), lower, job);
      } else {
        add_scatter(batch.leftCols(own.count()), lower, job);
      }
      own.add_lower(lower, sum);
    }
    const UsedColumns used(sum.diagonal().transpose());
    return {used, used.are_all() ? std::move(sum) : used.narrow_square(sum)};
  }
};

Eigenpairs exact_axes(const RowParts& rows, Index most, double floor, const Job& job, double share,
                      double& trace) {
  if (height_of(rows) >= rows.cols) {
    const auto [used, lower] = Scatter::of<double>(rows, job);
    trace = lower.trace();
    const Eigenpairs axes = leading_eigenpairs(lower, most, floor, job, share);
    return {axes.values, used.widen(axes.vectors)};
  }
  Index next = 0;
  Matrix all;
  gather(rows, next, rows.cols, all, job);
  trace = all.squaredNorm();
  const UsedColumns used(all);
  if (used.are_all() || used.count() == 0) return principal_axes(all, most, floor, job, share);
  const Eigenpairs axes = principal_axes(used.narrow(all), most, floor, job, share);
  return {axes.values, used.widen(axes.vectors)};
}

Matrix whitener_along(const Eigenpairs& axes, double ridge) {
  const Eigen::ArrayXd values = axes.values.array() + ridge * axes.values.mean();
  return (values.minCoeff() / values).sqrt().matrix().asDiagonal() * axes.vectors;
}

}  // namespace

RowParts RowParts::of(std::vector<MatrixView> blocks) {
  RowParts rows{blocks.front().cols(), {}, {}};
  for (const MatrixView& block : blocks) rows.sizes.push_back(block.rows());
  rows.make = [all = std::move(blocks)](Index part) -> Matrix { return all[part]; };
  return rows;
}

Eigenpairs strong_axes(const RowParts& rows, Index most, double floor, const Job& job, double share,
                       double least, double* trace) {
  double unwanted = 0;
  double& total = trace != nullptr ? *trace : unwanted;
  if (is_large(rows)) {
    const auto [used, lower] = Scatter::of<float>(rows, job);
    total = lower.trace();
    if (total > 1e-20 && total < 1e30) {
      if (const auto axes = single_eigenpairs(lower, most, share, least, job))
        return {axes->values, used.widen(axes->vectors)};
    }
  }
  return exact_axes(rows, most, floor, job, share, total);
}

Matrix soft_whitener(const RowParts& rows, double ridge, const Job& job) {
  constexpr double null = 1e-10;
  if (!is_large(rows)) {
    double trace = 0;
    return whitener_along(exact_axes(rows, rows.cols, null, job, 1, trace), ridge);
  }
  auto [used, lower] = Scatter::of<double>(rows, job);
  // Where the range is the whole space, a Cholesky factor serves for the eigenvectors.
  if (Cholesky(lower, null).pivots().size() < used.count())
    return used.widen(whitener_along(leading_eigenpairs(lower, rows.cols, null, job), ridge));
  lower.diagonal().array() += ridge * lower.trace() / real(used.count());
  const Matrix whitener = inverse_cholesky(std::move(lower));
  return used.widen(whitener / whitener.rowwise().norm().maxCoeff());
}

}  // namespace softspan
