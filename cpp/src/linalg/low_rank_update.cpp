// A A^T is added one column of A at a time. Each is a rank-one update of a diagonal matrix, as in
// the divide-and-conquer eigensolver, and its eigenvectors are applied at once to the rows of A.
#include "linalg/low_rank_update.hpp"

#include <Eigen/Jacobi>

#include <numeric>

#include "linalg/products.hpp"
#include "linalg/secular_equation.hpp"

namespace softspan {
namespace {

constexpr double rounding = std::numeric_limits<double>::epsilon();

// With Q^T (diag(delta) + the columns added so far) Q = diag(values), holds values and Q^T A.
class Diagonalization {
 public:
  Diagonalization(const Vector& delta, const MatrixView& a)
      : values_(delta),
        rows_(a),
        ascending_(delta.size()),
        norm_((delta.cwiseAbs() + a.rowwise().squaredNorm()).maxCoeff()) {
    std::iota(ascending_.begin(), ascending_.end(), 0);
    sort();
  }

  void add_column(Index column, const Job& job) {
    const std::vector<Index> active = deflate(column);
    const Index count = length(active);
    if (count == 0) return;
    Vector poles(count + 1);
    Vector z(count);
    for (Index i = 0; i < count; ++i) {
      poles[i] = values_[active[i]];
      z[i] = rows_.row(active[i])[column];
    }
    poles[count] = poles[count - 1] + 2 * z.squaredNorm() + 4 * rounding * norm_;
    const SecularRoots roots = secular_roots(poles, z.cwiseAbs2(), job);
    z = z.cwiseSign().cwiseProduct(exact_weights(poles, roots, job).cwiseSqrt());
    apply_eigenvectors(active, poles, z, roots, job);
    for (Index i = 0; i < count; ++i) values_[active[i]] = roots.beyond(i, 0);
    sort();
  }

  ProjectedEigenpairs descending() const {
    const Index count = values_.size();
    ProjectedEigenpairs pairs{Vector(count), Matrix(count, rows_.cols())};
    for (Index i = 0; i < count; ++i) {
      pairs.values[i] = values_[ascending_[count - 1 - i]];
      pairs.projections.row(i) = rows_.view().row(ascending_[count - 1 - i]);
    }
    return pairs;
  }

 private:
  void sort() {
    std::stable_sort(ascending_.begin(), ascending_.end(),
                     [&](Index i, Index j) { return values_[i] < values_[j]; });
  }

  // The rows that the column changes, by strictly ascending value. A row is spared if its entry is
  // negligible, or if a rotation can pass the entry to the next row and keep the matrix diagonal.
  std::vector<Index> deflate(Index column) {
    auto rows = rows_.view();
    const double column_norm = rows.col(column).norm();
    norm_ = std::max({norm_, values_[ascending_.back()], column_norm * column_norm});
    std::vector<Index> active;
    for (const Index i : ascending_) {
      const double entry = rows(i, column);
      if (std::abs(entry) * column_norm <= rounding * norm_) continue;
      if (!active.empty()) {
        const Index j = active.back();
        const double other = rows(j, column);
        const double energy = entry * entry + other * other;
        const double gap = values_[i] - values_[j];
        // Stricter among small values, whose projections the caller divides by them.
        const double negligible = rounding * std::sqrt(norm_ * std::abs(values_[i]));
        if (gap * std::abs(entry * other) <= negligible * energy) {
          const double radius = std::sqrt(energy);
          rows.applyOnTheLeft(i, j, Eigen::JacobiRotation<double>(entry / radius, other / radius));
          const double shift = gap * other * other / energy;
          values_[i] = std::max(values_[i] - shift, values_[j]);
          values_[j] += shift;
          active.pop_back();
        }
      }
      active.push_back(i);
    }
    return active;
  }

  // The eigenvector of a root is z_i / (pole_i - root), scaled to unit length.
  void apply_eigenvectors(const std::vector<Index>& active, const Vector& poles, const Vector& z,
                          const SecularRoots& roots, const Job& job) {
    before_.resize(z.size(), rows_.cols());
    job.for_ranges(z.size(), 1024, 50.0 * real(rows_.cols()), [&](Index first, Index count, int) {
      for (Index i = first; i < first + count; ++i) {
        before_.view().row(i) = rows_.view().row(active[i]);
      }
    });
    const auto multiply = products<double>().multiply;
    const Index panels = rows_.panels();

    const auto absorb = [&](const GapBox& box, Gaps far, FarField& field) {
      const NodeValues nodes = box.nodes();
      Eigen::Array<double, box_nodes, Eigen::Dynamic> entries(box_nodes, far.count);
      for (Index i = 0; i < far.count; ++i) {
        entries.col(i) = z[far.first + i] / ((poles[far.first + i] - box.start) - nodes);
        field.scalars.col(0) += entries.col(i).square();
      }
      multiply({entries.data(), 1, box_nodes}, before(far.first), field.vector.out(), box_nodes,
               far.count, panels, true);
    };
    const auto finish = [&](const GapBox& box, const FarField& field) {
      const auto [first, count] = box.near;
      Matrix near(box.own.count, count);
      Matrix far(box.own.count, box_nodes);
      for (Index k = 0; k < box.own.count; ++k) {
        const Index root = box.own.first + k;
        near.row(k) =
            z.segment(first, count).array() /
            ((poles.segment(first, count).array() - roots.origins[root]) - roots.offsets[root]);
        far.row(k) = box.interpolation(roots.beyond(root, box.start));
      }
      Padded<double> after(box.own.count, rows_.cols());
      multiply({far.data(), box_nodes, 1}, field.vector.right(), after.out(), after.rows(),
               box_nodes, panels, false);
      multiply({near.data(), count, 1}, before(first), after.out(), after.rows(), count, panels,
               true);
      for (Index k = 0; k < box.own.count; ++k) {
        const double energy =
            near.row(k).squaredNorm() + far.row(k).dot(field.scalars.col(0).matrix());
        rows_.view().row(active[box.own.first + k]) = after.view().row(k) * (1 / std::sqrt(energy));
      }
    };
    FarField none;
    none.vector.reset(box_nodes, rows_.cols());
    GapTree(poles).sweep(none, absorb, finish, job);
  }

  simd::Right<double> before(Index first) const {
    return {before_.row(first), simd::panel<double>, before_.stride()};
  }

  Vector values_;
  Padded<double> rows_;
  Padded<double> before_;         // the active rows, in order, before an update
  std::vector<Index> ascending_;  // the rows by value
  double norm_;                   // about that of K
};

}  // namespace

ProjectedEigenpairs diagonal_plus_low_rank(const Vector& delta, const MatrixView& a,
                                           const Job& job) {
  if (a.rows() == 0) return {Vector(), a};
  Diagonalization state(delta, a);
  // With no work declared the columns go in turn, and each has all the threads.
  job.for_each(a.cols(), 0,
               [&](Index column, int, const Job& inner) { state.add_column(column, inner); });
  return state.descending();
}

bool low_rank_pays(Index n, Index d) {
  if (n > limits::matrix_order) return n > 2 * d;
  return n * n > d * (cost::update_fixed + cost::update_feature * d);
}

}  // namespace softspan
