// Probabilistic kernel subspace similarity, reconstructed from the opening of Lee, Wang, Zhang and
// Bian (2005): probabilistic kernel PCA on sampled same-class differences s, each with both signs.
// That symmetry makes every principal axis even or odd, a sum over s of a_s (phi(s) +- phi(-s)),
// which halves both the eigenproblem and the work for a pair.
#include "linalg/products.hpp"
#include "linalg/symmetric_eigen.hpp"
#include "methods/landmarks.hpp"
#include "methods/probabilistic_pca.hpp"

namespace softspan {
namespace {

constexpr ComponentRule kernel_components = {0.99, 64};

UnitKernel kernel_of(const Options& options) {
  return {options.kernel.value_or(Kernel::rbf), options.degree};
}

// -2 log-likelihood = |phi - mean|^2 / rho - sum_j (1 / rho - 1 / lambda_j) y_j^2. Rows of `even`
// and `odd` give the y_j, with the roots of those weights, from k(d, s) +- k(d, -s) and a final 1.
// The last row of `even` gives |phi - mean|^2 - k(d, d) instead.
class KernelModel final : public DifferenceModel {
 public:
  KernelModel(UnitKernel kernel, Packed samples, Block<float> even, Block<float> odd, double noise)
      : kernel_(kernel.function()),
        samples_(std::move(samples)),
        sample_norms_(samples_.squared_norms()),
        even_(std::move(even)),
        odd_(std::move(odd)),
        noise_(noise) {}

  void prepare(Side& side, const Job& job) const override {
    multiply(side.points, samples_, side.products, job);
  }
  void complete(Reference&) const override {}
  [[nodiscard]] double offset(double) const override { return 0; }
  [[nodiscard]] double pair_work() const override {
    return static_cast<double>(samples_.count() * (components() + 40));
  }
  [[nodiscard]] Index components() const override { return even_.rows() + odd_.rows() - 1; }

  void finish(const Side& query, const Reference& reference, Index first_panel,
              Scratch& scratch) const override {
    const Index samples = samples_.count();
    // Stacked as even values, a row of ones, odd values.
    scratch.values.resize(2 * samples + 1, width);
    scratch.values.view().row(samples).setOnes();
    scratch.coordinates.resize(components() + 1, width);
    for (Index panel = 0; panel < scratch.scores.panels(); panel += width / Packed::lanes) {
      const Index panels = std::min(width / Packed::lanes, scratch.scores.panels() - panel);
      for (Index row = 0; row < query.points.rows(); ++row) {
        finish_row(query, row, reference, first_panel + panel, panels,
                   scratch.scores.row(row) + panel * Packed::lanes, scratch);
      }
    }
  }

  void write(ArchiveWriter& archive) const override {
    archive.add("pkss.samples", samples_);
    archive.add("pkss.even", even_.view());
    archive.add("pkss.odd", odd_.view());
    archive.add_number("pkss.noise", noise_);
  }

 private:
  static constexpr Index width = 3 * Packed::lanes;
  using Row = Eigen::Array<float, 1, Eigen::Dynamic, Eigen::RowMajor, 1, width>;
  using RowView = Eigen::Map<Eigen::Array<float, 1, Eigen::Dynamic>>;

  void finish_row(const Side& query, Index row, const Reference& reference, Index first_panel,
                  Index panels, float* scores, Scratch& scratch) const {
    const simd::Kernels& kernels = simd::kernels();
    const Index samples = samples_.count();
    const Index count = panels * Packed::lanes;
    RowView out(scores, count);
    Row norms = Eigen::Map<const Row>(reference.norms.row(0) + first_panel * Packed::lanes, count);
    norms = (norms + query.points.view().row(row).squaredNorm() - 2 * out).cwiseMax(0);
    for (Index p = 0; p < panels; ++p) {
      const Index col = p * Packed::lanes;
      kernels.signed_kernel_values(kernel_, query.products.row(row),
                                   reference.products.right(first_panel + p).data,
                                   norms.data() + col, sample_norms_.row(0), samples,
                                   {scratch.values.row(0) + col, scratch.values.stride()},
                                   scratch.values.row(samples + 1) + col);
    }
    simd::Right<float> values = scratch.values.right();
    kernels.single.multiply(even_.left(), values, scratch.coordinates.out(odd_.rows()),
                            even_.rows(), samples + 1, panels, false);
    values.data = scratch.values.row(samples + 1);
    kernels.single.multiply(odd_.left(), values, scratch.coordinates.out(), odd_.rows(), samples,
                            panels, false);
    kernels.column_energy(scratch.coordinates.in(), components(), panels, scores);

    Row own = norms;  // k(d, d), for which twice the product is the sum of the norms
    kernels.kernel_values(kernel_, 0, Row(2 * norms).data(), count, own.data());
    out = (out - (own + RowView(scratch.coordinates.row(components()), count)) /
                     static_cast<float>(noise_)) /
          2;
  }

