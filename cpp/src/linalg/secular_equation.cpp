#include "linalg/secular_equation.hpp"

namespace softspan {
namespace {

// The terms of f from the poles below a point and from those above it, and their derivatives.
enum Sum : std::uint8_t { below, below_slope, above, above_slope };
using Sums = Eigen::Array4d;

// The root in (0, gap) of constant - here / x + there / (gap - x).
double two_pole_root(double constant, double here, double there, double gap) {
  const double linear = constant * gap + here + there;
  const double skew = constant * gap - here + there;
  const double radical = std::sqrt(skew * skew + 4 * here * there);
  return linear > 0 ? 2 * here * gap / (linear + radical) : (linear - radical) / (2 * constant);
}

// Finds the roots of one leaf.
class RootFinder {
 public:
  RootFinder(const Vector& poles, const Vector& weights, const GapBox& box, const FarField& field)
      : poles_(poles), weights_(weights), box_(box), field_(field), inverses_(box.near.count) {}

  // Each step fits f and its slope with poles at the gap's two ends (Li's "middle way").
  void solve(Index i, SecularRoots& roots) {
    const double gap = poles_[i + 1] - poles_[i];
    const bool last = i + 1 == weights_.size();
    double x = gap / 2;
    Sums sums = evaluate(i, poles_[i], x);
    // From here on x runs from the nearer pole into the gap, and sign * f rises with it.
    const bool upward = last || 1 + sums[below] + sums[above] >= 0;
    const double sign = upward ? 1 : -1;
    const double origin = poles_[upward ? i : i + 1];
    double low = 0;
    double high = x;
    for (int step = 1;; ++step) {
      const double value = sign * (1 + sums[below] + sums[above]);
      const double noise = std::numeric_limits<double>::epsilon() * (1 - sums[below] + sums[above]);
      if (std::abs(value) <= 4 * noise) break;
      (value < 0 ? low : high) = x;
      double here = x * x * sums[upward ? below_slope : above_slope];
      const double there = (gap - x) * (gap - x) * sums[upward ? above_slope : below_slope];
      if (step == 1 && !last) here = weights_[upward ? i : i + 1];  // most roots hug their pole
      double next = two_pole_root(value + here / x - there / (gap - x), here, there, gap);
      // Bisecting now and then bounds the steps whatever the fit does.
      if (!(low < next && next < high) || step % 16 == 0) next = (low + high) / 2;
      if (!(low < next && next < high)) break;
      x = next;
      sums = evaluate(i, origin, sign * x);
    }
    roots.origins[i] = origin;
    roots.offsets[i] = sign * x;
  }

 private:
  // At origin + offset, in gap i.
  Sums evaluate(Index i, double origin, double offset) {
    const auto [first, count] = box_.near;
    inverses_ = ((poles_.segment(first, count).array() - origin) - offset).inverse();
    const auto terms = weights_.segment(first, count).array() * inverses_;
    const Index lower = i + 1 - first;
    const Sums near(terms.head(lower).sum(), (terms * inverses_).head(lower).sum(),
                    terms.tail(count - lower).sum(), (terms * inverses_).tail(count - lower).sum());
    const NodeValues weights = box_.interpolation((origin - box_.start) + offset);
    return near + field_.scalars.matrix().transpose().lazyProduct(weights.matrix()).array();
  }

  const Vector& poles_;
  const Vector& weights_;
  const GapBox& box_;
  const FarField& field_;
  Eigen::ArrayXd inverses_;
};

}  // namespace

SecularRoots secular_roots(const Vector& poles, const Vector& weights, const Job& job) {
  SecularRoots roots{Vector(weights.size()), Vector(weights.size())};
  const auto absorb = [&](const GapBox& box, Gaps far, FarField& field) {
    const NodeValues nodes = box.nodes();
    NodeValues value = NodeValues::Zero();
    NodeValues slope = NodeValues::Zero();
    for (Index i = far.first; i < far.end(); ++i) {
      const NodeValues inverses = ((poles[i] - box.start) - nodes).inverse();
      value += weights[i] * inverses;
      slope += weights[i] * inverses.square();
    }
    const bool lower = far.first < box.own.first;
    field.scalars.col(lower ? below : above) += value;
    field.scalars.col(lower ? below_slope : above_slope) += slope;
  };
  const auto finish = [&](const GapBox& box, const FarField& field) {
    RootFinder finder(poles, weights, box, field);
    for (Index i = box.own.first; i < box.own.end(); ++i) finder.solve(i, roots);
  };
  GapTree(poles).sweep({}, absorb, finish, job);
  return roots;
}

// z_i^2 = (root_i - pole_i) prod_{j != i} (root_j - pole_i) / (pole_j - pole_i). Roots and poles
// interlace, so the products telescope and stay in range.
Vector exact_weights(const Vector& poles, const SecularRoots& roots, const Job& job) {
  Vector weights(roots.offsets.size());
  const auto absorb = [&](const GapBox& box, Gaps far, FarField& field) {
    const NodeValues nodes = box.nodes();
    for (Index j = far.first; j < far.end(); ++j) {
      field.scalars.col(0) *=
          (roots.beyond(j, box.start) - nodes) / ((poles[j] - box.start) - nodes);
    }
  };
  const auto finish = [&](const GapBox& box, const FarField& field) {
    for (Index i = box.own.first; i < box.own.end(); ++i) {
      const auto between = [&](Index first, Index end) {
        const auto part = [&](const Vector& all) {
          return all.segment(first, end - first).array();
        };
        return (((part(roots.origins) - poles[i]) + part(roots.offsets)) / (part(poles) - poles[i]))
            .prod();
      };
      const double far = (box.interpolation(poles[i] - box.start) * field.scalars.col(0)).sum();
      weights[i] = roots.beyond(i, poles[i]) * between(box.near.first, i) *
                   between(i + 1, box.near.end()) * far;
    }
  };
  FarField ones;
  ones.scalars.setOnes();
  GapTree(poles).sweep(ones, absorb, finish, job);
  return weights;
}

}  // namespace softspan
