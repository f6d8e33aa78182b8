// Choosing the training sets that Auto is validated on.
#pragma once

#include "methods/description.hpp"

namespace softspan {

constexpr Index fewest_held_out = 8;

/// What is held out as one: a family of copies or overlapping windows, or else a set.
struct Units {
  std::vector<Index> of_set;  ///< its first set
  Index count = 0;
  bool honest = true;  ///< false if sets stand in for families, since most classes have only one

  explicit Units(const Lesson& lesson);
};

/// The sets in a random order in which the classes take turns, and each set's turn in its class,
/// which the sets of a family share.
struct Turns {
  std::vector<Index> order;
  std::vector<Index> turn;
  std::vector<Index> families;  ///< of each class

  Turns(const Classes& classes, const std::vector<Index>& family, Chance& chance);
};

/// The sets of one in `every` of the families that have a classmate, or none if those are too few
/// to judge by.
std::vector<Index> hold_out(const Classes& classes, const Turns& turns,
                            const std::vector<Index>& landmarks, Index every, Chance& chance);

}  // namespace softspan
