// The cost model, which chooses routes and decides where threads pay. A cost is a time, in float32
// multiplications of a large product. No result depends on these beyond rounding.
#pragma once

namespace softspan::cost {

constexpr double thread = 1e7;  ///< the least work for a thread: twice what starting one takes
constexpr double cache_bytes = 24 << 20;  ///< what a last-level cache is taken to hold
constexpr double cached_byte = 1.5;
constexpr double distant_byte = 3;
constexpr double reading = 20;   ///< a frame's value
constexpr double copying = 100;  ///< a value into new memory, in another type or layout
constexpr double kernel_value = 40;
constexpr double comparing = 10;      ///< a pair of frames' score with the best
constexpr double eigenpair = 50'000;  ///< of a set's eigenproblem
constexpr double reduction = 10;      ///< of that problem, times its order cubed

// The gallery, by products of bases.
constexpr double squaring = 3;     ///< a product
constexpr double pair = 200;       ///< summing a pair's squares
constexpr double small_svd = 200;  ///< times the rank cubed
// By operators.
constexpr double unpacking = 50;       ///< a value of a basis
constexpr double operator_value = 10;  ///< writing one
constexpr double operator_dot = 1.6;   ///< a multiplication of two
constexpr double operator_pair = 100;
// By the screen.
constexpr double byte_product = 0.25;
constexpr double screened_share = 1.0 / 3;  ///< of a query's rows, taken after the first step
constexpr double unscaling = 6;             ///< a product
constexpr double orthogonal_rows = 2000;    ///< of a query, times its rank squared
constexpr double bounding = 1000;           ///< a set

// Where two routes of training cross, for n rows of d features.
constexpr int filter_rows = 300;      ///< the filter: n above this,
constexpr int filter_ratio = 4;       ///< and above this times d
constexpr int update_fixed = 18'000;  ///< rank-one updates: n^2 above d times this,
constexpr int update_feature = 130;   ///< plus d^2 times this; fitted for d of 12 to 256
constexpr int cached_order = 1400;    ///< past it, LAPACK's blocked reduction

}  // namespace softspan::cost
