// A learned head: regularised discriminant analysis. Features are whitened by their scatter within
// the classes plus a penalty, and a class's score is the query's component along its centre.
#pragma once

#include "heads/head.hpp"
#include "platform/job.hpp"

namespace softspan {

class Centres {
 public:
  /// A row of `features` for each set. Both must outlive this. The `unseen` sets are left out.
  Centres(const MatrixOf<float>& features, const Classes& classes, std::vector<bool> unseen,
          const Job& job);

  /// W, with W (the scatter + diag(penalties)) W^T = I.
  Matrix whitener(const Vector& penalties) const;
  /// (classes, features), on features less origin(). A class's own centre scores about 1.
  Matrix coefficients(const Matrix& white, const Job& job) const;
  const RowVector& origin() const { return origin_; }
  /// (held, classes): each set's scores from the head fitted without it, in closed form. They are
  /// the unseen sets, if there are any, and each must have another set in its class.
  Matrix held_out_scores(const Matrix& white, const std::vector<Index>& held, const Job& job) const;

 private:
  const MatrixOf<float>& features_;
  const Classes& classes_;
  std::vector<bool> unseen_;

  RowVector origin_;
  Matrix centres_;
  Matrix scatter_;
};

/// What held-out scores say of the head.
struct HeldOutFit {
  RowVector handicaps;  ///< to take off the scores, since classes with many sets score too well
  Eigen::Array<bool, Eigen::Dynamic, 1> hits;
};
HeldOutFit judge(const Matrix& scores, const std::vector<Index>& truth, const RowVector& counts);
/// The beta of greatest likelihood for probabilities softmax(beta scores + log counts).
double sharpness_of(const Matrix& scores, const std::vector<Index>& truth, const RowVector& counts);

/// Class scores are `weights` (classes, values) times a row of Scores::evidence, plus `bias`.
std::unique_ptr<const Head> linear_head(const MatrixOf<float>& weights, RowVector bias);
std::unique_ptr<const Head> read_linear_head(const ArchiveReader& archive, Index classes,
                                             Index values);

}  // namespace softspan
