// The averaged image in grey, row by row.
#include <limits>

#include "extractors/area_average.hpp"
#include "extractors/extractor.hpp"

namespace softspan {
namespace {

class GreyPixels {
 public:
  explicit GreyPixels(Index side) : average_(side, side) {}
  static Index length(Index side) { return side * side; }

  void extract(const Image& image, float* out) {
    const Planes planes = average_(image);
    if (image.scalar == Scalar::float64 || (image.scalar == Scalar::float32 && image.alpha)) {
      const double peak = planes.cwiseAbs().maxCoeff();
      using Float = std::numeric_limits<float>;
      require(peak <= Float::max() && (peak == 0 || peak >= Float::denorm_min()),
              "the image's values are outside the range of float32; rescale them");
    }
    Eigen::Map<Eigen::RowVectorXf> grey(out, planes.cols());
    if (planes.rows() == 1) {
      grey = planes.cast<float>();
    } else {  // the luma of ITU-R BT.601, as in Pillow and OpenCV
      grey = (0.299 * planes.row(0) + 0.587 * planes.row(1) + 0.114 * planes.row(2)).cast<float>();
    }
  }

 private:
  AreaAverage average_;
};

}  // namespace

ExtractorRow pixels_row() { return {"pixels", 32, 1, true, EachImage<GreyPixels>::open}; }

}  // namespace softspan
