#include "views/difference_model.hpp"

#include "views/embedding.hpp"

namespace softspan {
namespace {

constexpr Index any = ArchiveReader::any;

// The likelihood is a distance after one linear map, so frames are mapped once.
class LinearModel final : public DifferenceModel {
 public:
  LinearModel(const std::string& saved_as, const Matrix& axes, const Matrix& returns, double base,
              double offset, Index principal)
      : DifferenceModel(saved_as, principal, offset, -0.5),
        axes_(axes.cast<float>()),
        returns_(returns),
        base_(base) {
    if (base == 0) short_axes_ = Shorts::where_faster(axes_, simd::longest_block, {});
    if (!short_axes_.empty())
      variance_ = short_axes_.variance() * axes.rowwise().squaredNorm().maxCoeff();
  }

  double prepare_roughly(Side& side, Padded<std::int32_t>& scratch, const Job& job) const override {
    if (short_axes_.empty()) return DifferenceModel::prepare_roughly(side, scratch, job);
    short_axes_.round(side.points, scratch);
    side.points.resize(scratch.rows(), axes_.count());
    short_axes_.multiply(scratch, side.points, job);
    return variance_;
  }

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

  void write(ArchiveWriter& archive) const override {
    archive.add_vectors(name + ".axes", axes_);
    archive.add(name + ".returns", returns_.view());
    archive.add_number(name + ".base", base_);
    archive.add_number(name + ".constant", constant);
    archive.add_indices(name + ".components", {components});
  }

 private:
  Packed axes_;
  Padded<float> returns_;
  double base_;
  Shorts short_axes_;
  double variance_ = 0;
};

class KernelModel final : public DifferenceModel {
 public:
  KernelModel(const std::string& saved_as, UnitKernel kernel, const Matrix& samples,
              const Matrix& even, const Matrix& odd, double noise)
      : DifferenceModel(saved_as, even.rows() + odd.rows() - 1, 0, 0),
        kernel_(function_of(kernel)),
        samples_(samples.cast<float>()),
        sample_norms_(samples_.squared_norms()),
        even_(even),
        odd_(odd),
        noise_(noise) {
    pair_work = real(samples.rows()) * (real(components) + cost::kernel_value);
  }

  void prepare(Side& side, const Job& job) const override {
    multiply(side.points, samples_, side.products, job);
  }

  void finish(const Side& query, const Reference& reference, Index first_panel,
              Scratch& scratch) const override {
    const Index samples = samples_.count();
    // Stacked as even values, a row of ones, odd values.
    scratch.values.resize(2 * samples + 1, width);
    scratch.values.view().row(samples).setOnes();
    scratch.coordinates.resize(components + 1, width);
    if (kernel_.radial) factor_queries(query, scratch);
    for (Index panel = 0; panel < scratch.scores.panels(); panel += width / Packed::lanes) {
      const Index panels = std::min(width / Packed::lanes, scratch.scores.panels() - panel);
      const bool factored =
          kernel_.radial && factor_training(reference, first_panel + panel, panels, scratch);
      for (Index row = 0; row < query.points.rows(); ++row) {
        finish_row(query, row, reference, first_panel + panel, panels,
                   factored && scratch.factored[row],
                   scratch.scores.row(row) + panel * Packed::lanes, scratch);
      }
    }
  }

  void write(ArchiveWriter& archive) const override {
    archive.add_vectors(name + ".samples", samples_);
    archive.add(name + ".even", even_.view());
    archive.add(name + ".odd", odd_.view());
    archive.add_number(name + ".noise", noise_);
  }

 private:
  static constexpr Index width = 3 * Packed::lanes;
  using Row = Eigen::Array<float, 1, Eigen::Dynamic, Eigen::RowMajor, 1, width>;
  using RowView = Eigen::Map<Eigen::Array<float, 1, Eigen::Dynamic>>;

  // k(x - y, s) = exp(2 x.s - |s|^2) exp(-2 y.s) exp(-|x - y|^2), which spares each pair its
  // exponentials. With greater products the factors would pass float32's reach.
  static constexpr float greatest_product = 6;

  void factor_queries(const Side& query, Scratch& scratch) const {
    const Index padded = sample_norms_.padded_cols();
    scratch.query_factors.resize(query.products.rows(), 2 * padded);
    scratch.factored.resize(query.products.rows());
    for (Index row = 0; row < query.products.rows(); ++row) {
      float* const factors = scratch.query_factors.row(row);
      scratch.factored[row] =
          simd::kernels().signed_exponentials(query.products.row(row), 1, sample_norms_.row(0),
                                              padded, factors, factors + padded) < greatest_product;
    }
  }

