// OSM: whiten the sum of the classes' correlation matrices (Oja; Kim et al.) or of their projectors
// (Fukui and Yamaguchi), which makes the classes nearly orthogonal.
#include "methods/class_spans.hpp"

namespace softspan {

Matrix soft_whitener(const Matrix& rows, double ridge, const Job& job) {
  const Eigenpairs axes = principal_axes(rows, rows.cols(), 1e-10, job);
  const Eigen::ArrayXd values = axes.values.array() + ridge * axes.values.mean();
  return (values.minCoeff() / values).sqrt().matrix().asDiagonal() * axes.vectors;
}

Matrix learn_orthogonal(const Subspaces& sets) {
  const Training& training = sets.training;
  const double ridge = training.options.regularization.value_or(0.3);
  if (training.options.whitening == Whitening::projector) {
    return soft_whitener(stack(class_spans(sets, Weighting::binary)), ridge, training.job);
  }
  // Each set has unit trace, so that its scale does not count, and each class unit weight.
  Index rows = 0;
  for (const Record* factor : sets.factors) rows += factor->rows.rows();
  Matrix stacked(rows, sets.dimensions);
  for (const std::vector<Index>& members : training.classes.members) {
    for (const Index set : members) {
      const MatrixOf<float>& factor = sets.factors[set]->rows;
      rows -= factor.rows();
      auto part = stacked.middleRows(rows, factor.rows());
      part = factor.cast<double>();
      part /= part.norm() * std::sqrt(static_cast<double>(members.size()));
    }
  }
  training.job.stage("whitening");
  return soft_whitener(stacked, ridge, training.job);
}

}  // namespace softspan
