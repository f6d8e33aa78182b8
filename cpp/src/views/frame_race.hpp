// The best class alone, for a model whose scores are a constant less a distance. A class's sum of
// distances only grows with the query's frames, so it drops out once it passes the leader's whole
// sum.
#pragma once

#include "views/frame_batch.hpp"

namespace softspan {

/// Holds working memory, so it serves one caller.
class FrameRace {
 public:
  FrameRace(const FrameGallery& gallery, FrameBatch& batch) : gallery_(gallery), batch_(batch) {}

  /// How many of the first sets to race together; 0 if the first is better scored in full.
  Index takes_on(const InputSet* sets, Index count) const;
  void run(const InputSet* sets, Index count, const Job& job);
  /// A query's best class, or none if rounding could choose between two.
  std::optional<Index> winner(Index query) const;
  double score(Index query, Index class_index) const;

 private:
  using Queries = std::uint64_t;  // a bit for each

  void add_rounds(Index first, Index end, const std::vector<Queries>& asking, const Job& job);
  template <class Use>
  void for_rows(Queries queries, Index first, Index end, const Use& use) const;
  /// The greatest sum that rounding could have made of one no greater than that.
  double limit(Index query, double distance) const {
    return distance + 1e-6 * std::abs(distance) + slack_[query] +
           8 * std::sqrt(2 * std::abs(distance) * variances_[query]);
  }

  const FrameGallery& gallery_;
  FrameBatch& batch_;
  Index rounds_ = 0;
  std::vector<Index> starts_;  // of each query's rows
  Matrix distances_;           // (queries, classes), summed over the frames that have met
  Vector slack_;               // for the rounding of a query's products
  Vector variances_;           // of a coordinate of its points, summed over them
};

}  // namespace softspan
