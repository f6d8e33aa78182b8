#include "features/grey_pixels.hpp"

#include <cmath>
#include <limits>

namespace softspan {

void GreyPixels::extract(const Image& image, float* out) {
  const auto [values, colours] = average_(image);
  for (Index i = 0; i < area_; ++i) {
    // The luma of ITU-R BT.601, as in Pillow and OpenCV.
    const double grey = colours == 1 ? values[i]
                                     : 0.299 * values[i] + 0.587 * values[area_ + i] +
                                           0.114 * values[2 * area_ + i];
    if (std::abs(grey) > std::numeric_limits<float>::max()) {
      throw InputError("the image holds values too large for float32");
    }
    out[i] = static_cast<float>(grey);
  }
}

}  // namespace softspan
