// Histograms of oriented gradients at two scales, then of hue.
#include <cmath>
#include <limits>
#include <numeric>

#include "extractors/area_average.hpp"
#include "extractors/direction_histograms.hpp"
#include "extractors/extractor.hpp"
#include "platform/compiler.hpp"

namespace softspan {
namespace {

/// Hue is taken from a square this small, where the noise of single pixels has averaged out.
constexpr Index hue_side = 16;
/// Beside 1 for each of the two parts that describe shape.
constexpr float hue_weight = 0.5F;
/// Colours with less than this share of the strongest one's squared gradient are left out.
constexpr float rival_share = 0.75F;
/// Stands in for zero in a divisor.
constexpr float tiny = 1e-20F;

/// Central differences, smoothed across by (1, 4, 1), at `count` pixels from `centre` on.
void differentiate(const float* centre, Index pitch, Index count, float* SOFTSPAN_RESTRICT along,
                   float* SOFTSPAN_RESTRICT down) {
  const float* above = centre - pitch;
  const float* below = centre + pitch;
  for (Index x = 0; x < count; ++x) {
    along[x] = 4 * (centre[x + 1] - centre[x - 1]) +
               ((above[x + 1] - above[x - 1]) + (below[x + 1] - below[x - 1]));
    down[x] =
        4 * (below[x] - above[x]) + ((below[x - 1] - above[x - 1]) + (below[x + 1] - above[x + 1]));
  }
}

/// Replaces red's gradient by that of the colour that changes most. Near ties are blended, since
/// rounding would otherwise decide between them.
void keep_strongest(float* SOFTSPAN_RESTRICT red, const float* green, const float* blue,
                    Index count) {
  for (Index x = 0, y = count; x < count; ++x, ++y) {
    float r = red[x] * red[x] + red[y] * red[y];
    float g = green[x] * green[x] + green[y] * green[y];
    float b = blue[x] * blue[x] + blue[y] * blue[y];
    const float bar = rival_share * std::max(r, std::max(g, b));
    // Twice the excess over the bar, or 0, without a branch.
    r = (r - bar) + std::abs(r - bar);
    g = (g - bar) + std::abs(g - bar);
    b = (b - bar) + std::abs(b - bar);
    const float scale = 1 / (r + g + b + tiny);
    red[x] = (r * red[x] + g * green[x] + b * blue[x]) * scale;
    red[y] = (r * red[y] + g * green[y] + b * blue[y]) * scale;
  }
}

void take_roots(float* votes, Index count, float scale) {
  for (Index i = 0; i < count; ++i) votes[i] = std::sqrt(votes[i] * scale);
}

/// To unit length, unless there is no vote.
void take_roots_of_shares(float* votes, Index count) {
  take_roots(votes, count, 1 / std::reduce(votes, votes + count, tiny));
}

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
  static Index length(Index) { return fine_length + coarse_length + hue_length; }

  explicit OrientedGradients(Index side)
      : side_(side),
        average_(side, side),
        hue_average_(hue_side, hue_side),
        edges_(side, fine_cells),
        hues_(hue_side, hue_cells),
        coarse_places_(spread_over(fine_cells, coarse_cells)),
        tones_(3 * (side + 2) * (side + 2)),
        gradients_(6 * side) {}

  void extract(const Image& image, float* out) {
    const Planes square = average_(image);
    take_tones(square);
    vote_for_edges(square.rows());
    std::fill_n(out, length(side_), 0.0F);
    write_fine(out);
    write_coarse(out + fine_length);
    if (square.rows() == 3) write_hues(out + fine_length + coarse_length);
  }

