#include "methods/landmarks.hpp"

#include <random>
#include <set>

#include "linalg/symmetric_eigen.hpp"

namespace softspan {
namespace {

// A frame this close to the others' span adds only float32's rounding error.
constexpr double redundant = 1e-7;

Matrix sample_frames(const Training& training) {
  Index total = 0;
  for (const Record* set : training.sets) total += set->rows.rows();
  require_order(std::min<Index>(total, training.options.n_landmarks));
  const std::vector<Index> chosen =
      sample_below(total, training.options.n_landmarks, training.options.random_state);
  Matrix frames(length(chosen), training.spec.length);
  auto set = training.sets.begin();
  for (Index i = 0, start = 0; i < frames.rows(); ++i) {
    for (; chosen[i] >= start + (*set)->rows.rows(); ++set) start += (*set)->rows.rows();
    frames.row(i) = (*set)->frame(chosen[i] - start);
  }
  return frames;
}

}  // namespace

// Floyd's algorithm, on the engine alone: the standard's distributions differ between libraries.
std::vector<Index> sample_below(Index total, Index count, std::uint32_t seed) {
  std::mt19937_64 engine(seed);
  std::set<Index> chosen;
  for (Index last = std::max<Index>(total - count, 0); last < total; ++last) {
    if (!chosen.insert(static_cast<Index>(engine() % (last + 1))).second) chosen.insert(last);
  }
  return {chosen.begin(), chosen.end()};
}

Embedding kernel_space(const Training& training) {
  const Options& options = training.options;
  const UnitKernel kernel{options.kernel.value_or(Kernel::rbf), options.degree};
  Matrix frames = sample_frames(training);
  const RowVector origin = kernel.kind == Kernel::rbf ? RowVector(frames.colwise().mean())
                                                      : RowVector::Zero(frames.cols());
  frames.rowwise() -= origin;
  // For RBF that is half over the mean squared distance between two frames.
  const double spread = frames.squaredNorm() / static_cast<double>(frames.rows()) *
                        (kernel.kind == Kernel::rbf ? 4 : 1);
  require(options.gamma || spread > 1e-280 || frames.isZero(0),
          "the frames differ by under 1e-140: rescale them");
  const double gamma = options.gamma.value_or(spread > 0 ? 1 / spread : 1);
  const MatrixOf<float> points = (frames * std::sqrt(gamma)).cast<float>();

  Matrix values = Matrix::Zero(points.rows(), points.rows());
  add_gram(points.cast<double>(), values, training.job);
  kernel.apply(values);
  require(values.allFinite() && values.maxCoeff() < 1e18,
          "the kernel overflows on these frames: lower gamma or degree");
  const Cholesky factors(std::move(values), redundant);
  const std::vector<Index> kept = factors.pivots();
  return {Packed(factors.whitener()(Eigen::all, kept).cast<float>()),
          Landmarks{kernel, gamma, origin, Packed(points(kept, Eigen::all))}, true};
}

}  // namespace softspan
