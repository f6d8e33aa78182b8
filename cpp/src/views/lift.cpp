#include "views/lift.hpp"

#include "linalg/products.hpp"
#include "views/embedding.hpp"

namespace softspan {
namespace {
constexpr double redundant_mark = 1e-3;  // of its length, left outside the span of the others
constexpr UnitKernel rbf{Kernel::rbf};
}  // namespace

Lift::Lift(const MatrixOf<float>& rows, Packed marks, Packed whitener)
    : rows_(rows),
      triangular_(rows.rows() == rows.cols() && rows.isLowerTriangular(0)),
      marks_(std::move(marks)),
      norms_(marks_.squared_norms()),
      whitener_(std::move(whitener)) {}

Lift Lift::of(const Matrix& rows, const Matrix& marks, const Job& job) {
  const Cholesky factors(rbf.matrix(marks, job), redundant_mark);
  const Eigen::VectorXi kept = factors.pivots();
  return {rows.cast<float>(), Packed(marks(kept, Eigen::all).cast<float>()),
          Packed(factors.whitener()(Eigen::all, kept).cast<float>())};
}

Lift Lift::after(const MatrixOf<float>& axes, const Job& job) const {
  return {single_product(rows_.rows(), axes, job), Packed(marks_.rows()), Packed(whitener_.rows())};
}

Lift Lift::read(const ArchiveReader& archive, Index inputs) {
  const auto rows = archive.matrix<float>("lift.rows", ArchiveReader::any, inputs);
  const auto marks = archive.matrix<float>("lift.marks", ArchiveReader::any, rows.rows());
  require_intact(rows.rows() > 0 && marks.rows() > 0, "the lift is empty");
  return {rows, Packed(marks),
          Packed(archive.matrix<float>("lift.whitener", marks.rows(), marks.rows()))};
}

void Lift::write(ArchiveWriter& archive) const {
  archive.add_vectors("lift.rows", rows_);
  archive.add_vectors("lift.marks", marks_);
  archive.add_vectors("lift.whitener", whitener_);
}

void Lift::apply(const Padded<float>& frames, Scratch& scratch, Padded<float>& out,
                 const Job& job) const {
  if (triangular_) {
    multiply_lower(frames, rows_, scratch.z, job);
  } else {
    multiply(frames, rows_, scratch.z, job);
  }
  multiply(scratch.z, marks_, scratch.kernel, job);
  out.resize(frames.rows(), outputs());
  for (Index i = 0; i < frames.rows(); ++i) {
    const float energy = scratch.z.view().row(i).squaredNorm();
    out.view().row(i).head(rows_.count()) = scratch.z.view().row(i) * std::sqrt(2 / (1 + energy));
    simd::kernels().kernel_values(function_of(rbf), energy, norms_.row(0),
                                  scratch.kernel.padded_cols(), scratch.kernel.row(i));
  }
  multiply_lower(scratch.kernel, whitener_, scratch.coordinates, job);
  out.view().rightCols(marks_.count()) = scratch.coordinates.view();
}

}  // namespace softspan
