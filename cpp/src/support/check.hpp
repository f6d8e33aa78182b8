// Errors that name their cause.
#pragma once

#include <string>
#include <type_traits>

#include "softspan/frames.hpp"

namespace softspan {

/// Text for a message, the same under every locale.
std::string describe(double value);
std::string describe_shape(const std::vector<Index>& shape);
std::vector<Index> shape_of(const Frames& frames);

template <class... Parts>
std::string text(const Parts&... parts) {
  std::string joined;
  const auto append = [&joined](const auto& part) {
    using Part = std::decay_t<decltype(part)>;
    if constexpr (std::is_integral_v<Part>) {
      joined += std::to_string(part);
    } else if constexpr (std::is_floating_point_v<Part>) {
      joined += describe(part);
    } else if constexpr (std::is_same_v<Part, Frames>) {
      joined += describe_shape(shape_of(part));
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

template <class Number>
constexpr double real(Number value) {
  return static_cast<double>(value);
}

/// Refuses work that would hold more than limits::memory bytes.
void require_memory(double bytes, const char* what, const char* advice);
/// Refuses an eigenproblem past limits::matrix_order.
void require_order(Index order);

}  // namespace softspan
