// Reading sets into the forms that a model keeps, and frames back out of them.
#include <random>

#include "input/set_reader.hpp"

namespace softspan {

KeptSet KeptSet::factor(MatrixOf<float> rows, double log_scale) {
  Vector squares = Vector::NullaryExpr(rows.rows(), [&](Index i) {
    return simd::kernels().squared_norm(rows.row(i).data(), rows.cols());
  });
  return {std::move(rows), {}, log_scale, 0, std::move(squares)};
}

KeptSet SetReader::keep(const InputSet& set) {
  open(set);
  const Index count = set.frames.count;
  KeptSet kept{MatrixOf<float>(count, spec_.outputs()), RowVector(spec_.outputs())};
  RowVector frame(spec_.outputs());
  // Of the first three frames the middle one by size, which is no stray, becomes the origin.
  std::vector<std::pair<double, Index>> sizes;
  for (Index i = 0; i < std::min<Index>(count, 3); ++i)
    sizes.emplace_back(read(i, frame.data()), i);
  std::sort(sizes.begin(), sizes.end());
  const double peak = read(sizes[(sizes.size() - 1) / 2].second, kept.origin.data());
  const bool in_floats = set.kept == nullptr && has_floats() && peak > 1e-10 && peak < 1e10;
  const double unit = unit_scale(peak);
  const Eigen::RowVectorXf base = (kept.origin * unit).cast<float>();

  Vector scales = Vector::Constant(count, unit);  // of the rows as written; 0 for zeros
  double reach = 1e-300;
  for (Index i = 0; i < count; ++i) {
    if (in_floats) {
      const simd::Extent extent = shift(i, unit, base.data(), kept.rows.row(i).data());
      if (extent.energy < 1e30F && (extent.peak == 0 || extent.peak > 1e-20F)) {
        reach = std::max(reach, extent.peak / unit);
        if (extent.peak == 0) scales[i] = 0;
        continue;
      }
    }
    if (read(i, frame.data()) >= 1e100) refuse(i, "this method takes values below 1e100");
    const double farthest = std::max((frame - kept.origin).cwiseAbs().maxCoeff(), 1e-300);
    reach = std::max(reach, farthest);
    scales[i] = unit_scale(farthest);
    simd::kernels().narrow(frame.data(), kept.origin.data(), scales[i], frame.size(),
                           kept.rows.row(i).data());
  }
  require_signal();
  const double scale = unit_scale(reach);
  for (Index i = 0; i < count; ++i) {
    if (scales[i] > 0 && scales[i] != scale)
      kept.rows.row(i) *= static_cast<float>(scale / scales[i]);
  }
  kept.origin /= scale_;
  kept.log_scale = -std::ilogb(scale) - std::ilogb(scale_);
  kept.log_weight = set.kept != nullptr ? set.kept->log_weight : 0;
  return kept;
}

KeptSets keep_frames(const InputSpec& spec, const std::vector<InputSet>& sets, bool scale_free,
                     const Job& job) {
  KeptSets kept(sets.size());
  std::vector<SetReader> readers(job.threads(), SetReader(spec, scale_free));
  job.for_each(length(sets),
               cost::copying * mean_frames(sets.data(), length(sets)) * real(spec.length),
               [&](Index i, int worker, const Job&) {
                 kept[i] = std::make_shared<const KeptSet>(readers[worker].keep(sets[i]));
               });
  return kept;
}

Matrix KeptSet::frames(Index first, Index count, const RowVector& centre, double scale) const {
  const RowVector offset = (origin - centre) * scale;
  Matrix out(count, rows.cols());
  for (Index i = 0; i < count; ++i) {
    simd::kernels().restore(rows.row(first + i).data(), std::exp2(log_scale) * scale, offset.data(),
                            out.cols(), out.row(i).data());
  }
  return out;
}

Matrix frames_at(const KeptSets& sets, const std::vector<Index>& places) {
  Matrix frames(length(places), sets[0]->rows.cols());
  const RowVector zeros = RowVector::Zero(frames.cols());
  auto set = sets.begin();
  for (Index i = 0, start = 0; i < frames.rows(); ++i) {
    for (; places[i] >= start + (*set)->rows.rows(); ++set) start += (*set)->rows.rows();
    frames.row(i) = (*set)->frames(places[i] - start, 1, zeros, 1);
  }
  return frames;
}

// Each frame is a sum of the rows with random signs. A factor's longest row stands for the mean.
std::shared_ptr<const KeptSet> as_frames(const std::shared_ptr<const KeptSet>& set) {
  if (set->has_frames()) return set;
  constexpr Index drawn = 32;
  const Index rows = set->rows.rows();
  std::mt19937 engine;  // NOLINT(cert-msc32-c,cert-msc51-cpp): fits must repeat
  MatrixOf<float> signs(drawn, rows);
  for (float& sign : signs.reshaped()) sign = engine() % 2 == 0 ? 1 : -1;
  const bool is_factor = set->origin.size() == 0;
  if (is_factor) signs.col(0).setConstant(set->rows.row(0).sum() < 0 ? -1 : 1);
  return std::make_shared<const KeptSet>(KeptSet{
      signs.lazyProduct(set->rows), is_factor ? RowVector::Zero(set->rows.cols()) : set->origin,
      set->log_scale - std::log2(real(rows)) / 2});
}

Index total_rows(const KeptSets& sets) {
  Index rows = 0;
  for (const auto& set : sets) rows += set->rows.rows();
  return rows;
}

}  // namespace softspan
