// What every method comes down to: scores of query sets against the training sets.
#pragma once

#include "archive/archive.hpp"
#include "input/set_reader.hpp"
#include "softspan/model.hpp"
#include "support/job.hpp"

namespace softspan {

/// Higher is more alike. Reusing one allocates nothing.
struct Scores {
  Block<double> sets;     ///< (queries, training sets)
  Block<double> classes;  ///< (queries, classes), from matchers that pool frames
  /// What to divide a query's scores by to compare them with another's; 0 if the query vanishes in
  /// the matching space.
  std::vector<double> scales;
};

struct Request {
  Index keep = 0;      ///< only this many best sets need their scores; 0 for all
  bool scales = true;  ///< false: a scale need only tell whether it is 0
};

/// Working memory for scoring, which serves one thread.
class Scorer {
 public:
  virtual ~Scorer() = default;
  virtual void score(const Source* sets, Index count, Request request, Scores& out,
                     const Job& job) = 0;
};

/// Scores a window of frames, keeping each frame's share of the work while it stays.
class WindowScorer {
 public:
  virtual ~WindowScorer() = default;
  /// Notes that the frame in `slot` of the window has changed.
  virtual void replace(const Frames& window, Index slot) = 0;
  virtual void score(const Frames& window, Scores& out) = 0;
};

/// Immutable.
class Matcher {
 public:
  virtual ~Matcher() = default;
  [[nodiscard]] virtual std::unique_ptr<Scorer> scorer() const = 0;
  [[nodiscard]] virtual std::unique_ptr<WindowScorer> window(Index frames) const = 0;
  /// Whether a class's score comes from its pooled frames rather than from its best set.
  [[nodiscard]] virtual bool pools_frames() const = 0;
  /// About the multiplications for one query of that many frames.
  [[nodiscard]] virtual double work(double frames) const = 0;
  /// Memory that a query may read.
  [[nodiscard]] virtual double bytes() const = 0;
  virtual void describe(Summary& summary) const = 0;
  virtual void write(ArchiveWriter& archive) const = 0;
};

/// The classes of the training sets.
struct Classes {
  std::vector<Index> of_set;
  std::vector<std::vector<Index>> members;

  Classes(std::vector<Index> set_classes, Index count)
      : of_set(std::move(set_classes)), members(count) {
    for (Index set = 0; set < length(of_set); ++set) members[of_set[set]].push_back(set);
  }
  [[nodiscard]] Index count() const { return length(members); }
};

}  // namespace softspan
