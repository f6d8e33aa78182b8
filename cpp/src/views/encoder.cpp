#include "views/encoder.hpp"

#include "linalg/products.hpp"
#include "support/routes.hpp"

namespace softspan {
namespace {
constexpr Index shared_frames = 32;  // enough rows for a product to reach its speed
constexpr Index long_run = 256;
constexpr Index own_kernel_limit = 1024;
}  // namespace

class Encoder::Worker {
 public:
  Worker(const InputSpec& spec, const Embedding& embedding)
      : embedding_(embedding), reader_(spec, embedding.gamma() == 0), embedder_(embedding) {}

  void reserve(Index frames) {
    const Index short_frames = std::min(frames, gram_limit());
    solver_.reserve(short_frames);
    basis_.resize(short_frames, embedding_.outputs());
    const Index most = std::max(short_frames, std::min(frames, long_run));
    embedder_.begin(most);
    if (may_be_single()) {
      embedder_.begin(short_frames, true);
      embedder_.reserve_single(short_frames);
      single_basis_.resize(short_frames, embedding_.outputs());
    }
    frames_.resize(most, embedding_.outputs());
  }

  // Calls done(i, basis) for each set, in order, with a basis of floats or of doubles. Without
  // `matched`, the weights that it must be accurate under, it is never of floats.
  template <class Done>
  void encode(const InputSet* sets, Index count, const Weights& weights,
              const std::optional<Weights>& matched, bool roughly, const Job& job, Done done) {
    const bool single =
        matched && may_be_single() &&
        takes(embedding_.outputs() >= cost::single_depth, Route::single_gram, Route::double_gram);
    for (Index first = 0; first < count;) {
      const Index staged = stage(sets + first, count - first, weights, single, roughly, job);
      variance = 0;
      if (staged == 0) done(first, by_scatter(sets[first], weights, job));
      for (Index i = 0; i < staged; ++i) {
        if (single && by_single_gram(i, weights, *matched, job)) {
          done(first + i, single_basis_);
          continue;
        }
        if (single && embedding_.identity()) stage(sets + first, 1, weights, false, false, job);
        done(first + i, by_gram(i, weights, job));
      }
      first += std::max<Index>(staged, 1);
    }
  }

  double variance = 0;  // of the last set

  // Of the greatest singular value of the last set.
  double log_scale() const {
    return std::log2(solver_.values()[0]) / 2 - std::log2(reader_.scale());
  }

 private:
  // A kernel's products outweigh the rest, and so would extracting a set's images a second time.
  bool may_be_single() const {
    return embedding_.gamma() == 0 && !(embedding_.identity() && reader_.spec().extractor);
  }

  Index gram_limit() const {
    return std::max(embedding_.outputs(), embedding_.whole_kernel_space() ? own_kernel_limit : 0);
  }

  // Embeds as many short sets from the front as share one product well, and says how many.
  Index stage(const InputSet* sets, Index count, const Weights& weights, bool single, bool roughly,
              const Job& job) {
    const Index most = embedding_.identity() ? 1 : count;
    Index staged = 0;
    Index frames = 0;
    for (; staged < most && frames < shared_frames; ++staged) {
      check_set(reader_.spec(), sets[staged]);
      if (takes(sets[staged].frames.count > gram_limit(), Route::scatter, Route::gram)) break;
      frames += sets[staged].frames.count;
      require_order(sets[staged].frames.count);
    }
    if (staged == 0) return 0;
    embedder_.begin(frames, single);
    for (const InputSet* set = sets; set < sets + staged; ++set) {
      reader_.open(*set);
      embedder_.add(reader_, 0, set->frames.count, !set->is_factor());
      reader_.require_signal();
    }
    whitens_basis_ = embedding_.may_whiten_later() && weights.are_few() &&
                     frames > 2 * staged * std::max(weights.m, weights.leading);
    if (whitens_basis_) {
      embedder_.finish_unwhitened(job);
    } else {
      embedder_.finish(job, roughly);
    }
    return staged;
  }

  // Into single_basis_. Says whether the set could bear it.
  bool by_single_gram(Index staged, const Weights& weights, const Weights& matched,
                      const Job& job) {
    const double error =
        embedder_.single_gram(staged, solver_.prepare(embedder_.frames_in(staged)), job);
    if (!std::isfinite(error)) return false;
    const Padded<double>& coefficients = solver_.coefficients(weights, 0, job);
    if (!solver_.bears(error, matched)) return false;
    if (!settle(staged, coefficients, weights))
      return by_single_gram(staged, weights, matched, job);
    embedder_.combine(staged, coefficients, single_basis_, job);
    return true;
  }

  // Says whether the coefficients stand, or the frames have been embedded again.
  bool settle(Index staged, const Padded<double>& coefficients, const Weights& weights) {
    const auto error =
        embedder_.settle(staged, coefficients, real(std::min(weights.m, coefficients.rows())));
    variance = error.value_or(0);
    return error.has_value();
  }