  bool factor_training(const Reference& reference, Index first_panel, Index panels,
                       Scratch& scratch) const {
    const Index size = sample_norms_.padded_cols() * Packed::lanes;
    scratch.training_factors.resize(width / Packed::lanes, 2 * size);
    for (Index p = 0; p < panels; ++p) {
      float* const factors = scratch.training_factors.row(p);
      if (!(simd::kernels().signed_exponentials(reference.products.right(first_panel + p).data, -1,
                                                nullptr, samples_.count() * Packed::lanes, factors,
                                                factors + size) < greatest_product))
        return false;
    }
    return true;
  }

  void finish_row(const Side& query, Index row, const Reference& reference, Index first_panel,
                  Index panels, bool factored, float* scores, Scratch& scratch) const {
    const simd::Kernels& kernels = simd::kernels();
    const Index samples = samples_.count();
    const Index count = panels * Packed::lanes;
    RowView out(scores, count);
    Row norms = Eigen::Map<const Row>(reference.norms.row(0) + first_panel * Packed::lanes, count);
    norms = (norms + query.points.view().row(row).squaredNorm() - 2 * out).cwiseMax(0);
    Row own = norms;  // exp(-|d|^2) first, then k(d, d)
    if (factored) kernels.kernel_values(kernel_, 0, norms.data(), count, own.setZero().data());
    for (Index p = 0; p < panels; ++p) {
      const Index col = p * Packed::lanes;
      const simd::Rows<float> even = {scratch.values.row(0) + col, scratch.values.stride()};
      float* const odd = scratch.values.row(samples + 1) + col;
      if (factored) {
        kernels.factored_kernel_values(scratch.query_factors.row(row),
                                       scratch.training_factors.row(p), own.data() + col, samples,
                                       even, odd);
      } else {
        kernels.signed_kernel_values(kernel_, query.products.row(row),
                                     reference.products.right(first_panel + p).data,
                                     norms.data() + col, sample_norms_.row(0), samples, even, odd);
      }
    }
    simd::Right<float> values = scratch.values.right();
    kernels.single.multiply(even_.left(), values, scratch.coordinates.out(odd_.rows()),
                            even_.rows(), samples + 1, panels, false);
    values.data = scratch.values.row(samples + 1);
    kernels.single.multiply(odd_.left(), values, scratch.coordinates.out(), odd_.rows(), samples,
                            panels, false);
    kernels.column_energy(scratch.coordinates.in(), components, panels, scores);

    own = norms;  // for k(d, d), twice the product is the sum of the norms
    kernels.kernel_values(kernel_, 0, Row(2 * norms).data(), count, own.data());
    out = (out - (own + RowView(scratch.coordinates.row(components), count)) /
                     static_cast<float>(noise_)) /
          2;
  }

  simd::KernelFunction kernel_;
  Packed samples_;
  Padded<float> sample_norms_;
  Padded<float> even_;
  Padded<float> odd_;
  double noise_;
};

}  // namespace

Differences linear_differences(const std::string& name, const Matrix& axes, const Matrix& returns,
                               double base, double constant, Index components) {
  return std::make_shared<LinearModel>(name, axes, returns, base, constant, components);
}

Differences read_linear_differences(const std::string& name, const ArchiveReader& archive,
                                    Index features) {
  const Matrix axes = archive.matrix<float>(name + ".axes", any, features).cast<double>();
  const double base = archive.number(name + ".base");
  require_intact(base != 0 || axes.rows() > 0, name, " has no axes");
  const auto returns =
      archive.matrix<float>(name + ".returns", base == 0 ? 0 : axes.rows(), features);
  return linear_differences(name, axes, returns.cast<double>(), base,
                            archive.number(name + ".constant"),
                            archive.indices(name + ".components", 1, features)[0]);
}

Differences kernel_differences(const std::string& name, UnitKernel kernel, const Matrix& samples,
                               const Matrix& even, const Matrix& odd, double noise) {
  return std::make_shared<KernelModel>(name, kernel, samples, even, odd, noise);
}

Differences read_kernel_differences(const std::string& name, const ArchiveReader& archive,
                                    Index features, UnitKernel kernel) {
  const auto part = [&](const char* suffix, Index cols) -> Matrix {
    return archive.matrix<float>(name + suffix, any, cols).cast<double>();
  };
  const Matrix samples = part(".samples", features);
  const Matrix even = part(".even", samples.rows() + 1);
  require_intact(samples.rows() > 0 && even.rows() > 0, name, " has no samples");
  return kernel_differences(name, kernel, samples, even, part(".odd", samples.rows()),
                            archive.number(name + ".noise"));
}

}  // namespace softspan
