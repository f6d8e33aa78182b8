// gCMSM: Algorithm 1 of Kobayashi, "Generalized Mutual Subspace Based Methods for Image Set
// Classification". It solves Eq. 24 in two steps, each of the form of Eqs. 18 and 19, for the
// projection D in which gMSM then classifies. Needs two classes. Vectors are rows here.
#include "methods/gmsm.hpp"
#include "methods/large_classes.hpp"

namespace softspan {
namespace {

Trained algorithm_1(const Training& training) {
  const double epsilon = training.options.epsilon;
  const double tau = training.options.tau.value();

  // Line 2: X X^T = V diag(lambda) V^T for each set.
  Subspaces sets(training);
  const Index most = choose_class_vectors(sets);
  // Lines 1 and 6: for each class.
  const std::vector<MatrixView> p = sets.for_each_class([&](Index c, const Job& job) {
    // Line 3: V Omega, with Omega = diag(w_m(lambda)), Eq. 15.
    const Matrix weighted = sets.class_bases(c, Weighting::eigenvalue, job, most);
    // Line 4: Omega V^T V Omega - Omega^2 + I = Q Sigma Q^T, and P = V Omega Q Sigma^-1/2.
    // Line 5: keep the vectors with |p|^2 > epsilon.
    return vectors_longer_than(epsilon, weighted, job);
  });
  // Lines 7 and 8: P^T P - O + I = Q Sigma Q^T, and D = P Q Sigma^-1/2, Eq. 25.
  // Line 9: keep the vectors with sigma < tau.
  const auto d = [&] { return vectors_below(tau, p, training.job); };

  const bool automatic = sets.automatic && tau == paper_tau;
  return gmsm(training, sets.view(cut_or_whiten(sets, p, d, Weighting::eigenvalue, automatic)));
}

}  // namespace

MethodRow gcmsm_row() {
  MethodRow row{"gcmsm", algorithm_1, read_gmsm<true>,
                subspace_parameters({"epsilon", "tau", "weighting", "mono", "whiten", "match_m",
                                     "normalize", "class_vectors"},
                                    true)};
  row.tells_strangers = true;
  row.defaults.tau = paper_tau;
  row.defaults.weighting = Weighting::singular;  // Algorithm 2 takes lambda from an SVD
  return row;
}

}  // namespace softspan
