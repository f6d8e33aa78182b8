// From an image to a network's output, and a network to and from an archive.
#pragma once

#include "archive/archive.hpp"
#include "extractors/area_average.hpp"
#include "softspan/network.hpp"

namespace softspan {

/// Throws InputError unless the bytes are an ONNX model that names no other file.
void require_self_contained(std::string_view onnx);

/// A network's output: a vector for the frame, and one for each patch of a grid, which may be
/// empty.
struct NetworkOutput {
  Eigen::RowVectorXf frame;
  MatrixOf<float> patches;
};

/// Serves one thread.
class NetworkRunner {
 public:
  explicit NetworkRunner(Network network) : network_(std::move(network)) {}

  struct Shape {
    Index depth;
    Index rows;
    Index cols;
  };
  /// Runs the network, unless that is known already.
  static Shape shape_of(const Network& network);
  static std::uint64_t fingerprint(const Network& network);
  static void write(const Network& network, ArchiveWriter& archive);
  static Network read(const ArchiveReader& archive, const Runtime& runtime);

  /// Grey is added wherever `region`, if given, is black. False if the image is all black.
  bool run(const Image& image, const Image* region, NetworkOutput& out);

 private:
  static Tensor call(const Network& network, const Tensor& pixels);
  Network network_;
};

}  // namespace softspan
