// What every method comes down to: its views of a set, and its head, behind one interface.
#pragma once

#include "heads/head.hpp"
#include "input/set_reader.hpp"
#include "platform/job.hpp"
#include "softspan/model.hpp"

namespace softspan {

/// What a call needs of its Scores. The rest may be left out.
struct Request {
  Index nearest = 0;   ///< only this many best sets need their scores; 0 for all
  bool scales = true;  ///< false: a scale need only tell whether it is 0
  bool sets = true;    ///< false: Scores::sets may be left out, and `nearest` counts classes
};

/// Scores a batch of sets. It holds working memory, so it serves one thread.
using Scorer = std::function<void(const InputSet* sets, Index count, Request, Scores&, const Job&)>;

/// Frames of a set that are judged for rejection, at most.
constexpr Index most_views = 256;

/// Scores a window of vectors, keeping each one's share of the work while it stays.
class WindowScorer {
 public:
  virtual ~WindowScorer() = default;
  /// Notes that the vector in `slot` of the window has changed.
  virtual void replace(const Frames& window, Index slot) = 0;
  virtual void score(const Frames& window, Scores& out) = 0;
  /// As if it held only the frames at those places, counted from the oldest.
  virtual void score_views(const Frames& window, const std::vector<Index>& views, Scores& out) = 0;
};

/// Where one class is in a frame.
struct Sighting {
  Table<float> heat;
  std::optional<Box> box;
};

/// How a set's score comes from its frames.
enum class Pooling : std::uint8_t {
  subspace,  ///< their faint directions may count as much as their strong ones
  mean,      ///< of the frames' own scores
  whole,     ///< together, with faint directions counting little
};

/// Immutable.
class Matcher {
 public:
  virtual ~Matcher() = default;
  virtual Scorer scorer() const = 0;
  virtual std::unique_ptr<WindowScorer> window(Index frames) const = 0;
  /// The cost of one query of that many frames, and the memory that it may read.
  virtual double work(double frames) const = 0;
  virtual double bytes() const = 0;
  virtual void describe(Summary& summary) const = 0;
  virtual void write(ArchiveWriter& archive) const = 0;

  virtual double compare(const Frames& first, const Frames& second, const Job& job) const = 0;

  /// What Scores::sets have been divided by; empty for none.
  virtual RowVector norms() const { return {}; }
  virtual Pooling pools() const = 0;
  /// The matcher that judges a set's views for rejection.
  virtual const Matcher& for_views() const { return *this; }
  /// What must read its images in place of the one that it was trained with; null for none.
  virtual std::shared_ptr<const Extractor> extractor() const { return {}; }
  /// For each of the classes, in one frame's vector; empty without patches.
  virtual std::vector<Sighting> locate(const double*, const std::vector<Index>&) const {
    return {};
  }
  // The calls of Model that only some methods have.
  virtual Table<float> projection() const { return {}; }
  virtual Table<double> transform(const Frames&) const {
    throw InputError("this method has no projection to transform by");
  }
  virtual std::vector<double> score_pairs(const Frames&, const Frames&) const {
    throw InputError("this method scores sets, not pairs of frames");
  }
};

}  // namespace softspan
