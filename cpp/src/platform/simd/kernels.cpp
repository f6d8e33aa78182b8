// Compiled once for each instruction set, which SOFTSPAN_ISA names. It must use no inline function
// of another header: the linker could pick this file's copy for a processor that cannot run it.
#include "platform/simd/kernels.hpp"

#include <cmath>
#include <cstring>

#include "platform/compiler.hpp"
#include "support/routes.hpp"

namespace softspan::simd {
namespace {

// clang-format off
#include "platform/simd/vector.inl"
#include "platform/simd/products.inl"
#include "platform/simd/dots.inl"
#include "platform/simd/elementwise.inl"
#include "platform/simd/rounding.inl"
#include "platform/simd/reduction.inl"
#include "platform/simd/eigenproblem.inl"
#include "platform/simd/jacobi.inl"
// clang-format on

template <class T>
constexpr Products<T> products_of = {multiply<FloatForm<T>>, add_dots<T>, tridiagonalize<T>,
                                     relate_reflectors<T>,   reflect<T>,  group_of<T>};

}  // namespace

extern const Kernels SOFTSPAN_ISA;
const Kernels SOFTSPAN_ISA = {
    SOFTSPAN_ISA_NAME,
    products_of<float>,
    products_of<double>,
    to_shorts,
    panel_to_shorts,
    to_bytes,
    scaled_column_energy,
    column_energy,
    segment_max,
    kernel_values,
    signed_kernel_values,
    signed_exponentials,
    factored_kernel_values,
    {widen<std::uint8_t, std::uint8_t>, widen<std::uint16_t, std::uint16_t>,
     widen<float, std::uint32_t>, widen<double, std::uint64_t>},
    narrow,
    {shift<std::uint8_t>, shift<std::uint16_t>, shift<float>},
    restore,
    column_moments,
    squared_norm,
    bisect,
    eigenvectors,
    orthogonalize,
};

}  // namespace softspan::simd
