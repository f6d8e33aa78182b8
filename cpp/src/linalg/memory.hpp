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

}  // namespace softspan
