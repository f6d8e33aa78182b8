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

}  // namespace softspan
