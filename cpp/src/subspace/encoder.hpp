// Sets into weighted bases: the reader, the embedding and the basis solver in a row.
#pragma once

#include "subspace/basis.hpp"
#include "subspace/embedding.hpp"

namespace softspan {

/// Holds scratch memory, so it serves one thread.
class Encoder {
 public:
  Encoder(const InputSpec& spec, const Embedding& embedding);

  /// Calls done(i, basis) for each of `count` sets, in order. A set that the embedding maps to
  /// nothing has a basis of no rows.
  template <class Done>
  void encode(const Source* sets, Index count, const Weights& weights, const Job& job, Done done) {
    for (Index first = 0; first < count;) {
      const Index staged = stage(sets + first, count - first, job);
      if (staged == 0) done(first, long_basis(sets[first], weights, job));
      for (Index i = 0; i < staged; ++i) done(first + i, short_basis(i, weights, job));
      first += std::max<Index>(staged, 1);
    }
  }

  /// The set's factor, for later training.
  Record record(const Source& set, const Job& job);
  /// Makes room, so that no set of up to that many frames allocates.
  void reserve(Index frames);

 private:
  /// Sets this short go through their Gram matrix, and longer ones through their scatter.
  [[nodiscard]] Index gram_limit() const;
  /// Embeds as many short sets from the front as share one product well, and says how many.
  Index stage(const Source* sets, Index count, const Job& job);
  const Block<double>& short_basis(Index staged, const Weights& weights, const Job& job);
  const Block<double>& long_basis(const Source& set, const Weights& weights, const Job& job);

  const Embedding& embedding_;
  SetReader reader_;
  Embedder embedder_;
  BasisSolver solver_;
  std::vector<Embedder::Stretch> stretches_;
  Block<double> frames_;
  Block<double> basis_;
};

/// Shares sets out among a job's threads, with an Encoder for each.
class Encoders {
 public:
  Encoders(const InputSpec& spec, const Embedding& embedding)
      : spec_(spec), embedding_(embedding) {}

  /// Fills the first `count` of `bases`, which it lengthens if need be.
  void encode(const Source* sets, Index count, const Weights& weights,
              std::vector<Block<float>>& bases, const Job& job);
  std::vector<Record> record(const std::vector<Source>& sets, const Job& job);
  /// The worker's own, once a call has had that many threads; 0 always exists.
  Encoder& of(int worker);

 private:
  const InputSpec& spec_;
  const Embedding& embedding_;
  std::vector<std::unique_ptr<Encoder>> workers_ = std::vector<std::unique_ptr<Encoder>>(1);
};

/// About the multiplications that encoding a set of that many frames takes.
double encoding_work(const Embedding& embedding, double frames);
double mean_frames(const Source* sets, Index count);

}  // namespace softspan
