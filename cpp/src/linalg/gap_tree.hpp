// A treecode for sums such as f(x) = sum_i w_i / (pole_i - x), wanted at one x in every gap between
// the poles: O(n log n) terms in place of n^2, to rounding error.
//
// Over a box of consecutive gaps the terms of far poles are smooth, so their sum is kept as values
// at Chebyshev nodes. Each part of a box inherits these and adds the poles that have become far.
#pragma once

#include <functional>

#include "linalg/packed.hpp"
#include "platform/job.hpp"

namespace softspan {

/// With far poles half a box's width away, the error of interpolation falls as 3.7^-nodes.
constexpr Index box_nodes = 24;
using NodeValues = Eigen::Array<double, box_nodes, 1>;

/// Gaps `first` to `first + count`. Gap i runs from pole i to pole i + 1.
struct Gaps {
  Index first;
  Index count;
  Index end() const { return first + count; }
};

/// Positions in a box are measured from `start`, since it may be only a few roundings wide.
struct GapBox {
  Gaps own;
  Gaps near;  ///< its own, and those too close to interpolate
  double start;
  double width;

  NodeValues nodes() const;
  /// The weights that give a function's value at `position` from its values at the nodes.
  NodeValues interpolation(double position) const;
};

/// What a box's far gaps contribute: functions of position, as columns with a row for each node.
struct FarField {
  Eigen::Array<double, box_nodes, 4> scalars = decltype(scalars)::Zero();
  Padded<double> vector;
};

class GapTree {
 public:
  /// `poles` ascend strictly, and must outlive the tree.
  explicit GapTree(const Vector& poles) : poles_(poles) {}

  /// Adds some far gaps, all on one side of a box, to its field.
  using Absorb = std::function<void(const GapBox&, Gaps, FarField&)>;
  /// Finishes a leaf from its near gaps and its field. Several may run at once.
  using Finish = std::function<void(const GapBox&, const FarField&)>;
  /// Visits every leaf. `initial` is the field of no gaps.
  void sweep(const FarField& initial, const Absorb& absorb, const Finish& finish,
             const Job& job) const;

 private:
  GapBox box(Gaps own, Gaps candidates) const;
  Index split(Gaps own) const;
  void descend(const GapBox& parent, const FarField& field, const Absorb& absorb,
               const Finish& finish, const Job& job) const;

  const Vector& poles_;
};

}  // namespace softspan
