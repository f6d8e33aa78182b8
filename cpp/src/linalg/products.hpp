// Products of one set's size, through the SIMD kernels: no allocation, no BLAS threads.
#pragma once

#include "linalg/matrix.hpp"

namespace softspan {

template <class T>
const simd::Products<T>& products() {
  if constexpr (std::is_same_v<T, float>) {
    return simd::kernels().single;
  } else {
    return simd::kernels().twice;
  }
}

/// out = a b.
template <class T>
void multiply(const Block<T>& a, const Block<T>& b, Block<T>& out) {
  out.resize(a.rows(), b.cols());
  products<T>().multiply(a.left(), b.right(), out.out(), a.rows(), a.cols(), b.panels(), false);
}

/// out (i, j) = row i of a times vector j of b.
inline void multiply(const Block<float>& a, const Packed& b, Block<float>& out) {
  out.resize(a.rows(), b.count());
  products<float>().multiply(a.left(), b.right(), out.out(), a.rows(), a.cols(), b.panels(), false);
}

/// The lower triangle of out += a a^T, for `count` rows of a from `first` on.
template <class T>
void add_gram(const Block<T>& a, Index first, Index count, Block<double>& out) {
  const Index strip = count > 100 ? 30 : 10;
  for (Index i = 0; i < count; i += strip) {
    const Index height = std::min(strip, count - i);
    products<T>().add_dots(a.in(first + i), a.in(first), out.out(i), height, i + height,
                           a.padded_cols());
  }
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
