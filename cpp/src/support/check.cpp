#include "support/check.hpp"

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

void require_memory(double bytes, const char* what, const char* advice) {
  require(bytes <= static_cast<double>(limits::memory), what, " would take ", bytes / (1 << 30),
          " GiB, past the limit of ", limits::memory >> 30, " GiB: ", advice);
}

}  // namespace softspan
