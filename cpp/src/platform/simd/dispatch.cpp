#include <cstdlib>
#include <string_view>

#include "platform/simd/kernels.hpp"

namespace softspan::simd {

extern const Kernels portable;
extern const Kernels avx2;
extern const Kernels avx512;

namespace {

struct Choice {
  const char* name;
  const Kernels* kernels;
};

Choice choose() {
#ifdef SOFTSPAN_X86_KERNELS
  const char* variable = std::getenv("SOFTSPAN_SIMD");
  const std::string_view ceiling = variable != nullptr ? variable : "";
  if (ceiling != "portable" && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (ceiling != "avx2" && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
      return {"avx512", &avx512};
    }
    return {"avx2", &avx2};
  }
#endif
  return {"portable", &portable};
}

const Choice& choice() {
  static const Choice chosen = choose();
  return chosen;
}

}  // namespace

const Kernels& kernels() { return *choice().kernels; }
const char* instruction_set() { return choice().name; }

bool has_byte_products() {
#ifdef SOFTSPAN_X86_KERNELS
  return &kernels() == &avx512 && __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

}  // namespace softspan::simd
