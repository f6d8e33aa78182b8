// PSS: probabilistic subspace similarity (Moghaddam, TPAMI 2002). A Gaussian on the difference of
// two frames of one class, with p principal variances lambda and the mean rho of the rest:
//   score = -(sum_i y_i^2 / lambda_i + residual^2 / rho) / 2.
// The MAP rule takes its ratio to a second Gaussian, on different-class differences.
// Needs a class with two frames, and for MAP two classes.
#include "linalg/tall.hpp"
#include "methods/probabilistic_pca.hpp"

namespace softspan {
namespace {

// (classes, features), as the model sees frames.
Matrix class_means(const Training& training, const Centring& centring,
                   const Eigen::ArrayXd& sizes) {
  Matrix means = Matrix::Zero(sizes.size(), training.spec.length);
  training.job.for_each(
      sizes.size(), cost::reading * sizes[0] * real(means.cols()), [&](Index c, int, const Job&) {
        for (const auto& set : picked(training.sets, training.classes.members[c])) {
          const Matrix frames = centring.of(*set);
          for (const auto frame : frames.rowwise()) means.row(c) += frame;
        }
        means.row(c) /= sizes[c];
      });
  return means;
}

// Every frame less its class's mean, times the root of the class's weight. A part is a set.
RowParts deviations(const Training& training, const Centring& centring, const Matrix& means,
                    const Eigen::ArrayXd& weights) {
  RowParts rows{means.cols(), {}, [&, weights](Index set) {
                  const Index c = training.classes.of_set[set];
                  Matrix frames = centring.of(*training.sets[set]);
                  for (auto frame : frames.rowwise())
                    frame = (frame - means.row(c)) * std::sqrt(weights[c]);
                  return frames;
                }};
  for (const auto& set : training.sets) rows.sizes.push_back(set->rows.rows());
  return rows;
}

std::pair<Centring, Differences> learn_pss(const Training& training) {
  if (training.options.rule == Rule::map) require_classes(2, training.classes.count());
  const Job& job = training.job;
  const Index features = training.spec.length;
  const std::vector<Index> counts = class_frame_counts(training);
  const Centring centring = centring_of(training);
  job.stage("same-class differences");
  const Eigen::ArrayXd sizes =
      Eigen::Map<const Eigen::Array<Index, Eigen::Dynamic, 1>>(counts.data(), length(counts))
          .cast<double>();
  const Matrix means = class_means(training, centring, sizes);

  // The n (n - 1) ordered pairs of a class with scatter S have scatter 2 n S.
  double trace = 0;
  Eigenpairs axes =
      strong_axes(deviations(training, centring, means, 2 * sizes / (sizes * (sizes - 1)).sum()),
                  training.options.n_components.value_or(linear_components.most), 1e-12, job,
                  training.options.n_components ? 1 : linear_components.share, 0, &trace);
  const Variances variances =
      split_variances(axes.values, trace, features, training.options, linear_components);
  const Index count = variances.principal.size();
  const double base = 1 / std::sqrt(variances.noise);
  Matrix vectors = axes.vectors.topRows(count);
  Matrix returns = (variances.principal.array().rsqrt() - base).matrix().asDiagonal() * vectors;

  Differences model;
  if (training.options.rule == Rule::ml) {
    model = linear_differences("pss", vectors, returns, base, 0, count);
  } else {
    // Against different-class differences, only directions where those vary more tell anything.
    const auto whiten = [&](const Matrix& x) {
      return Matrix(base * x + product(row_products(x, vectors), returns));
    };
    const double pairs = sizes.sum() * sizes.sum() - sizes.square().sum();
    const RowParts within =
        deviations(training, centring, means, 2 * (sizes.sum() - sizes) / pairs);
    const Matrix between = (2 * sizes.sum() * sizes / pairs).sqrt().matrix().asDiagonal() * means;
    RowParts rows{features, within.sizes, [&](Index part) {
                    return whiten(part < length(within.sizes) ? within.make(part) : between);
                  }};
    rows.sizes.push_back(between.rows());
    axes = strong_axes(rows, features, 1e-14, job, 1, 1);
    const Eigen::ArrayXd ratios = axes.values.head((axes.values.array() > 1).count());
    require(ratios.size() > 0,
            "the MAP rule finds no direction in which classes differ more than their own frames "
            "do: use rule=\"ml\"");
    vectors =
        (1 - 1 / ratios).sqrt().matrix().asDiagonal() * whiten(axes.vectors.topRows(ratios.size()));
    model =
        linear_differences("pss", vectors, Matrix(0, features), 0, ratios.log().sum() / 2, count);
  }
  return {centring, model};
}

Trained train_pss(const Training& training) { return match_without_strays(training, learn_pss); }

Trained read_pss(const Saved& saved) {
  return read_frame_matcher(saved.spec, saved.classes,
                            read_linear_differences("pss", saved.archive, saved.spec.length),
                            saved.archive);
}

}  // namespace

MethodRow pss_row() {
  return {"pss", train_pss,    read_pss, {"n_components", "rule", "drop_strays", "probability"},
          1,     Keeps::frames};
}

}  // namespace softspan
