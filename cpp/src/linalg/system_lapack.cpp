#include "linalg/lapack.hpp"

#define SOFTSPAN_DECLARE(name) extern "C" void name##_();
SOFTSPAN_ROUTINES(SOFTSPAN_DECLARE)

namespace softspan::lapack {

const Routines& routines() {
#define SOFTSPAN_ADDRESS(name) name##_,
  static const Routines table = {SOFTSPAN_ROUTINES(SOFTSPAN_ADDRESS)};
  return table;
}

}  // namespace softspan::lapack
