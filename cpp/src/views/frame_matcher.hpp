// A set as its frames. Each query frame takes its likeliest training frame, in a set or in a class,
// and a query's score is the mean over its frames.
#pragma once

#include "views/kernel.hpp"
#include "views/matcher.hpp"

namespace softspan {

/// The log-likelihood of the difference between two frames. It is saved under `name`.
class DifferenceModel;
using Differences = std::shared_ptr<const DifferenceModel>;

/// constant - |y|^2 / 2, where a difference x maps to y = base x + returns^T (axes x), or with a
/// base of 0 to y = axes x.
Differences linear_differences(const std::string& name, const Matrix& axes, const Matrix& returns,
                               double base, double constant, Index components);
Differences read_linear_differences(const std::string& name, const ArchiveReader& archive,
                                    Index features);

/// (|y|^2 - |phi - mean|^2 / noise) / 2. Rows of `even` and `odd` give y from k(x, s) +- k(x, -s)
/// for the samples s and a final 1; the last row of `even` gives |phi - mean|^2 - k(x, x) instead.
Differences kernel_differences(const std::string& name, UnitKernel kernel, const Matrix& samples,
                               const Matrix& even, const Matrix& odd, double noise);
Differences read_kernel_differences(const std::string& name, const ArchiveReader& archive,
                                    Index features, UnitKernel kernel);

/// Frames reach the model as (x - origin) * scale.
struct Centring {
  RowVector origin;
  double scale = 1;

  Matrix of(const KeptSet& set) const { return set.frames(0, set.rows.rows(), origin, scale); }
};

std::shared_ptr<const Matcher> match_frames(const InputSpec& spec, const Classes& classes,
                                            Centring centring, Differences model,
                                            const KeptSets& sets, const Job& job);
std::shared_ptr<const Matcher> read_frame_matcher(const InputSpec& spec, const Classes& classes,
                                                  Differences model, const ArchiveReader& archive);

}  // namespace softspan
