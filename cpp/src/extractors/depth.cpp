// A depth image's relief, whatever its unit and distance from the camera.
#include <cmath>

#include "extractors/extractor.hpp"
#include "extractors/footprint.hpp"

namespace softspan {
namespace {

/// Relief is cut off this many mean deviations from the median, so that a far wall counts as a
/// hole.
constexpr double reach_in_deviations = 3;
/// A share of the depth below any sensor's step, so that rounding gives a flat surface no relief.
constexpr double least_reach = 1e-6;

/// The depth at a pixel, or 0 for a hole.
template <class Pixel>
double reading(const Image& image, const char* pixel) {
  const auto channel = [&](Index c) { return load<Pixel>(pixel + c * image.channel_stride); };
  const Pixel depth = channel(0);
  if (image.alpha && channel(image.colours) == 0) return 0;
  if constexpr (std::is_floating_point_v<Pixel>) {
    if (!std::isfinite(depth)) return 0;
    if (depth < 0) throw InputError("the depth image holds a negative depth; mark holes with 0");
  }
  if (image.colours == 3 && (channel(1) != depth || channel(2) != depth)) {
    throw InputError("depth features need one depth to a pixel, but the image is in colour");
  }
  return depth;
}

/// A cell's depth d is the area average of the readings under it. Its value is
/// 1 + clamp((median − d) / (3 · mean |d − median|), −1, 1), or 0 if only holes lie under it.
/// A hole is 0, NaN, infinity or a transparent pixel.
class DepthRelief {
 public:
  explicit DepthRelief(Index side)
      : side_(side), down_(side), across_(side), depths_(side * side), ranked_(side * side) {}
  static Index length(Index side) { return side * side; }

  void extract(const Image& image, float* out) {
    require(!image.u, "depth features need one depth to a pixel, but the image is in colour");
    with_pixel_type(image.scalar, [&](auto zero) { average_readings<decltype(zero)>(image); });
    std::fill_n(out, depths_.size(), 0.0F);
    ranked_.clear();
    std::copy_if(depths_.begin(), depths_.end(), std::back_inserter(ranked_),
                 [](double depth) { return depth > 0; });
    if (ranked_.empty()) return;

    const auto count = static_cast<Index>(ranked_.size());
    const auto middle = ranked_.begin() + count / 2;
    std::nth_element(ranked_.begin(), middle, ranked_.end());
    const double below = count % 2 == 1 ? *middle : *std::max_element(ranked_.begin(), middle);
    const double median = below + (*middle - below) / 2;
    double deviation = 0;
    for (const double depth : ranked_) deviation += std::abs(depth - median);
    deviation /= real(count);

    const double reach = std::max(reach_in_deviations * deviation, least_reach * median);
    for (const double depth : depths_) {
      if (depth > 0) *out = static_cast<float>(1 + std::clamp((median - depth) / reach, -1.0, 1.0));
      ++out;
    }
  }

 private:
  template <class Pixel>
  void average_readings(const Image& image) {
    lay_over(image.height, down_);
    lay_over(image.width, across_);
    double* out = depths_.data();
    for (const Footprint& rows : down_) {
      for (const Footprint& columns : across_) {
        double sum = 0;
        Index covered = 0;
        for (Index y = rows.first; y <= rows.last; ++y) {
          const Index row_weight = rows.weight(y, side_);
          for (Index x = columns.first; x <= columns.last; ++x) {
            const Index weight = row_weight * columns.weight(x, side_);
            const double depth = reading<Pixel>(image, image.row(y) + x * image.pixel_stride);
            sum += real(weight) * depth;
            covered += depth > 0 ? weight : 0;
          }
        }
        if (std::isinf(sum)) throw InputError("the depth image holds values too large to average");
        *out++ = covered > 0 ? sum / real(covered) : 0;
      }
    }
  }

  Index side_;
  std::vector<Footprint> down_;
  std::vector<Footprint> across_;
  std::vector<double> depths_;  ///< (side, side); 0 for a hole
  std::vector<double> ranked_;  ///< the same without holes, for the median
};

}  // namespace

ExtractorRow depth_row() { return {"depth", 32, 1, true, EachImage<DepthRelief>::open}; }

}  // namespace softspan
