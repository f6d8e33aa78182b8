#include "model/batches.hpp"

#include "subspace/encoder.hpp"

namespace softspan {

// A model that fits the cache gives each thread whole batches; a larger one is read once a batch,
// by all the threads together.
void score_sets(const ModelData& model, const std::vector<Source>& sets, Request request,
                const Job& job,
                const std::function<void(Index, const Scores&, Index, Decision&)>& done) {
  struct Worker {
    std::unique_ptr<Scorer> scorer;
    Decision decision;
    Scores scores;
  };
  const Index count = length(sets);
  for (const Source& set : sets) check_set(model.spec, set);
  const double frames = mean_frames(sets.data(), count);
  const bool cached = model.matcher->bytes() < cache_bytes;
  const Index most =
      std::clamp<Index>(static_cast<Index>(3e7 / (frames * static_cast<double>(model.spec.length))),
                        1, cached ? 20 : 64);
  const Index sharers = cached ? job.threads() : 1;
  const Index batches =
      std::min(count, ((count + most - 1) / most + sharers - 1) / sharers * sharers);
  const double work = cached ? model.matcher->work(frames) * static_cast<double>(count) : 0;

  std::vector<std::optional<Worker>> workers(job.threads());
  job.stage("matching");
  job.for_each(
      batches, work / static_cast<double>(std::max<Index>(batches, 1)),
      [&](Index batch, int index, const Job& inner) {
        auto& slot = workers[index];
        Worker& worker =
            slot ? *slot : slot.emplace(Worker{model.matcher->scorer(), Decision(model), {}});
        const Index first = batch * count / batches;
        const Index size = (batch + 1) * count / batches - first;
        worker.scorer->score(&sets[first], size, request, worker.scores, inner);
        for (Index i = 0; i < size; ++i) {
          require(!std::isnan(worker.scores.sets.view().row(i).sum()), sets[first + i].name(),
                  " is too far from the training frames to be scored");
          done(first + i, worker.scores, i, worker.decision);
        }
      });
}

}  // namespace softspan
