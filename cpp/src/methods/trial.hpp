// Leave-one-out nearest-set classification of a bounded sample of the training sets.
#pragma once

#include <map>

#include "views/subspace_view.hpp"

namespace softspan {

class Trial {
 public:
  static constexpr Index most_sets = 128;
  static constexpr Index glanced_sets = 32;  ///< where there are not `enough`

  /// `suspects` are matched against, whether or not they are in the sample.
  explicit Trial(const Classes& classes, const std::vector<Index>& suspects = {});

  struct Outcome {
    Eigen::Array<bool, Eigen::Dynamic, 1> hits;
    bool attracted;  ///< one set is, for most of the others, the nearest outside their class

    /// Whether it has more hits than `holder` by two standard errors.
    bool beats(const Outcome& holder) const;
    /// Whether it has too few misses for anything to beat it.
    bool is_safe() const;
  };
  /// The factors of `sets` as a gallery.
  class Round {
   public:
    Round(const Trial& trial, KeptSets factors, Weights weights, Measure measure, const Job& job);
    /// The outcome without and with normalising, for queries with that m.
    const std::array<Outcome, 2>& outcomes(Index query_m);

   private:
    Gallery packed(Measure measure) const;

    const Trial& trial_;
    const Job& job_;
    KeptSets factors_;
    Weights weights_;
    Index most_rows_;
    Gallery gallery_;
    std::map<Index, std::array<Outcome, 2>> outcomes_;
  };

  std::vector<Index> sets;  ///< the sample, then the suspects
  bool enough;              ///< each of the sample has another of its class in it

 private:
  Outcome judge(const Matrix& scores) const;

  std::vector<Index> classes_;
  Index queries_;
};

}  // namespace softspan
