// Choosing a subspace method's unset parameters; docs/methods.md states the procedure. Each
// function writes what it chose into the training's options.
#pragma once

#include "methods/subspaces.hpp"
#include "methods/trial.hpp"

namespace softspan {

constexpr Index greatest_automatic_m = 5;
/// m = "auto" for data of that rank.
constexpr Index automatic_m(Index rank) {
  return std::clamp<Index>((rank + 2) / 4, 1, greatest_automatic_m);
}

/// `standardize`, and the transform that it stands for.
SetTransform choose_standardize(const Training& training);
/// Whether a few columns of the rows show a rank too high to lower m, and whether the leading rows
/// of so many sets could.
bool has_high_rank(const KeptSets& factors);
bool could_show_high_rank(Index sets, Index dimensions);
/// The rank of the sets if they crowd a smaller space than the features', else the feature count.
Index crowded_rank(const KeptSets& factors, Index dimensions);
/// `m` for learning. Returns it lowered to the directions that stand above the sets' noise.
Index choose_m(const Subspaces& sets);
/// `match_m`, `query_m` and `normalize`, from the factors in the space where they will be matched.
void choose_matching(const Subspaces& sets, const KeptSets& factors);

}  // namespace softspan
