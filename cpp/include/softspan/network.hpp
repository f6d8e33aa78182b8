// A pretrained network as an image extractor. This library only prepares its input and reads its
// output; a Runtime, such as that of softspan/onnx.hpp, runs it.
#pragma once

#include <array>
#include <memory>

#include "softspan/common.hpp"

namespace softspan {

/// Row-major.
struct Tensor {
  std::vector<Index> shape;
  std::vector<float> values;
};

/// Gives a network's first output for its only input, (1, 3, height, width). Several threads may
/// call it at once.
using Session = std::function<Tensor(const Tensor& pixels)>;
/// Opens the bytes of an ONNX model, which outlive the session. It is called on first use.
using Runtime = std::function<Session(std::string_view onnx)>;

/// What a network takes: RGB, with (value - mean) / deviation for values from 0 to 1.
struct NetworkInput {
  Index height = 224;
  Index width = 224;
  std::array<double, 3> mean = {0.485, 0.456, 0.406};
  std::array<double, 3> deviation = {0.229, 0.224, 0.225};
};

/// Immutable and cheap to copy. Its output may be one vector (1, n), a map (1, n, rows, columns),
/// or tokens (1, count, n) that end with a grid of patches.
class SOFTSPAN_API Network {
 public:
  /// Throws InputError if the bytes are no ONNX model, or refer to another file.
  Network(std::string onnx, const NetworkInput& input, Runtime runtime);

  [[nodiscard]] const std::string& onnx() const;
  [[nodiscard]] const NetworkInput& input() const;

 private:
  friend class NetworkRunner;
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace softspan
