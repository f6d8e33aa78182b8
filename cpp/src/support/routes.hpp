// A route is one of several ways to the same result. Every choice between routes is made here, so
// that a test can force one and see that it ran.
#pragma once

#include <limits>

#include "softspan/common.hpp"

// clang-format off
#define SOFTSPAN_ROUTES(X) \
  X(plain_product) X(sparse_product) X(float_products) X(short_products) \
  X(cached_reduction) X(blocked_reduction) X(separate_vectors) X(clustered_vectors) \
  X(unit_rows) X(dense_solve) X(whole_rows) X(merged_rows) \
  X(single_solve) X(double_solve) X(eigenvectors) X(complement) X(filter) \
  X(gram) X(scatter) X(double_gram) X(single_gram) X(whole_basis) X(deflated_basis) \
  X(bases) X(operators) X(screen) X(stored_operators) X(made_operators) \
  X(plain_screen) X(byte_screen) X(lone_bounds) X(group_bounds) \
  X(every_frame) X(class_race) X(kept_products) X(fresh_window)
// clang-format on

namespace softspan {

enum class Route : std::uint8_t { SOFTSPAN_ROUTES(SOFTSPAN_ENUMERATOR) };

/// The cost of a route that would not give the result.
constexpr double closed = std::numeric_limits<double>::infinity();

struct Offer {
  Route route;
  double cost;
};

/// The first of the cheapest, unless an open one is forced.
Route choose(std::initializer_list<Offer> offers);
/// The same for two open routes: whether it is `route`.
bool takes(bool pays, Route route, Route otherwise);
bool is_forced(Route route);

/// For tests, and for the whole process: forces the routes whose bits are set, wherever they are
/// open, and returns those taken since the last call. With no bit set nothing is forced or
/// recorded.
std::uint64_t force_routes(std::uint64_t routes);
constexpr std::uint64_t bit(Route route) { return 1ULL << static_cast<unsigned>(route); }

}  // namespace softspan
