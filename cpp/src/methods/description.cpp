#include "methods/description.hpp"

namespace softspan {
namespace {

constexpr double shrinkage = 0.6;  // the whitening's ridge, in mean variances of a column
constexpr Index marked_frames = 128;
constexpr double jitter = 1e-4;  // on a similarity matrix of unit diagonal

// z = W x for W (S_w + ridge) W^T = I, scaled so that the mean |z|^2 is 1.
Lift whiten(const Lesson& lesson, const std::vector<bool>& unseen, Chance& chance) {
  const MatrixOf<float>& frames = lesson.reduction.frames;
  const auto groups = sample_rows(lesson.sets, lesson.classes, unseen, chance);
  std::vector<Index> rows;
  for (const auto& group : groups) rows.insert(rows.end(), group.begin(), group.end());
  MatrixOf<float> within = frames(rows, Eigen::all);
  Matrix means = Matrix::Zero(length(groups), frames.cols());
  for (Index c = 0, first = 0; c < means.rows(); first += length(groups[c++])) {
    auto own = within.middleRows(first, length(groups[c]));
    for (const auto row : own.rowwise()) means.row(c) += row.cast<double>() / real(own.rows());
    own.rowwise() -= means.row(c).cast<float>();
    means.row(c) *= std::sqrt(real(own.rows()));
  }
  Matrix scatter = scatter_of(within, lesson.job);
  const double ridge = (shrinkage * scatter.trace() + 1e-6 * means.squaredNorm()) /
                           real(std::max<Index>(lesson.reduction.live, 1)) +
                       1e-12;
  scatter.diagonal().array() += ridge;
  Matrix white = inverse_cholesky(std::move(scatter));
  // tr(W S_w W^T) is the order less ridge |W|^2.
  const double energy = real(white.rows()) - ridge * white.squaredNorm() +
                        row_products(means, white, lesson.job).squaredNorm();
  white /= energy > 1e-6 ? std::sqrt(energy / real(rows.size())) : white.norm();

  std::vector<Index> marks;
  for (const Index i : chance.some(length(rows), marked_frames)) marks.push_back(rows[i]);
  return Lift::of(white, row_products(frames(marks, Eigen::all).cast<double>(), white, lesson.job),
                  lesson.job);
}

// Nystrom's map, which gives orthonormal coordinates from the similarities to some sets.
Matrix coordinates_for(Matrix similarities) {
  similarities.diagonal().array() += jitter;
  return inverse_cholesky(std::move(similarities));
}

}  // namespace

Description describe(const Lesson& lesson, const std::vector<Index>& landmarks,
                     const std::vector<bool>& unseen, Chance& chance) {
  const Job& job = lesson.job;
  const Index count = length(lesson.sets);
  Description found{whiten(lesson, unseen, chance), {}, {}, {}, 0, 0, {}, {}};
  Portrayer portrayer(found.lift);
  Portraits portraits;
  portrayer.portray(lesson.supply(landmarks), portraits, job);
  const Gallery& gallery = found.landmarks.emplace(gallery_of(portraits, job));
  const Matrix among = gallery.similarities(job);
  MatrixOf<float> subspaces(count, among.cols());
  subspaces(landmarks, Eigen::all) = among.cast<float>();
  found.means.resize(count, found.lift.outputs());
  found.means(landmarks, Eigen::all) = portraits.means;

  const Matrix means = portraits.means.cast<double>();
  found.subspace_spread = std::max(1 - among.mean(), jitter);
  found.mean_spread = std::max(1 - means.colwise().mean().squaredNorm(), jitter);
  found.subspace_map = coordinates_for(among) / std::sqrt(found.subspace_spread);
  // With few sets, the span of their means is all that the head can use.
  const bool spanned = count == length(landmarks) && count < means.cols();
  found.mean_map = spanned ? product(coordinates_for(row_products(means, means, job)), means, job)
                           : Matrix::Identity(means.cols(), means.cols());
  found.mean_map /= std::sqrt(found.mean_spread);

  std::vector<Index> rest;
  for (Index set = 0; set < count; ++set) {
    if (!std::binary_search(landmarks.begin(), landmarks.end(), set)) rest.push_back(set);
  }
  const Index step = 64 * Index{job.threads()};
  job.stage("describing sets");
  job.for_each((length(rest) + step - 1) / step, 0, [&](Index batch, int, const Job& inner) {
    const std::vector<Index> some(rest.begin() + batch * step,
                                  rest.begin() + std::min(length(rest), (batch + 1) * step));
    portrayer.portray(lesson.supply(some), portraits, inner);
    subspaces(some, Eigen::all) = gallery.similarities(portraits.bases, inner).cast<float>();
    found.means(some, Eigen::all) = portraits.means;
  });
  found.features.resize(count, found.subspace_map.rows() + found.mean_map.rows());
  found.features.leftCols(among.cols()) =
      single_row_products(subspaces, found.subspace_map.cast<float>(), job);
  found.features.rightCols(found.mean_map.rows()) =
      spanned ? single_row_products(found.means, found.mean_map.cast<float>(), job)
              : found.means * static_cast<float>(found.mean_map(0, 0));
  return found;
}

}  // namespace softspan
