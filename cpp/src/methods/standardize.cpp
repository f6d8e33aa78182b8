// A subspace sees a large offset, or a column in large units, and little else.
#include "linalg/strays.hpp"
#include "methods/validation.hpp"
#include "platform/simd/kernels.hpp"

namespace softspan {
namespace {

constexpr Index measured_sets = 128;
constexpr double large_offset = 50;  // |mean|^2 over the total variance
constexpr double dominant = 0.95;    // share of the variance in m columns

// Of each column, times `unit`. Sets count alike, and strays not at all.
struct Moments {
  RowVector mean;
  RowVector variance;
  double unit;
};

Moments moments_of(const KeptSets& all, const Job& job) {
  const KeptSets sets = picked(all, spaced(length(all), measured_sets));
  double peak = 0;
  for (const auto& set : sets)
    peak = std::max({peak, set->origin.cwiseAbs().maxCoeff(), std::exp2(set->log_scale)});
  const double unit = unit_scale(peak);
  Matrix means(length(sets), sets[0]->rows.cols());
  Matrix variances = means;
  job.for_each(length(sets), cost::reading * real(sets[0]->rows.size()),
               [&](Index i, int, const Job&) {
                 const KeptSet& set = *sets[i];
                 RowVector sum(means.cols());
                 RowVector squares(means.cols());
                 simd::kernels().column_moments({set.rows.data(), sum.size()}, set.rows.rows(),
                                                sum.size(), sum.data(), squares.data());
                 const double count = real(set.rows.rows());
                 const double scale = std::exp2(set.log_scale) * unit;
                 means.row(i) = set.origin * unit + sum * (scale / count);
                 variances.row(i) =
                     (squares / count - (sum / count).cwiseAbs2()).cwiseMax(0) * (scale * scale);
               });

  const Vector spreads = variances.rowwise().sum();
  const std::vector<Index> typical = StrayTest(means, spreads).typical(means, spreads);
  Moments found{RowVector::Zero(means.cols()), RowVector::Zero(means.cols()), unit};
  const double share = 1 / real(typical.size());
  for (const Index i : typical) found.mean += share * means.row(i);
  for (const Index i : typical)
    found.variance += share * (variances.row(i) + (means.row(i) - found.mean).cwiseAbs2());
  found.variance =
      (found.variance.array() > 1e-24 * found.mean.array().square()).select(found.variance, 0);
  return found;
}

// The mean is left as long as the spread: a subspace needs it to tell a place from its opposite.
SetTransform transform_for(Standardize kind, const Moments& moments) {
  const double greatest = moments.variance.maxCoeff();
  if (kind == Standardize::none || greatest == 0) return {};
  RowVector scale = RowVector::Constant(moments.mean.size(), 1 / std::sqrt(greatest));
  if (kind == Standardize::scale)
    scale = (moments.variance.array() > 0).select(moments.variance.array().rsqrt(), scale);
  const double left = std::sqrt(moments.variance.dot(scale.cwiseAbs2())) /
                      std::max(moments.mean.cwiseProduct(scale).norm(), 1e-300);
  SetTransform transform;
  transform.origin = moments.mean * (std::max(1 - left, 0.0) / moments.unit);
  transform.scale = kind == Standardize::scale ? RowVector((scale * moments.unit).cwiseMin(1e308))
                                               : RowVector::Ones(scale.size());
  return transform;
}

bool few_columns_dominate(const Moments& moments) {
  RowVector variance = moments.variance;
  const Index varying = (variance.array() > 0).count();
  const Index m = automatic_m(varying);
  std::partial_sort(variance.begin(), variance.begin() + m, variance.end(), std::greater<>());
  return varying > 1 && variance.head(m).sum() > dominant * variance.sum();
}

}  // namespace

SetTransform choose_standardize(const Training& training) {
  std::optional<Standardize>& kind = training.chosen.standardize;
  const bool has_means = training.sets[0]->origin.size() > 0;
  if (!has_means || (!kind && training.options.m)) kind = Standardize::none;
  if (kind == Standardize::none) return {};
  const Moments moments = moments_of(training.sets, training.job);
  if (kind) return transform_for(*kind, moments);

  const double variance = moments.variance.sum();
  kind = variance > 0 && moments.mean.squaredNorm() > large_offset * variance ? Standardize::center
                                                                              : Standardize::none;
  if (few_columns_dominate(moments)) {
    const Trial trial(training.classes);
    const auto outcome = [&](Standardize tried) {
      const InputSpec spec =
          InputSpec::vectors(training.spec.length, transform_for(tried, moments));
      const KeptSets sets = picked(training.sets, trial.sets);
      const Index m = automatic_m(spec.length);
      return Trial::Round(
                 trial,
                 Encoder(spec, Embedding(spec.length)).factors(InputSet::list(sets), training.job),
                 matching_weights(training.options, m), Measure::energy, training.job)
          .outcomes(m)[1];
    };
    if (!trial.enough || !outcome(*kind).beats(outcome(Standardize::scale)))
      kind = Standardize::scale;
  }
  return transform_for(*kind, moments);
}

}  // namespace softspan
