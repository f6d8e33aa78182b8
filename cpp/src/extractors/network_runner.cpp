#include "extractors/network_runner.hpp"

#include <mutex>

namespace softspan {

struct Network::State {
  std::string onnx;
  NetworkInput input;
  Runtime runtime;
  std::uint64_t fingerprint = 0;

  std::mutex guard;
  Session session;
  std::vector<Index> output;  // its shape, once known
};

namespace {

constexpr Index longest_side = 4096;
constexpr Index most_extra_tokens = 16;  // class and register tokens
constexpr double grey = 128.0 / 255;

// A pixel's place among `from` for each of `to`, to enlarge linearly.
Eigen::ArrayXd places(Index from, Index to) {
  return ((Eigen::ArrayXd::LinSpaced(to, 0, real(to - 1)) + 0.5) * real(from) / real(to) - 0.5)
      .max(0.0)
      .min(real(from - 1));
}

Matrix enlarged(const MatrixView& plane, Index height) {
  if (plane.rows() == height) return plane;
  const Eigen::ArrayXd at = places(plane.rows(), height);
  Matrix out(height, plane.cols());
  for (Index y = 0; y < height; ++y) {
    const auto above = static_cast<Index>(at[y]);
    const double share = at[y] - real(above);
    out.row(y) =
        (1 - share) * plane.row(above) + share * plane.row(std::min(above + 1, plane.rows() - 1));
  }
  return out;
}

NetworkRunner::Shape interpret(const std::vector<Index>& output, const NetworkInput& input) {
  const auto refuse = [&] {
    return InputError(
        text("the network's first output has the shape ", describe_shape(output),
             ", which is no vector (1, n), map (1, n, rows, columns) or tokens (1, count, n)"));
  };
  double values = 1;
  for (const Index side : output) values *= real(side);
  if (output.size() < 2 || output.size() > 4 || output[0] != 1 || values < 1) throw refuse();
  require(values <= real(limits::features) / 2, "the network gives ", values,
          " values, past the limit of ", limits::features / 2);
  if (output.size() == 2) return {output[1], 0, 0};
  if (output.size() == 4) return {output[1], output[2], output[3]};
  for (Index patch = 1; patch <= std::min(input.height, input.width); ++patch) {
    const Index extra = output[1] - (input.height / patch) * (input.width / patch);
    if (input.height % patch == 0 && input.width % patch == 0 && extra >= 0 &&
        extra <= most_extra_tokens)
      return {output[2], input.height / patch, input.width / patch};
  }
  throw refuse();
}

}  // namespace

Network::Network(std::string onnx, const NetworkInput& input, Runtime runtime)
    : state_(std::make_shared<State>()) {
  require_self_contained(onnx);
  require(std::min(input.height, input.width) >= 1 &&
              std::max(input.height, input.width) <= longest_side,
          "a network's input must have sides from 1 to ", longest_side, ", not ", input.height, "x",
          input.width);
  for (std::size_t c = 0; c < 3; ++c) {
    require(std::isfinite(input.mean[c] + input.deviation[c]) && input.deviation[c] > 0,
            "a network's mean must be finite, and its deviation finite and above 0");
  }
  state_->fingerprint =
      checksum(onnx) ^ checksum({reinterpret_cast<const char*>(&input), sizeof input});
  state_->onnx = std::move(onnx);
  state_->input = input;
  state_->runtime = std::move(runtime);
}

const std::string& Network::onnx() const { return state_->onnx; }
const NetworkInput& Network::input() const { return state_->input; }
std::uint64_t NetworkRunner::fingerprint(const Network& network) {
  return network.state_->fingerprint;
}

Tensor NetworkRunner::call(const Network& network, const Tensor& pixels) {
  Network::State& state = *network.state_;
  require(state.runtime != nullptr,
          "the model reads images with a network, but was given no runtime: link softspan::onnx, "
          "and pass softspan::onnx::runtime() to Model::load");
  {
    const std::lock_guard lock(state.guard);
    if (!state.session) state.session = state.runtime(state.onnx);
  }
  Tensor output = state.session(pixels);
  const std::lock_guard lock(state.guard);
  interpret(output.shape, state.input);
  if (state.output.empty()) state.output = output.shape;
  Index values = 1;
  for (const Index side : output.shape) values *= side;
  require(output.shape == state.output && values == length(output.values),
          "the network gave an output of shape ", describe_shape(output.shape), " in place of ",
          describe_shape(state.output));
  return output;
}

NetworkRunner::Shape NetworkRunner::shape_of(const Network& network) {
  const NetworkInput& input = network.input();
  {
    const std::lock_guard lock(network.state_->guard);
    if (!network.state_->output.empty()) return interpret(network.state_->output, input);
  }
  const Tensor blank{{1, 3, input.height, input.width},
                     std::vector<float>(3 * input.height * input.width)};
  return interpret(call(network, blank).shape, input);
}

void NetworkRunner::write(const Network& network, ArchiveWriter& archive) {
  const NetworkInput& input = network.input();
  archive.add<std::int8_t>("network.onnx", 1, length(network.onnx()), [network](auto out) {
    std::memcpy(out.data(), network.onnx().data(), network.onnx().size());
  });
  archive.add_indices("network.size", {input.height, input.width});
  archive.add("network.mean", Eigen::RowVector3d(input.mean.data()));
  archive.add("network.deviation", Eigen::RowVector3d(input.deviation.data()));
  archive.add_indices("network.output", network.state_->output);
}

Network NetworkRunner::read(const ArchiveReader& archive, const Runtime& runtime) {
  const auto bytes = archive.matrix<std::int8_t>("network.onnx", 1, ArchiveReader::any);
  const std::vector<Index> size = archive.indices("network.size", 2, longest_side);
  NetworkInput input{size[0], size[1]};
  Eigen::RowVector3d::Map(input.mean.data()) = archive.matrix<double>("network.mean", 1, 3);
  Eigen::RowVector3d::Map(input.deviation.data()) =
      archive.matrix<double>("network.deviation", 1, 3);
  Network network(
      {reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(bytes.size())}, input,
      runtime);
  network.state_->output = archive.indices("network.output", ArchiveReader::any, limits::features);
  interpret(network.state_->output, input);
  return network;
}

// Each axis shrinks by area average, or grows linearly.
bool NetworkRunner::run(const Image& image, const Image* region, NetworkOutput& out) {
  const NetworkInput& input = network_.input();
  const Index height = std::min(input.height, image.height);
  const Index width = std::min(input.width, image.width);
  AreaAverage average(height, width);
  Matrix planes = average(image);
  if (planes.isZero(0) && region == nullptr) return false;
  if (image.runs_to_255(planes.maxCoeff())) planes /= 255;
  if (region != nullptr)
    planes.rowwise() += (grey * (1 - average(*region).row(0).array())).matrix();

  Tensor pixels{{1, 3, input.height, input.width},
                std::vector<float>(3 * input.height * input.width)};
  for (Index c = 0; c < 3; ++c) {
    Matrix plane =
        enlarged(Matrix::Map(planes.row(c % planes.rows()).data(), height, width), input.height);
    if (width < input.width) plane = enlarged(plane.transpose(), input.width).transpose();
    MatrixOf<float>::Map(&pixels.values[c * plane.size()], input.height, input.width) =
        ((plane.array() - input.mean[c]) / input.deviation[c]).cast<float>();
  }
  const Tensor output = call(network_, pixels);
  const auto [depth, rows, cols] = interpret(output.shape, input);
  const Index count = length(output.values) / depth;
  const MatrixOf<float> vectors =
      output.shape.size() == 4
          ? MatrixOf<float>(MatrixOf<float>::Map(output.values.data(), depth, count).transpose())
          : MatrixOf<float>(MatrixOf<float>::Map(output.values.data(), count, depth));
  require(vectors.allFinite(), "the network gave NaN or infinity");
  out.patches = vectors.bottomRows(rows * cols);
  out.frame = count > rows * cols ? Eigen::RowVectorXf(vectors.row(0)) : vectors.colwise().mean();
  return true;
}

}  // namespace softspan
