// Teaches objects from clips, follows a video, draws what it finds, and learns one more object.
#include <future>
#include <iostream>
#include <list>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>
#include <softspan/onnx.hpp>
#include <softspan/softspan.hpp>
#include <sstream>

namespace {

constexpr const char* usage = R"(usage: softspan_video MODEL VIDEO [OPTION]...
Follows VIDEO with MODEL, which has image features, and prints each change of label.
  --network FILE.onnx       first make MODEL anew, with this network, from these clips:
  --teach LABEL CLIP          an object; give three or more
  --empty CLIP                a place with no object in it
  --learn FRAME LABEL CLIP  learn one more object meanwhile, and know it from that frame on
  --draw FILE.avi           write the video with each frame's box and label)";

cv::VideoCapture open(const std::string& path) {
  cv::VideoCapture video(path);
  if (!video.isOpened()) throw std::invalid_argument("cannot open the video " + path);
  return video;
}

softspan::Frames view(const cv::Mat& image) {
  return softspan::Frames::image(image.data, softspan::PixelFormat::bgr, image.rows, image.cols,
                                 static_cast<softspan::Index>(image.step));
}

// At most 40 frames, evenly spread over a clip of any length.
class Clip {
 public:
  explicit Clip(const std::string& path) {
    cv::VideoCapture video = open(path);
    for (std::size_t frame = 0, step = 1; video.grab(); ++frame) {
      if (frame % step != 0) continue;
      if (images_.size() == 40) {
        for (std::size_t i = 1; i < 20; ++i) images_[i] = images_[2 * i];
        images_.resize(20);
        step *= 2;
      }
      video.retrieve(images_.emplace_back());
    }
    if (images_.empty()) throw std::invalid_argument(path + " has no frames");
    for (const cv::Mat& image : images_) views_.push_back(view(image));
  }

  // Valid while the clip lives.
  [[nodiscard]] softspan::Frames frames() const { return softspan::Frames::list(views_); }

 private:
  std::vector<cv::Mat> images_;
  std::vector<softspan::Frames> views_;
};

struct Lesson {
  std::string label;
  std::string clip;
};

struct Arguments {
  std::string model, video, network, drawing;
  std::vector<Lesson> lessons;
  std::vector<std::string> empty;
  std::optional<Lesson> later;
  int later_frame = 0;

  Arguments(int count, char** words) {
    int at = 1;
    const auto next = [&] {
      if (at >= count) throw std::invalid_argument(usage);
      return std::string(words[at++]);
    };
    model = next();
    video = next();
    while (at < count) {
      const std::string option = next();
      if (option == "--network") {
        network = next();
      } else if (option == "--teach") {
        lessons.push_back({next(), next()});
      } else if (option == "--empty") {
        empty.push_back(next());
      } else if (option == "--learn") {
        if (later || !(std::istringstream(next()) >> later_frame))
          throw std::invalid_argument(usage);
        later = {next(), next()};
      } else if (option == "--draw") {
        drawing = next();
      } else {
        throw std::invalid_argument(usage);
      }
    }
    if (network.empty() != lessons.empty() || (network.empty() && !empty.empty()))
      throw std::invalid_argument(usage);
  }
};

softspan::Model teach(const Arguments& given) {
  softspan::Options options;
  options.method = softspan::Method::automatic;
  options.features = softspan::ImageFeatures::of(softspan::onnx::read_network(given.network));
  std::list<Clip> clips;
  softspan::Examples examples;
  for (const Lesson& lesson : given.lessons) {
    examples.sets.push_back(clips.emplace_back(lesson.clip).frames());
    examples.labels.emplace_back(lesson.label);
  }
  for (const std::string& path : given.empty)
    examples.background.push_back(clips.emplace_back(path).frames());

  const auto model = softspan::Model::train(examples, options);
  if (model.summary().confounded)
    std::cerr << "The clips cannot tell the objects from their places: show those with --empty.\n";
  return model.calibrate({}, {}, /*false_accept_rate=*/0.05);  // from now on it can say "unknown"
}

void draw(cv::Mat& image, const softspan::Match& match, const std::string& label) {
  const cv::Scalar colour = match.label ? CV_RGB(0, 255, 0) : CV_RGB(255, 0, 0);
  if (match.label && match.box) {
    const softspan::Box& box = *match.box;
    cv::rectangle(image, cv::Rect_<softspan::Index>(box.x, box.y, box.width, box.height), colour,
                  2);
  }
  cv::putText(image, label, {8, 24}, cv::FONT_HERSHEY_SIMPLEX, 0.7, colour, 2);
}

void follow(const softspan::Model& model, const Arguments& given) {
  cv::VideoCapture video = open(given.video);
  softspan::Stream stream = model.stream(30, /*follow=*/true);

  // A model never changes, so another thread can enrol while this one streams.
  std::future<softspan::Model> learning;
  if (given.later) {
    learning = std::async(std::launch::async, [&] {
      const Clip clip(given.later->clip);
      return model.enrol({clip.frames()}, {given.later->label});
    });
  }

  cv::VideoWriter drawing;
  std::string shown;
  cv::Mat image;
  for (int frame = 0; video.read(image); ++frame) {
    // With a live camera, ask learning.wait_for(0s) instead, so that no frame has to wait.
    if (learning.valid() && frame >= given.later_frame) stream.use(learning.get());

    const softspan::Match match = stream.push(view(image));
    const std::string label = match.label ? softspan::to_string(*match.label) : "unknown";
    if (label != shown) std::cout << frame << ' ' << label << '\n';
    shown = label;

    if (given.drawing.empty()) continue;
    if (frame == 0 && !drawing.open(given.drawing, cv::VideoWriter::fourcc('M', 'J', 'P', 'G'),
                                    std::max(1.0, video.get(cv::CAP_PROP_FPS)), image.size()))
      throw std::invalid_argument("cannot write the video " + given.drawing);
    draw(image, match, label);
    drawing.write(image);
  }
  if (learning.valid()) throw std::invalid_argument("the video ended before the frame of --learn");
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments given(argc, argv);
  if (!given.network.empty()) teach(given).save(given.model);
  // That one file, which carries the network, is all that a robot needs.
  follow(softspan::Model::load(given.model, softspan::onnx::runtime()), given);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
