// A basis B as its operator M = B^T B = V Omega^2 V^T. Two sets' similarity is the inner product of
// their operators: L (L + 1) / 2 multiplications whatever their ranks.
#pragma once

#include "views/packed_bases.hpp"

namespace softspan {

/// A gallery's operators: stored, or else made a few at a time.
class Operators {
 public:
  void store(const PackedBases& bases, const Job& job);
  [[nodiscard]] double bytes() const {
    return 4 * static_cast<double>(stored_.rows() * stored_.cols());
  }
  /// Fills `out`, (queries, sets). `own` receives the queries' operators.
  void score(const PackedBases& bases, const Padded<float>* queries, Matrix& out,
             Padded<float>& own, std::vector<CompareScratch>& workers, const Job& job) const;

 private:
  Padded<float> stored_;
};

}  // namespace softspan
