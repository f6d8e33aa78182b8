// The fourth stage: from a query's similarities to the training sets, to a score for each class.
#pragma once

#include <memory>

#include "archive/archive.hpp"
#include "linalg/packed.hpp"

namespace softspan {

/// The classes of the training sets.
struct Classes {
  std::vector<Index> of_set;
  std::vector<std::vector<Index>> members;

  Classes() = default;
  Classes(std::vector<Index> set_classes, Index count)
      : of_set(std::move(set_classes)), members(count) {
    for (Index set = 0; set < length(of_set); ++set) members[of_set[set]].push_back(set);
  }
  Index count() const { return length(members); }
};

/// A row for each query; higher is more alike. Reusing one for as many queries allocates nothing.
struct Scores {
  Matrix sets;  ///< similarities to the training sets
  /// What to divide a query's scores by to compare them with another's; 0 if the query vanishes in
  /// the matching space.
  Vector scales;
  /// Empty, or for each query: positive if an empty place explains it better than any class.
  Vector emptiness;
  MatrixOf<float> evidence;  ///< what a learned head reads, where it is not those similarities
  Matrix classes;
  Matrix votes;  ///< empty unless these rank the classes, in place of their scores

  RowVector point;  ///< a head's working memory
  std::vector<Index> order;
  Padded<float> operand;
  Padded<float> products;
};

/// Immutable.
class Head {
 public:
  virtual ~Head() = default;
  /// Whether it replaces the similarities with its own, for which it needs them all.
  virtual bool revises() const { return false; }
  virtual void score(Scores& scores) const = 0;
  /// For one that revises: how alike it finds two queries, from their similarities.
  virtual double compare(Scores&) const { return 0; }
  /// Saves what it has learned.
  virtual void write(ArchiveWriter&) const {}
};

/// k-NN. A class scores as its nearest set does, and with k above 1 is ranked by its votes plus up
/// to a half for that score.
std::unique_ptr<const Head> nearest_neighbors(const Classes& classes, Index k);

/// Leaves the places of the `k` greatest scores at the front of `order`, earlier ones first if
/// equal.
void rank_best(const Eigen::Ref<const RowVector>& scores, Index k, std::vector<Index>& order);

}  // namespace softspan
