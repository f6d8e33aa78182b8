// MSM: the mutual subspace method, as Kobayashi states it. It is gMSM with weight 1 on a set's
// first m basis vectors and 0 on the rest. No set may be all zeros.
#include "methods/gmsm.hpp"

namespace softspan {

MethodRow msm_row() {
  MethodRow row{"msm", train_unprojected, read_gmsm<false>,
                subspace_parameters({"query_m", "normalize"}, true), 1};
  row.only_matches = true;
  return row;
}

}  // namespace softspan
