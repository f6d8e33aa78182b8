// Grassmann discriminant analysis (Hamm and Lee, ICML 2008): regularised kernel LDA on a set's row
// of normalised similarities to the training sets. Rows are brought to unit length, since their
// level follows the set's rank. Sets are then compared by the cosine between their coordinates,
// since a query unlike all of the gallery shrinks toward the origin.
#pragma once

#include "gallery/gallery.hpp"
#include "matcher/matcher.hpp"

namespace softspan {

class Discriminant {
 public:
  Discriminant(const Gallery& gallery, const Classes& classes, double regularization,
               const Job& job);
  Discriminant(const ArchiveReader& archive, Index sets);
  void write(ArchiveWriter& archive) const;

  /// Replaces similarities by cosines, whose scale is 1.
  void apply(const Gallery& gallery, Scores& scores, Block<double>& scratch, const Job& job) const;

 private:
  Block<double> weights_;  // (sets, directions + 1), on similarities over their row's length
  RowVector offset_;       // its last value is a constant coordinate, which two classes need
  Block<double> points_;   // (directions + 1, sets): the training sets, at unit length
};

}  // namespace softspan
