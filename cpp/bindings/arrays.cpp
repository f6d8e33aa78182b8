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

}  // namespace

Frames view_of(py::handle given, int frame_axis) {
  if (!py::isinstance<py::array>(given)) throw py::type_error("the core takes NumPy arrays");
  const auto array = py::reinterpret_borrow<py::array>(given);
  const int axes = static_cast<int>(array.ndim()) - frame_axis - 1;
  require(axes >= 1 && axes <= Frames::max_axes, "a frame needs 1 to ", Frames::max_axes,
          " axes, not ", axes);
  Frames frames{array.data(), scalar_in(array), array.shape(frame_axis), array.strides(frame_axis),
                axes};
  std::copy_n(array.shape() + frame_axis + 1, axes, frames.shape.begin());
  std::copy_n(array.strides() + frame_axis + 1, axes, frames.strides.begin());
  return frames;
}

}  // namespace softspan

bool pybind11::detail::type_caster<softspan::Sets>::load(handle sets, bool) {
  if (isinstance<array>(sets)) {
    const auto all = reinterpret_borrow<array>(sets);
    value.assign(all.shape(0), softspan::view_of(all, 1));
    for (ssize_t i = 0; i < all.shape(0); ++i)
      value[i].data = static_cast<const char*>(all.data()) + i * all.strides(0);
  } else {
    owners = tuple(reinterpret_borrow<object>(sets));
    for (const handle set : owners) value.push_back(softspan::view_of(set, 0));
  }
  return true;
}
