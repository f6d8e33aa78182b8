// Products of one set's size, through the SIMD kernels: no allocation, no BLAS threads.
#pragma once

#include "linalg/packed.hpp"
#include "platform/job.hpp"

namespace softspan {

template <class T>
const simd::Products<T>& products() {
  if constexpr (std::is_same_v<T, float>) {
    return simd::kernels().single;
  } else {
    return simd::kernels().twice;
  }
}

/// Shares out the panels of a product's right side: calls part(first panel, panels, worker).
template <class Part>
void share_panels(Index rows, Index depth, Index panels, const Job& job, const Part& part) {
  // Whole tiles of three panels, unless that would leave a thread far less to do.
  const Index unit = panels > 12 * job.threads() ? 1 : 3;
  const Index step = (panels + unit * job.threads() - 1) / (unit * job.threads()) * unit;
  // With few rows the time goes on reading that side.
  const Index work = std::max<Index>(rows, 8) * depth * simd::panel<float>;
  job.for_ranges(panels, std::min<Index>(step, rows > 500 ? 12 : 96), real(work), part);
}

/// out = a b, for some rows of a and some panels of b, on one thread.
template <class T>
void multiply(const Padded<T>& a, Index first, Index rows, simd::Right<T> b, Index panels,
              Padded<T>& out) {
  out.resize(rows, panels * simd::panel<T>);
  products<T>().multiply(a.left(first), b, out.out(), rows, a.cols(), panels, false);
}

/// The rows of a matrix from one on, as a product's right side.
template <class T>
struct RowsFrom {
  const Padded<T>& matrix;
  Index first;

  Index panels() const { return matrix.panels(); }
  simd::Right<T> right(Index panel) const {
    return {matrix.row(first) + panel * simd::panel<T>, simd::panel<T>, matrix.stride()};
  }
};

/// out = a b, for a Padded or Packed b of `cols` columns.
template <class T, class Operand>
void multiply(const Padded<T>& a, const Operand& b, Index cols, Padded<T>& out, const Job& job) {
  out.resize(a.rows(), cols);
  if (cols == 0) return;
  share_panels(a.rows(), a.cols(), b.panels(), job, [&](Index first, Index panels, int) {
    products<T>().multiply(a.left(), b.right(first),
                           {out.row(0) + first * simd::panel<T>, out.stride()}, a.rows(), a.cols(),
                           panels, false);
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

/// Shares out a lower triangle, whose vector j ends at element j, in pieces narrow enough to skip
/// most of its zeros: calls part(first panel, panels, depth).
template <class Part>
void share_lower_panels(Index rows, Index depth, Index panels, const Job& job, const Part& part) {
  job.for_ranges(panels, panels > 12 ? 6 : 3,
                 real(std::max<Index>(rows, 8) * depth * Packed::lanes) / 2,
                 [&](Index done, Index count, int) {
                   const Index first = panels - done - count;  // the longest go first
                   part(first, count, std::min(depth, (first + count) * Packed::lanes));
                 });
}

inline void multiply_lower(const Padded<float>& a, const Packed& b, Padded<float>& out,
                           const Job& job) {
  out.resize(a.rows(), b.count());
  share_lower_panels(
      a.rows(), b.depth(), b.panels(), job, [&](Index first, Index panels, Index depth) {
        products<float>().multiply(a.left(), b.right(first),
                                   {out.row(0) + first * Packed::lanes, out.stride()}, a.rows(),
                                   depth, panels, false);
      });
}

/// The lower triangle of out += a a^T, over a depth of whole panels.
template <class T>
void add_gram(simd::Rows<const T> a, Index rows, Index depth, Padded<double>& out, const Job& job) {
  const Index strip = job.threads() == 1 ? 60 : rows > 100 ? 30 : 15;
  job.for_ranges(rows, strip, real(rows * depth), [&](Index i, Index height, int) {
    products<T>().add_dots({a.data + i * a.stride, a.stride}, a, out.out(i), height, i + height,
                           depth, i);
  });
}
template <class T>
void add_gram(const Padded<T>& a, Padded<double>& out, const Job& job = {}) {
  add_gram(a.in(), a.rows(), a.padded_cols(), out, job);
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
