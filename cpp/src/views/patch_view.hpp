// A frame as its patches, each matched with a soft subspace for every class. A frame's score is
// that of its few best patches, so clutter does not count.
#pragma once

#include "views/matcher.hpp"

namespace softspan {

struct PatchView {
  static constexpr Index rank = 16;  ///< of each class's basis

  PatchRow layout;
  Packed white;     ///< lower triangular
  Packed locators;  ///< each class's mean whitened patch, at unit length
  Packed bases;
  RowVector bias;
  /// Frames of empty places: the mean of each one's patches, and all their whitened patches.
  Packed place_means;
  MatrixOf<std::int8_t> place_patches;

  static PatchView read(const ArchiveReader& archive, const PatchRow& layout, Index classes);
};

/// Brings each row to unit length, unless it is zero.
void normalize_rows(Eigen::Ref<MatrixOf<float>> rows);

std::shared_ptr<const Matcher> match_patches(const InputSpec& spec, const Classes& classes,
                                             PatchView view);

}  // namespace softspan
