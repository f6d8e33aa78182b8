// The training sets as the subspace methods see them, in a kernel's space if there is one.
#pragma once

#include "methods/method.hpp"
#include "views/subspace_view.hpp"

namespace softspan {

constexpr double paper_tau = 0.9999;

class Subspaces {
 public:
  explicit Subspaces(const Training& given, Measure pair_measure = Measure::energy);

  /// Omega V^T of each of a class's sets, stacked; with `mono`, of all its frames as one set.
  Matrix class_bases(Index class_index, Weighting weighting, const Job& job) const;
  /// The vectors of solve(class, job) for every class, in parallel. Enrolment calls it only for the
  /// classes that changed.
  std::vector<MatrixView> for_each_class(
      const std::function<Solution(Index, const Job&)>& solve) const;
  /// An orthonormal basis of each class's leading vectors.
  std::vector<MatrixView> class_spans() const;
  /// The sets' weighted bases under the projection with rows D^T, or under none. Call it last.
  SubspaceView view(const Matrix& projection = {});

  const Training& training;
  Measure measure;
  KeptSets factors;
  Index dimensions;
  Index data_rank;  ///< of all the sets, where they crowd a small space; else `dimensions`
  Index m;

 private:
  Embedding embedding_;
};

inline Weights matching_weights(const Options& options, Index m) {
  return {options.weighting.value_or(Weighting::binary), m};
}

/// `projected`: view() was given a projection.
SubspaceView read_view(const Saved& saved, bool projected, Measure measure = Measure::energy);

/// The parameters that these methods share, around a method's own.
std::vector<std::string> subspace_parameters(std::vector<std::string> own,
                                             bool with_kernel = false);

/// m = "auto" for data of that rank.
constexpr Index automatic_m(Index rank) { return std::clamp<Index>((rank + 2) / 4, 1, 5); }
/// The m to use: the options', or that rule with its exceptions for cosines and for short sets.
Index choose_m(const Subspaces& sets);
/// The rank of the sets if they crowd a smaller space than the features', else the feature count.
Index crowded_rank(const KeptSets& factors, Index dimensions);

/// The projection of the between-class solution. Where the classes fill the space and the settings
/// are `automatic`, a softened whitening instead.
Matrix cut_or_whiten(const Subspaces& sets, const std::vector<MatrixView>& classes,
                     Solution between, Weighting weighting, bool automatic);

}  // namespace softspan
