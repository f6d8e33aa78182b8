// gMSM, by which every subspace method classifies once it has its view.
#pragma once

#include "methods/subspaces.hpp"

namespace softspan {

/// Algorithm 2. With no head it ends in the paper's k-NN.
Trained gmsm(const Setting& setting, SubspaceView view, std::unique_ptr<const Head> head = {});

/// For a row: Algorithm 2 with no projection, and read with or without one.
Trained train_unprojected(const Training& training);
template <bool Projected>
Trained read_gmsm(const Saved& saved) {
  return gmsm(saved, read_view(saved, Projected));
}

}  // namespace softspan
