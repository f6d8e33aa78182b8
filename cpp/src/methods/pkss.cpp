// PKSS: probabilistic kernel subspace similarity, reconstructed from the opening of Lee, Wang,
// Zhang and Bian (Pattern Recognition, 2005). Probabilistic kernel PCA of same-class differences x:
//   -2 score = |phi(x) - mean|^2 / rho - sum_j (1 / rho - 1 / lambda_j) y_j^2.
// Sampled differences s are taken with both signs, which makes every principal axis even or odd, a
// sum of a_s (phi(s) +- phi(-s)), and halves the eigenproblem. Needs a class with two frames.
#include "methods/probabilistic_pca.hpp"

namespace softspan {
namespace {

constexpr ComponentRule kernel_components = {0.99, 64};

// Differences of unordered same-class pairs, drawn evenly from all of them.
Matrix sample_differences(const Training& training) {
  const auto pairs_in = [](Index frames) { return frames * (frames - 1) / 2; };
  const std::vector<Index> counts = class_frame_counts(training);
  Index total = 0;
  for (const Index count : counts) total += pairs_in(count);
  require_order(2 * std::min<Index>(total, training.options.max_pairs));
  const std::vector<Index> chosen =
      sample_below(total, training.options.max_pairs, training.options.random_state);

  Matrix differences(length(chosen), training.spec.length);
  for (Index i = 0, c = 0, start = 0; i < differences.rows(); ++i) {
    for (; chosen[i] >= start + pairs_in(counts[c]); ++c) start += pairs_in(counts[c]);
    const Index pair = chosen[i] - start;
    auto later = static_cast<Index>(std::sqrt(2 * real(pair)));
    while (pairs_in(later + 1) <= pair) ++later;
    const Matrix both = frames_at(picked(training.sets, training.classes.members[c]),
                                  {pair - pairs_in(later), later});
    differences.row(i) = both.row(1) - both.row(0);
  }
  return differences;
}

// Coefficients on k(d, s) +- k(d, -s) for those axes that are among the principal ones.
Matrix weighted_axes(const Eigenpairs& axes, Index count, Index samples, double noise) {
  const Eigen::ArrayXd variances = axes.values.head(count);
  const Eigen::ArrayXd weights =
      (1 / noise - 1 / variances).cwiseMax(0) / (4 * real(samples) * variances);
  return weights.sqrt().matrix().asDiagonal() * axes.vectors.topRows(count);
}

Differences kernel_pca(const Matrix& differences, const Training& training) {
  const Options& options = training.options;
  const UnitKernel kernel(options);
  const Index samples = differences.rows();
  const double points = 2 * real(samples);

  // The kernel matrix of (s, -s) is [[A, B], [B, A]]: A + B holds the even axes, A - B the odd.
  const Matrix gram = UnitKernel().matrix(differences, training.job);
  Matrix both(2 * samples, 2 * samples);
  both << gram, -gram, -gram, gram;
  kernel.apply(both);
  UnitKernel::require_in_range((both.array() < 1e18).all());
  mirror(both);
  const auto same = both.topLeftCorner(samples, samples);
  const auto opposite = both.bottomLeftCorner(samples, samples);
  Matrix even = (same + opposite) / points;
  const Matrix odd = (same - opposite) / points;
  const RowVector means = even.colwise().sum();  // of k(s, .) over all the points
  const double mean = means.mean();
  even.rowwise() -= means / real(samples);
  even.colwise() -= (means.transpose().array() - mean).matrix() / real(samples);

  const bool linear = kernel.kind == Kernel::linear;
  const ComponentRule rule = linear ? linear_components : kernel_components;
  const Index most = options.n_components.value_or(rule.most);
  const Eigenpairs even_axes = leading_eigenpairs(even, linear ? 0 : most, 1e-9, training.job);
  const Eigenpairs odd_axes = leading_eigenpairs(odd, most, 1e-9, training.job);
  Vector leading(even_axes.values.size() + odd_axes.values.size());
  leading << even_axes.values, odd_axes.values;
  std::sort(leading.begin(), leading.end(), std::greater<>());
  const Variances variances =
      split_variances(leading, even.trace() + odd.trace(),
                      linear ? differences.cols() : 2 * samples, options, rule);
  const Index count = variances.principal.size();
  const Index evens =
      count == 0 ? 0 : std::min(count, (even_axes.values.array() >= leading[count - 1]).count());

  Matrix even_rows(evens + 1, samples + 1);
  even_rows.topLeftCorner(evens, samples) =
      weighted_axes(even_axes, evens, samples, variances.noise);
  even_rows.topRightCorner(evens, 1) =
      -2 * row_products(even_rows.topLeftCorner(evens, samples), means);
  even_rows.row(evens) << RowVector::Constant(samples, -2 / points), mean;
  return kernel_differences("pkss", kernel, differences, even_rows,
                            weighted_axes(odd_axes, count - evens, samples, variances.noise),
                            variances.noise);
}

std::pair<Centring, Differences> learn_pkss(const Training& training) {
  training.job.stage("same-class differences");
  const Matrix differences = sample_differences(training);
  Centring centring = centring_of(training);
  const double spread = (differences * centring.scale).squaredNorm() / real(differences.rows());
  if (spread > 1e-12) centring.scale /= std::sqrt(spread);
  if (training.options.gamma) centring.scale = std::sqrt(*training.options.gamma);
  const Differences model =
      kernel_pca((differences * centring.scale).cast<float>().cast<double>(), training);
  return {centring, model};
}

Trained train_pkss(const Training& training) { return match_without_strays(training, learn_pkss); }

Trained read_pkss(const Saved& saved) {
  return read_frame_matcher(
      saved.spec, saved.classes,
      read_kernel_differences("pkss", saved.archive, saved.spec.length, UnitKernel(saved.options)),
      saved.archive);
}

}  // namespace

MethodRow pkss_row() {
  MethodRow row{"pkss",
                train_pkss,
                read_pkss,
                {"n_components", "kernel", "gamma", "degree", "max_pairs", "random_state",
                 "drop_strays", "probability"},
                1,
                Keeps::frames};
  row.defaults.kernel = Kernel::rbf;
  return row;
}

}  // namespace softspan
