// A set's weighted basis, Omega V^T, from its Gram or scatter matrix.
#pragma once

#include "input/set_reader.hpp"
#include "linalg/symmetric_eigen.hpp"
#include "softspan/options.hpp"

namespace softspan {

/// A basis vector this light adds under 1e-8 to any similarity.
constexpr double negligible_weight = 1e-4;

/// Eigenvalues this close, relatively, are tied.
constexpr double tied_share = 1e-5;

using Bases = std::vector<Padded<float>>;

struct Weights {
  Weighting weighting = Weighting::binary;
  Index m = 1;
  /// Rows must be the weighted basis vectors themselves, heaviest first. Otherwise any rows B with
  /// B^T B = V Omega^2 V^T will do, which can be had from m eigenpairs alone.
  bool orthogonal = false;
  double lightest = negligible_weight;
  /// If above 0, the rows may stop after those that binary weights of up to this m would read.
  Index leading = 0;

  /// Rows S V^T / s_1, which keep all of the set's scatter.
  static Weights factor(Index leading = 0) { return {Weighting::singular, 1, true, 0, leading}; }
  /// Whether the rows stop at about the m-th.
  bool are_few() const { return weighting == Weighting::binary || leading > 0; }
  /// Eq. 15, for the vector of a given place among descending eigenvalues. A set of rank below m
  /// takes its last eigenvalue for the m-th. Binary weights are shared equally among vectors that
  /// tie with the m-th, since no basis of theirs is better than another.
  double of(const Eigen::Ref<const Vector>& values, Index place) const;
  /// How many of those vectors are not too light to keep.
  Index kept(const Eigen::Ref<const Vector>& values) const;
};

/// The weights and the weighted basis of a set given by its factor, as if it had `most` rows at
/// most.
Vector weights_of_factor(const KeptSet& factor, const Weights& weights,
                         Index most = limits::frames);
Matrix basis_of_factor(const KeptSet& factor, const Weights& weights);

/// Those of several sets, as queries.
Bases bases_of_factors(const KeptSets& factors, const Weights& weights,
                       Index most = limits::frames);

/// One, from its weights.
void write_basis(const KeptSet& factor, const Vector& lengths, Eigen::Ref<Matrix> out);

/// What brings a factor's first rows to those lengths.
inline Eigen::VectorXf scales_for(const KeptSet& factor, const Vector& lengths) {
  return lengths.cwiseQuotient(factor.squares.head(lengths.size()).cwiseSqrt()).cast<float>();
}

class BasisSolver {
 public:
  /// The matrix whose lower triangle to fill: Y Y^T for coefficients(), Y^T Y for axes().
  Padded<double>& prepare(Index order) { return eigen_.prepare(order); }
  /// C, such that C Y is the weighted basis. Eigenvalues up to `noise` do not count.
  const Padded<double>& coefficients(const Weights& weights, double noise, const Job& job = {});
  /// The weighted basis itself.
  const Padded<double>& axes(const Weights& weights, double noise, const Job& job = {});
  /// The eigenvalues that the last call needed, as far as the rank.
  Eigen::Map<const Vector> values() const { return {eigen_.values().data(), rank_}; }
  /// Whether that call's result, under those weights, can bear such an error in the matrix. With
  /// `leading` they stand for binary weights of any m up to that.
  bool bears(double error, const Weights& weights) const;
  /// Makes room, so that nothing up to this order allocates.
  void reserve(Index order);

 private:
  bool solve(const Weights& weights, bool may_deflate, double noise, const Job& job);
  void weigh(const Weights& weights, const Job& job);

  SymmetricEigen eigen_;
  Padded<double> vectors_;
  Padded<double> deflation_;
  Index rank_ = 0;
};

}  // namespace softspan
