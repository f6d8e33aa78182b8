// What the binding files share.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "softspan/softspan.hpp"

namespace softspan {

namespace py = pybind11;

void load_lapack();
void bind_model(py::module_& module);

/// Views an array (frames, ...), which must outlive the view.
Frames view_set(const py::array& array);

/// Views of an array (sets, frames, ...) or of a list of arrays, which it keeps alive.
class SetViews {
 public:
  explicit SetViews(const py::object& sets);
  operator const Sets&() const { return views_; }  // NOLINT(google-explicit-constructor)

 private:
  py::object owner_;
  Sets views_;
};

/// Reports to `progress`, unless that is None, and stops on Ctrl-C. `progress` must outlive it.
Run make_run(int threads, py::handle progress = {});

template <class Function>
auto without_gil(const Function& function) {
  const py::gil_scoped_release release;
  return function();
}

/// Hands the values over to NumPy, uncopied.
template <class T>
py::array_t<T> to_array(std::vector<T> values, std::vector<py::ssize_t> shape = {-1}) {
  if (shape[0] < 0) shape[0] = static_cast<py::ssize_t>(values.size());
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(owned.get(),
                          [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
  return py::array_t<T>(std::move(shape), owned.release()->data(), owner);
}

template <class T>
py::array_t<T> to_array(Table<T> table) {
  return to_array(std::move(table.values), {table.rows, table.cols});
}

}  // namespace softspan
