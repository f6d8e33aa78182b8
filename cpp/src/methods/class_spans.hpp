// Lines 1 to 6 of Algorithm 1: each class's representative vectors.
#pragma once

#include "methods/training.hpp"

namespace softspan {

/// The weighted bases that stand for a class: one a set, or with `mono` one of all its frames.
Matrix class_bases(const Subspaces& sets, Index class_index, Weighting weighting, const Job& job);

/// Every class's vectors, from the training's cache where it has them.
std::vector<const Matrix*> class_spans(const Subspaces& sets, Weighting weighting);

}  // namespace softspan
