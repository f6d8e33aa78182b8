// What a method learns from, and what it returns.
#pragma once

#include "gallery/packed_bases.hpp"
#include "linalg/dense.hpp"
#include "matcher/matcher.hpp"
#include "subspace/basis.hpp"

namespace softspan {

using Records = std::vector<const Record*>;

/// A class's representative vectors, P^[c] of Algorithm 1, turned so that they are orthogonal.
struct ClassSpan {
  Matrix vectors;
  Spectrum spectrum;
};

/// Work that depends on one class alone, and so outlives enrolment of others.
struct ClassCache {
  Index m = 0;
  std::vector<std::shared_ptr<const ClassSpan>> spans;  ///< null where not yet known
};

/// By-products of training.
struct Findings {
  Spectrum between_class;
  bool filled = false;
};

struct Training {
  const Options& options;
  const InputSpec& spec;
  const Classes& classes;
  const Records& sets;
  ClassCache& cache;
  Findings& findings;
  const Job& job;
};

/// The sets as a projection is learned from them: factors, in the kernel's space if there is one.
struct Subspaces {
  const Training& training;
  const Records& factors;
  Index dimensions;
  Index m;
  Index data_rank;  ///< of all the sets, where they crowd a small space; else `dimensions`
};

/// Each returns D^T, (L, dimensions).
Matrix learn_constrained(const Subspaces& sets);
Matrix learn_orthogonal(const Subspaces& sets);
Matrix learn_canonical(const Subspaces& sets);

/// Rows that whiten the scatter of `rows` within its range, with `ridge` times its mean eigenvalue
/// added to each.
Matrix soft_whitener(const Matrix& rows, double ridge, const Job& job);

/// Whether the method's records are frames rather than factors.
bool keeps_frames(const Options& options);
/// m = "auto" for data of that rank.
constexpr Index automatic_m(Index rank) { return std::clamp<Index>((rank + 2) / 4, 1, 5); }

/// The m to use: the options', or that rule with its exceptions for DCC and for short sets.
Index choose_m(const Training& training, Index data_rank, Weighting weighting, Measure measure);

std::shared_ptr<const Matcher> train_subspace_method(const Training& training);
std::shared_ptr<const Matcher> read_subspace_method(const ArchiveReader& archive,
                                                    const Options& options, const InputSpec& spec,
                                                    const Classes& classes);
std::shared_ptr<const Matcher> train_pss(const Training& training);
std::shared_ptr<const Matcher> read_pss(const ArchiveReader& archive, const Options& options,
                                        const InputSpec& spec, const Classes& classes);
std::shared_ptr<const Matcher> train_pkss(const Training& training);
std::shared_ptr<const Matcher> read_pkss(const ArchiveReader& archive, const Options& options,
                                         const InputSpec& spec, const Classes& classes);

}  // namespace softspan
