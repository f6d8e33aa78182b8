// The second stage: what is done to a set's vectors before any view sees them.
#pragma once

#include "archive/archive.hpp"

namespace softspan {

/// Stacks earlier frames, clamps, and maps x to (x - origin) * scale, in that order. A step whose
/// fields are empty is left out.
struct SetTransform {
  static constexpr Index lag_step = 3;

  /// Frame t becomes frames t, t - lag_step, ... side by side. The first stands for those before
  /// it.
  Index lags = 0;
  RowVector low;
  RowVector high;
  RowVector origin;
  RowVector scale;

  /// How many earlier frames a frame needs. With any, the order of the frames counts.
  Index history() const { return lags * lag_step; }
  Index outputs(Index inputs) const { return inputs * (lags + 1); }
  bool is_identity() const { return lags == 0 && low.size() == 0 && origin.size() == 0; }

  /// The steps after the stacking.
  void map(Eigen::Ref<RowVector> frame) const {
    if (low.size() > 0) frame = frame.cwiseMax(low).cwiseMin(high);
    if (origin.size() > 0) frame = (frame - origin).cwiseProduct(scale);
  }

  /// `lags` is an option, and is saved with the others.
  void write(ArchiveWriter& archive) const {
    if (low.size() > 0) archive.add("transform.low", low), archive.add("transform.high", high);
    if (origin.size() > 0)
      archive.add("transform.origin", origin), archive.add("transform.scale", scale);
  }
  static SetTransform read(const ArchiveReader& archive, Index inputs, Index lags) {
    const auto part = [&](const char* first, const char* name) {
      return archive.has(first) ? RowVector(archive.matrix<double>(name, 1, inputs * (lags + 1)))
                                : RowVector();
    };
    return {lags, part("transform.low", "transform.low"), part("transform.low", "transform.high"),
            part("transform.origin", "transform.origin"),
            part("transform.origin", "transform.scale")};
  }
};

}  // namespace softspan
