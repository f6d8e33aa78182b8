#include "input/set_reader.hpp"

#include "platform/job.hpp"

namespace softspan {

Index ImageFeatures::side() const {
  const ExtractorRow& row = row_of(kind);
  const Index chosen = size.value_or(row.default_size);
  require(chosen >= row.least_size && chosen <= limits::feature_size,
          "the size of these image features must be from ", row.least_size, " to ",
          limits::feature_size, ", not ", chosen);
  return chosen;
}

Index ImageFeatures::length() const { return row_of(kind).open(*this, nullptr)->length(); }

std::vector<Index> ImageFeatures::shape() const {
  return row_of(kind).picture ? std::vector{side(), side()} : std::vector{length()};
}

Table<float> ImageFeatures::extract(const Frames& frames, const Run& run) const {
  const InputSpec spec = InputSpec::of(frames, *this);
  require(frames.axes > 1,
          "ImageFeatures takes images, (height, width) or (height, width, channels)");
  check_set(spec, {frames});
  require_memory(4.0 * real(frames.count * spec.length), "the features", "keep every n-th frame");
  Table<float> vectors(frames.count, spec.length);
  const Job job(run);
  const double work = 50 * real(frames.shape[0]) * real(frames.shape[1]);
  std::vector<SetReader> readers(job.threads(), SetReader(spec));
  job.for_ranges(frames.count, Extractor::batch, work, [&](Index first, Index count, int worker) {
    readers[worker].open({frames});
    std::copy_n(readers[worker].features_of(first), count * spec.length, vectors.row(first));
  });
  return vectors;
}

}  // namespace softspan
