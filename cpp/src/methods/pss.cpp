// Probabilistic subspace similarity (Moghaddam): a Gaussian on same-class differences. Either rule
// is a Euclidean distance after one linear map, so frames are mapped once and pairs cost a product.
#include "linalg/products.hpp"
#include "methods/probabilistic_pca.hpp"

namespace softspan {
namespace {

// A frame x maps to axes x if `returns` is empty, and else to base x + returns^T (axes x).
class GaussianModel final : public DifferenceModel {
 public:
  GaussianModel(Packed axes, Block<float> returns, double base, double constant, Index components)
      : axes_(std::move(axes)),
        returns_(std::move(returns)),
        base_(base),
        constant_(constant),
        components_(components) {}

  void prepare(Side& side, const Job& job) const override {
    multiply(side.points, axes_, side.products, job);
    if (base_ == 0) {
      std::swap(side.points, side.products);
    } else {
      side.points.view() *= static_cast<float>(base_);
      products<float>().multiply(side.products.left(), returns_.right(), side.points.out(),
                                 side.points.rows(), axes_.count(), side.points.panels(), true);
    }
    side.products.resize(side.points.rows(), 0);
  }
  void complete(Reference& reference) const override {
    reference.shifts.view() = reference.norms.view() / -2;
  }
  void finish(const Side&, const Reference&, Index, Scratch&) const override {}
  [[nodiscard]] double offset(double squared_norm) const override {
    return constant_ - squared_norm / 2;
  }
  [[nodiscard]] double pair_work() const override { return 0; }
  [[nodiscard]] Index components() const override { return components_; }

  void write(ArchiveWriter& archive) const override {
    archive.add("pss.axes", axes_);
    archive.add("pss.returns", returns_.view());
    archive.add_number("pss.base", base_);
    archive.add_number("pss.constant", constant_);
    archive.add_indices("pss.components", {components_});
  }

 private:
  Packed axes_;
  Block<float> returns_;
  double base_;
  double constant_;
  Index components_;
};

// Every frame less its class's mean, class by class, and those means.
struct Deviations {
  Matrix rows;
  Matrix means;
};

Deviations class_deviations(const Training& training, const Centring& centring,
                            const std::vector<Index>& counts) {
  std::vector<Index> starts = {0};
  for (const Index count : counts) starts.push_back(starts.back() + count);
  const Index features = training.spec.length;
  Deviations found{Matrix(starts.back(), features), Matrix::Zero(length(counts), features)};
  training.job.for_each(length(counts), 100.0 * static_cast<double>(counts[0] * features),
                        [&](Index c, int, const Job&) {
                          Index next = starts[c];
                          for (const Index set : training.classes.members[c]) {
                            const Index count = training.sets[set]->rows.rows();
                            found.rows.middleRows(next, count) =
                                restore(*training.sets[set], centring.origin, centring.scale);
                            next += count;
                          }
                          auto frames = found.rows.middleRows(starts[c], counts[c]);
                          for (const auto frame : frames.rowwise())
                            found.means.row(c) += frame / static_cast<double>(counts[c]);
                          frames.rowwise() -= found.means.row(c);
                        });
  return found;
}

// Multiplies each class's rows by the root of its weight.
void weigh_classes(Eigen::Ref<Matrix> rows, const std::vector<Index>& counts,
                   const Eigen::ArrayXd& weights) {
  for (Index c = 0, start = 0; c < length(counts); start += counts[c++]) {
    rows.middleRows(start, counts[c]) *= std::sqrt(weights[c]);
  }
}

}  // namespace

std::shared_ptr<const Matcher> train_pss(const Training& training) {
  const Job& job = training.job;
  const Index features = training.spec.length;
  const std::vector<Index> counts = class_frame_counts(training);
  Centring centring = centring_of(training);
  job.stage("same-class differences");
  Deviations deviations = class_deviations(training, centring, counts);
  Matrix& rows = deviations.rows;

  // The n (n - 1) ordered pairs of a class with scatter S have scatter 2 n S.
  const Eigen::ArrayXd sizes =
      Eigen::Map<const Eigen::Array<Index, Eigen::Dynamic, 1>>(counts.data(), length(counts))
          .cast<double>();
  const Eigen::ArrayXd same = 2 * sizes / (sizes * (sizes - 1)).sum();
  weigh_classes(rows, counts, same);
  const double trace = rows.squaredNorm();
  Eigenpairs axes =
      principal_axes(rows, training.options.n_components.value_or(linear_components.most), 1e-12,
                     job, training.options.n_components ? 1 : linear_components.share);
  const Variances variances =
      split_variances(axes.values, trace, features, training.options, linear_components);
  const Index count = variances.principal.size();
  const double base = 1 / std::sqrt(variances.noise);
  Matrix vectors = axes.vectors.topRows(count);
  Matrix returns = (variances.principal.array().rsqrt() - base).matrix().asDiagonal() * vectors;

  std::unique_ptr<const DifferenceModel> model;
  if (training.options.rule == Rule::ml) {
    model = std::make_unique<GaussianModel>(Packed(vectors.cast<float>()), Block<float>(returns),
                                            base, 0, count);
  } else {
    // Against different-class differences, only directions where those vary more tell anything.
    const auto whiten = [&](const Matrix& x) {
      return Matrix(base * x + product(row_products(x, vectors, job), returns, job));
    };
    const double pairs = sizes.sum() * sizes.sum() - sizes.square().sum();
    weigh_classes(rows, counts, 2 * (sizes.sum() - sizes) / pairs / same);
    deviations.means.array().colwise() *= (2 * sizes.sum() * sizes / pairs).sqrt();
    rows = stack({&rows, &deviations.means});
    axes = principal_axes(whiten(rows), features, 1e-14, job);
    const Eigen::ArrayXd ratios = axes.values.head((axes.values.array() > 1).count());
    require(ratios.size() > 0,
            "the MAP rule finds no direction in which classes differ more than their own frames "
            "do: use rule=\"ml\"");
    vectors =
        (1 - 1 / ratios).sqrt().matrix().asDiagonal() * whiten(axes.vectors.topRows(ratios.size()));
    model = std::make_unique<GaussianModel>(
        Packed(vectors.cast<float>()), Block<float>(0, features), 0, ratios.log().sum() / 2, count);
  }
  deviations = {};
  job.stage("gallery");
  return std::make_shared<FrameMatcher>(training.spec, training.classes, std::move(centring), false,
                                        std::move(model), training.sets, job);
}

std::shared_ptr<const Matcher> read_pss(const ArchiveReader& archive, const Options&,
                                        const InputSpec& spec, const Classes& classes) {
  const auto axes = archive.matrix<float>("pss.axes", ArchiveReader::any, spec.length);
  const double base = archive.number("pss.base");
  require_intact(base != 0 || axes.rows() > 0, "PSS has no axes");
  auto model = std::make_unique<GaussianModel>(
      Packed(axes),
      Block<float>(archive.matrix<float>("pss.returns", base == 0 ? 0 : axes.rows(), spec.length)),
      base, archive.number("pss.constant"), archive.indices("pss.components", 1, spec.length)[0]);
  return std::make_shared<FrameMatcher>(spec, classes, false, std::move(model), archive);
}

}  // namespace softspan
