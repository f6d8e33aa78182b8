#include "bindings.hpp"
#include "extractors/area_average.hpp"
#include "platform/simd/kernels.hpp"
#include "support/check.hpp"
#include "support/routes.hpp"

namespace softspan {
namespace {

void translate(std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param)
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    const py::object type = py::module_::import("softspan._errors").attr("InputError");
    PyErr_SetObject(type.ptr(), type(error.what(), error.set, error.frame, error.cause()).ptr());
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

void bind_features(py::module_& module) {
  module.def("feature_sizes", [](const Options& options) {
    const ImageFeatures& features = options.features.value();
    return std::tuple(features.side(), features.length(), features.shape());
  });
  module.def(
      "extract_features",
      [](const Frames& images, const Options& options, const Run& run) {
        return options.features.value().extract(images, run);
      },
      py::call_guard<py::gil_scoped_release>());
  module.def(
      "area_average",
      [](const Frames& image, Index height, Index width) {
        require(std::min(height, width) >= 1 && std::max(height, width) < 65536 &&
                    height * width <= limits::image_pixels,
                "an image cannot be brought to ", height, "x", width, " pixels");
        return to_table<double>(AreaAverage(height, width)(Image::first_of(image)));
      },
      py::call_guard<py::gil_scoped_release>());
}

void bind_geometry(py::module_& module) {
  module.def(
      "weighted_basis",
      [](const Frames& frames, const Options& options) {
        WeightedBasis found =
            weighted_basis(frames, options.m, options.weighting.value_or(Weighting::eigenvalue));
        return std::pair(std::move(found.weights), std::move(found.vectors));
      },
      Computes());
  module.def(
      "canonical_angles",
      [](const Frames& first, const Frames& second, const Options& options) {
        CanonicalAngles found = canonical_angles(first, second, options.m,
                                                 options.weighting.value_or(Weighting::eigenvalue));
        return std::tuple(std::move(found.angles), std::move(found.first), std::move(found.second),
                          std::move(found.first_blends), std::move(found.second_blends));
      },
      Computes());
  module.def(
      "pairwise_similarity",
      [](const Sets& first, const Sets& second, bool same, const Options& options, bool normalize,
         const Run& run) {
        return pairwise_similarity(first, same ? first : second, options.m,
                                   options.weighting.value_or(Weighting::eigenvalue), normalize,
                                   run);
      },
      Computes());
}

}  // namespace

Run make_run(int threads, py::handle progress) {
  return {threads, [progress](std::string_view stage, double done) {
            const py::gil_scoped_acquire acquire;
            if (PyErr_CheckSignals() != 0) throw py::error_already_set();
            if (!progress.is_none()) progress(stage, done);
          }};
}

}  // namespace softspan

PYBIND11_MODULE(_core, module) {
  using namespace softspan;
  py::register_local_exception<FormatError>(module, "FormatError", PyExc_ValueError);
  py::register_local_exception_translator(translate);
  module.def("tables", tables_to_json);
  module.def("error_message",
             [](std::optional<Index> set, std::optional<Index> frame, const std::string& cause) {
               return std::string(InputError(set, frame, cause).what());
             });
  module.def("instruction_set", [] { return simd::kernels().instruction_set; });
  module.def("force_routes", force_routes);
#define SOFTSPAN_ROUTE_NAME(name) #name,
  module.attr("ROUTES") = std::vector<std::string>{SOFTSPAN_ROUTES(SOFTSPAN_ROUTE_NAME)};
  bind_features(module);
  bind_geometry(module);
  bind_model(module);
}
