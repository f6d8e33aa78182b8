// Frames into the space where sets are compared, by a kernel, a matrix or both.
#pragma once

#include "input/set_reader.hpp"
#include "linalg/shorts.hpp"
#include "views/kernel.hpp"

namespace softspan {

inline simd::KernelFunction function_of(UnitKernel kernel) {
  const bool poly = kernel.kind == Kernel::poly;
  return {kernel.kind == Kernel::rbf, poly ? 1.0F : 0.0F, poly ? kernel.degree : 1};
}

/// The training frames whose kernel values stand for a frame x, each as (x - origin) sqrt(gamma).
struct Landmarks {
  UnitKernel kernel;
  double gamma;
  RowVector origin;
  Packed points;
  Padded<float> norms = points.squared_norms();
};

class Embedding {
 public:
  /// Leaves frames as they are.
  explicit Embedding(Index inputs) : inputs_(inputs) {}
  /// Row i of `rows` gives output i from a frame, or from its kernel values. If `whole`, the
  /// outputs are the kernel's feature space, as far as the landmarks span it, and `rows` is lower
  /// triangular.
  explicit Embedding(const Eigen::Ref<const MatrixOf<float>>& rows,
                     std::optional<Landmarks> landmarks = {}, bool whole = false);
  /// A projection alone, packed by the job's threads.
  Embedding(const Matrix& rows, const Job& job);
  /// Orthonormal coordinates in the span of some of the sets' frames (Nystrom's method).
  static Embedding kernel_space(const KeptSets& sets, const Options& options, const Job& job);
  /// This kernel space followed by a projection whose rows are vectors among its outputs.
  Embedding then(const Matrix& projection, const Job& job) &&;

  /// Adds a copy in 16-bit integers, where that is faster. What frames have along the unit vector
  /// `common`, if given, is projected apart: it is most of a frame, and so of the rounding error.
  void round(const Eigen::RowVectorXf& common, const Job& job);

  /// `projected`: it was saved after then().
  static Embedding read(const ArchiveReader& archive, Index inputs, const Options& options,
                        bool projected);
  void write(ArchiveWriter& archive) const;

  bool identity() const { return matrix_.count() == 0; }
  bool whole_kernel_space() const { return whole_; }
  bool may_whiten_later() const { return whole_ && lower_; }
  Index inputs() const { return inputs_; }
  Index outputs() const { return identity() ? inputs_ : matrix_.count(); }
  MatrixOf<float> rows() const { return matrix_.rows(); }
  /// 0 without a kernel.
  double gamma() const { return landmarks_ ? landmarks_->gamma : 0; }
  /// The cost of a frame.
  double work() const;
  /// The memory that a frame reads.
  double bytes() const;
  /// (frames, outputs).
  Table<double> apply(const InputSpec& spec, const Frames& frames) const;

 private:
  friend class Embedder;
  Index inputs_;
  Packed matrix_;
  Shorts shorts_;
  Padded<float> common_;
  Padded<float> common_image_;
  std::optional<Landmarks> landmarks_;
  bool whole_ = false;
  bool lower_ = false;  // the matrix is lower triangular
  double gain_ = 1;     // mean energy out for unit energy in
};

/// Embeds runs of frames, from one set or several, with one product for them all.
class Embedder {
 public:
  explicit Embedder(const Embedding& embedding) : embedding_(embedding) {}

  /// Starts a batch of that many frames, and makes room for it. The identity takes only one run,
  /// for take() unless it is to be `single`.
  void begin(Index frames, bool single = false);
  /// Adds a run of the open set. `anchored` multiplies only the frames' differences from the first
  /// of them, which keeps float32's digits for the variation of frames that are much alike.
  void add(SetReader& reader, Index first, Index count, bool anchored);
  /// `roughly`: in 16-bit integers, if the embedding has them.
  void finish(const Job& job, bool roughly = false);
  /// In place of finish(), if may_whiten_later(): the outputs are the kernel values themselves.
  /// whiten() brings combinations of them into that space, which saves work if those are fewer.
  void finish_unwhitened(const Job& job);
  void whiten(Padded<double>& rows, const Job& job);
  /// The variance that a rough product has added to a coordinate of the basis C Y of a run's frames
  /// Y, over `energy`. If that is too great there is none: the run is multiplied again in float32,
  /// and must be taken again.
  std::optional<double> settle(Index run, const Padded<double>& coefficients, double energy);
  /// Writes a run's embedded frames, and returns the energy of their rounding error.
  double take(Index run, Padded<double>& out);
  /// Those four, for a batch of one run.
  double embed(SetReader& reader, Index first, Index count, bool anchored, Padded<double>& out,
               const Job& job = {});

  /// In place of take(), at twice the speed: the lower triangle of Y Y^T for a run's frames Y, by
  /// float32 products. Returns the size of its elements' error.
  double single_gram(Index run, Padded<double>& lower, const Job& job) const;
  /// out = C Y, likewise.
  void combine(Index run, const Padded<double>& coefficients, Padded<float>& out, const Job& job);
  void reserve_single(Index frames) { shares_.resize(frames, frames); }
  Index frames_in(Index run) const { return runs_[run].count; }

  /// The energy that the rounding error of the batch's frame is in proportion to.
  double input_energy(Index frame) const;
  /// The kernel matrix of a run's frames with each other.
  void own_kernel(Index run, Padded<double>& lower);

 private:
  struct FrameRun {
    Index first;
    Index count;
    bool anchored;
    bool rough = false;
    float common = 0;  // what was taken off its first frame
  };
  const Padded<float>& embedded() const { return embedding_.identity() ? inputs_ : outputs_; }
  bool add_floats(SetReader& reader, Index frame, Index first_row, Index row);
  void multiply_roughly(const Job& job);
  void find_kernel_values(const Job& job);
  const Embedding& embedding_;
  std::vector<FrameRun> runs_;
  bool is_plain_ = false;
  Padded<double> plain_;   // the frames, for the identity in float64
  Padded<double> recent_;  // rows: the frame in hand, the anchor, zeros
  Padded<float> base_;     // rows that add_floats() takes off: zeros, the anchor
  Padded<float> shares_;
  Padded<float> inputs_;
  Padded<std::int32_t> rounded_;
  Padded<float> rest_;
  Padded<float> kernel_values_;
  Padded<float> outputs_;
  Padded<double> rows_;  // for each frame: what undoes its scaling, and its energy
};

}  // namespace softspan
