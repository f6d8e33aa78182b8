#pragma once

#include <cstdlib>
#include <memory>

namespace softspan {

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

/// Memory for Free, aligned for the kernels. Throws std::bad_alloc.
void* allocate_aligned(std::size_t bytes);

/// Throws std::bad_alloc if an address-space limit leaves no room for a BLAS work buffer. OpenBLAS
/// would retry for ever.
void require_blas_room();

}  // namespace softspan
