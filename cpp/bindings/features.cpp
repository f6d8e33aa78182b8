// Image features, and networks that Python runs.
#include "bindings.hpp"
#include "extractors/area_average.hpp"
#include "extractors/extractor.hpp"

namespace softspan {
namespace {

// The core may drop it in any thread.
std::shared_ptr<py::object> shared(py::object object) {
  return {new py::object(std::move(object)), [](py::object* held) {
            const py::gil_scoped_acquire locked;
            delete held;
          }};
}

void bind_network(py::module_& module) {
  py::class_<Network>(module, "Network")
      .def(py::init([](std::string onnx, Index height, Index width, std::array<double, 3> mean,
                       std::array<double, 3> deviation, Runtime runtime) {
        return Network(std::move(onnx), {height, width, mean, deviation}, std::move(runtime));
      }))
      .def("onnx", [](const Network& network) { return py::bytes(network.onnx()); })
      .def("input", [](const Network& network) {
        const auto& [height, width, mean, deviation] = network.input();
        return std::tuple(height, width, mean, deviation);
      });
}

}  // namespace

Runtime runtime_of(py::object open) {
  return [open = shared(std::move(open))](std::string_view onnx) -> Session {
    const py::gil_scoped_acquire opening;
    return [session = shared((*open)(py::bytes(onnx.data(), onnx.size())))](const Tensor& pixels) {
      const py::gil_scoped_acquire running;
      const py::array_t<float, py::array::c_style | py::array::forcecast> output =
          (*session)(py::array_t<float>(pixels.shape, pixels.values.data()));
      return Tensor{{output.shape(), output.shape() + output.ndim()},
                    {output.data(), output.data() + output.size()}};
    };
  };
}

void bind_features(py::module_& module) {
  bind_network(module);
  using Released = py::call_guard<Unlocked>;
  py::class_<ImageFeatures>(module, "Features")
      .def(py::init([](const Options& options, std::optional<Network> network,
                       std::vector<ImageFeatures> parts) {
        ImageFeatures features = options.features.value();
        features.network = std::move(network);
        features.parts = std::move(parts);
        return features;
      }))
      .def_readonly("network", &ImageFeatures::network)
      .def_readonly("parts", &ImageFeatures::parts)
      .def("side", &ImageFeatures::side)
      .def("length", &ImageFeatures::length, Released())
      .def("shape", &ImageFeatures::shape, Released())
      .def(
          "takes_rows_of",
          [](ImageFeatures features, Index values) {
            features.patches = false;  // which takes rows with patches and without
            return row_of(features.kind).open(features, nullptr)->takes_rows_of(values);
          },
          Released())
      .def(
          "has_patches",
          [](const ImageFeatures& features) {
            return row_of(features.kind).open(features, nullptr)->has_patches();
          },
          Released())
      .def("extract", &ImageFeatures::extract, Released())
      .def("teach", &ImageFeatures::teach, Released());
  module.def(
      "area_average",
      [](const Frames& image, Index height, Index width) {
        require(std::min(height, width) >= 1 && std::max(height, width) < 65536 &&
                    height * width <= limits::image_pixels,
                "an image cannot be brought to ", height, "x", width, " pixels");
        return to_table<double>(AreaAverage(height, width)(Image::first_of(image)));
      },
      py::call_guard<Unlocked>());
}

}  // namespace softspan
