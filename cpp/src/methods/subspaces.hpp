// The training sets as the subspace methods see them, in a kernel's space if there is one.
#pragma once

#include "methods/method.hpp"
#include "views/subspace_view.hpp"

namespace softspan {

constexpr double paper_tau = 0.9999;

/// What a method reads of `Subspaces::factors`: all rows, or only those that have weight.
enum class Reads : std::uint8_t { all, leading };

class Subspaces {
 public:
  explicit Subspaces(const Training& given, Reads reads = Reads::all,
                     Measure pair_measure = Measure::energy);

  /// Omega V^T of each of a class's sets, stacked; with `mono`, of all its frames as one set.
  /// About `most` rows, if there are more and that is above 0.
  Matrix class_bases(Index class_index, Weighting weighting, const Job& job, Index most = 0) const;
  /// The vectors of solve(class, job) for every class, in parallel. Enrolment calls it only for the
  /// classes that changed.
  std::vector<MatrixView> for_each_class(
      const std::function<Solution(Index, const Job&)>& solve) const;
  /// An orthonormal basis of each class's leading vectors.
  std::vector<MatrixView> class_spans() const;
  /// The sets' weighted bases under the projection with rows D^T, or under none. Call it last.
  SubspaceView view(const Matrix& projection = {});
  /// Of all the sets, where they crowd a small space; else `dimensions`. Not after view().
  Index data_rank() const;
  /// Like `factors`, for other frames. Not after view().
  KeptSets factors_of(const KeptSets& others) const;

  const Training& training;
  Measure measure;
  bool only_matches;  ///< as in the method's row
  bool automatic;     ///< m was left to be chosen
  KeptSets factors;
  Index dimensions;
  Index signal_m;  ///< m, or less where the sets vary by noise alone
  Index m;

 private:
  KeptSets encode(const KeptSets& sets, const SetTransform& transform, const Embedding& space,
                  bool to_match, bool briefly) const;
  bool depends_on_every_class() const {
    return has_kernel(training.options) || !transform_.is_identity();
  }

  bool brief_ = false;  // the factors stop after the matched rows
  mutable std::optional<Index> data_rank_;
  SetTransform transform_;
  Embedding embedding_;
};

inline Weights matching_weights(const Options& options, Index m) {
  return {options.weighting.value_or(Weighting::binary), m};
}

/// Weights that stand for all that training and matching may use. `automatic`: m is still open to
/// validation.
Weights widest_weights(const Options& options, bool automatic);

/// `projected`: view() was given a projection.
SubspaceView read_view(const Saved& saved, bool projected, Measure measure = Measure::energy);

/// The parameters that these methods share, around a method's own.
std::vector<std::string> subspace_parameters(std::vector<std::string> own,
                                             bool with_kernel = false);

/// The projection of the solution between the classes, or with `whiten` a softened whitening. If
/// that is unset and `automatic`, it is chosen where the classes fill the space.
Matrix cut_or_whiten(const Subspaces& sets, const std::vector<MatrixView>& classes,
                     const std::function<Solution()>& solve, Weighting weighting, bool automatic);

}  // namespace softspan
