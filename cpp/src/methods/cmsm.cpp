// CMSM: constrained MSM, as Kobayashi states it. D is the eigenvectors of the sum of the classes'
// projectors whose eigenvalues are below tau, which is Algorithm 1 with binary weights. Needs two
// classes.
#include "methods/gmsm.hpp"

namespace softspan {
namespace {

Trained train_cmsm(const Training& training) {
  Subspaces sets(training);
  const std::vector<MatrixView> spans = sets.class_spans();
  Solution d = vectors_below(training.options.tau.value_or(paper_tau), spans, training.job);
  return gmsm(training, sets.view(cut_or_whiten(sets, spans, std::move(d), Weighting::binary,
                                                !training.options.tau)));
}

}  // namespace

MethodRow cmsm_row() {
  return {"cmsm", train_cmsm, read_gmsm<true>,
          subspace_parameters({"tau", "mono", "whiten", "match_m", "normalize"}, true)};
}

}  // namespace softspan
