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

/// Calls part(work, i) for each i below `parts`, on any of the caller's threads.
struct Sharing {
  static constexpr int parts = 4;
  const void* caller;
  void (*run)(const void* caller, void (*part)(const void* work, int i), const void* work);
};

template <class T>
struct Products {
  /// c (rows, panels * panel) = a b, or c += a b.
  void (*multiply)(Left<T> a, Right<T> b, Rows<T> c, Index rows, Index depth, Index panels,
                   bool add);
  /// c (rows, cols) += a b^T over `depth` columns, a whole number of panels. Row i may stop at
  /// column i + diagonal.
  void (*add_dots)(Rows<const T> a, Rows<const T> b, Rows<double> c, Index rows, Index cols,
                   Index depth, Index diagonal);

  /// LAPACK's sytrd ('U') on the lower triangle of a row-major matrix whose sides are padded with
  /// zeros to whole panels. `scratch` holds 3 + Sharing::parts such rows.
  void (*tridiagonalize)(Rows<T> a, Index order, T* diagonal, T* beside, T* tau, T* scratch,
                         Sharing sharing);
  /// Readies the reflectors, whose leading ones must be written out, for reflect: fills `overlaps`
  /// (order, reflector_block) with their products within each block.
  void (*relate_reflectors)(Rows<T> a, Index order, T* overlaps);
  /// Applies the reflectors to the first `count` columns of z (order, group).
  void (*reflect)(Rows<const T> a, const T* tau, const T* overlaps, Index order, Index count, T* z);
  Index group;
};

constexpr Index reflector_block = 16;

/// A vector in 16-bit integers is a run of blocks of 32-bit words: the float that one unit is
/// worth, and then `block` values, two to a word. The last block may be shorter. Shorter blocks are
/// more precise, and slower.
constexpr Index longest_block = 256;

/// Like Products::multiply, with `depth` in words.
struct Integers {
  /// The steps must be 1 in a, and a panel in b. It may fill c on to the end of a panel.
  void (*multiply_shorts)(Left<std::int32_t> a, Right<std::int32_t> b, Rows<float> c, Index rows,
                          Index depth, Index cols, Index block);
  /// On words of four bytes: signed in a, and 128 too great in b.
  void (*multiply_bytes)(Left<std::int32_t> a, Right<std::int32_t> b, Rows<std::int32_t> c,
                         Index rows, Index depth, Index panels, bool add);
  int byte_bias;  ///< how much of that 128 stays in the products
};

/// A vector in signed bytes.
struct Rounded {
  float scale;  ///< what one unit is worth
  float error;  ///< squared
  std::int32_t total;
};

/// Of a vector. The energy is not finite if any value is not.
struct Extent {
  float energy;  ///< the squared norm
  float peak;    ///< the greatest magnitude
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

  /// Rounds a vector, a whole number of panels, to 16-bit integers.
  void (*to_shorts)(const float* vector, Index depth, Index block, std::int32_t* words);
  /// The same for a panel of interleaved vectors, of any depth.
  void (*panel_to_shorts)(const float* values, Index depth, Index block, std::int32_t* words);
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

  /// out = exp(2 sign x - shifts), and `opposite` likewise for -sign, for `count` values, a whole
  /// number of panels. `shifts` may be null. Returns the greatest magnitude in x; past 20 out is of
  /// no use.
  float (*signed_exponentials)(const float* x, float sign, const float* shifts, Index count,
                               float* out, float* opposite);
  /// Like signed_kernel_values, for the RBF kernel as a product: k(x - y, s) is x_factors[s]
  /// y_factors(s, y) scales[y]. The factors for -s follow those for s, from a whole number of
  /// panels on.
  void (*factored_kernel_values)(const float* x_factors, const float* y_factors,
                                 const float* scales, Index count, Rows<float> even, float* odd);

  /// Reads consecutive values of each Scalar, however aligned. Returns the greatest magnitude,
  /// which is not finite if any value is not.
  double (*widen[4])(const void* in, Index count, double* out);
  /// out = (x - origin) * scale. Returns the squared norm of out.
  double (*narrow)(const double* x, const double* origin, double scale, Index count, float* out);
  /// out = x * scale - origin, for each Scalar that a float holds, however aligned.
  Extent (*shift[3])(const void* x, float scale, const float* origin, Index count, float* out);
  /// out = x * scale + origin. Returns the greatest magnitude, as `widen` does.
  double (*restore)(const float* x, double scale, const double* origin, Index count, double* out);
  /// Of each column: the sum of its values, and of their squares.
  void (*column_moments)(Rows<const float> a, Index rows, Index cols, double* sums,
                         double* squares);
  double (*squared_norm)(const float* x, Index count);

  /// Eigenvalues `first` to `first + count`, counted from the greatest: at most twice.group.
  void (*bisect)(Tridiagonal t, Index first, Index count, double* values);
  /// Unit eigenvectors of well-separated eigenvalues, as the columns of z (order, group). `scratch`
  /// is twice that size.
  void (*eigenvectors)(Tridiagonal t, const double* values, Index count, double* z,
                       double* scratch);

  /// One-sided Jacobi on a panel of matrices at once, held as a(vector, element, matrix): rotates
  /// `count` vectors of `total` elements until their first `length` elements are orthogonal.
  void (*orthogonalize)(double* a, Index count, Index length, Index total);
};

/// What the others are tested against.
extern const Integers portable_integers;

struct Processor {
  const Kernels& kernels;
  const Integers& integers;
  bool shorts_pay;  ///< 16-bit products are faster than floats'
  bool bytes_pay;
};

/// The fastest that this processor runs, up to the set named by the variable SOFTSPAN_SIMD.
const Processor& processor();
const Kernels& kernels();

}  // namespace softspan::simd
