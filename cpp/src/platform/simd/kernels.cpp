// Compiled once for each instruction set, which SOFTSPAN_ISA names. It must use no inline function
// of another header: the linker could pick this file's copy for a processor that cannot run it.
#include "platform/simd/kernels.hpp"

#include "support/routes.hpp"

namespace softspan::simd {
namespace {

// clang-format off
#include "platform/simd/vector.inl"
#include "platform/simd/products.inl"
#include "platform/simd/dots.inl"
#include "platform/simd/elementwise.inl"
#include "platform/simd/eigenproblem.inl"
#include "platform/simd/jacobi.inl"
// clang-format on

}  // namespace

extern const Kernels SOFTSPAN_ISA;
const Kernels SOFTSPAN_ISA = {
    SOFTSPAN_ISA_NAME,
    {multiply<float>, add_dots<float>},
    {multiply<double>, add_dots<double>},
    {multiply<std::int32_t>, nullptr},
    to_bytes,
    scaled_column_energy,
    column_energy,
    segment_max,
    kernel_values,
    signed_kernel_values,
    {widen<std::uint8_t, std::uint8_t>, widen<std::uint16_t, std::uint16_t>,
     widen<float, std::uint32_t>, widen<double, std::uint64_t>},
    narrow,
    restore,
    tridiagonalize,
    group,
    bisect,
    eigenvectors,
    relate_reflectors,
    reflect,
    orthogonalize,
};

}  // namespace softspan::simd
