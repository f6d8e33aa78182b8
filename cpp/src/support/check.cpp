#include "support/check.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <locale>
#include <sstream>

namespace softspan {

std::string describe(double value) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << value;
  return out.str();
}

std::string describe_shape(const std::vector<Index>& shape) {
  std::string joined;
  for (const Index side : shape) joined += text(joined.empty() ? "" : "x", side);
  return joined;
}

std::vector<Index> shape_of(const Frames& frames) {
  return {frames.shape.begin(),
          frames.shape.begin() + std::clamp(frames.axes, 0, Frames::max_axes)};
}

bool address_space_is_short() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return false;
  constexpr std::size_t room = 136 << 20;  // OpenBLAS's buffer takes 32 to 128 MiB, by build
  void* probe = mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return probe == MAP_FAILED || munmap(probe, room) != 0;
}

void require_memory(double bytes, const char* what, const char* advice) {
  require(bytes <= static_cast<double>(limits::memory), what, " would take ", bytes / (1 << 30),
          " GiB, past the limit of ", limits::memory >> 30, " GiB: ", advice);
}

}  // namespace softspan
