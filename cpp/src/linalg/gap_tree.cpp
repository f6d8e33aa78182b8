#include "linalg/gap_tree.hpp"

#include "linalg/products.hpp"

namespace softspan {
namespace {

constexpr Index leaf_gaps = 48;
constexpr Index absorbed_at_once = 128;  // their terms stay in the first-level cache

// Chebyshev nodes on (0, 1), with their barycentric weights.
struct Chebyshev {
  NodeValues nodes;
  NodeValues weights;
};

const Chebyshev& chebyshev() {
  static const Chebyshev rule = [] {
    const NodeValues angles =
        NodeValues::LinSpaced(0.5, box_nodes - 0.5) * real(EIGEN_PI / box_nodes);
    Chebyshev made{(angles / 2).sin().square(), angles.sin()};
    for (Index k = 1; k < box_nodes; k += 2) made.weights[k] *= -1;
    return made;
  }();
  return rule;
}

FarField inherit(const GapBox& parent, const FarField& field, const GapBox& child) {
  const NodeValues positions = (child.start - parent.start) + child.nodes();
  Eigen::Matrix<double, box_nodes, box_nodes, Eigen::RowMajor> weights;
  for (Index k = 0; k < box_nodes; ++k) weights.row(k) = parent.interpolation(positions[k]);
  FarField inherited{weights.lazyProduct(field.scalars.matrix()), {box_nodes, field.vector.cols()}};
  products<double>().multiply({weights.data(), box_nodes, 1}, field.vector.right(),
                              inherited.vector.out(), box_nodes, box_nodes, field.vector.panels(),
                              false);
  return inherited;
}

}  // namespace

NodeValues GapBox::nodes() const { return width * chebyshev().nodes; }

NodeValues GapBox::interpolation(double position) const {
  const Chebyshev& rule = chebyshev();
  // The small term matters only at a node, which then takes all the weight.
  const NodeValues terms = rule.weights / ((position / width - rule.nodes) + 1e-100);
  return terms * (1 / terms.sum());
}

GapBox GapTree::box(Gaps own, Gaps candidates) const {
  const double start = poles_[own.first];
  const double stop = poles_[own.end()];
  const double margin = (stop - start) / 2;
  const double* poles = poles_.data();
  const double* first = std::partition_point(poles + candidates.first + 1, poles + own.first + 1,
                                             [&](double pole) { return start - pole >= margin; }) -
                        1;
  const double* end = std::partition_point(poles + own.end(), poles + candidates.end(),
                                           [&](double pole) { return pole - stop < margin; });
  return {own, {first - poles, end - first}, start, stop - start};
}

// The gaps that go to the lower part. Least count times width halves evenly spread poles, and cuts
// off outliers, beside which every pole is near.
Index GapTree::split(Gaps own) const {
  const auto cost = [&](Index lower) {
    const double cut = poles_[own.first + lower];
    return real(lower) * (cut - poles_[own.first]) +
           real(own.count - lower) * (poles_[own.end()] - cut);
  };
  Index best = own.count / 2;
  for (Index lower = box_nodes; lower <= own.count - box_nodes; lower += 4) {
    if (cost(lower) < cost(best)) best = lower;
  }
  return best;
}

void GapTree::descend(const GapBox& parent, const FarField& field, const Absorb& absorb,
                      const Finish& finish, const Job& job) const {
  const Gaps own = parent.own;
  if (own.count <= leaf_gaps) {
    finish(parent, field);
    return;
  }
  const Index lower = split(own);
  const Gaps parts[] = {{own.first, lower}, {own.first + lower, own.count - lower}};
  // A lopsided split keeps the threads for its greater part.
  const Index least = std::min(lower, own.count - lower);
  const double work = 4 * least < own.count ? 0 : 1e3 * real(least * (40 + field.vector.cols()));
  job.for_each(2, work, [&](Index part, int, const Job& inner) {
    const GapBox child = box(parts[part], parent.near);
    FarField inherited = inherit(parent, field, child);
    const auto absorb_between = [&](Index first, Index end) {
      for (; first < end; first += absorbed_at_once) {
        absorb(child, {first, std::min(absorbed_at_once, end - first)}, inherited);
      }
    };
    absorb_between(parent.near.first, child.near.first);
    absorb_between(child.near.end(), parent.near.end());
    descend(child, inherited, absorb, finish, inner);
  });
}

void GapTree::sweep(const FarField& initial, const Absorb& absorb, const Finish& finish,
                    const Job& job) const {
  const Gaps all{0, poles_.size() - 1};
  descend(box(all, all), initial, absorb, finish, job);
}

}  // namespace softspan
