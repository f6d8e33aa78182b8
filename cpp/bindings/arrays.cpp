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

Frames Viewer::view(py::handle set) {  // NOLINT(misc-no-recursion)
  if (py::isinstance<py::list>(set)) {
    std::vector<Frames>& images = lists_.emplace_back();
    for (const py::handle image : set) images.push_back(view_of(image, 0));
    return Frames::list(images);
  }
  if (!py::isinstance<py::tuple>(set)) return view_of(set, 0);
  using Boxes = std::optional<std::vector<std::array<Index, 4>>>;
  const auto [images, masks, boxes, depths, format] =
      set.cast<std::tuple<py::handle, py::handle, Boxes, py::handle, int>>();
  Frames frames = view(images);
  frames.format = static_cast<PixelFormat>(format);
  if (!masks.is_none()) frames.masks = &companions_.emplace_back(view(masks));
  if (!depths.is_none()) frames.depths = &companions_.emplace_back(view(depths));
  if (!boxes) return frames;
  require(length(*boxes) == frames.count, "each frame needs one box");
  std::vector<Box>& own = boxes_.emplace_back();
  for (const auto& [x, y, width, height] : *boxes) own.push_back({x, y, width, height});
  return frames.with_boxes(own.data());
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
    for (const handle set : owners) value.push_back(viewer.view(set));
  }
  return true;
}
