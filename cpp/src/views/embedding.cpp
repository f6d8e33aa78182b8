#include "views/embedding.hpp"

#include "linalg/products.hpp"
#include "linalg/strays.hpp"
#include "views/embedder.hpp"

namespace softspan {
namespace {

// A frame this close to the others' span adds only float32's rounding error.
constexpr double redundant_landmark = 1e-7;

template <class Rows>
bool is_lower(const Rows& rows) {
  for (Index i = 0; i < rows.rows(); ++i) {
    if (rows.rows() != rows.cols() || !rows.row(i).tail(rows.cols() - 1 - i).isZero(0))
      return false;
  }
  return true;
}

double gain_of(const Packed& matrix) {
  return matrix.squared_norms().view().cast<double>().sum() / real(matrix.depth());
}

}  // namespace

Embedding::Embedding(const Eigen::Ref<const MatrixOf<float>>& rows,
                     std::optional<Landmarks> landmarks, bool whole)
    : inputs_(landmarks ? landmarks->points.depth() : rows.cols()),
      matrix_(rows),
      landmarks_(std::move(landmarks)),
      whole_(whole),
      lower_(is_lower(rows)),
      gain_(gain_of(matrix_)) {}

Embedding::Embedding(const Matrix& rows, const Job& job)
    : inputs_(rows.cols()), matrix_(rows.rows(), rows.cols()), lower_(is_lower(rows)) {
  job.for_ranges(rows.rows(), Packed::lanes, cost::copying * real(inputs_),
                 [&](Index first, Index count, int) {
                   matrix_.set(first, rows.middleRows(first, count).cast<float>());
                 });
  gain_ = gain_of(matrix_);
}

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

// Kernel values cancel too much in their projection.
void Embedding::round(const Eigen::RowVectorXf& common, const Job& job) {
  if (landmarks_ || identity()) return;
  // Many blocks, since a projection keeps little of a frame and all of the error.
  const Index block = std::clamp<Index>(inputs_ / 2048 * 64, 64, simd::longest_block);
  shorts_ = Shorts::where_faster(matrix_, block, job);
  if (common.size() == 0) return;
  common_.assign(common);
  multiply(common_, matrix_, common_image_, job);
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
  if (common_.rows() > 0) archive.add("projection.common", common_.view());
  if (!landmarks_) return;
  archive.add_vectors("landmarks", landmarks_->points);
  archive.add("origin", landmarks_->origin);
  archive.add_number("gamma", landmarks_->gamma);
}

double Embedding::work() const {
  const Index kernel = landmarks_ ? landmarks_->points.count() * inputs_ : 0;
  return cost::reading * real(inputs_) + real(kernel) +
         real(matrix_.count() * matrix_.depth()) * (shorts_.empty() ? 1 : cost::short_product);
}

double Embedding::bytes() const { return shorts_.empty() ? 4 * work() : shorts_.bytes(); }

Table<double> Embedding::apply(const InputSpec& spec, const Frames& frames) const {
  SetReader reader(spec);
  reader.open({frames});
  Padded<double> embedded;
  Embedder(*this).embed(reader, 0, frames.count, false, embedded);
  return to_table<double>(embedded.view());
}

}  // namespace softspan
