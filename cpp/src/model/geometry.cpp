#include "softspan/geometry.hpp"

#include "methods/validation.hpp"

namespace softspan {
namespace {

Weights checked_weights(std::optional<int> m, Index otherwise, Weighting weighting) {
  require(m.value_or(1) >= 1, "m must be at least 1, not ", m.value_or(1));
  return {weighting, m ? *m : otherwise};
}

struct Basis {
  Matrix axes;
  Vector weights;
  Matrix blends;  // the weighted axes as sums of frames

  Index light() const { return (weights.array() < 1).count(); }
};

// By an SVD of the frames: a Gram matrix would lose half the digits of a small angle.
Basis exact_basis(const InputSpec& spec, const InputSet& set, Weights weights) {
  SetReader reader(spec, true);
  reader.open(set);
  require_order(std::min(set.frames.count, spec.length));
  require_memory(16.0 * real(set.frames.count * spec.length), "the set", "use fewer frames");
  Matrix frames(set.frames.count, spec.length);
  for (Index i = 0; i < frames.rows(); ++i) reader.read(i, frames.row(i).data());
  reader.require_signal();
  const Svd parts = svd(std::move(frames));
  Vector values = parts.values.cwiseAbs2();
  values.conservativeResize((values.array() > rank_tolerance * values[0]).count());
  weights.lightest = 0;
  const Index count = weights.kept(values);
  Basis basis{parts.right.topRows(count), Vector(count), parts.left.topRows(count)};
  for (Index i = 0; i < count; ++i) {
    basis.weights[i] = weights.of(values, i);
    basis.blends.row(i) *= basis.weights[i] * reader.scale() / parts.values[i];
  }
  return basis;
}

// The weighted basis, with each light row brought to unit length in a coordinate of its own.
Matrix completed(const Basis& basis, Index own_first, Index extra) {
  const Index features = basis.axes.cols();
  const Index light = basis.light();
  Matrix rows = Matrix::Zero(basis.axes.rows(), features + extra);
  rows.leftCols(features) = basis.weights.asDiagonal() * basis.axes;
  rows.bottomRows(light).middleCols(features + own_first, light).diagonal() =
      (1 - basis.weights.tail(light).array().square()).sqrt();
  return rows;
}

}  // namespace

WeightedBasis weighted_basis(const Frames& frames, std::optional<int> m, Weighting weighting) {
  const InputSpec spec = InputSpec::of(frames);
  const Basis basis = exact_basis(spec, {frames}, checked_weights(m, spec.length, weighting));
  return {to_vector(basis.weights), to_table<double>(basis.axes)};
}

CanonicalAngles canonical_angles(const Frames& first, const Frames& second, std::optional<int> m,
                                 Weighting weighting, bool vectors, const Run& run) {
  const Job job(run);
  const InputSpec spec = InputSpec::of(first);
  const Weights weights = checked_weights(m, spec.length, weighting);
  const Basis one = exact_basis(spec, {first, 0}, weights);
  job.poll();
  const Basis two = exact_basis(spec, {second, 1}, weights);
  const Matrix a = completed(one, 0, one.light() + two.light());
  const Matrix b = completed(two, one.light(), one.light() + two.light());

  // A cosine cannot tell a small angle from 0, so the sines are found too, from what is left of the
  // smaller basis outside the larger.
  const Matrix products = row_products(a, b, job);
  const Svd cosines = svd(products, vectors);
  const Vector sines = svd(a.rows() < b.rows() ? Matrix(a - product(products, b, job))
                                               : Matrix(b - column_products(products, a, job)),
                           false)
                           .values.reverse();
  const auto table = [&](const Matrix& turn, const MatrixView& rows) {
    return vectors ? to_table<double>(product(turn, rows, job)) : Table<double>();
  };
  CanonicalAngles found{{},
                        table(cosines.left, a.leftCols(spec.length)),
                        table(cosines.right, b.leftCols(spec.length)),
                        table(cosines.left, one.blends),
                        table(cosines.right, two.blends)};
  for (Index i = 0; i < sines.size(); ++i)
    found.angles.push_back(std::atan2(sines[i], cosines.values[i]));
  return found;
}

Table<double> pairwise_similarity(const Sets& first, const Sets& second, std::optional<int> m,
                                  Weighting weighting, bool normalize, const Run& run) {
  require(!first.empty() && !second.empty(),
          "there are no sets: at least 1 is required on each side");
  require_memory(8.0 * real(first.size() * second.size()), "the similarity matrix",
                 "ask for fewer sets at a time");
  const InputSpec spec = InputSpec::of(second[0]);
  const Weights weights = checked_weights(m, automatic_m(spec.length), weighting);
  Matrix similarities = similarities_between(spec, first, second, weights, normalize, Job(run));
  if (normalize) similarities = similarities.cwiseMin(1);
  if (&first == &second) mirror(similarities);
  if (&first == &second && normalize) similarities.diagonal().setOnes();
  return to_table<double>(similarities);
}

}  // namespace softspan
