#include <cstdlib>
#include <string_view>

#include "platform/simd/kernels.hpp"

namespace softspan::simd {

extern const Kernels portable, avx2, avx512;

namespace {
const Kernels& fastest() {
#ifdef SOFTSPAN_X86_KERNELS
  const char* variable = std::getenv("SOFTSPAN_SIMD");
  const std::string_view ceiling = variable != nullptr ? variable : "";
  if (ceiling != "portable" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    const bool wide = __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512vl");
    return wide && ceiling != "avx2" ? avx512 : avx2;
  }
#endif
  return portable;
}
}  // namespace

const Kernels& kernels() {
  static const Kernels& chosen = fastest();
  return chosen;
}

bool has_byte_products() {
#ifdef SOFTSPAN_X86_KERNELS
  return &kernels() == &avx512 && __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

}  // namespace softspan::simd
