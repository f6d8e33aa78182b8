#include "methods/probabilistic_pca.hpp"

#include "linalg/strays.hpp"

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

Trained match_without_strays(const Training& training,
                             std::pair<Centring, Differences> (*learn)(const Training&)) {
  const Options& options = training.options;
  KeptSets sets;
  std::vector<Index> set_classes;
  if (options.drop_strays.value_or(!options.n_components && !options.gamma)) {
    const StrayTest test(frames_at(training.sets, spaced(total_rows(training.sets), 256)));
    const Centring as_given{RowVector::Zero(training.spec.length)};
    KeptSets cleaned = training.sets;
    training.job.for_each(length(cleaned), cost::copying * real(cleaned[0]->rows.size()),
                          [&](Index i, int, const Job&) {
                            const Matrix frames = as_given.of(*cleaned[i]);
                            const std::vector<Index> typical = test.typical(frames);
                            if (length(typical) == frames.rows()) return;
                            const Matrix left = frames(typical, Eigen::all);
                            cleaned[i] = typical.empty()
                                             ? nullptr
                                             : std::make_shared<const KeptSet>(
                                                   SetReader(InputSpec::vectors(frames.cols()))
                                                       .keep({Frames::rows(left), i, true}));
                          });
    for (Index i = 0; i < length(cleaned); ++i) {
      if (!cleaned[i]) continue;
      sets.push_back(cleaned[i]);
      set_classes.push_back(training.classes.of_set[i]);
    }
  }
  const bool drops = !sets.empty() && sets != training.sets;
  training.chosen.drop_strays = options.drop_strays.value_or(drops);
  const Classes classes(std::move(set_classes), training.classes.count());
  const auto [centring, model] =
      learn(!drops ? training
                   : Training{{options, training.spec, classes, training.labels},
                              training.chosen,
                              sets,
                              training.background,
                              training.earlier,
                              training.cache,
                              training.findings,
                              training.job});
  return match_frames(training.spec, training.classes, centring, model, training.sets,
                      training.job);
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
    counts[c] = total_rows(picked(training.sets, training.classes.members[c]));
  require(*std::max_element(counts.begin(), counts.end()) > 1,
          "PSS and PKSS learn from same-class differences, but each class has only 1 sample: give "
          "some class two frames");
  return counts;
}

}  // namespace softspan
