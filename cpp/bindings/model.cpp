#include <mutex>

#include "bindings.hpp"

namespace softspan {
namespace {

// Python threads may share a stream, and its calls run without the GIL.
struct SharedStream {
  explicit SharedStream(Stream opened) : stream(std::move(opened)) {}
  Stream stream;
  std::mutex guard;
};

template <class... Args, class Method>
auto locked(Method method) {
  return [method](SharedStream& shared, Args... args) {
    const std::lock_guard lock(shared.guard);
    return (shared.stream.*method)(args...);
  };
}

void bind_summary(py::module_& module) {
  py::class_<Spectrum>(module, "Spectrum")
      .def_readonly("eigenvalues", &Spectrum::eigenvalues)
      .def_readonly("squared_norms", &Spectrum::squared_norms);
  py::class_<Calibration>(module, "Calibration")
      .def_readonly("false_accept_rate", &Calibration::false_accept_rate)
      .def_readonly("recall", &Calibration::recall)
      .def_readonly("rates", &Calibration::rates)
      .def_readonly("recalls", &Calibration::recalls)
      .def_readonly("strangers", &Calibration::strangers)
      .def_readonly("left_out", &Calibration::left_out)
      .def_readonly("held_out", &Calibration::held_out)
      .def_readonly("seen", &Calibration::seen)
      .def_readonly("outdated", &Calibration::outdated)
      .def_readonly("movable", &Calibration::movable)
      .def_readonly("assurance", &Calibration::assurance);
  py::class_<Summary>(module, "Summary")
      .def_readonly("features", &Summary::features)
      .def_readonly("frame_shape", &Summary::frame_shape)
      .def_readonly("set_classes", &Summary::set_classes)
      .def_readonly("m", &Summary::m)
      .def_readonly("dimensions", &Summary::dimensions)
      .def_readonly("gamma", &Summary::gamma)
      .def_readonly("filled", &Summary::filled)
      .def_readonly("enrollable", &Summary::enrollable)
      .def_readonly("false_accept_rate", &Summary::false_accept_rate)
      .def_readonly("calibration", &Summary::calibration)
      .def_readonly("ids", &Summary::ids)
      .def_readonly("probabilities", &Summary::probabilities)
      .def_readonly("origin", &Summary::origin)
      .def_readonly("held_out_accuracy", &Summary::held_out_accuracy)
      .def_readonly("confounded", &Summary::confounded)
      .def_readonly("held_out", &Summary::held_out)
      .def_readonly("between_class", &Summary::between_class)
      .def_readonly("within_class", &Summary::within_class);
}

}  // namespace

void bind_model(py::module_& module) {
  bind_summary(module);
  py::class_<SharedStream>(module, "Stream")
      .def("push", locked<const Frames&>(&Stream::push), Computes())
      .def("use", locked<const Model&>(&Stream::use), Computes())
      .def("reset", locked(&Stream::reset), Computes())
      .def("size", locked(&Stream::size), Computes());

  py::class_<Model>(module, "Model")
      .def_static(
          "train",
          [](const Examples& examples, Options options,
             const std::optional<ImageFeatures>& features, const Run& run) {
            options.features = features;
            return Model::train(examples, options, run);
          },
          Computes())
      .def_static("load", &Model::load, Computes())
      .def_static("from_bytes", &Model::from_bytes, Computes())
      .def("save", &Model::save, Computes())
      .def("to_bytes", [](const Model& model) { return py::bytes(model.to_bytes()); })
      .def("enrol", py::overload_cast<const Examples&, const Run&>(&Model::enrol, py::const_),
           Computes())
      .def("forget", &Model::forget, Computes())
      .def("forget_sets", &Model::forget_sets, Computes())
      .def("with_false_accept_rate", &Model::with_false_accept_rate, Computes())
      .def("calibrate", &Model::calibrate, Computes())
      .def("predict", &Model::predict, Computes())
      .def("similarity", &Model::similarity, Computes())
      .def("class_scores", &Model::class_scores, Computes())
      .def("probabilities", &Model::probabilities, Computes())
      .def(
          "neighbors",
          [](const Model& model, const Sets& sets, Index k, const Run& run) {
            Neighbors found = model.neighbors(sets, k, run);
            return std::pair(std::move(found.similarities), std::move(found.indices));
          },
          Computes())
      .def("top", &Model::top, Computes())
      .def("compare", &Model::compare, Computes())
      .def("extract", &Model::extract, Computes())
      .def("heat_map", &Model::heat_map, Computes())
      .def("features", [](const Model& model) { return model.options().features; })
      .def("transform", &Model::transform, Computes())
      .def("score_pairs", &Model::score_pairs, Computes())
      .def(
          "stream",
          [](const Model& model, Index window, bool follow) {
            return std::make_unique<SharedStream>(model.stream(window, follow));
          },
          Computes())
      .def("projection", &Model::projection)
      .def("options", &Model::options)
      .def("chosen", &Model::chosen)
      .def("classes", &Model::classes)
      .def("summary", &Model::summary);
}

}  // namespace softspan
