#include "extractors/image.hpp"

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
  Image image{
      {static_cast<const char*>(frames.data), height, width, frames.strides[0], frames.strides[1]},
      frames.scalar,
      channels < 3 ? 1 : 3,
      channels % 2 == 0,
      channels == 1 ? 0 : frames.strides[2]};
  if (frames.format == PixelFormat::rgb) return image;

  image.colours = 3;
  image.alpha = false;
  const bool pairs = frames.scalar == Scalar::uint8 && width % 2 == 0;
  if (frames.format == PixelFormat::yuyv) {
    require(pairs && channels == 2, "YUYV is (height, an even width, 2) bytes, not ", frames);
    image.u = Grid{image.data + image.channel_stride, height, width / 2, image.row_stride,
                   2 * image.pixel_stride};
  } else if (frames.format == PixelFormat::nv12) {
    require(pairs && channels == 1 && height % 3 == 0,
            "NV12 is (height * 3 / 2, width) bytes with even sides, not ", frames);
    image.height = height / 3 * 2;
    image.u = Grid{image.row(image.height), height / 3, width / 2, image.row_stride,
                   2 * image.pixel_stride};
  } else {
    const Index wanted = frames.format == PixelFormat::bgr ? 3 : 4;
    require(channels == wanted, wanted == 3 ? "BGR" : "BGRX", " is (height, width, ", wanted,
            "), not ", frames);
    image.data += 2 * image.channel_stride;
    image.channel_stride = -image.channel_stride;
  }
  image.v_offset = image.pixel_stride;
  return image;
}

bool Image::plainly_runs_to_255() const {
  if (!is_floating()) return false;
  constexpr Index side = 8;
  Index bright = 0;
  for (Index i = 0; i < side * side; ++i) {
    const char* const value = row((2 * (i / side) + 1) * height / (2 * side)) +
                              (2 * (i % side) + 1) * width / (2 * side) * pixel_stride +
                              i % colours * channel_stride;
    bright += (scalar == Scalar::float32 ? load<float>(value) : load<double>(value)) > 16 ? 1 : 0;
  }
  return bright >= 4;
}

Image Image::cropped(const Box& box) const {
  Image part = *this;
  part.crop(box);
  if (!part.u) return part;
  const Index x = box.x * part.u->width / width;
  const Index y = box.y * part.u->height / height;
  part.u->crop({x, y, ((box.x + box.width) * part.u->width + width - 1) / width - x,
                ((box.y + box.height) * part.u->height + height - 1) / height - y});
  return part;
}

Image Image::turned(int quarters) const {
  Image image = *this;
  for (int i = 0; i < quarters; ++i) {
    image.turn();
    if (image.u) image.u->turn();
  }
  return image;
}

}  // namespace softspan
