// Auto's three forms: for one vector a frame, for a network's patches, and for a list of features.
#pragma once

#include "methods/method.hpp"

namespace softspan {

/// Whichever suits the extractor.
Trained train_auto(const Training& training);
Trained read_auto(const Saved& saved);

Trained train_on_patches(const Training& training);
Trained train_each_view(const Training& training);
Trained read_each_view(const Saved& saved);

/// Of each class, with that many sets.
RowVector class_weights(const Training& training, const RowVector& counts);

}  // namespace softspan
