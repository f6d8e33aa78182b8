#include <pybind11/stl/filesystem.h>

#include <mutex>

#include "bindings.hpp"
#include "model/option_text.hpp"

namespace softspan {
namespace {

using Labels = std::vector<Label>;

// Python threads may share a stream, and push runs without the GIL.
struct SharedStream {
  explicit SharedStream(Stream opened) : stream(std::move(opened)) {}

  template <class Function>
  auto locked(const Function& function) {
    return without_gil([&] {
      const std::lock_guard lock(guard);
      return function();
    });
  }
  Stream stream;
  std::mutex guard;
};

py::tuple to_tuple(const Match& match) {
  return py::make_tuple(match.label != nullptr, match.class_index, match.score, match.margin,
                        match.confidence, match.neighbor);
}

// Binds a call of the form result = (model.*method)(sets, run).
template <class Method>
auto on_sets(Method method) {
  return [method](const Model& model, const py::object& sets, int threads) {
    const SetViews views(sets);
    return to_array(without_gil([&] { return (model.*method)(views, make_run(threads)); }));
  };
}

void bind_summary(py::module_& module) {
  py::class_<Spectrum>(module, "Spectrum")
      .def_property_readonly("eigenvalues",
                             [](const Spectrum& s) { return to_array(s.eigenvalues); })
      .def_property_readonly("squared_norms",
                             [](const Spectrum& s) { return to_array(s.squared_norms); });
  py::class_<Summary>(module, "Summary")
      .def_readonly("features", &Summary::features)
      .def_readonly("frame_shape", &Summary::frame_shape)
      .def_property_readonly("set_classes",
                             [](const Summary& s) { return to_array(s.set_classes); })
      .def_readonly("m", &Summary::m)
      .def_readonly("dimensions", &Summary::dimensions)
      .def_readonly("gamma", &Summary::gamma)
      .def_readonly("filled", &Summary::filled)
      .def_readonly("enrollable", &Summary::enrollable)
      .def_readonly("false_accept_rate", &Summary::false_accept_rate)
      .def_readonly("between_class", &Summary::between_class)
      .def_readonly("within_class", &Summary::within_class);
}

void bind_stream(py::module_& module) {
  py::class_<SharedStream>(module, "Stream")
      .def("push",
           [](SharedStream& shared, const py::array& frame) {
             const Frames view = view_set(frame);
             return to_tuple(shared.locked([&] { return shared.stream.push(view); }));
           })
      .def("reset", [](SharedStream& shared) { shared.locked([&] { shared.stream.reset(); }); })
      .def("size", [](SharedStream& shared) {
        return shared.locked([&] { return shared.stream.size(); });
      });
}

void bind_training(py::class_<Model>& model_class) {
  model_class
      .def_static("train",
                  [](const py::object& sets, const Labels& labels, const std::string& options,
                     int threads, py::handle progress) {
                    const SetViews views(sets);
                    const Run run = make_run(threads, progress);
                    return without_gil([&] {
                      return Model::train(views, labels, options_from_json(options), run);
                    });
                  })
      .def("enrol",
           [](const Model& model, const py::object& sets, const Labels& labels, int threads,
              py::handle progress) {
             const SetViews views(sets);
             const Run run = make_run(threads, progress);
             return without_gil([&] { return model.enrol(views, labels, run); });
           })
      .def("forget",
           [](const Model& model, const Label& label, int threads) {
             return without_gil([&] { return model.forget(label, make_run(threads)); });
           })
      .def("calibrate", [](const Model& model, const py::object& sets, const Labels& labels,
                           double rate, int threads) {
        const SetViews views(sets);
        return without_gil([&] { return model.calibrate(views, labels, rate, make_run(threads)); });
      });
}

void bind_files(py::class_<Model>& model_class) {
  const auto from_bytes = [](const py::bytes& bytes) {
    const std::string_view view = bytes;
    return without_gil([&] { return Model::from_bytes(view); });
  };
  const auto to_bytes = [](const Model& model) {
    return py::bytes(without_gil([&] { return model.to_bytes(); }));
  };
  model_class.def_static("load", &Model::load, py::call_guard<py::gil_scoped_release>())
      .def("save", &Model::save, py::call_guard<py::gil_scoped_release>())
      .def_static("from_bytes", from_bytes)
      .def("to_bytes", to_bytes);
}

}  // namespace

void bind_model(py::module_& module) {
  bind_summary(module);
  bind_stream(module);
  py::class_<Model> model_class(module, "Model");
  bind_training(model_class);
  bind_files(model_class);
  model_class.def("predict", on_sets(&Model::predict))
      .def("similarity", on_sets(&Model::similarity))
      .def("class_scores", on_sets(&Model::class_scores))
      .def("probabilities", on_sets(&Model::probabilities))
      .def("neighbors",
           [](const Model& model, const py::object& sets, Index k, int threads) {
             const SetViews views(sets);
             Neighbors found =
                 without_gil([&] { return model.neighbors(views, k, make_run(threads)); });
             return py::make_tuple(to_array(std::move(found.similarities)),
                                   to_array(std::move(found.indices)));
           })
      .def("top",
           [](const Model& model, const py::array& frames, Index k, int threads) {
             const Frames view = view_set(frames);
             py::list matches;
             for (const Match& match :
                  without_gil([&] { return model.top(view, k, make_run(threads)); })) {
               matches.append(to_tuple(match));
             }
             return matches;
           })
      .def("transform",
           [](const Model& model, const py::array& frames) {
             const Frames view = view_set(frames);
             return to_array(without_gil([&] { return model.transform(view); }));
           })
      .def("score_pairs",
           [](const Model& model, const py::array& first, const py::array& second) {
             const Sets views = {view_set(first), view_set(second)};
             return to_array(without_gil([&] { return model.score_pairs(views[0], views[1]); }));
           })
      .def("stream",
           [](const Model& model, Index window) {
             return std::make_unique<SharedStream>(model.stream(window));
           })
      .def("projection", [](const Model& model) { return to_array(model.projection()); })
      .def("options", [](const Model& model) { return options_to_json(model.options()); })
      .def("classes", &Model::classes)
      .def("summary", &Model::summary);
}

}  // namespace softspan
