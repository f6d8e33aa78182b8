// The hot loops, compiled once for each instruction set and chosen at run time.
//
// Matching multiplies a few rows by a matrix that never changes. BLAS would repack that matrix on
// every call and thread by a process-wide setting; these kernels do neither.
#pragma once

#include <cstddef>
#include <cstdint>

namespace softspan::simd {

using Index = std::ptrdiff_t;

constexpr Index panel_bytes = 64;
/// Columns in a panel. Rows are padded with zeros to whole panels.
template <class T>
constexpr Index panel = panel_bytes / sizeof(T);

/// A matrix whose element (i, k) is at data[i * row + k * step].
template <class T>
struct Left {
  const T* data;
  Index row;
  Index step;
};

/// A matrix whose element (k, j) is at data[j / panel * across + k * step + j % panel].
template <class T>
struct Right {
  const T* data;
  Index across;
  Index step;
};

template <class T>
struct Rows {
  T* data;
  Index stride;
};

template <class T>
struct Products {
  /// c (rows, panels * panel) = a b, or c += a b.
  void (*multiply)(Left<T> a, Right<T> b, Rows<T> c, Index rows, Index depth, Index panels,
                   bool add);
  /// c (rows, cols) += a b^T over `depth` columns, a whole number of panels.
  void (*add_dots)(Rows<const T> a, Rows<const T> b, Rows<double> c, Index rows, Index cols,
                   Index depth);
};

constexpr Index reflector_block = 16;

/// A vector in signed bytes.
struct Rounded {
  float scale;  ///< what one unit is worth
  float error;  ///< squared
  std::int32_t total;
};

/// A symmetric tridiagonal matrix of norm about 1.
struct Tridiagonal {
  const double* diagonal;
  const double* beside;  ///< beside[i] joins i and i + 1
  Index order;
};

/// k(x, y) from t = x.y and the squared norms.
struct KernelFunction {
  bool radial;  ///< exp(-|x - y|^2), or else (t + offset)^degree
  float offset;
  int degree;
};

struct Kernels {
  const char* instruction_set;
  Products<float> single;
  Products<double> twice;
  /// `multiply` alone, on groups of four bytes, signed in a and unsigned in b.
  Products<std::int32_t> bytes;

  /// Rounds a vector, a whole number of panels, to signed bytes.
  Rounded (*to_bytes)(const float* vector, Index depth, std::int8_t* bytes);
  /// energy[j] = sum over i of ((a(i, j) - offsets[i]) * row_scales[i] * col_scales[j])^2.
  void (*scaled_column_energy)(Rows<const std::int32_t> a, const std::int32_t* offsets,
                               const float* row_scales, const float* col_scales, Index rows,
                               Index panels, float* energy);

  /// energy[j] = sum of squares of column j.
  void (*column_energy)(Rows<const float> a, Index rows, Index panels, float* energy);
  /// out[j] = max of itself and x[i] + shift[i] over starts[j] <= i < starts[j + 1].
  void (*segment_max)(const float* x, const float* shift, const Index* starts, Index segments,
                      float* out);
  /// Turns the products of x with `count` vectors, a whole number of panels, into kernel values.
  void (*kernel_values)(KernelFunction kernel, float x_norm, const float* norms, Index count,
                        float* products);

  /// For a panel of differences x - y and `count` samples s, k(x - y, s) + k(x - y, -s) as rows of
  /// `even` and their difference as rows of `odd`, from the products of x and of each y with s.
  void (*signed_kernel_values)(KernelFunction kernel, const float* x_products,
                               const float* y_products, const float* difference_norms,
                               const float* sample_norms, Index count, Rows<float> even,
                               float* odd);

  /// Reads consecutive values of each Scalar, however aligned. Returns the greatest magnitude,
  /// which is not finite if any value is not.
  double (*widen[4])(const void* in, Index count, double* out);
  /// out = (x - origin) * scale. Returns the squared norm of out.
  double (*narrow)(const double* x, const double* origin, double scale, Index count, float* out);
  /// out = x * scale + origin.
  void (*restore)(const float* x, double scale, const double* origin, Index count, double* out);

  /// LAPACK's dsytrd ('U') on the lower triangle of a row-major matrix whose sides are padded with
  /// zeros to whole panels. `scratch` holds four such rows.
  void (*tridiagonalize)(Rows<double> a, Index order, double* diagonal, double* beside, double* tau,
                         double* scratch);
  /// Eigenpairs handled by one call of the three functions below, at most.
  Index group;
  /// Eigenvalues `first` to `first + count`, counted from the greatest.
  void (*bisect)(Tridiagonal t, Index first, Index count, double* values);
  /// Unit eigenvectors of well-separated eigenvalues, as the columns of z (order, group). `scratch`
  /// is twice that size.
  void (*eigenvectors)(Tridiagonal t, const double* values, Index count, double* z,
                       double* scratch);
  /// Readies the reflectors, whose leading ones must be written out, for reflect: fills `overlaps`
  /// (order, reflector_block) with their products within each block.
  void (*relate_reflectors)(Rows<double> a, Index order, double* overlaps);
  /// Applies the reflectors to z's columns.
  void (*reflect)(Rows<const double> a, const double* tau, const double* overlaps, Index order,
                  Index count, double* z);

  /// One-sided Jacobi on a panel of matrices at once, held as a(vector, element, matrix): rotates
  /// `count` vectors of `total` elements until their first `length` elements are orthogonal.
  void (*orthogonalize)(double* a, Index count, Index length, Index total);
};

/// The fastest that this processor runs, or the set named by the variable SOFTSPAN_SIMD.
const Kernels& kernels();

/// Whether the processor has an instruction for the products of bytes (AVX-512 VNNI).
bool has_byte_products();

}  // namespace softspan::simd
