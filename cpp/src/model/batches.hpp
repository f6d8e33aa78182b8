// Sharing query sets out among threads.
#pragma once

#include "model/decision.hpp"

namespace softspan {

/// Scores the sets in batches, and calls done(set, scores, its row in them, a Decision to use) for
/// each, from any of the job's threads.
void score_sets(const ModelData& model, const std::vector<Source>& sets, Request request,
                const Job& job,
                const std::function<void(Index, const Scores&, Index, Decision&)>& done);

}  // namespace softspan
