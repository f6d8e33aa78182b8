#include "input/set_reader.hpp"

#include "platform/job.hpp"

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
  std::vector<SetReader> readers(call.job().threads(), SetReader(spec));
  call.job().for_ranges(
      frames.count, Extractor::batch, work, [&](Index first, Index count, int worker) {
        readers[worker].open({frames});
        std::copy_n(readers[worker].features_of(first), count * spec.length, vectors.row(first));
      });
  return vectors;
}

}  // namespace softspan
