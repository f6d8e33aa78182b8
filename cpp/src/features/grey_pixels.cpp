#include "features/grey_pixels.hpp"

#include <limits>

namespace softspan {

void GreyPixels::extract(const Image& image, float* out) {
  const Square square = average_(image);
  const double* values = square.values;
  if (image.scalar == Scalar::float64 || (image.scalar == Scalar::float32 && image.alpha)) {
    const double peak = square.peak();
    using Float = std::numeric_limits<float>;
    if (peak > Float::max() || (peak > 0 && peak < Float::denorm_min())) {
      throw InputError("the image's values are outside the range of float32; rescale them");
    }
  }
  for (Index i = 0; i < area_; ++i) {
    // The luma of ITU-R BT.601, as in Pillow and OpenCV.
    out[i] =
        static_cast<float>(square.colours == 1 ? values[i]
                                               : 0.299 * values[i] + 0.587 * values[area_ + i] +
                                                     0.114 * values[2 * area_ + i]);
  }
}

}  // namespace softspan
