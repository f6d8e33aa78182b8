#include "views/embedder.hpp"

#include "linalg/products.hpp"

namespace softspan {
namespace {

enum Recent : std::uint8_t { current, anchor, zeros, recent_rows };
enum Fact : std::uint8_t { unscale, energy, fact_rows };

// Shares of a vector's energy that may be error, with a margin: after a float32 product, and after
// the vector's own rounding to float32.
constexpr double product_error = 1e-11;
constexpr double rounding_error = 3e-14;
// The error in a float32 dot product, over the squared length of its vectors.
constexpr double gram_error = 1e-7;
// The variance that 16 bits may add to a coordinate of a basis, over the basis's squared norm.
constexpr double rough_variance = 1e-9;

}  // namespace

void Embedder::begin(Index frames, bool single) {
  runs_.reserve(1);
  runs_.clear();
  is_plain_ = embedding_.identity() && !single;
  if (is_plain_) return plain_.resize(frames, embedding_.inputs());
  if (recent_.rows() == 0) {
    recent_.resize(recent_rows, std::max(embedding_.inputs(), embedding_.outputs()));
    recent_.view().row(zeros).setZero();
    base_.reset(2, embedding_.inputs());
  }
  inputs_.resize(frames, embedding_.inputs());
  if (!embedding_.identity()) outputs_.resize(frames, embedding_.outputs());
  if (embedding_.may_whiten_later()) {
    kernel_values_.resize(frames, embedding_.outputs());
    rest_.resize(frames, embedding_.outputs());
  }
  rows_.resize(fact_rows, frames);
}

// One pass in float32 at the scale of the run's first frame, which rounds a difference as float64
// would. It declines a frame that is far larger than that one, or not finite.
bool Embedder::add_floats(SetReader& reader, Index frame, Index first_row, Index row) {
  const double undo = rows_.row(unscale)[row] = rows_.row(unscale)[first_row];
  const float* const base = base_.row(runs_.back().anchored ? 1 : 0);
  rows_.row(energy)[row] = reader.shift(frame, 1 / undo, base, inputs_.row(row)).energy;
  return rows_.row(energy)[row] < 1e12;
}

void Embedder::add(SetReader& reader, Index first, Index count, bool anchored) {
  const Index width = embedding_.inputs();
  const auto& landmarks = embedding_.landmarks_;
  const FrameRun run{runs_.empty() ? 0 : runs_.back().first + runs_.back().count, count,
                     anchored && !landmarks};
  runs_.push_back(run);
  if (is_plain_) {
    for (Index i = 0; i < count; ++i) reader.read(first + i, plain_.row(i));
    return;
  }
  double anchor_peak = 0;
  bool in_floats = false;
  for (Index i = 0; i < count; ++i) {
    if (in_floats && add_floats(reader, first + i, run.first, run.first + i)) continue;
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
    if (i > 0 || count == 1) continue;
    in_floats = !landmarks && (run.anchored || reader.is_factor()) && reader.has_floats() &&
                peak > 1e-30 && peak < 1e30;
    if (in_floats && run.anchored) reader.shift(first, scale, base_.row(0), base_.row(1));
  }
}

void Embedder::multiply_roughly(const Job& job) {
  const Shorts& shorts = embedding_.shorts_;
  shorts.round(inputs_, rounded_);
  for (FrameRun& run : runs_) {
    run.rough = true;
    const auto frame = Eigen::RowVectorXf::Map(inputs_.row(run.first), inputs_.cols());
    // A masked frame keeps its zeros, which the product skips.
    if (embedding_.common_.rows() == 0 || 4 * (frame.array() == 0).count() > frame.size()) continue;
    run.common = frame.dot(embedding_.common_.view().row(0));
    rest_.assign(frame - run.common * embedding_.common_.view());
    shorts.round(rest_.row(0), rounded_.row(run.first));
  }
  shorts.multiply(rounded_, outputs_, job, embedding_.lower_);
  for (const FrameRun& run : runs_) {
    if (run.common != 0)
      outputs_.view().row(run.first) += run.common * embedding_.common_image_.view();
  }
}

void Embedder::find_kernel_values(const Job& job) {
  const Landmarks& landmarks = embedding_.landmarks_.value();
  multiply(inputs_, landmarks.points, kernel_values_, job);
  for (Index i = 0; i < inputs_.rows(); ++i) {
    simd::kernels().kernel_values(function_of(landmarks.kernel),
                                  static_cast<float>(rows_.row(energy)[i]), landmarks.norms.row(0),
                                  kernel_values_.padded_cols(), kernel_values_.row(i));
    rows_.row(energy)[i] = kernel_values_.view().row(i).squaredNorm();
    UnitKernel::require_in_range(std::isfinite(rows_.row(energy)[i]));
  }
}

void Embedder::finish(const Job& job, bool roughly) {
  if (embedding_.identity()) return;
  if (roughly && !embedding_.shorts_.empty()) return multiply_roughly(job);
  if (embedding_.landmarks_) find_kernel_values(job);
  const Padded<float>& values = embedding_.landmarks_ ? kernel_values_ : inputs_;
  if (embedding_.lower_) return multiply_lower(values, embedding_.matrix_, outputs_, job);
  multiply(values, embedding_.matrix_, outputs_, job);
}

void Embedder::finish_unwhitened(const Job& job) {
  find_kernel_values(job);
  std::swap(kernel_values_, outputs_);
}

void Embedder::whiten(Padded<double>& rows, const Job& job) {
  if (rows.rows() == 0) return;
  kernel_values_.assign(rows.view());
  multiply_lower(kernel_values_, embedding_.matrix_, rest_, job);
  rows.assign(rest_.view());
}

// The frames' errors are independent, but for an anchor's, which they all share.
std::optional<double> Embedder::settle(Index run, const Padded<double>& coefficients,
                                       double energy) {
  const auto [first, count, anchored, rough, common] = runs_[run];
  if (!rough) return 0;
  const double left = 1 - double{common} * common / std::max(rows_.row(Fact::energy)[first], 1e-30);
  RowVector energies =
      RowVector::NullaryExpr(count, [&](Index i) { return input_energy(runs_[run].first + i); });
  energies[0] *= std::max(left, 1e-4);
  double error = 0;
  for (Index k = 0; k < coefficients.rows(); ++k) {
    const auto row = RowVector::Map(coefficients.row(k), count);
    error += row.cwiseAbs2().dot(energies);
    if (anchored) error += (row.sum() * row.sum() - row[0] * row[0]) * energies[0];
  }
  error *= embedding_.shorts_.variance() * real(embedding_.inputs()) / real(embedding_.outputs());
  if (error < rough_variance * energy) return error / energy;
  runs_[run].rough = false;
  products<float>().multiply(inputs_.left(first), embedding_.matrix_.right(), outputs_.out(first),
                             count, inputs_.cols(), outputs_.panels(), false);
  return {};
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
  const auto [first, count, anchored, rough, common] = runs_[run];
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

double Embedder::single_gram(Index run, Padded<double>& lower, const Job& job) const {
  const auto [first, count, anchored, rough, common] = runs_[run];
  add_gram(embedded().in(first), count, embedded().padded_cols(), lower, job);
  const auto undo = RowVector::Map(rows_.row(unscale) + first, count);
  auto gram = lower.view().topRows(count);
  for (Index i = 0; i < count; ++i)
    gram.row(i).head(i + 1).array() *= undo[i] * undo.head(i + 1).array();
  if (!std::isfinite(gram.trace())) return gram.trace();
  // As in take(), the anchor's error only turns a direction.
  const Index others = anchored && count > 1 ? count - 1 : count;
  double error = gram_error * gram.diagonal().tail(others).maxCoeff();
  for (Index i = count - others; i < count; ++i) error += product_error * input_energy(first + i);
  for (Index i = count - 1; anchored && i > 0; --i) {  // y_i = d_i + y_0
    for (Index j = 1; j <= i; ++j) gram(i, j) += gram(i, 0) + gram(j, 0) + gram(0, 0);
    gram(i, 0) += gram(0, 0);
  }
  return error;
}

void Embedder::combine(Index run, const Padded<double>& coefficients, Padded<float>& out,
                       const Job& job) {
  const auto [first, count, anchored, rough, common] = runs_[run];
  shares_.resize(coefficients.rows(), count);
  for (Index i = 0; i < count; ++i) {
    // A row of zeros has no scale to keep its share within float32's range.
    const double undo = rows_.row(energy)[first + i] > 0 ? rows_.row(unscale)[first + i] : 0;
    for (Index k = 0; k < shares_.rows(); ++k) {
      const double share =
          anchored && i == 0 ? coefficients.view().row(k).sum() : coefficients.row(k)[i];
      shares_.row(k)[i] = static_cast<float>(share * undo);
    }
  }
  multiply(shares_, RowsFrom<float>{embedded(), first}, embedded().cols(), out, job);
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
