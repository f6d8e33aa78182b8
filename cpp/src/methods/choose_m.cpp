// The rules for m = "auto".
#include "gallery/gallery.hpp"
#include "methods/training.hpp"

namespace softspan {
namespace {

constexpr Index long_rank = 16;
constexpr Index tried_sets = 200;

// How many training sets have their nearest other set, before any learning, in their own class.
Index neighbourly_sets(const Training& training, const Weights& weights, Measure measure) {
  Bases bases;
  std::vector<Index> classes;
  for (Index c = 0; c < training.classes.count() && length(bases) < tried_sets; ++c) {
    const std::vector<Index>& members = training.classes.members[c];
    for (Index i = 0; i < std::min(length(members), tried_sets / 10); ++i) {
      bases.emplace_back(weighted_basis(training.sets[members[i]]->rows, weights));
      classes.push_back(c);
    }
  }
  const Job& job = training.job;
  Matrix scores =
      Gallery(PackedBases(bases, training.spec.length, job), measure, job).score_all(bases, job);
  scores.diagonal().setConstant(-1);
  Index hits = 0;
  for (Index set = 0; set < scores.rows(); ++set) {
    Index nearest = 0;
    scores.row(set).maxCoeff(&nearest);
    hits += classes[nearest] == classes[set] ? 1 : 0;
  }
  return hits;
}

}  // namespace

Index choose_m(const Training& training, Index data_rank, Weighting weighting, Measure measure) {
  if (training.options.m) return *training.options.m;
  std::vector<Index> ranks;
  ranks.reserve(training.sets.size());
  for (const Record* factor : training.sets) ranks.push_back(factor->rows.rows());
  std::sort(ranks.begin(), ranks.end());
  const Index rank = ranks[ranks.size() / 2];
  const auto hits = [&](Index m) { return neighbourly_sets(training, {weighting, m}, measure); };
  // A short set is often best known by its first vector alone, but not if all classes share that
  // one.
  if (measure == Measure::cosines) {
    // Unsquared cosines let noise decide unless m is a small part of a set's rank.
    const Index m = std::clamp<Index>(std::min((rank + 3) / 4, data_rank / 6), 1, 10);
    return rank >= long_rank || hits(m) > hits(1) ? m : 1;
  }
  const Index m = automatic_m(data_rank);
  const bool unprojected =
      training.options.method <= Method::gmsm && !keeps_frames(training.options);
  return unprojected && rank > 1 && rank <= m && hits(1) > hits(m) ? 1 : m;
}

}  // namespace softspan
