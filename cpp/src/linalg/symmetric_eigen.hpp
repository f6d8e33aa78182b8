// Eigenpairs of a symmetric matrix, as many as are wanted.
//
// At a set's size LAPACK's drivers spend their time on latency, so this works on several eigenpairs
// at once in SIMD lanes, and leaves large reductions and clustered eigenvalues to LAPACK.
#pragma once

#include "linalg/packed.hpp"
#include "platform/job.hpp"

namespace softspan {

class SymmetricEigen {
 public:
  /// A zero matrix whose lower triangle the caller fills. It may have spare rows.
  Padded<double>& prepare(Index order);
  /// Finds the `count` greatest eigenvalues of that matrix, or all if there are fewer.
  void solve(Index count, const Job& job = {});
  /// Finds another count of them, for the same matrix.
  void find(Index count, const Job& job);
  /// In descending order.
  Eigen::Map<const Vector> values() const { return {values_.data(), count_}; }
  double trace() const { return trace_; }
  Index order() const { return order_; }
  /// Fills the rows of `out` with the leading unit eigenvectors.
  void vectors(Eigen::Ref<Matrix> out, const Job& job = {});
  /// Makes room, so that no problem up to this order allocates on one thread.
  void reserve(Index order);

 private:
  void reduce(const Job& job);
  bool separated(Index count) const;
  void size_clustered(Index order);
  void solve_clustered();

  Padded<double> matrix_;
  Padded<double> bands_;  // rows: diagonal, beside it, reflector factors, unscaled eigenvalues
  std::vector<double> values_;
  std::vector<double> overlaps_;
  std::vector<Padded<double>> scratch_;  // one a worker
  std::vector<double> clustered_;        // every eigenvector of the tridiagonal matrix, then work
  std::vector<int> integer_work_;
  Index order_ = 0;
  Index count_ = 0;
  double trace_ = 0;
  double peak_ = 1;  // what the matrix has been divided by
};

}  // namespace softspan
