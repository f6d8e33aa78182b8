// FeatureKind::gradients: histograms of oriented gradients at two scales, then of hue.
#pragma once

#include "features/area_average.hpp"
#include "features/direction_histograms.hpp"

namespace softspan {

/// Each part holds the square roots of its votes' shares, so that inner products compare
/// histograms by Hellinger's kernel and the image's scale drops out.
class OrientedGradients {
 public:
  static constexpr Index bins = DirectionHistograms::bins;
  static constexpr Index fine_cells = 8;
  static constexpr Index coarse_cells = 4;
  static constexpr Index hue_cells = 2;
  /// Opposite directions are one, so that a dark and a light object share an outline.
  static constexpr Index fine_length = fine_cells * fine_cells * bins / 2;
  static constexpr Index coarse_length = coarse_cells * coarse_cells * bins;
  static constexpr Index hue_length = hue_cells * hue_cells * bins;
  static constexpr Index length = fine_length + coarse_length + hue_length;

  explicit OrientedGradients(Index side);

  void extract(const Image& image, float* out);

 private:
  void take_tones(const Square& square);
  void vote_for_edges(Index colours);
  void write_fine(float* out) const;
  void write_coarse(float* out) const;
  void write_hues(float* out);

  Index side_;
  AreaAverage average_;
  AreaAverage hue_average_;
  DirectionHistograms edges_;
  DirectionHistograms hues_;
  std::vector<Between> coarse_places_;
  std::vector<float> tones_;      ///< (3, side + 2, side + 2): the border repeats the edge
  std::vector<float> gradients_;  ///< of one row: (3 colours, along and down, side)
};

}  // namespace softspan
