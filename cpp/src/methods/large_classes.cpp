#include "methods/large_classes.hpp"

namespace softspan {
namespace {

constexpr int usual_vectors = 512;
constexpr int kernel_vectors = 256;  // real data lost a point at most, where linear fits lost 11
constexpr Index narrow_space = 128;  // up to here, merging rows keeps any class cheap
constexpr double light_weight = 0.2;
constexpr double golden_step = 0.6180339887498949;
constexpr Index fewest_sets = 16;  // long sets are shortened, to leave room for so many

Index count_of(const std::vector<Vector>& weights) {
  Index count = 0;
  for (const Vector& own : weights) count += own.size();
  return count;
}

}  // namespace

Index choose_class_vectors(const Subspaces& sets) {
  std::optional<int>& most = sets.training.chosen.class_vectors;
  const int usual = has_kernel(sets.training.options) ? kernel_vectors : usual_vectors;
  if (!most) most = sets.automatic && sets.dimensions > narrow_space ? usual : 0;
  return *most;
}

void thin_out(std::vector<Vector>& weights, Index most, Index m) {
  if (weights.size() < 2 || count_of(weights) <= most) return;
  const Index longest = std::max(m, most / std::min(length(weights), fewest_sets));
  for (Vector& own : weights)
    own.conservativeResize(std::min<Index>((own.array() > light_weight).count(), longest));
  // Steps of the golden ratio spread evenly, and fall in with no cycle in the sets' order.
  const double share = real(most) / real(count_of(weights));
  for (Index set = 0; set < length(weights); ++set) {
    if (std::fmod(real(set) * golden_step, 1) >= share) weights[set].resize(0);
  }
}

}  // namespace softspan
