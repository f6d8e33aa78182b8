// Sets into weighted bases: the reader, the embedding and the basis solver in a row.
#pragma once

#include "views/basis.hpp"
#include "views/embedder.hpp"

namespace softspan {

/// What a basis may be found in, where the set bears it.
enum class Precision : std::uint8_t {
  exact,   ///< float64, for rows that are orthogonal enough to learn from
  single,  ///< float32, to match with
  rough,   ///< and 16-bit integers for the projection
};

/// Holds working memory, so it serves one caller, whose job's threads share the sets.
class Encoder {
 public:
  Encoder(InputSpec spec, const Embedding& embedding);

  /// Fills the first `count` of `bases`, which it lengthens if need be. A set that the embedding
  /// maps to nothing has a basis of no rows. With `variances` the embedding may be rough, and they
  /// receive what Embedder::settle gives.
  void encode(const InputSet* sets, Index count, const Weights& weights, Bases& bases,
              const Job& job, double* variances = nullptr);
  /// The sets' factors, for later training. `leading` is as in Weights.
  KeptSets factors(const std::vector<InputSet>& sets, const Job& job, Precision precision,
                   Index leading = 0);
  /// Makes room, so that no set of up to that many frames allocates on one thread.
  void reserve(Index frames);
  /// The cost of a set of that many frames.
  static double work(const Embedding& embedding, double frames);

 private:
  class Worker;
  Worker& worker(int index);

  InputSpec spec_;
  const Embedding& embedding_;
  std::vector<std::shared_ptr<Worker>> workers_;
};

}  // namespace softspan
