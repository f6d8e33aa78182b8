#include "input/lessons.hpp"

#include "platform/job.hpp"

namespace softspan {

Index ImageFeatures::side() const {  // NOLINT(misc-no-recursion)
  if (network) return std::max(network->input().height, network->input().width);
  Index longest = 0;
  for (const ImageFeatures& part : parts) longest = std::max(longest, part.side());
  if (longest > 0) return longest;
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
  return extract_rows(InputSpec::of(frames, *this), {frames}, Job(run));
}

Table<float> ImageFeatures::teach(const Frames& frames, const Run& run) const {
  const InputSpec spec = InputSpec::of(frames, *this);
  return extract_rows(spec, Lessons(spec, {{frames}}, true).sets()[0], Job(run));
}

Table<float> extract_rows(const InputSpec& spec, const InputSet& set, const Job& job) {
  const Frames& frames = set.frames;
  require(frames.axes > 1,
          "ImageFeatures takes images, (height, width) or (height, width, channels)");
  check_set(spec, set);
  require_memory(4.0 * real(frames.count * spec.length), "the features", "keep every n-th frame");
  Table<float> vectors(frames.count, spec.length);

  const double work = 50 * real(frames.shape[0]) * real(frames.shape[1]);
  std::vector<SetReader> readers(job.threads(), SetReader(spec));
  job.for_ranges(frames.count, Extractor::batch, work, [&](Index first, Index count, int worker) {
    readers[worker].open(set);
    std::copy_n(readers[worker].features_of(first), count * spec.length, vectors.row(first));
  });
  return vectors;
}

}  // namespace softspan
