// CMSM: constrained MSM, as Kobayashi states it. D is the eigenvectors of the sum of the classes'
// projectors whose eigenvalues are below tau, which is Algorithm 1 with binary weights. Needs two
// classes.
#include "methods/gmsm.hpp"

namespace softspan {
namespace {

Trained train_cmsm(const Training& training) {
  const Options& options = training.options;
  // A kernel's frames cost too much to be read a second time.
  Subspaces sets(training, options.mono || has_kernel(options) ? Reads::all : Reads::leading);
  const std::vector<MatrixView> spans = sets.class_spans();
  const auto d = [&] {
    return vectors_below(options.tau.value_or(paper_tau), spans, training.job);
  };
  return gmsm(training, sets.view(cut_or_whiten(sets, spans, d, Weighting::binary, !options.tau)));
}

}  // namespace

MethodRow cmsm_row() {
  return {"cmsm", train_cmsm, read_gmsm<true>,
          subspace_parameters({"tau", "mono", "whiten", "match_m", "normalize"}, true)};
}

}  // namespace softspan
