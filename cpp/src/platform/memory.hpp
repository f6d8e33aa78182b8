#pragma once

#include <cstdlib>
#include <memory>

namespace softspan {

struct Release {
  std::size_t mapped_bytes;  ///< 0 for memory from the heap
  void operator()(void* memory) const;
};
using Memory = std::unique_ptr<void, Release>;

/// Aligned for the kernels. Throws std::bad_alloc.
Memory allocate_aligned(std::size_t bytes);

/// Whether a limit on address space or data is so near that a BLAS work buffer or a new thread
/// might not fit. Neither failure can be caught: OpenBLAS retries for ever, and the loader aborts.
bool address_space_is_short();

}  // namespace softspan