  simd::KernelFunction kernel_;
  Packed samples_;
  Block<float> sample_norms_;
  Block<float> even_;
  Block<float> odd_;
  double noise_;
};

// Differences of unordered same-class pairs, drawn evenly from all of them.
Matrix sample_differences(const Training& training) {
  const std::vector<Index> counts = class_frame_counts(training);
  const auto pairs_in = [](Index frames) { return frames * (frames - 1) / 2; };
  Index total = 0;
  for (const Index count : counts) total += pairs_in(count);
  require_order(2 * std::min<Index>(total, training.options.max_pairs));
  const std::vector<Index> chosen =
      sample_below(total, training.options.max_pairs, training.options.random_state);

  const auto frame = [&](Index c, Index index) {
    auto set = training.classes.members[c].begin();
    for (; index >= training.sets[*set]->rows.rows(); ++set)
      index -= training.sets[*set]->rows.rows();
    return training.sets[*set]->frame(index);
  };
  Matrix differences(length(chosen), training.spec.length);
  for (Index i = 0, c = 0, start = 0; i < differences.rows(); ++i) {
    for (; chosen[i] >= start + pairs_in(counts[c]); ++c) start += pairs_in(counts[c]);
    const Index pair = chosen[i] - start;
    auto later = static_cast<Index>(std::sqrt(2 * static_cast<double>(pair)));
    while (pairs_in(later + 1) <= pair) ++later;
    differences.row(i) = frame(c, later) - frame(c, pair - pairs_in(later));
  }
  return differences;
}

// Coefficients on k(d, s) +- k(d, -s) for those axes that are among the principal ones.
Matrix weighted_axes(const Eigenpairs& axes, Index count, Index samples, double noise) {
  const Eigen::ArrayXd variances = axes.values.head(count);
  const Eigen::ArrayXd weights =
      (1 / noise - 1 / variances).cwiseMax(0) / (4 * static_cast<double>(samples) * variances);
  return weights.sqrt().matrix().asDiagonal() * axes.vectors.topRows(count);
}

std::unique_ptr<const DifferenceModel> fit_model(const MatrixOf<float>& differences,
                                                 const Training& training) {
  const Options& options = training.options;
  const UnitKernel kernel = kernel_of(options);
  const Index samples = differences.rows();
  const double points = 2 * static_cast<double>(samples);

  // The kernel matrix of (s, -s) is [[A, B], [B, A]]: A + B holds the even axes, A - B the odd.
  Matrix gram = Matrix::Zero(samples, samples);
  add_gram(differences.cast<double>(), gram, training.job);
  mirror(gram);
  Matrix both(2 * samples, 2 * samples);
  both << gram, -gram, -gram, gram;
  kernel.apply(both);
  mirror(both);
  require(both.allFinite() && both.maxCoeff() < 1e18,
          "the kernel overflows on these frames: lower gamma or degree");
  const auto same = both.topLeftCorner(samples, samples);
  const auto opposite = both.bottomLeftCorner(samples, samples);
  Matrix even = (same + opposite) / points;
  const Matrix odd = (same - opposite) / points;
  const RowVector means = even.colwise().sum();  // of k(s, .) over all the points
  const double mean = means.mean();
  even.rowwise() -= means / static_cast<double>(samples);
  even.colwise() -= (means.transpose().array() - mean).matrix() / static_cast<double>(samples);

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
  return std::make_unique<KernelModel>(
      kernel, Packed(differences), Block<float>(even_rows),
      Block<float>(weighted_axes(odd_axes, count - evens, samples, variances.noise)),
      variances.noise);
}

}  // namespace

std::shared_ptr<const Matcher> train_pkss(const Training& training) {
  training.job.stage("same-class differences");
  const Matrix differences = sample_differences(training);
  Centring centring = centring_of(training);
  const double spread =
      (differences * centring.scale).squaredNorm() / static_cast<double>(differences.rows());
  if (spread > 1e-12) centring.scale /= std::sqrt(spread);
  if (training.options.gamma) centring.scale = std::sqrt(*training.options.gamma);
  auto model = fit_model((differences * centring.scale).cast<float>(), training);
  training.job.stage("gallery");
  return std::make_shared<FrameMatcher>(training.spec, training.classes, std::move(centring), true,
                                        std::move(model), training.sets, training.job);
}

std::shared_ptr<const Matcher> read_pkss(const ArchiveReader& archive, const Options& options,
                                         const InputSpec& spec, const Classes& classes) {
  constexpr Index any = ArchiveReader::any;
  Packed samples(archive.matrix<float>("pkss.samples", any, spec.length));
  Block<float> even(archive.matrix<float>("pkss.even", any, samples.count() + 1));
  Block<float> odd(archive.matrix<float>("pkss.odd", any, samples.count()));
  require_intact(samples.count() > 0 && even.rows() > 0, "PKSS has no samples");
  auto model =
      std::make_unique<KernelModel>(kernel_of(options), std::move(samples), std::move(even),
                                    std::move(odd), archive.number("pkss.noise"));
  return std::make_shared<FrameMatcher>(spec, classes, true, std::move(model), archive);
}

}  // namespace softspan
