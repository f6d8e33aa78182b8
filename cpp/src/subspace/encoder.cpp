#include "subspace/encoder.hpp"

#include <cmath>

#include "linalg/products.hpp"

namespace softspan {
namespace {

constexpr Index shared_frames = 32;  // enough rows for a product to reach its speed
constexpr Index long_stretch = 256;
constexpr Index own_kernel_limit = 1024;

}  // namespace

Encoder::Encoder(const InputSpec& spec, const Embedding& embedding)
    : embedding_(embedding), reader_(spec, !embedding.landmarks()), embedder_(embedding) {}

Index Encoder::gram_limit() const {
  return std::max(embedding_.outputs(), embedding_.whole_kernel_space() ? own_kernel_limit : 0);
}

void Encoder::reserve(Index frames) {
  const Index short_frames = std::min(frames, gram_limit());
  solver_.reserve(short_frames);
  basis_.resize(short_frames, embedding_.outputs());
  const Index most = std::max(short_frames, std::min(frames, long_stretch));
  embedder_.reserve(most);
  frames_.resize(most, embedding_.outputs());
  stretches_.reserve(1);
}

Index Encoder::stage(const Source* sets, Index count, const Job& job) {
  const Index most = embedding_.identity() ? 1 : count;
  Index staged = 0;
  Index frames = 0;
  for (; staged < most && frames < shared_frames; ++staged) {
    reader_.check(sets[staged]);
    if (sets[staged].frames.count > gram_limit()) break;
    frames += sets[staged].frames.count;
    require_order(sets[staged].frames.count);
  }
  if (staged == 0) return 0;
  stretches_.clear();
  embedder_.begin(frames);
  for (const Source* set = sets; set < sets + staged; ++set) {
    reader_.open(*set);
    stretches_.push_back(embedder_.add(reader_, 0, set->frames.count, !set->is_factor()));
    reader_.require_signal();
  }
  embedder_.finish(job);
  return staged;
}

const Block<double>& Encoder::short_basis(Index staged, const Weights& weights, const Job& job) {
  const double noise = embedder_.take(stretches_[staged], frames_);
  Block<double>& gram = solver_.prepare(frames_.rows());
  // The set's own kernel matrix also counts what lies outside the landmarks' span.
  if (embedding_.whole_kernel_space()) {
    embedder_.own_kernel(stretches_[staged], gram);
  } else {
    add_gram(frames_, 0, frames_.rows(), gram, job);
  }
  multiply(solver_.coefficients(weights, noise, job), frames_, basis_, job);
  return basis_;
}

const Block<double>& Encoder::long_basis(const Source& set, const Weights& weights,
                                         const Job& job) {
  const Index order = embedding_.outputs();
  Block<double>& scatter = solver_.prepare(order);
  reader_.open(set);
  double noise = 0;
  for (Index first = 0; first < set.frames.count; first += long_stretch) {
    const Index count = std::min(long_stretch, set.frames.count - first);
    embedder_.begin(count);
    const Embedder::Stretch stretch = embedder_.add(reader_, first, count, !set.is_factor());
    embedder_.finish(job);
    noise += embedder_.take(stretch, frames_);
    constexpr Index strip = 48;
    job.for_ranges(order, strip, static_cast<double>(count * order),
                   [&](Index done, Index width, int) {
                     const Index col = order - done - width;  // the longest strips go first
                     scatter_strip(frames_, 0, count, col, width, scatter.out(col), true);
                   });
  }
  reader_.require_signal();
  return solver_.axes(weights, noise, job);
}

Record Encoder::record(const Source& set, const Job& job) {
  Record kept;
  encode(&set, 1, Weights::factor(), job, [&](Index, const Block<double>& factor) {
    kept.rows = factor.view().cast<float>();
    if (factor.rows() > 0)
      kept.log_scale = std::log2(solver_.values()[0]) / 2 - std::log2(reader_.scale());
  });
  return kept;
}

Encoder& Encoders::of(int worker) {
  if (!workers_[worker]) workers_[worker] = std::make_unique<Encoder>(spec_, embedding_);
  return *workers_[worker];
}

void Encoders::encode(const Source* sets, Index count, const Weights& weights,
                      std::vector<Block<float>>& bases, const Job& job) {
  if (length(bases) < count) bases.resize(count);
  if (length(workers_) < job.threads()) workers_.resize(job.threads());
  const double frames = mean_frames(sets, count);
  const auto step = static_cast<Index>(std::ceil(shared_frames / frames));
  job.for_each((count + step - 1) / step,
               encoding_work(embedding_, frames) * static_cast<double>(std::min(step, count)),
               [&](Index range, int worker, const Job& inner) {
                 const Index first = range * step;
                 of(worker).encode(sets + first, std::min(step, count - first), weights, inner,
                                   [&](Index i, const Block<double>& basis) {
                                     bases[first + i].resize(basis.rows(), basis.cols());
                                     bases[first + i].view() = basis.view().cast<float>();
                                   });
               });
}

std::vector<Record> Encoders::record(const std::vector<Source>& sets, const Job& job) {
  workers_.resize(job.threads());
  std::vector<Record> records(sets.size());
  job.for_each(length(sets), encoding_work(embedding_, mean_frames(sets.data(), length(sets))),
               [&](Index i, int worker, const Job& inner) {
                 records[i] = of(worker).record(sets[i], inner);
               });
  return records;
}

double encoding_work(const Embedding& embedding, double frames) {
  const auto outputs = static_cast<double>(embedding.outputs());
  const double order = std::min(frames, outputs);
  return frames * (embedding.work() + 4 * order * outputs) + order * (50'000 + 10 * order * order);
}

double mean_frames(const Source* sets, Index count) {
  double frames = 0;
  for (Index i = 0; i < count; ++i) frames += static_cast<double>(sets[i].frames.count);
  return std::max(1.0, frames / static_cast<double>(std::max<Index>(count, 1)));
}

}  // namespace softspan
