// Line 4 of Algorithm 1 is cubic in a class's basis vectors, up to several times the features. Yet
// the light vectors, and the sets past the first several dozen, change few answers.
#pragma once

#include "methods/subspaces.hpp"

namespace softspan {

/// The basis vectors that a class is learned from; 0 for all.
Index choose_class_vectors(const Subspaces& sets);

/// Shortens each set's descending weights, some to nothing, until about `most` are left.
void thin_out(std::vector<Vector>& weights, Index most, Index m);

}  // namespace softspan
