// Two views of a set of lifted frames F: the direction of their mean, and a soft subspace in which
// a direction of mean energy e has squared weight e / (e + softness). Those weights need no
// eigenproblem: the basis is L^-1 F, for L L^T = F F^T + n softness I.
#pragma once

#include "views/basis.hpp"
#include "views/lift.hpp"

namespace softspan {

/// Each has similarity 1 to itself.
struct Portraits {
  Bases bases;
  MatrixOf<float> means;
};

/// Sets of frames, ready for a Lift.
struct FrameSupply {
  std::vector<Index> lengths;
  /// Fills `out` with a set's frames from `first` on. One worker reads each set, in order.
  std::function<void(Index set, Index first, Eigen::Ref<MatrixOf<float>> out, int worker)> read;
};

/// C, such that C F is the soft basis.
class SoftCoefficients {
 public:
  /// The matrix whose lower triangle to fill with F F^T.
  Padded<double>& prepare(Index order);
  /// `frames` is the n that F stands for.
  const Padded<float>& solve(Index frames);

 private:
  Padded<double> gram_;
  Padded<double> inverse_;
  Padded<float> coefficients_;
};

/// Holds working memory, so it serves one caller, whose job's threads share the sets.
class Portrayer {
 public:
  explicit Portrayer(const Lift& lift) : lift_(lift) {}
  void portray(const FrameSupply& sets, Portraits& out, const Job& job);
  static double work(const Lift& lift, double frames);

 private:
  class Worker;
  const Lift& lift_;
  std::vector<std::shared_ptr<Worker>> workers_;
};

}  // namespace softspan
