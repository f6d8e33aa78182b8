#include "views/kernel.hpp"

#include <random>
#include <set>

namespace softspan {

void UnitKernel::require_in_range(bool holds) {
  require(holds, "the kernel overflows on these frames: lower gamma or degree");
}

void UnitKernel::apply(Eigen::Ref<Matrix> lower) const {
  // From the last row up, so that the squared norms still stand on the diagonal when they are used.
  for (Index i = lower.cols() - 1; i >= 0; --i) {
    for (Index j = 0; j <= i && kind != Kernel::linear; ++j) {
      lower(i, j) =
          kind == Kernel::rbf
              ? std::exp(std::clamp(2 * lower(i, j) - lower(i, i) - lower(j, j), -60.0, 0.0))
              : std::pow(lower(i, j) + 1, degree);
    }
  }
}

Matrix UnitKernel::matrix(const Matrix& points, const Job& job) const {
  Matrix values = Matrix::Zero(points.rows(), points.rows());
  add_gram(points, values, job);
  apply(values);
  require_in_range((values.array() < 1e18).all());

  mirror(values);
  return values;
}

// Floyd's algorithm, on the engine alone: the standard's distributions differ between libraries.
std::vector<Index> sample_below(Index total, Index count, std::uint32_t seed) {
  std::mt19937_64 engine(seed);
  std::set<Index> chosen;
  for (Index last = std::max<Index>(total - count, 0); last < total; ++last) {
    if (!chosen.insert(static_cast<Index>(engine() % (last + 1))).second) chosen.insert(last);
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace softspan
