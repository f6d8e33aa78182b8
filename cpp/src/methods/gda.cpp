// GDA: Grassmann discriminant analysis (Hamm and Lee, ICML 2008). Regularised kernel LDA, S_b a =
// lambda (S_w + ridge) a, on a set's row of normalised similarities to the training sets. Rows are
// brought to unit length, since their level follows the set's rank, and sets are compared by
// cosine, since a query unlike the gallery shrinks toward the origin. Needs two classes.
#include "methods/gmsm.hpp"

namespace softspan {
namespace {

// Two classes need one more coordinate. It is this share of a typical set's distance from the
// origin.
constexpr double constant_coordinate = 0.3;

// A query of fewer vectors resembles every set much alike, and what the classes share would then
// outweigh the rest. So this share of the scatter between them counts as within.
constexpr double shared_scatter = 0.25;

constexpr double rounding_spread = 1e-6;  // of the unit rows about their mean

// Replaces similarities by cosines, whose scale is 1, and leaves the rest to k-NN.
struct Discriminant final : Head {
  std::unique_ptr<const Head> neighbors;
  RowVector unit;  // normalises similarities to each training set
  Matrix weights;  // (sets, directions + 1), on similarities over their row's length
  RowVector offset;
  Matrix points;  // (directions + 1, sets): the training sets, at unit length

  Discriminant(const Setting& setting, const SubspaceView& view)
      : neighbors(nearest_neighbors(setting.classes, setting.options.n_neighbors)),
        unit(view.gallery.bases().self_similarities().cwiseMax(1e-30).array().rsqrt()) {}

  bool revises() const override { return true; }
  void locate(Scores& scores, Index q) const {
    const double row_length = scores.sets.row(q).cwiseProduct(unit).norm();
    scores.scales[q] = row_length > 0 ? 1 : 0;
    scores.point.noalias() = scores.sets.row(q) * weights;
    if (row_length > 0) scores.point = scores.point / row_length + offset;
    scores.point.normalize();
  }
  double compare(Scores& both) const override {
    locate(both, 0);
    const RowVector first = both.point;
    locate(both, 1);
    return std::min(first.dot(both.point), 1.0);
  }
  void score(Scores& scores) const override {
    for (Index q = 0; q < scores.sets.rows(); ++q) {
      locate(scores, q);
      scores.sets.row(q).noalias() = scores.point * points;
    }
    neighbors->score(scores);
  }
  void write(ArchiveWriter& archive) const override {
    archive.add("discriminant.weights", weights);
    archive.add("discriminant.offset", offset);
    archive.add("discriminant.points", points);
  }
};

// Of centred rows.
Matrix discriminant_directions(const Matrix& kernel, const Classes& classes, double regularization,
                               double shared, const Job& job) {
  const Index sets = kernel.rows();
  Matrix between(classes.count(), sets);  // S_b = between^T between
  Matrix within = kernel;
  for (Index c = 0; c < classes.count(); ++c) {
    const std::vector<Index>& members = classes.members[c];
    const RowVector centre = kernel(members, Eigen::all).colwise().mean();
    for (const Index set : members) within.row(set) -= (1 - std::sqrt(shared)) * centre;
    between.row(c) = centre * std::sqrt(real(members.size()));
  }
  Matrix scatter =
      Matrix::Identity(sets, sets) * (regularization * kernel.squaredNorm() / real(sets));
  add_scatter(within, scatter, job);
  const Matrix whitener = Cholesky(scatter, 1e-12).whitener();
  return product(
      principal_axes(row_products(between, whitener, job), classes.count() - 1, 1e-10, job).vectors,
      whitener, job);
}

Trained train_gda(const Training& training) {
  const Job& job = training.job;
  const Index sets = length(training.sets);
  require_order(sets);
  Subspaces subspaces(training, Reads::leading);
  const KeptSets factors = subspaces.factors;
  SubspaceView view = subspaces.view();
  auto head = std::make_unique<Discriminant>(training, view);

  const Index m = view.gallery.bases().m();
  Matrix kernel = (view.weights.m == m
                       ? view.gallery.similarities(job)
                       : view.gallery.similarities(bases_of_factors(factors, view.weights), job)) *
                  head->unit.asDiagonal();
  kernel.rowwise().normalize();
  const RowVector mean = kernel.colwise().mean();
  kernel.rowwise() -= mean;
  const Matrix directions =
      discriminant_directions(kernel, training.classes, training.options.regularization.value(),
                              view.weights.m < m ? shared_scatter : 0, job);
  const Index count = directions.rows();
  require(count > 0 && kernel.norm() > rounding_spread * std::sqrt(real(sets)),
          "GDA cannot tell the classes apart: their sets span the same subspaces of ",
          training.spec.length, " feature(s)");

  Matrix points(sets, count + 1);
  points.leftCols(count) = row_products(kernel, directions, job);
  const double constant =
      constant_coordinate * points.leftCols(count).norm() / std::sqrt(real(sets));
  points.col(count).setConstant(constant);
  head->points = points.rowwise().normalized().transpose();
  head->weights.setZero(sets, count + 1);
  head->weights.leftCols(count) = head->unit.asDiagonal() * directions.transpose();
  head->offset.resize(count + 1);
  head->offset << -row_products(mean, directions), constant;
  return gmsm(training, std::move(view), std::move(head));
}

Trained read_gda(const Saved& saved) {
  const Index sets = length(saved.classes.of_set);
  SubspaceView view = read_view(saved, false);
  auto head = std::make_unique<Discriminant>(saved, view);
  head->weights = saved.archive.matrix<double>("discriminant.weights", sets, ArchiveReader::any);
  head->offset = saved.archive.matrix<double>("discriminant.offset", 1, head->weights.cols());
  head->points = saved.archive.matrix<double>("discriminant.points", head->weights.cols(), sets);
  return gmsm(saved, std::move(view), std::move(head));
}

}  // namespace

MethodRow gda_row() {
  MethodRow row{"gda", train_gda, read_gda,
                subspace_parameters({"weighting", "regularization", "query_m"})};
  row.only_matches = true;
  row.defaults.weighting = Weighting::binary;
  row.defaults.regularization = 0.1;
  row.defaults.normalize = true;
  return row;
}

}  // namespace softspan