 private:
  // A tone is the signed square root of a value's share of the peak: it evens out light and shadow.
  void take_tones(const Planes& square) {
    const double scale =
        1 / std::max(square.cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
    const Index pitch = side_ + 2;
    const double* values = square.data();
    for (Index c = 0; c < square.rows(); ++c) {
      float* plane = tones_.data() + c * pitch * pitch;
      for (Index y = 1; y <= side_; ++y, values += side_) {
        float* row = plane + y * pitch + 1;
        for (Index x = 0; x < side_; ++x) {
          const auto share = static_cast<float>(values[x] * scale);
          row[x] = std::copysign(std::sqrt(std::abs(share)), share);
        }
        row[-1] = row[0];
        row[side_] = row[side_ - 1];
      }
      std::copy_n(plane + pitch, pitch, plane);
      std::copy_n(plane + side_ * pitch, pitch, plane + (side_ + 1) * pitch);
    }
  }

  void vote_for_edges(Index colours) {
    const Index pitch = side_ + 2;
    float* gradients = gradients_.data();
    edges_.clear();
    for (Index y = 0; y < side_; ++y) {
      for (Index c = 0; c < colours; ++c) {
        float* along = gradients + 2 * c * side_;
        differentiate(&tones_[(c * pitch + y + 1) * pitch + 1], pitch, side_, along, along + side_);
      }
      if (colours == 3)
        keep_strongest(gradients, gradients + 2 * side_, gradients + 4 * side_, side_);
      edges_.add_row(y, gradients, gradients + side_);
    }
  }

  void write_fine(float* out) const {
    constexpr Index half = bins / 2;
    for (Index cell = 0; cell < fine_cells * fine_cells; ++cell) {
      const float* votes = &edges_.votes()[cell * bins];
      for (Index bin = 0; bin < half; ++bin)
        out[cell * half + bin] = votes[bin] + votes[bin + half];
    }
    take_roots_of_shares(out, fine_length);
  }

  // The fine cells vote in the coarse ones as the pixels voted in them.
  void write_coarse(float* out) const {
    const float* votes = edges_.votes().data();
    for (const auto& [row, below] : coarse_places_) {
      for (const auto& [column, right] : coarse_places_) {
        for (const Index y : {0, 1}) {
          for (const Index x : {0, 1}) {
            const float share = (y == 0 ? 1 - below : below) * (x == 0 ? 1 - right : right);
            float* cell = out + ((row + y) * coarse_cells + column + x) * bins;
            for (Index bin = 0; bin < bins; ++bin) cell[bin] += share * votes[bin];
          }
        }
        votes += bins;
      }
    }
    take_roots_of_shares(out, coarse_length);
  }

  // A hue votes with its chroma, as a share of the brightness, so this part fades as colour does.
  void write_hues(float* out) {
    constexpr Index item = sizeof(float);
    constexpr Index area = hue_side * hue_side;
    const Index pitch = side_ + 2;
    const Planes small = hue_average_(
        {{reinterpret_cast<const char*>(&tones_[pitch + 1]), side_, side_, pitch * item, item},
         Scalar::float32,
         3,
         false,
         pitch * pitch * item});
    if (small.rows() == 1) return;

    const double* tones = small.data();
    hues_.clear();
    double brightness = tiny;
    for (Index y = 0; y < hue_side; ++y) {
      std::array<float, hue_side> red_cyan{};
      std::array<float, hue_side> green_blue{};
      for (Index x = 0; x < hue_side; ++x) {
        const double red = tones[y * hue_side + x];
        const double green = tones[area + y * hue_side + x];
        const double blue = tones[2 * area + y * hue_side + x];
        red_cyan[x] = static_cast<float>(red - (green + blue) / 2);
        green_blue[x] = static_cast<float>(std::sqrt(0.75) * (green - blue));
        brightness += (std::abs(red) + std::abs(green) + std::abs(blue)) / 3;
      }
      hues_.add_row(y, red_cyan.data(), green_blue.data());
    }
    std::copy_n(hues_.votes().begin(), hue_length, out);
    take_roots(out, hue_length, hue_weight * hue_weight / static_cast<float>(brightness));
  }

  Index side_;
  AreaAverage average_;
  AreaAverage hue_average_;
  DirectionHistograms edges_;
  DirectionHistograms hues_;
  std::vector<Between> coarse_places_;
  std::vector<float> tones_;      ///< (3, side + 2, side + 2): the border repeats the edge
  std::vector<float> gradients_;  ///< of one row: (3 colours, along and down, side)
};

}  // namespace

ExtractorRow gradients_row() {
  return {"gradients", 64, OrientedGradients::fine_cells, false,
          EachImage<OrientedGradients>::open};
}

}  // namespace softspan
