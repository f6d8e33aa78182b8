// Eigenpairs of a symmetric matrix, as many as are wanted.
//
// At a set's size LAPACK's drivers spend their time on latency, so this works on several eigenpairs
// at once in SIMD lanes, and leaves large reductions and clustered eigenvalues to LAPACK.
#pragma once

#include "linalg/matrix.hpp"
#include "support/job.hpp"

namespace softspan {

/// Refuses an eigenproblem past limits::matrix_order.
void require_order(Index order);

class SymmetricEigen {
 public:
  /// A zero matrix whose lower triangle the caller fills. It may have spare rows.
  Block<double>& prepare(Index order);
  /// Finds the `count` greatest eigenvalues of that matrix, or all if there are fewer.
  void solve(Index count, const Job& job = {});
  /// In descending order.
  [[nodiscard]] Eigen::Map<const Vector> values() const { return {values_.data(), count_}; }
  [[nodiscard]] double trace() const { return trace_; }
  /// The unit eigenvectors of values `first` to `first + count`, as rows.
  void vectors(Index first, Index count, Block<double>& out, const Job& job = {});
  /// Makes room, so that no problem up to this order allocates on one thread.
  void reserve(Index order);

 private:
  [[nodiscard]] simd::Tridiagonal tridiagonal() const;
  void reduce(const Job& job);
  [[nodiscard]] bool separated(Index first, Index count) const;
  void size_clustered(Index order);
  void solve_clustered();

  Block<double> matrix_;
  Block<double> bands_;  // rows: diagonal, beside it, reflector factors, unscaled eigenvalues
  std::vector<double> values_;
  std::vector<double> overlaps_;
  std::vector<Block<double>> scratch_;  // one a worker
  std::vector<double> clustered_;       // every eigenvector of the tridiagonal matrix, then work
  std::vector<int> integer_work_;
  Index order_ = 0;
  Index count_ = 0;
  double trace_ = 0;
};

}  // namespace softspan
