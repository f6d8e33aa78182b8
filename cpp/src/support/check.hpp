// Errors that name their cause.
#pragma once

#include <initializer_list>
#include <string>
#include <type_traits>

#include "softspan/frames.hpp"

namespace softspan {

/// Text for a message, the same under every locale.
std::string describe(double value);
std::string describe_shape(const std::vector<Index>& shape);
std::vector<Index> shape_of(const Frames& frames);
inline std::string describe_shape(const Frames& frames) { return describe_shape(shape_of(frames)); }

template <class... Parts>
std::string text(const Parts&... parts) {
  std::string joined;
  const auto append = [&joined](const auto& part) {
    using Part = std::decay_t<decltype(part)>;
    if constexpr (std::is_integral_v<Part>) {
      joined += std::to_string(part);
    } else if constexpr (std::is_floating_point_v<Part>) {
      joined += describe(part);
    } else {
      joined += part;
    }
  };
  (append(parts), ...);
  return joined;
}

template <class Error = InputError, class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) throw Error(text(message...));
}

template <class Container>
Index length(const Container& container) {
  return static_cast<Index>(container.size());
}

/// Whether an address-space limit is so near that a BLAS work buffer or a new thread might not fit.
/// Neither failure can be caught: OpenBLAS retries for ever, and the loader aborts.
bool address_space_is_short();

/// Refuses work that would hold more than limits::memory bytes.
void require_memory(double bytes, const char* what, const char* advice);

}  // namespace softspan
