// Auto's first step, which uses no labels: every column is clamped and brought to one range, and of
// many columns only the leading axes are kept.
#pragma once

#include <random>

#include "methods/method.hpp"

namespace softspan {

/// Random choices that are the same on every platform, and in every fit.
class Chance {
 public:
  Index below(Index total) { return static_cast<Index>(engine_() % total); }
  /// Up to `count` of the numbers below `total`, in random order.
  std::vector<Index> some(Index total, Index count);

 private:
  std::mt19937_64 engine_;  // NOLINT(cert-msc32-c,cert-msc51-cpp): fits must repeat
};

/// For some of the classes, rows from their spans: equal shares for each class, and within it for
/// each span. Rows ascend within a span.
std::vector<std::vector<Index>> sample_rows(const std::vector<Span>& spans, const Classes& classes,
                                            const std::vector<bool>& unseen, Chance& chance);

struct Reduction {
  SetTransform transform;
  MatrixOf<float> axes;    ///< rows, among the transform's outputs; empty if all of those are kept
  Index live = 0;          ///< columns that vary
  MatrixOf<float> frames;  ///< of all the training sets, reduced
  std::vector<Span> sets;

  Reduction(const Training& training, Chance& chance);
};

}  // namespace softspan
