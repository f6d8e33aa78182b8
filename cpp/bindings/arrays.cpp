// NumPy arrays as the core's views.
#include "bindings.hpp"
#include "support/check.hpp"

namespace softspan {
namespace {

Scalar scalar_in(const py::array& array) {
  const py::dtype dtype = array.dtype();
  if (dtype.byteorder() != '>') {
    const py::ssize_t size = dtype.itemsize();
    if (dtype.kind() == 'u' && size <= 2) return size == 1 ? Scalar::uint8 : Scalar::uint16;
    if (dtype.kind() == 'f' && (size == 4 || size == 8))
      return size == 4 ? Scalar::float32 : Scalar::float64;
  }
  throw py::type_error("the core takes arrays of uint8, uint16, float32 or float64");
}

Frames view_from(const py::array& array, int frame_axis) {
  const int axes = static_cast<int>(array.ndim()) - frame_axis - 1;
  require(axes >= 1 && axes <= Frames::max_axes, "a frame needs 1 to ", Frames::max_axes,
          " axes, not ", axes);
  Frames frames{array.data(), scalar_in(array), array.shape(frame_axis), array.strides(frame_axis),
                axes};
  std::copy_n(array.shape() + frame_axis + 1, axes, frames.shape.begin());
  std::copy_n(array.strides() + frame_axis + 1, axes, frames.strides.begin());
  return frames;
}

}  // namespace

Frames view_set(const py::array& array) { return view_from(array, 0); }

SetViews::SetViews(const py::object& sets)
    : owner_(py::isinstance<py::array>(sets) ? sets : py::tuple(sets)) {
  if (py::isinstance<py::array>(owner_)) {
    const auto array = py::reinterpret_borrow<py::array>(owner_);
    views_.assign(array.shape(0), view_from(array, 1));
    for (Index i = 0; i < length(views_); ++i) {
      views_[i].data = static_cast<const char*>(array.data()) + i * array.strides(0);
    }
    return;
  }
  for (const py::handle set : owner_) {
    if (!py::isinstance<py::array>(set)) throw py::type_error("the core takes NumPy arrays");
    views_.push_back(view_set(py::reinterpret_borrow<py::array>(set)));
  }
}

}  // namespace softspan
