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

InputError::InputError(std::optional<Index> set_index, std::optional<Index> frame_index,
                       const std::string& cause)
    : InputError((frame_index ? text(set_index ? text("set ", *set_index, ", ") : "", "frame ",
                                     *frame_index, ": ")
                  : set_index ? text("set ", *set_index, " ")
                              : "the set ") +
                 cause) {
  set = set_index;
  frame = frame_index;
  cause_start_ = std::string_view(what()).size() - cause.size();
}

void require_order(Index order) {
  require(order <= limits::matrix_order, "this needs an eigenproblem of order ", order,
          ", past the limit of ", limits::matrix_order,
          ": use fewer features, or fewer frames or sets");
}

void require_memory(double bytes, const char* what, const char* advice) {
  require(bytes <= real(limits::memory), what, " would take ", bytes / (1 << 30),
          " GiB, past the limit of ", limits::memory >> 30, " GiB: ", advice);
}

}  // namespace softspan
