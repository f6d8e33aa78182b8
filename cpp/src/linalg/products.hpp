// Products of one set's size, through the SIMD kernels: no allocation, no BLAS threads.
#pragma once

#include "linalg/packed.hpp"
#include "platform/job.hpp"

namespace softspan {

template <class T>
const simd::Products<T>& products() {
  if constexpr (std::is_same_v<T, float>) {
    return simd::kernels().single;
  } else if constexpr (std::is_same_v<T, double>) {
    return simd::kernels().twice;
  } else {
    return simd::kernels().bytes;
  }
}

/// out = a b, for some rows of a and some panels of b, on one thread.
template <class T>
void multiply(const Padded<T>& a, Index first, Index rows, simd::Right<T> b, Index panels,
              Padded<T>& out) {
  out.resize(rows, panels * simd::panel<T>);
  products<T>().multiply(a.left(first), b, out.out(), rows, a.cols(), panels, false);
}

/// out = a b, for a Padded or Packed b of `cols` columns.
template <class T, class Operand>
void multiply(const Padded<T>& a, const Operand& b, Index cols, Padded<T>& out, const Job& job) {
  out.resize(a.rows(), cols);
  if (cols == 0) return;
  const Index step = (b.panels() + 3 * job.threads() - 1) / (3 * job.threads()) * 3;
  // With few rows the time goes on reading b.
  const Index work = std::max<Index>(a.rows(), 8) * a.cols() * simd::panel<float>;
  job.for_ranges(b.panels(), std::min<Index>(step, a.rows() > 500 ? 12 : 96), real(work),
                 [&](Index first, Index panels, int) {
                   products<T>().multiply(a.left(), b.right(first),
                                          {out.row(0) + first * simd::panel<T>, out.stride()},
                                          a.rows(), a.cols(), panels, false);
                 });
}

template <class T>
void multiply(const Padded<T>& a, const Padded<T>& b, Padded<T>& out, const Job& job = {}) {
  multiply(a, b, b.cols(), out, job);
}

/// out (i, j) = row i of a times vector j of b.
inline void multiply(const Padded<float>& a, const Packed& b, Padded<float>& out,
                     const Job& job = {}) {
  multiply(a, b, b.count(), out, job);
}

/// The same for a lower triangular b, whose vector j ends at element j.
inline void multiply_lower(const Padded<float>& a, const Packed& b, Padded<float>& out,
                           const Job& job) {
  out.resize(a.rows(), b.count());
  job.for_ranges(
      b.panels(), b.panels() > 12 ? 6 : 3, real(a.rows() * b.depth() * Packed::lanes) / 2,
      [&](Index first, Index panels, int) {
        products<float>().multiply(
            a.left(), b.right(first), {out.row(0) + first * Packed::lanes, out.stride()}, a.rows(),
            std::min(b.depth(), (first + panels) * Packed::lanes), panels, false);
      });
}

/// The lower triangle of out += a a^T.
template <class T>
void add_gram(const Padded<T>& a, Padded<double>& out, const Job& job = {}) {
  job.for_ranges(a.rows(), a.rows() > 100 ? 20 : 10, real(a.rows() * a.cols()),
                 [&](Index i, Index height, int) {
                   products<T>().add_dots(a.in(i), a.in(), out.out(i), height, i + height,
                                          a.padded_cols());
                 });
}

/// Rows `col` to `col + width` of a^T a, as far as the diagonal.
template <class T>
void scatter_strip(const Padded<T>& a, Index col, Index width, simd::Rows<T> out, bool add) {
  products<T>().multiply({a.row(0) + col, 1, a.stride()}, a.right(), out, width, a.rows(),
                         panels_for<T>(col + width), add);
}

/// The sum of squares of a symmetric matrix given by its lower triangle.
inline double symmetric_energy(const Padded<double>& lower) {
  double total = 0;
  for (Index i = 0; i < lower.rows(); ++i) {
    total += 2 * lower.view().row(i).head(i).squaredNorm() + lower.row(i)[i] * lower.row(i)[i];
  }
  return total;
}

}  // namespace softspan
