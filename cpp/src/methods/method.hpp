// What a method is: a row of the table, which its own file defines.
#pragma once

#include "linalg/constrained_problem.hpp"
#include "views/matcher.hpp"

namespace softspan {

/// Work that depends on one class alone, and so outlives the enrolment of others.
struct ClassCache {
  Index m = 0;
  std::vector<std::shared_ptr<const Solution>> solutions;  ///< null where not yet known
};

/// By-products of training.
struct Findings {
  Spectrum between_class;
  bool filled = false;
};

/// What a method knows both when it trains and when it is read.
struct Setting {
  const Options& options;  ///< the method's defaults, and over them the parameters that it takes
  const InputSpec& spec;
  const Classes& classes;
};
struct Training : Setting {
  const KeptSets& sets;
  ClassCache& cache;
  Findings& findings;
  const Job& job;
};
struct Saved : Setting {
  const ArchiveReader& archive;
};
using Trained = std::shared_ptr<const Matcher>;

/// What is kept of a training set. With a kernel it is always the frames.
enum class Keeps : std::uint8_t { factor, frames };

struct MethodRow {
  const char* name;
  std::vector<std::string> parameters;  ///< fields of Options; Python takes the first by position
  Options defaults;
  Keeps keeps;
  Index least_classes;
  Trained (*train)(const Training&);
  Trained (*read)(const Saved&);
};

#define SOFTSPAN_DECLARE_METHOD(name) MethodRow name##_row();
SOFTSPAN_METHODS(SOFTSPAN_DECLARE_METHOD)
/// By Method.
const std::vector<MethodRow>& method_table();
const MethodRow& row_of(Method method);

inline bool has_kernel(const Options& options) {
  return options.kernel.value_or(Kernel::linear) != Kernel::linear;
}
void require_classes(Index least, Index classes);
KeptSets of_class(const KeptSets& sets, const Classes& classes, Index class_index);

}  // namespace softspan
