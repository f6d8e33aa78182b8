#include "support/routes.hpp"

#include <algorithm>
#include <atomic>

namespace softspan {
namespace {
std::atomic<std::uint64_t> forced{0};
std::atomic<std::uint64_t> taken{0};
}  // namespace

bool is_forced(Route route) { return (forced & bit(route)) != 0; }

Route choose(std::initializer_list<Offer> offers) {
  const auto price = [](Offer one) {
    return one.cost < closed && is_forced(one.route) ? -1 : one.cost;
  };
  const Route route = std::min(offers, [&](Offer a, Offer b) { return price(a) < price(b); }).route;
  if (forced != 0) taken |= bit(route);
  return route;
}

bool takes(bool pays, Route route, Route otherwise) {
  return choose({{route, pays ? 0.0 : 2.0}, {otherwise, 1}}) == route;
}

std::uint64_t force_routes(std::uint64_t routes) {
  forced = routes;
  return taken.exchange(0);
}

}  // namespace softspan
