#include "input/set_reader.hpp"
#include "support/check.hpp"
#include "support/job.hpp"

namespace softspan {

Table<float> ImageFeatures::extract(const Frames& frames, const Run& run) const {
  const InputSpec spec = InputSpec::of(frames, *this);
  require(frames.axes > 1,
          "ImageFeatures takes images, (height, width) or (height, width, channels)");
  check_set(spec, {frames});
  require_memory(4.0 * static_cast<double>(frames.count * spec.length), "the features",
                 "keep every n-th frame");
  Table<float> vectors(frames.count, spec.length);
  Call call(run);
  const double work =
      50 * static_cast<double>(frames.shape[0]) * static_cast<double>(frames.shape[1]);
  call.job().for_ranges(frames.count, 16, work, [&](Index first, Index count, int) {
    SetReader reader(spec, false);
    reader.open({frames});
    RowVector vector(spec.length);
    for (Index i = first; i < first + count; ++i) {
      reader.read(i, vector.data());
      Eigen::Map<Eigen::RowVectorXf>(vectors.row(i), spec.length) = vector.cast<float>();
    }
  });
  return vectors;
}

}  // namespace softspan
