#include "subspace/embedding.hpp"

#include <cmath>

#include "linalg/dense.hpp"
#include "linalg/products.hpp"

namespace softspan {
namespace {

enum Recent : std::uint8_t { current, anchor, zeros, recent_rows };
enum Fact : std::uint8_t { unscale, energy, fact_rows };

// Shares of a vector's energy that may be error, with a margin: after a float32 product, and after
// the vector's own rounding to float32.
constexpr double product_error = 1e-11;
constexpr double rounding_error = 3e-14;

}  // namespace

void UnitKernel::apply(Eigen::Ref<Matrix> lower) const {
  if (kind == Kernel::linear) return;
  // From the last row up, so that the squared norms still stand on the diagonal when they are used.
  for (Index i = lower.cols() - 1; i >= 0; --i) {
    for (Index j = 0; j <= i; ++j) {
      lower(i, j) =
          kind == Kernel::rbf
              ? std::exp(std::clamp(2 * lower(i, j) - lower(i, i) - lower(j, j), -60.0, 0.0))
              : std::pow(lower(i, j) + 1, degree);
    }
  }
}

Embedding::Embedding(Packed matrix, std::optional<Landmarks> landmarks, bool whole)
    : inputs_(landmarks ? landmarks->points.depth() : matrix.depth()),
      matrix_(std::move(matrix)),
      landmarks_(std::move(landmarks)),
      whole_(whole),
      gain_(matrix_.squared_norms().view().cast<double>().sum() /
            static_cast<double>(matrix_.depth())) {
  if (landmarks_) landmark_norms_ = landmarks_->points.squared_norms();
}

Embedding Embedding::then(const Matrix& projection, const Job& job) && {
  MatrixOf<float> rows(matrix_.count(), matrix_.depth());
  matrix_.get(0, rows);
  return {Packed(product(projection, rows.cast<double>(), job).cast<float>()),
          std::move(landmarks_)};
}

Embedding Embedding::read(const ArchiveReader& archive, Index inputs, const Options& options) {
  if (!archive.has("projection")) return Embedding(inputs);
  constexpr Index any = ArchiveReader::any;
  std::optional<Landmarks> landmarks;
  if (archive.has("landmarks")) {
    landmarks = {{options.kernel.value_or(Kernel::linear), options.degree},
                 archive.number("gamma"),
                 archive.matrix<double>("origin", 1, inputs),
                 Packed(archive.matrix<float>("landmarks", any, inputs))};
    inputs = landmarks->points.count();
  }
  const auto matrix = archive.matrix<float>("projection", any, inputs);
  require_intact(matrix.size() > 0 && matrix.rows() <= inputs,
                 "the projection has the wrong shape");
  const bool whole = landmarks && (options.method == Method::msm || options.method == Method::gmsm);
  return {Packed(matrix), std::move(landmarks), whole};
}

void Embedding::write(ArchiveWriter& archive) const {
  if (!identity()) archive.add("projection", matrix_);
  if (!landmarks_) return;
  archive.add("landmarks", landmarks_->points);
  archive.add("origin", landmarks_->origin);
  archive.add_number("gamma", landmarks_->gamma);
}

double Embedding::work() const {
  const Index kernel = landmarks_ ? landmarks_->points.count() * inputs_ : 0;
  return static_cast<double>(20 * inputs_ + kernel + matrix_.count() * matrix_.depth());
}

Embedder::Embedder(const Embedding& embedding) : embedding_(embedding) {
  if (embedding.identity()) return;
  recent_.reset(recent_rows, std::max(embedding.inputs(), embedding.outputs()));
}

void Embedder::reserve(Index frames) {
  begin(frames);
  if (embedding_.identity()) {
    plain_.resize(frames, embedding_.inputs());
  } else {
    outputs_.resize(frames, embedding_.outputs());
  }
}

void Embedder::begin(Index frames) {
  added_ = 0;
  if (embedding_.identity()) return;
  inputs_.resize(frames, embedding_.inputs());
  rows_.resize(fact_rows, frames);
}

Embedder::Stretch Embedder::add(SetReader& reader, Index first, Index count, bool anchored) {
  const Index width = embedding_.inputs();
  const auto& landmarks = embedding_.landmarks();
  const Stretch stretch{added_, count, anchored && !landmarks};
  added_ += count;
  if (embedding_.identity()) {
    plain_.resize(count, width);
    for (Index i = 0; i < count; ++i) reader.read(first + i, plain_.row(i));
    return stretch;
  }
  double anchor_peak = 0;
  for (Index i = 0; i < count; ++i) {
    const bool is_anchor = stretch.anchored && i == 0;
    double* frame = recent_.row(is_anchor ? anchor : current);
    const double peak = reader.read(first + i, frame);
    if (is_anchor) anchor_peak = peak;
    const double* origin = recent_.row(stretch.anchored && i > 0 ? anchor : zeros);
    const double scale =
        landmarks ? std::sqrt(landmarks->gamma) : unit_scale(std::max(peak, anchor_peak));
    const Index row = stretch.first + i;
    rows_.row(unscale)[row] = landmarks ? 1 : 1 / scale;
    rows_.row(energy)[row] = simd::kernels().narrow(
        frame, landmarks ? landmarks->origin.data() : origin, scale, width, inputs_.row(row));
  }
  return stretch;
}

void Embedder::finish(const Job& job) {
  if (embedding_.identity()) return;
  const auto& landmarks = embedding_.landmarks();
  if (landmarks) {
    multiply(inputs_, landmarks->points, kernel_values_, job);
    for (Index i = 0; i < inputs_.rows(); ++i) {
      simd::kernels().kernel_values(
          landmarks->kernel.function(), static_cast<float>(rows_.row(energy)[i]),
          embedding_.landmark_norms_.row(0), kernel_values_.padded_cols(), kernel_values_.row(i));
      rows_.row(energy)[i] = kernel_values_.view().row(i).squaredNorm();
      require(std::isfinite(rows_.row(energy)[i]),
              "the kernel overflows on these frames: lower gamma or degree");
    }
  }
  if (!embedding_.whole_) {
    multiply(landmarks ? kernel_values_ : inputs_, embedding_.matrix(), outputs_, job);
    return;
  }
  // The matrix is triangular: output i depends on the landmarks up to i alone.
  const Packed& matrix = embedding_.matrix();
  outputs_.resize(inputs_.rows(), matrix.count());
  const auto work = static_cast<double>(inputs_.rows() * matrix.depth() * Packed::lanes) / 2;
  job.for_ranges(matrix.panels(), 6, work, [&](Index first, Index panels, int) {
    products<float>().multiply(
        kernel_values_.left(), matrix.right(first),
        {outputs_.row(0) + first * Packed::lanes, outputs_.stride()}, outputs_.rows(),
        std::min(matrix.depth(), (first + panels) * Packed::lanes), panels, false);
  });
}

double Embedder::take(const Stretch& stretch, Block<double>& out) {
  if (embedding_.identity()) {
    std::swap(plain_, out);
    return 0;
  }
  out.resize(stretch.count, embedding_.outputs());
  double error = 0;
  double anchor_energy = 0;
  for (Index i = 0; i < stretch.count; ++i) {
    const Index row = stretch.first + i;
    const bool difference = stretch.anchored && i > 0;
    simd::kernels().restore(outputs_.row(row), rows_.row(unscale)[row],
                            difference ? out.row(0) : recent_.row(zeros), out.cols(), out.row(i));
    // The error in an anchor or in a factor's row only turns a direction; it adds none.
    const double input = input_energy(row);
    if (!difference) anchor_energy = input;
    error += rounding_error * anchor_energy + (difference ? product_error * input : 0);
  }
  return error;
}

double Embedder::input_energy(Index frame) const {
  if (embedding_.identity()) return 0;
  const double scale = rows_.row(unscale)[frame];
  return rows_.row(energy)[frame] * scale * scale * embedding_.gain_;
}

void Embedder::own_kernel(const Stretch& stretch, Block<double>& lower) {
  plain_.resize(stretch.count, inputs_.cols());
  plain_.view() = inputs_.view().middleRows(stretch.first, stretch.count).cast<double>();
  add_gram(plain_, 0, stretch.count, lower);
  embedding_.landmarks().value().kernel.apply(lower.view());
}

}  // namespace softspan
