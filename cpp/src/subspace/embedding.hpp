// The second stage: frames into the space where sets are compared, by a kernel, a matrix or both.
#pragma once

#include "archive/archive.hpp"
#include "input/set_reader.hpp"
#include "softspan/options.hpp"
#include "support/job.hpp"

namespace softspan {

/// A kernel on vectors that have been multiplied by the root of gamma.
struct UnitKernel {
  Kernel kind;
  int degree;

  [[nodiscard]] simd::KernelFunction function() const {
    return {kind == Kernel::rbf, kind == Kernel::poly ? 1.0F : 0.0F,
            kind == Kernel::poly ? degree : 1};
  }
  /// Turns the lower triangle of a Gram matrix into that of the kernel matrix.
  void apply(Eigen::Ref<Matrix> lower) const;
};

/// The training frames whose kernel values stand for a frame x, each as (x - origin) sqrt(gamma).
struct Landmarks {
  UnitKernel kernel;
  double gamma;
  RowVector origin;
  Packed points;
};

class Embedding {
 public:
  /// Leaves frames as they are.
  explicit Embedding(Index inputs) : inputs_(inputs) {}
  /// Row i of `matrix` gives output i from a frame, or from its kernel values. If `whole`, the
  /// outputs are the kernel's feature space, as far as the landmarks span it, and `matrix` is lower
  /// triangular.
  Embedding(Packed matrix, std::optional<Landmarks> landmarks = {}, bool whole = false);
  /// This embedding followed by a projection whose rows are vectors among its outputs.
  Embedding then(const Matrix& projection, const Job& job) &&;
  static Embedding read(const ArchiveReader& archive, Index inputs, const Options& options);
  void write(ArchiveWriter& archive) const;

  [[nodiscard]] bool identity() const { return matrix_.count() == 0; }
  [[nodiscard]] bool whole_kernel_space() const { return whole_; }
  [[nodiscard]] Index inputs() const { return inputs_; }
  [[nodiscard]] Index outputs() const { return identity() ? inputs_ : matrix_.count(); }
  [[nodiscard]] const Packed& matrix() const { return matrix_; }
  [[nodiscard]] const std::optional<Landmarks>& landmarks() const { return landmarks_; }
  /// Multiplications a frame.
  [[nodiscard]] double work() const;

 private:
  friend class Embedder;
  Index inputs_;
  Packed matrix_;
  std::optional<Landmarks> landmarks_;
  Block<float> landmark_norms_;
  bool whole_ = false;
  double gain_ = 1;  // mean energy out for unit energy in
};

/// Embeds runs of frames, from one set or several, with one product for them all.
class Embedder {
 public:
  struct Stretch {
    Index first;
    Index count;
    bool anchored;
  };

  explicit Embedder(const Embedding& embedding);
  /// Makes room, so that no batch of up to that many frames allocates.
  void reserve(Index frames);
  /// Starts a batch of that many frames. With the identity it must be one stretch.
  void begin(Index frames);
  /// Adds frames of the open set. `anchored` multiplies only their differences from the first of
  /// them, which keeps float32's digits for the variation of frames that are much alike.
  Stretch add(SetReader& reader, Index first, Index count, bool anchored);
  void finish(const Job& job = {});
  /// Writes the stretch's embedded frames, once, and returns the energy of their rounding error.
  double take(const Stretch& stretch, Block<double>& out);
  /// The energy that the rounding error of the batch's frame is in proportion to.
  [[nodiscard]] double input_energy(Index frame) const;
  /// The kernel matrix of a stretch's frames with each other.
  void own_kernel(const Stretch& stretch, Block<double>& lower);

 private:
  const Embedding& embedding_;
  Block<double> plain_;   // the frames, for the identity
  Block<double> recent_;  // rows: the frame in hand, the anchor, zeros
  Block<float> inputs_;
  Block<float> kernel_values_;
  Block<float> outputs_;
  Block<double> rows_;  // for each frame: what undoes its scaling, and its energy
  Index added_ = 0;
};

}  // namespace softspan
