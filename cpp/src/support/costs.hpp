// The cost model, which chooses routes and decides where threads pay. A cost is a time, in float32
// multiplications of a large product. No result depends on these beyond rounding.
#pragma once

namespace softspan::cost {

constexpr double thread = 1e7;  ///< the least work for a thread: twice what starting one takes
constexpr double helper = 1e6;  ///< the same for one that has started
constexpr double cache_bytes = 24 << 20;  ///< what a last-level cache is taken to hold
constexpr double cached_byte = 1.5;
constexpr double distant_byte = 3;
constexpr double reading = 20;   ///< a frame's value
constexpr double copying = 100;  ///< a value into new memory, in another type or layout
constexpr double kernel_value = 40;
constexpr double comparing = 10;      ///< a pair of frames' score with the best
constexpr double eigenpair = 50'000;  ///< of a set's eigenproblem
constexpr double reduction = 10;      ///< of that problem, times its order cubed

constexpr int single_depth = 96;  ///< dimensions, from which a float32 Gram matrix pays

// 16-bit integers, for a matrix of at least this depth and size.
constexpr double short_product = 0.55;
constexpr int short_depth = 96;
constexpr int short_values = 50'000;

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
constexpr int filter_rows = 300;        ///< between the classes, for n above this:
constexpr double complement_ratio = 2;  ///< the complement above this times d,
constexpr double filter_ratio = 4;      ///< and the filter above this
constexpr int dense_rows = 4096;        ///< but above this too, if tau keeps few vectors
constexpr int single_rows = 128;        ///< float32 between the classes: n above this
constexpr int merged_rows = 256;        ///< merging: likewise
constexpr double merging = 2;           ///< a bin into n rows, over solving n rows
constexpr double reduced_bytes = 48e6;  ///< of a matrix; past it, LAPACK's blocked reduction

}  // namespace softspan::cost
