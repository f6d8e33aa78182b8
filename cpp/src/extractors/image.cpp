#include "extractors/image.hpp"

#include "support/check.hpp"

namespace softspan {

Image Image::first_of(const Frames& frames) {
  const Index height = frames.shape[0];
  const Index width = frames.shape[1];
  const Index channels = frames.axes == 3 ? frames.shape[2] : 1;
  require(frames.axes >= 2 && frames.axes <= 3 && channels >= 1 && channels <= 4,
          "an image has the shape (height, width) or (height, width, 1 to 4 channels), not ",
          frames);
  require(frames.count > 0 && height > 0 && width > 0 && frames.data != nullptr,
          "the image of shape ", frames, " is empty");
  require(height <= limits::image_pixels / width, "the image of shape ", frames,
          " is past the limit of ", limits::image_pixels, " pixels");
  return {static_cast<const char*>(frames.data),
          frames.scalar,
          height,
          width,
          channels < 3 ? 1 : 3,
          channels % 2 == 0,
          frames.strides[0],
          frames.strides[1],
          channels == 1 ? 0 : frames.strides[2]};
}

}  // namespace softspan
