#include "methods/probabilistic_pca.hpp"

namespace softspan {
namespace {

constexpr double noise_floor = 1e-5;  // of the mean variance
// In units of the frames' spread, for classes whose frames do not vary at all.
constexpr double least_variance = 1e-12;

}  // namespace

Variances split_variances(const Vector& leading, double trace, Index dimensions,
                          const Options& options, ComponentRule rule) {
  const Index most =
      std::min({Index{options.n_components.value_or(rule.most)}, leading.size(), dimensions - 1});
  Index count = 0;
  double held = 0;
  while (count < most && (options.n_components || held < rule.share * trace))
    held += leading[count++];
  const double noise = std::max({(trace - held) / real(dimensions - count),
                                 noise_floor * trace / real(dimensions), least_variance});
  return {leading.head(count).cwiseMax(noise), noise};
}

Centring centring_of(const Training& training) {
  const RowVector& first = training.sets[0]->origin;
  RowVector sum = RowVector::Zero(first.size());
  double frames = 0;
  double spread = 0;
  for (const auto& set : training.sets) {
    const auto count = real(set->rows.rows());
    const double scale = std::exp2(set->log_scale);
    sum += count * (set->origin - first);
    for (const auto row : set->rows.rowwise()) sum += row.cast<double>() * scale;
    frames += count;
    spread = std::max({spread, scale, (set->origin - first).cwiseAbs().maxCoeff()});
  }
  require(spread > 1e-140, "the training frames are all the same, to within 1e-140");
  return {first + sum / frames, unit_scale(spread)};
}

std::vector<Index> class_frame_counts(const Training& training) {
  std::vector<Index> counts(training.classes.count());
  for (Index c = 0; c < length(counts); ++c)
    counts[c] = total_rows(of_class(training.sets, training.classes, c));
  require(*std::max_element(counts.begin(), counts.end()) > 1,
          "PSS and PKSS learn from same-class differences, but each class has only 1 sample: give "
          "some class two frames");
  return counts;
}

}  // namespace softspan
