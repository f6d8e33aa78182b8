// OSM: the orthogonal subspace method. D = U (Lambda + ridge)^-1/2 whitens U Lambda U^T, the sum of
// the classes' correlation matrices (Oja; Kim et al.) or of their projectors (Fukui and Yamaguchi),
// which makes the classes nearly orthogonal. MSM follows. Needs two classes.
#include "linalg/tall.hpp"
#include "methods/gmsm.hpp"

namespace softspan {
namespace {

// Each set has unit trace, so that its scale does not count, and each class unit weight.
RowParts correlation_rows(const Subspaces& sets) {
  RowParts rows{sets.dimensions, {}, [&sets](Index set) -> Matrix {
                  const Classes& classes = sets.training.classes;
                  const MatrixOf<float>& factor = sets.factors[set]->rows;
                  const double weight =
                      real(classes.members[classes.of_set[set]].size()) * factor.squaredNorm();
                  return factor.cast<double>() * (1 / std::sqrt(weight));
                }};
  for (const auto& factor : sets.factors) rows.sizes.push_back(factor->rows.rows());
  return rows;
}

Trained train_osm(const Training& training) {
  Subspaces sets(training);
  // Correlations count every direction of a set, even those that are only its noise.
  if (!training.options.whitening)
    training.chosen.whitening =
        sets.signal_m < sets.m ? Whitening::projector : Whitening::correlation;
  if (training.options.whitening == Whitening::projector)
    training.chosen.m = sets.m = sets.signal_m;
  training.job.stage("whitening");
  const Matrix d = soft_whitener(training.options.whitening == Whitening::projector
                                     ? RowParts::of(sets.class_spans())
                                     : correlation_rows(sets),
                                 training.options.regularization.value(), training.job);
  return gmsm(training, sets.view(d));
}

}  // namespace

MethodRow osm_row() {
  MethodRow row{"osm", train_osm, read_gmsm<true>,
                subspace_parameters({"whitening", "regularization", "match_m", "normalize"})};
  row.defaults.regularization = 0.3;
  return row;
}

}  // namespace softspan
