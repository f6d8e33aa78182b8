#include "views/embedding.hpp"

#include "linalg/products.hpp"
#include "linalg/strays.hpp"

namespace softspan {
namespace {

enum Recent : std::uint8_t { current, anchor, zeros, recent_rows };
enum Fact : std::uint8_t { unscale, energy, fact_rows };

// Shares of a vector's energy that may be error, with a margin: after a float32 product, and after
// the vector's own rounding to float32.
constexpr double product_error = 1e-11;
constexpr double rounding_error = 3e-14;
// A frame this close to the others' span adds only float32's rounding error.
constexpr double redundant_landmark = 1e-7;

}  // namespace

Embedding::Embedding(const Eigen::Ref<const MatrixOf<float>>& rows,
                     std::optional<Landmarks> landmarks, bool whole)
    : inputs_(landmarks ? landmarks->points.depth() : rows.cols()),
      matrix_(rows),
      landmarks_(std::move(landmarks)),
      whole_(whole),
      gain_(matrix_.squared_norms().view().cast<double>().sum() / real(rows.cols())) {}

Embedding Embedding::kernel_space(const KeptSets& sets, const Options& options, const Job& job) {
  const UnitKernel kernel(options);
  const Index total = total_rows(sets);
  require_order(std::min<Index>(total, options.n_landmarks));
  Matrix frames = frames_at(sets, sample_below(total, options.n_landmarks, options.random_state));
  frames = frames(StrayTest(frames).typical(frames), Eigen::all).eval();
  const RowVector origin = kernel.kind == Kernel::rbf ? RowVector(frames.colwise().mean())
                                                      : RowVector::Zero(frames.cols());
  frames.rowwise() -= origin;
  // For RBF that is half over the mean squared distance between two frames.
  const double spread =
      frames.squaredNorm() / real(frames.rows()) * (kernel.kind == Kernel::rbf ? 4 : 1);
  require(options.gamma || spread > 1e-280 || frames.isZero(0),
          "the frames differ by under 1e-140: rescale them");
  const double gamma = options.gamma.value_or(spread > 0 ? 1 / spread : 1);
  const MatrixOf<float> points = (frames * std::sqrt(gamma)).cast<float>();
  const Cholesky factors(kernel.matrix(points.cast<double>(), job), redundant_landmark);
  const Eigen::VectorXi kept = factors.pivots();
  return Embedding(factors.whitener()(Eigen::all, kept).cast<float>(),
                   Landmarks{kernel, gamma, origin, Packed(points(kept, Eigen::all))}, true);
}

Embedding Embedding::then(const Matrix& projection, const Job& job) && {
  return Embedding(product(projection, rows().cast<double>(), job).cast<float>(),
                   std::move(landmarks_));
}

Embedding Embedding::read(const ArchiveReader& archive, Index inputs, const Options& options,
                          bool projected) {
  if (!archive.has("projection")) return Embedding(inputs);
  std::optional<Landmarks> landmarks;
  if (archive.has("landmarks")) {
    landmarks = {UnitKernel(options), archive.number("gamma"),
                 archive.matrix<double>("origin", 1, inputs),
                 Packed(archive.matrix<float>("landmarks", ArchiveReader::any, inputs))};
    inputs = landmarks->points.count();
  }
  const auto rows = archive.matrix<float>("projection", ArchiveReader::any, inputs);
  require_intact(rows.size() > 0 && rows.rows() <= inputs, "the projection has the wrong shape");
  const bool whole = landmarks && !projected;
  return Embedding(rows, std::move(landmarks), whole);
}

void Embedding::write(ArchiveWriter& archive) const {
  if (!identity()) archive.add_vectors("projection", matrix_);
  if (!landmarks_) return;
  archive.add_vectors("landmarks", landmarks_->points);
  archive.add("origin", landmarks_->origin);
  archive.add_number("gamma", landmarks_->gamma);
}

double Embedding::work() const {
  const Index kernel = landmarks_ ? landmarks_->points.count() * inputs_ : 0;
  return cost::reading * real(inputs_) + real(kernel + matrix_.count() * matrix_.depth());
}

Table<double> Embedding::apply(const InputSpec& spec, const Frames& frames) const {
  SetReader reader(spec);
  reader.open({frames});
  Padded<double> embedded;
  Embedder(*this).embed(reader, 0, frames.count, false, embedded);
  return to_table<double>(embedded.view());
}

Embedder::Embedder(const Embedding& embedding) : embedding_(embedding) {
  if (embedding.identity()) return;
  recent_.reset(recent_rows, std::max(embedding.inputs(), embedding.outputs()));
}

void Embedder::begin(Index frames) {
  runs_.reserve(1);
  runs_.clear();
  if (embedding_.identity()) return plain_.resize(frames, embedding_.inputs());
  inputs_.resize(frames, embedding_.inputs());
  outputs_.resize(frames, embedding_.outputs());
  rows_.resize(fact_rows, frames);
}

void Embedder::add(SetReader& reader, Index first, Index count, bool anchored) {
  const Index width = embedding_.inputs();
  const auto& landmarks = embedding_.landmarks_;
  const FrameRun run{runs_.empty() ? 0 : runs_.back().first + runs_.back().count, count,
                     anchored && !landmarks};
  runs_.push_back(run);
  if (embedding_.identity()) {
    for (Index i = 0; i < count; ++i) reader.read(first + i, plain_.row(i));
    return;
  }
  double anchor_peak = 0;
  for (Index i = 0; i < count; ++i) {
    const bool is_anchor = run.anchored && i == 0;
    double* frame = recent_.row(is_anchor ? anchor : current);
    const double peak = reader.read(first + i, frame);
    if (is_anchor) anchor_peak = peak;
    const double* origin = recent_.row(run.anchored && i > 0 ? anchor : zeros);
    const double scale =
        landmarks ? std::sqrt(landmarks->gamma) : unit_scale(std::max(peak, anchor_peak));
    const Index row = run.first + i;
    rows_.row(unscale)[row] = landmarks ? 1 : 1 / scale;
    rows_.row(energy)[row] = simd::kernels().narrow(
        frame, landmarks ? landmarks->origin.data() : origin, scale, width, inputs_.row(row));
  }
}

void Embedder::finish(const Job& job) {
  if (embedding_.identity()) return;
  const auto& landmarks = embedding_.landmarks_;
  if (landmarks) {
    multiply(inputs_, landmarks->points, kernel_values_, job);
    for (Index i = 0; i < inputs_.rows(); ++i) {
      simd::kernels().kernel_values(
          function_of(landmarks->kernel), static_cast<float>(rows_.row(energy)[i]),
          landmarks->norms.row(0), kernel_values_.padded_cols(), kernel_values_.row(i));
      rows_.row(energy)[i] = kernel_values_.view().row(i).squaredNorm();
      UnitKernel::require_in_range(std::isfinite(rows_.row(energy)[i]));
    }
  }
  if (embedding_.whole_) return multiply_lower(kernel_values_, embedding_.matrix_, outputs_, job);
  multiply(landmarks ? kernel_values_ : inputs_, embedding_.matrix_, outputs_, job);
}

double Embedder::embed(SetReader& reader, Index first, Index count, bool anchored,
                       Padded<double>& out, const Job& job) {
  begin(count);
  add(reader, first, count, anchored);
  finish(job);
  return take(0, out);
}

double Embedder::take(Index run, Padded<double>& out) {
  if (embedding_.identity()) {
    std::swap(plain_, out);
    return 0;
  }
  const auto [first, count, anchored] = runs_[run];
  out.resize(count, embedding_.outputs());
  double error = 0;
  double anchor_energy = 0;
  for (Index i = 0; i < count; ++i) {
    const Index row = first + i;
    const bool difference = anchored && i > 0;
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

void Embedder::own_kernel(Index run, Padded<double>& lower) {
  plain_.assign(inputs_.view().middleRows(runs_[run].first, runs_[run].count));
  add_gram(plain_, lower);
  embedding_.landmarks_.value().kernel.apply(lower.view());
}

}  // namespace softspan
