// Sets into weighted bases: the reader, the embedding and the basis solver in a row.
#pragma once

#include "views/basis.hpp"
#include "views/embedder.hpp"

namespace softspan {

/// Holds working memory, so it serves one caller, whose job's threads share the sets.
class Encoder {
 public:
  Encoder(InputSpec spec, const Embedding& embedding);

  /// Fills the first `count` of `bases`, which it lengthens if need be. A set that the embedding
  /// maps to nothing has a basis of no rows. With `variances` the embedding may be rough, and they
  /// receive what Embedder::settle gives.
  void encode(const InputSet* sets, Index count, const Weights& weights, Bases& bases,
              const Job& job, double* variances = nullptr);
  /// The sets' factors. `leading` is as in Weights. If they will only be `matched`, under those
  /// weights, they may be found in float32; learning needs rows more exactly orthogonal.
  KeptSets factors(const std::vector<InputSet>& sets, const Job& job,
                   const std::optional<Weights>& matched = {}, Index leading = 0);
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
