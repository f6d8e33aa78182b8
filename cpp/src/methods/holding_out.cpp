#include "methods/holding_out.hpp"

#include <numeric>

#include "methods/families.hpp"

namespace softspan {
namespace {

constexpr Index most_held_out = 500;
constexpr double related_share = 0.025;  // of the sets; fewer copies hardly flatter an estimate

}  // namespace

Units::Units(const Lesson& lesson) : of_set(families_of(lesson)) {
  Eigen::ArrayXi families = Eigen::ArrayXi::Zero(lesson.classes.count());
  for (Index set = 0; set < length(of_set); ++set)
    families[lesson.classes.of_set[set]] += of_set[set] == set ? 1 : 0;
  count = families.sum();
  const bool related = real(count) < (1 - related_share) * real(of_set.size());
  honest = !related || 2 * (families > 1).count() > (lesson.counts().array() > 1).count();
  if (related && honest) return;
  std::iota(of_set.begin(), of_set.end(), 0);
  count = length(of_set);
}

Turns::Turns(const Classes& classes, const std::vector<Index>& family, Chance& chance)
    : order(chance.some(length(family), length(family))),
      turn(order.size(), -1),
      families(classes.count()) {
  std::vector<Index> taken(classes.count());
  std::vector<Index> place(order.size());
  for (const Index set : order) {
    place[set] = taken[classes.of_set[set]]++;
    if (turn[family[set]] < 0) turn[family[set]] = families[classes.of_set[set]]++;
    turn[set] = turn[family[set]];
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return place[a] < place[b]; });
}

std::vector<Index> hold_out(const Classes& classes, const Turns& turns,
                            const std::vector<Index>& landmarks, Index every, Chance& chance) {
  std::vector<Index> held;
  for (const Index set : chance.some(length(turns.turn), length(turns.turn))) {
    if (turns.families[classes.of_set[set]] > 1 && (turns.turn[set] + 1) % every == 0)
      held.push_back(set);
  }
  std::stable_partition(held.begin(), held.end(), [&](Index set) {
    return !std::binary_search(landmarks.begin(), landmarks.end(), set);
  });
  const bool suffice = classes.count() > 1 && length(held) >= fewest_held_out;
  held.resize(suffice ? std::min(length(held), most_held_out) : 0);
  return held;
}

}  // namespace softspan
