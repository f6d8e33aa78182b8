#include "matcher/discriminant.hpp"

#include "linalg/dense.hpp"
#include "linalg/products.hpp"
#include "linalg/symmetric_eigen.hpp"

namespace softspan {
namespace {

constexpr double constant_coordinate =
    0.3;  // of the training sets' typical distance from the origin

Matrix own_similarities(const Gallery& gallery, const Job& job) {
  require_order(gallery.bases().size());
  Bases bases(gallery.bases().size());
  for (Index set = 0; set < length(bases); ++set) gallery.bases().unpack(set, bases[set]);
  return gallery.score_all(bases, job);
}

}  // namespace

Discriminant::Discriminant(const Gallery& gallery, const Classes& classes, double regularization,
                           const Job& job) {
  const Vector unit = gallery.bases().self_similarities().cwiseMax(1e-30).array().rsqrt();
  Matrix kernel = own_similarities(gallery, job) * unit.asDiagonal();
  kernel.rowwise().normalize();
  const Index sets = kernel.rows();
  const RowVector mean = kernel.colwise().mean();
  kernel.rowwise() -= mean;

  Matrix between(classes.count(), sets);  // S_b = between^T between
  Matrix within = kernel;
  for (Index c = 0; c < classes.count(); ++c) {
    const std::vector<Index>& members = classes.members[c];
    const RowVector centre = kernel(members, Eigen::all).colwise().mean();
    for (const Index set : members) within.row(set) -= centre;
    between.row(c) = centre * std::sqrt(static_cast<double>(members.size()));
  }
  Matrix scatter = Matrix::Identity(sets, sets) *
                   (regularization * kernel.squaredNorm() / static_cast<double>(sets));
  add_scatter(within, scatter, job);
  const Matrix whitener = Cholesky(std::move(scatter), 1e-12).whitener();
  const Matrix directions = product(
      principal_axes(row_products(between, whitener, job), classes.count() - 1, 1e-10, job).vectors,
      whitener, job);
  require(directions.rows() > 0,
          "GDA cannot tell the classes apart: their sets span the same subspaces of ",
          gallery.bases().rows().depth(), " feature(s)");

  const Index count = directions.rows();
  Matrix points(sets, count + 1);
  points.leftCols(count) = row_products(kernel, directions, job);
  const double constant =
      constant_coordinate * points.leftCols(count).norm() / std::sqrt(static_cast<double>(sets));
  points.col(count).setConstant(constant);
  points_ = Block<double>(points.rowwise().normalized().transpose());
  weights_.reset(sets, count + 1);
  weights_.view().leftCols(count) = unit.asDiagonal() * directions.transpose();
  offset_.resize(count + 1);
  offset_ << -row_products(mean, directions), constant;
}

Discriminant::Discriminant(const ArchiveReader& archive, Index sets)
    : weights_(archive.matrix<double>("discriminant.weights", sets, ArchiveReader::any)),
      offset_(archive.matrix<double>("discriminant.offset", 1, weights_.cols())),
      points_(archive.matrix<double>("discriminant.points", weights_.cols(), sets)) {}

void Discriminant::write(ArchiveWriter& archive) const {
  archive.add("discriminant.weights", weights_.view());
  archive.add("discriminant.offset", offset_);
  archive.add("discriminant.points", points_.view());
}

void Discriminant::apply(const Gallery& gallery, Scores& scores, Block<double>& scratch,
                         const Job& job) const {
  multiply(scores.sets, weights_, scratch, job);
  for (Index q = 0; q < scratch.rows(); ++q) {
    const auto self = gallery.bases().self_similarities().array().cwiseMax(1e-30).transpose();
    const double row_length = std::sqrt((scores.sets.view().row(q).array().square() / self).sum());
    scores.scales[q] = row_length > 0 ? 1 : 0;
    if (row_length == 0) continue;
    auto point = scratch.view().row(q);
    point = point / row_length + offset_;
    point.normalize();
  }
  multiply(scratch, points_, scores.sets, job);
}

}  // namespace softspan
