// Exact nearest sets without scoring most of the gallery in full.
//
// A query's basis rows are taken eight at a time, heaviest first, in the narrowest integers that
// the processor multiplies faster. A set is dropped once even the most that rounding and the
// remaining rows could add leaves it below sets already scored exactly.
#pragma once

#include <atomic>

#include "views/groups.hpp"

namespace softspan {

struct Screen {
  static constexpr Index step = 6;  ///< rows: one tile of a product, and more than the usual m

  Padded<std::int32_t>
      bytes;             ///< a row for each panel of gallery rows; empty without byte products
  Padded<float> scales;  ///< what one unit of each gallery row is worth
  Vector rounding;       ///< Frobenius norm of each set's rounding error

  Screen(const PackedBases& bases, const Job& job);
  /// The groups, once queries have left as much work as half of making them; else null.
  std::shared_ptr<const Groups> groups_for(const PackedBases& bases, double work,
                                           const Job& job) const;
  bool in_bytes() const { return bytes.rows() > 0; }
  /// Fills `out` (count, sets) with the exact similarity of at least each query's `keep` best sets,
  /// and with -infinity elsewhere. Query rows must be orthogonal, heaviest first.
  void score(const PackedBases& bases, const Padded<float>* queries, Index keep, Matrix& out,
             const Job& job) const;

 private:
  // No result depends on these, so callers share them without a lock.
  struct Later {
    std::atomic<std::int64_t> work{0};
    std::atomic<bool> claimed{false};
    std::atomic<bool> ready{false};
    std::shared_ptr<const Groups> groups;
  };
  std::unique_ptr<Later> later_ = std::make_unique<Later>();
};

}  // namespace softspan
