#include "linalg/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include "simd/kernels.hpp"

namespace softspan {

void* allocate_aligned(std::size_t bytes) {
  // Streaming through a gallery in 4 KiB pages misses the TLB and stalls the prefetcher at each.
  // Smaller blocks are better off in memory that malloc has used before.
  constexpr std::size_t huge_page = 2 << 20;
  const std::size_t alignment = bytes >= 8 * huge_page ? huge_page : simd::panel_bytes;
  const std::size_t size = (bytes / alignment + 1) * alignment;
  void* memory = std::aligned_alloc(alignment, size);
  if (memory == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (alignment == huge_page) madvise(memory, size, MADV_HUGEPAGE);
#endif
  return memory;
}

void require_blas_room() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
  constexpr std::size_t buffer = 136 << 20;  // OpenBLAS's takes 32 to 128 MiB, by build
  void* probe = mmap(nullptr, buffer, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (probe == MAP_FAILED) throw std::bad_alloc();
  munmap(probe, buffer);
}

}  // namespace softspan
