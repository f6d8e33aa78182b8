// Training sets that show the same moment: copies, noisy copies and overlapping windows. One must
// not be judged by a model that has seen another.
#pragma once

#include "methods/description.hpp"

namespace softspan {

/// For each set, the first of its class's sets that are joined to it by shared frames.
std::vector<Index> families_of(const Lesson& lesson);

}  // namespace softspan
