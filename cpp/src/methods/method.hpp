// What a method is: a row of the table, which its own file defines.
#pragma once

#include "linalg/constrained_problem.hpp"
#include "support/table.hpp"
#include "views/matcher.hpp"

namespace softspan {

/// Work that depends on one class alone, and so outlives the enrolment of others.
struct ClassCache {
  Index m = 0;  ///< that they were solved for; 0 if they cannot serve again
  std::vector<std::shared_ptr<const Solution>> solutions;  ///< null where not yet known
};

/// By-products of training.
struct Findings {
  Spectrum between_class;
  bool filled = false;
  std::optional<double> sharpness =
      {};  ///< probabilities are the softmax of this times the class scores
  std::optional<double> held_out_accuracy = {};
  Index held_out = 0;
  bool confounded = false;
};

/// What a method knows both when it trains and when it is read.
struct Setting {
  const Options& options;  ///< the method's defaults, and over them the parameters that it takes
  const InputSpec& spec;
  const Classes& classes;
  const std::vector<Label>& labels;
};
struct Training : Setting {
  Options& chosen;  ///< `options` itself: the method fills in what it chooses
  const KeptSets& sets;
  const KeptSets& background;
  const ClassCache& earlier;
  ClassCache& cache;  ///< starts empty, since this fit may choose not to solve the classes at all
  Findings& findings;
  const Job& job;
};
struct Saved : Setting {
  const ArchiveReader& archive;
};
using Trained = std::shared_ptr<const Matcher>;

/// What is kept of a training set. A row's factor becomes the frames with a kernel, and their mean
/// and covariance where they may be standardised.
enum class Keeps : std::uint8_t { factor, moments, frames };

struct MethodRow {
  const char* name;
  Trained (*train)(const Training&);
  Trained (*read)(const Saved&);
  std::vector<std::string> parameters;  ///< fields of Options; Python takes the first by position
  Index least_classes = 2;
  Keeps keeps = Keeps::factor;
  bool takes_zeros =
      false;  ///< a vector of zeros is a value like any other; a black image never is
  Options defaults = {};
  bool tells_strangers = false;  ///< by its own scores; otherwise calibration adds a verifier
  bool only_matches = false;     ///< it learns nothing from the factors, and takes `query_m`
};

SOFTSPAN_TABLE(MethodRow, Method, SOFTSPAN_METHODS)

inline bool has_kernel(const Options& options) {
  return options.kernel.value_or(Kernel::linear) != Kernel::linear;
}

inline void require_classes(Index least, Index classes) {
  require(classes > 0, "no class would be left");
  require(classes >= least,
          "this method learns from the differences between classes, but there is only 1 class: it "
          "needs two");
}

inline KeptSets picked(const KeptSets& sets, const std::vector<Index>& places) {
  KeptSets some;
  for (const Index place : places) some.push_back(sets[place]);
  return some;
}

}  // namespace softspan