  const Padded<double>& by_gram(Index staged, const Weights& weights, const Job& job) {
    const double noise = embedder_.take(staged, frames_);
    Padded<double>& gram = solver_.prepare(frames_.rows());
    // The set's own kernel matrix also counts what lies outside the landmarks' span.
    if (embedding_.whole_kernel_space()) {
      embedder_.own_kernel(staged, gram);
    } else {
      add_gram(frames_, gram, job);
    }
    const Padded<double>& coefficients = solver_.coefficients(weights, noise, job);
    if (!settle(staged, coefficients, weights)) return by_gram(staged, weights, job);
    multiply(coefficients, frames_, basis_, job);
    if (whitens_basis_) embedder_.whiten(basis_, job);
    return basis_;
  }

  const Padded<double>& by_scatter(const InputSet& set, const Weights& weights, const Job& job) {
    constexpr Index strip = 48;
    const Index order = embedding_.outputs();
    Padded<double>& scatter = solver_.prepare(order);
    reader_.open(set);
    double noise = 0;
    for (Index first = 0; first < set.frames.count; first += long_run) {
      const Index count = std::min(long_run, set.frames.count - first);
      noise += embedder_.embed(reader_, first, count, !set.is_factor(), frames_, job);
      job.for_ranges(order, strip, real(count * order), [&](Index done, Index width, int) {
        const Index col = order - done - width;  // the longest strips go first
        scatter_strip(frames_, col, width, scatter.out(col), true);
      });
    }
    reader_.require_signal();
    return solver_.axes(weights, noise, job);
  }

  const Embedding& embedding_;
  SetReader reader_;
  Embedder embedder_;
  BasisSolver solver_;
  Padded<double> frames_;
  Padded<double> basis_;
  Padded<float> single_basis_;
  bool whitens_basis_ = false;  // rather than the staged frames
};

Encoder::Encoder(InputSpec spec, const Embedding& embedding)
    : spec_(std::move(spec)), embedding_(embedding), workers_(1) {}

Encoder::Worker& Encoder::worker(int index) {
  if (!workers_[index]) workers_[index] = std::make_shared<Worker>(spec_, embedding_);
  return *workers_[index];
}

void Encoder::reserve(Index frames) { worker(0).reserve(frames); }

void Encoder::encode(const InputSet* sets, Index count, const Weights& weights, Bases& bases,
                     const Job& job, double* variances) {
  if (length(bases) < count) bases.resize(count);
  if (length(workers_) < job.threads()) workers_.resize(job.threads());
  const double frames = mean_frames(sets, count);
  const auto step = static_cast<Index>(std::ceil(shared_frames / frames));
  job.for_each((count + step - 1) / step, work(embedding_, frames) * real(std::min(step, count)),
               [&](Index range, int index, const Job& inner) {
                 const Index first = range * step;
                 worker(index).encode(sets + first, std::min(step, count - first), weights, weights,
                                      variances != nullptr, inner, [&](Index i, const auto& basis) {
                                        bases[first + i].assign(basis.view());
                                        if (variances != nullptr)
                                          variances[first + i] = worker(index).variance;
                                      });
               });
}

KeptSets Encoder::factors(const std::vector<InputSet>& sets, const Job& job,
                          const std::optional<Weights>& matched, Index leading) {
  workers_.resize(job.threads());
  KeptSets kept(sets.size());
  const double frames = mean_frames(sets.data(), length(sets));
  const auto outputs = real(embedding_.outputs());
  job.for_each(length(sets),
               work(embedding_, frames) + cost::copying * std::min(frames, outputs) * outputs,
               [&](Index i, int index, const Job& inner) {
                 Worker& mine = worker(index);
                 // What the reader leaves out.
                 const KeptSet* const given = sets[i].kept;
                 const double log_unit = given == nullptr      ? 0
                                         : sets[i].is_factor() ? given->log_scale
                                                               : given->log_weight;
                 mine.encode(&sets[i], 1, Weights::factor(leading), matched, false, inner,
                             [&](Index, const auto& rows) {
                               kept[i] = std::make_shared<const KeptSet>(KeptSet::factor(
                                   rows.view().template cast<float>(),
                                   rows.rows() > 0 ? mine.log_scale() + log_unit : 0));
                             });
               });
  return kept;
}

double Encoder::work(const Embedding& embedding, double frames) {
  const auto outputs = real(embedding.outputs());
  const double order = std::min(frames, outputs);
  // Two products in float64, at twice the cost, make the Gram matrix and the basis.
  return frames * (embedding.work() + 4 * order * outputs) +
         order * (cost::eigenpair + cost::reduction * order * order);
}

}  // namespace softspan
