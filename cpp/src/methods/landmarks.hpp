// A kernel's feature space, as far as some of the training frames span it (Nystrom's method).
#pragma once

#include "methods/training.hpp"
#include "subspace/embedding.hpp"

namespace softspan {

/// Embeds frames by their orthonormal coordinates in that span.
Embedding kernel_space(const Training& training);

/// `count` of the numbers below `total`, ascending, or all of them; the same on every platform.
std::vector<Index> sample_below(Index total, Index count, std::uint32_t seed);

}  // namespace softspan
