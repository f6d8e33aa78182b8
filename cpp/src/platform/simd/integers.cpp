// Products of 16-bit and 8-bit integers. Compiled once for each instruction set that has its own
// instructions for them, under the same rule as kernels.cpp.
#include <cmath>
#include <cstring>

#include "platform/simd/kernels.hpp"
#include "support/routes.hpp"

#if defined(SOFTSPAN_NATIVE_LANES) && defined(__aarch64__)
#include <arm_neon.h>
#elif defined(SOFTSPAN_NATIVE_LANES)
#include <immintrin.h>
#endif

namespace softspan::simd {
namespace {

// clang-format off
#include "platform/simd/vector.inl"
#include "platform/simd/products.inl"
// clang-format on

// Adds to each lane the products of the two 16-bit halves of `pair` with those of its word.
SOFTSPAN_INLINE Words add_pairs(Words total, std::int32_t pair, Words column) {
#if defined(SOFTSPAN_NATIVE_LANES) && defined(__AVX512VNNI__)
  return as<Words>(
      _mm512_dpwssd_epi32(as<__m512i>(total), as<__m512i>(column), _mm512_set1_epi32(pair)));
#elif defined(SOFTSPAN_NATIVE_LANES) && defined(__AVX2__)
  return total + as<Words>(_mm256_madd_epi16(as<__m256i>(column), _mm256_set1_epi32(pair)));
#elif defined(SOFTSPAN_NATIVE_LANES) && defined(__aarch64__)
  const int16x4_t halves = vreinterpret_s16_s32(vdup_n_s32(pair));
  total = vmlal_lane_s16(total, vmovn_s32(column), halves, 0);
  return vmlal_lane_s16(total, vshrn_n_s32(column, 16), halves, 1);
#else
  const Words low = ((column & 0xffff) ^ 0x8000) - 0x8000;
  return total + low * std::int32_t{static_cast<std::int16_t>(pair)} +
         (column >> 16) * (pair >> 16);
#endif
}

// The same for four bytes, signed in `four`. The column's are 128 too great, and `byte_bias` of
// that stays in the sums.
#if defined(SOFTSPAN_NATIVE_LANES) && defined(__ARM_FEATURE_DOTPROD)
constexpr int byte_bias = 0;
SOFTSPAN_INLINE Words add_fours(Words total, std::int32_t four, Words column) {
  return vdotq_lane_s32(total, as<int8x16_t>(column ^ ~0x7f7f7f7f),
                        vreinterpret_s8_s32(vdup_n_s32(four)), 0);
}
#else
constexpr int byte_bias = 128;
SOFTSPAN_INLINE Words add_fours(Words total, std::int32_t four, Words column) {
#if defined(SOFTSPAN_NATIVE_LANES) && defined(__AVX512VNNI__)
  return as<Words>(
      _mm512_dpbusd_epi32(as<__m512i>(total), as<__m512i>(column), _mm512_set1_epi32(four)));
#else
  // Too slow to be chosen, but it lets any processor test the screen in bytes.
  for (int bit = 0; bit < 32; bit += 8)
    total += std::int32_t{static_cast<std::int8_t>(four >> bit)} * (column >> bit & 255);
  return total;
#endif
}
#endif

template <bool Shorts>
struct IntegerForm {
  using Element = std::int32_t;
  using Result = std::conditional_t<Shorts, float, std::int32_t>;
  using Total = Words;
  static constexpr bool scaled = Shorts;
  static constexpr int rows = vector_bytes == 64 ? 8 : 6;  // NEON needs registers to unpack in
  static SOFTSPAN_INLINE void add(Words& total, std::int32_t factor, Words column) {
    total = Shorts ? add_pairs(total, factor, column) : add_fours(total, factor, column);
  }
};

void multiply_shorts(Left<std::int32_t> a, Right<std::int32_t> b, Rows<float> c, Index rows,
                     Index depth, Index cols, Index block) {
  multiply_in<IntegerForm<true>>(1 + block / 2, a, b, c, rows, depth, cols, false);
}

}  // namespace

extern const Integers SOFTSPAN_INTEGERS;
const Integers SOFTSPAN_INTEGERS = {multiply_shorts, multiply<IntegerForm<false>>, byte_bias};

}  // namespace softspan::simd
