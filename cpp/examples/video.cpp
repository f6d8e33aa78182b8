// softspan_video MODEL VIDEO
// Follows a video with a model that has image features, and prints each change of label.
#include <iostream>
#include <opencv2/videoio.hpp>
#include <softspan/softspan.hpp>

namespace {

softspan::Frames view(const cv::Mat& image) {
  return softspan::Frames::images(image.ptr<std::uint8_t>(), 1, image.rows, image.cols,
                                  image.channels(), static_cast<softspan::Index>(image.step))
      .from_bgr();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: softspan_video MODEL VIDEO");
  softspan::Stream stream = softspan::Model::load(argv[1]).stream(30, /*follow=*/true);
  cv::VideoCapture video(argv[2]);
  if (!video.isOpened()) throw std::invalid_argument("cannot open the video");

  std::string shown;
  cv::Mat image;
  for (int frame = 0; video.read(image); ++frame) {
    const softspan::Match match = stream.push(view(image));
    const std::string label = match.label ? softspan::to_string(*match.label) : "unknown";
    if (label != shown) std::cout << frame << ' ' << label << '\n';
    shown = label;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
