// Products of one set's size, through the SIMD kernels: no allocation, no BLAS threads.
#pragma once

#include "linalg/packed.hpp"
#include "support/job.hpp"

namespace softspan {

template <class T>
const simd::Products<T>& products() {
  if constexpr (std::is_same_v<T, float>) {
    return simd::kernels().single;
  } else {
    return simd::kernels().twice;
  }
}

/// out = a b, for a Block or Packed b of `cols` columns.
template <class T, class Operand>
void multiply(const Block<T>& a, const Operand& b, Index cols, Block<T>& out, const Job& job) {
  out.resize(a.rows(), cols);
  if (cols == 0) return;
  const Index step = (b.panels() + 3 * job.threads() - 1) / (3 * job.threads()) * 3;
  // With few rows the time goes on reading b.
  const Index work = std::max<Index>(a.rows(), 8) * a.cols() * simd::panel<float>;
  job.for_ranges(b.panels(), std::min<Index>(step, a.rows() > 500 ? 12 : 96),
                 static_cast<double>(work), [&](Index first, Index panels, int) {
                   products<T>().multiply(a.left(), b.right(first),
                                          {out.row(0) + first * simd::panel<T>, out.stride()},
                                          a.rows(), a.cols(), panels, false);
                 });
}

template <class T>
void multiply(const Block<T>& a, const Block<T>& b, Block<T>& out, const Job& job = {}) {
  multiply(a, b, b.cols(), out, job);
}

/// out (i, j) = row i of a times vector j of b.
inline void multiply(const Block<float>& a, const Packed& b, Block<float>& out,
                     const Job& job = {}) {
  multiply(a, b, b.count(), out, job);
}

/// The lower triangle of out += a a^T, for `count` rows of a from `first` on.
template <class T>
void add_gram(const Block<T>& a, Index first, Index count, Block<double>& out,
              const Job& job = {}) {
  job.for_ranges(count, count > 100 ? 20 : 10, static_cast<double>(count * a.cols()),
                 [&](Index i, Index height, int) {
                   products<T>().add_dots(a.in(first + i), a.in(first), out.out(i), height,
                                          i + height, a.padded_cols());
                 });
}

/// Rows `col` to `col + width` of a^T a, as far as the diagonal, from `count` rows of a.
template <class T>
void scatter_strip(const Block<T>& a, Index first, Index count, Index col, Index width,
                   simd::Rows<T> out, bool add) {
  products<T>().multiply({a.row(first) + col, 1, a.stride()},
                         {a.row(first), simd::panel<T>, a.stride()}, out, width, count,
                         panels_for<T>(col + width), add);
}

/// The sum of squares of a symmetric matrix given by its lower triangle.
inline double symmetric_energy(const Block<double>& lower) {
  double total = 0;
  for (Index i = 0; i < lower.rows(); ++i) {
    total += 2 * lower.view().row(i).head(i).squaredNorm() + lower.row(i)[i] * lower.row(i)[i];
  }
  return total;
}

}  // namespace softspan
