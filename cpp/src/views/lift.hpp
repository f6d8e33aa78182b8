// Frames into a linear space and an RBF kernel's, side by side.
#pragma once

#include "archive/archive.hpp"
#include "linalg/packed.hpp"
#include "platform/job.hpp"

namespace softspan {

/// x becomes z = rows x, and then (z sqrt(2 / (1 + |z|^2)), the coordinates of exp(-|z - .|^2) in
/// the span of some marks). So no frame is much longer than another.
class Lift {
 public:
  /// Marks that add little to the others' span are left out.
  static Lift of(const Matrix& rows, const Matrix& marks, const Job& job);
  /// The same for inputs that still have to be multiplied by `axes`.
  Lift after(const MatrixOf<float>& axes, const Job& job) const;
  static Lift read(const ArchiveReader& archive, Index inputs);
  void write(ArchiveWriter& archive) const;

  Index inputs() const { return rows_.depth(); }
  Index outputs() const { return rows_.count() + marks_.count(); }
  /// The cost of a frame.
  double work() const {
    return real(rows_.count() * (inputs() + marks_.count())) +
           real(marks_.count()) * (real(marks_.count()) + cost::kernel_value);
  }

  struct Scratch {
    Padded<float> z;
    Padded<float> kernel;
    Padded<float> coordinates;
  };
  void apply(const Padded<float>& frames, Scratch& scratch, Padded<float>& out,
             const Job& job) const;

 private:
  Lift(const MatrixOf<float>& rows, Packed marks, Packed whitener);

  Packed rows_;
  bool triangular_;
  Packed marks_;
  Padded<float> norms_;
  Packed whitener_;  // lower triangular
};

}  // namespace softspan
