#include "methods/method.hpp"

namespace softspan {

const std::vector<MethodRow>& method_table() {
#define SOFTSPAN_METHOD_ROW(name) name##_row(),
  static const std::vector<MethodRow> table = {SOFTSPAN_METHODS(SOFTSPAN_METHOD_ROW)};
  return table;
}

const MethodRow& row_of(Method method) {
  require(static_cast<std::size_t>(method) < method_table().size(), "unknown method");
  return method_table()[static_cast<std::size_t>(method)];
}

void require_classes(Index least, Index classes) {
  require(classes > 0, "no class would be left");
  require(classes >= least,
          "this method learns from the differences between classes, but there is only 1 class: it "
          "needs two");
}

KeptSets of_class(const KeptSets& sets, const Classes& classes, Index class_index) {
  KeptSets members;
  for (const Index set : classes.members[class_index]) members.push_back(sets[set]);
  return members;
}

}  // namespace softspan
