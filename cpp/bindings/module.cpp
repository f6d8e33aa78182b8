#include <pybind11/stl/filesystem.h>

#include "bindings.hpp"
#include "model/option_text.hpp"
#include "simd/kernels.hpp"

namespace softspan {
namespace {

void translate(std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param)
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const std::filesystem::filesystem_error& error) {
    const py::object path = py::str(py::cast(error.path1()));
    PyErr_SetObject(PyExc_OSError,
                    py::make_tuple(error.code().value(), error.code().message(), path).ptr());
  } catch (const std::bad_alloc&) {
    PyErr_SetString(
        PyExc_MemoryError,
        "softspan ran out of memory: use fewer features, frames or sets, or a lower n_jobs");
  }
}

ImageFeatures features_in(const std::string& options) {
  return options_from_json(options).features.value();
}

void bind_features(py::module_& module) {
  module.def("feature_sizes", [](const std::string& options) {
    const ImageFeatures features = features_in(options);
    return std::pair(features.side(), features.length());
  });
  module.def(
      "extract_features", [](const py::array& images, const std::string& options, int threads) {
        const Frames view = view_set(images);
        return to_array(
            without_gil([&] { return features_in(options).extract(view, make_run(threads)); }));
      });
}

void bind_geometry(py::module_& module) {
  module.def("canonical_angles", [](const py::array& first, const py::array& second,
                                    const std::string& json) {
    const Sets views = {view_set(first), view_set(second)};
    const Options options = options_from_json(json);
    CanonicalAngles found = without_gil([&] {
      return canonical_angles(views[0], views[1], options.m,
                              options.weighting.value_or(Weighting::eigenvalue));
    });
    return py::make_tuple(to_array(std::move(found.angles)), to_array(std::move(found.first)),
                          to_array(std::move(found.second)));
  });
  module.def("pairwise_similarity", [](const py::object& first, const py::object& second,
                                       const std::string& json, bool normalize, int threads) {
    const SetViews rows(first);
    const SetViews cols(second);
    const Options options = options_from_json(json);
    return to_array(without_gil([&] {
      return pairwise_similarity(rows, cols, options.m,
                                 options.weighting.value_or(Weighting::eigenvalue), normalize,
                                 make_run(threads));
    }));
  });
}

}  // namespace

Run make_run(int threads, py::handle progress) {
  return {threads, [progress](std::string_view stage, double done) {
            const py::gil_scoped_acquire acquire;
            if (PyErr_CheckSignals() != 0) throw py::error_already_set();
            if (progress && !progress.is_none()) progress(stage, done);
          }};
}

}  // namespace softspan

PYBIND11_MODULE(_core, module) {
  using namespace softspan;
  load_lapack();
  py::register_local_exception<FormatError>(module, "FormatError", PyExc_ValueError);
  py::register_local_exception_translator(translate);
  module.def("instruction_set", simd::instruction_set);
  bind_features(module);
  bind_geometry(module);
  bind_model(module);
}
