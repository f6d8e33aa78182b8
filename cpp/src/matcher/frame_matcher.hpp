// PSS and PKSS: each query frame takes its likeliest training frame, in a set or in a class, and a
// query's score is the mean over its frames.
#pragma once

#include "matcher/matcher.hpp"

namespace softspan {

/// A model of the difference between two frames. Frames reach it centred and scaled.
class DifferenceModel {
 public:
  /// Frames as the model needs them on one side of a pair.
  struct Side {
    Block<float> points;
    Block<float> products;  ///< with the model's own vectors
  };
  /// The training side.
  struct Reference {
    Packed points;
    Packed products;
    Block<float> norms;   ///< of the points, squared
    Block<float> shifts;  ///< a term of the score that depends on the training frame alone
  };
  struct Scratch {
    Block<float> scores;
    Block<float> values;
    Block<float> coordinates;
  };

  virtual ~DifferenceModel() = default;
  /// Replaces side.points, the frames, by what the model compares.
  virtual void prepare(Side& side, const Job& job) const = 0;
  virtual void complete(Reference& reference) const = 0;
  /// Turns scratch.scores, the products of the query's points with some panels of training points,
  /// into log-likelihoods, less the reference's shifts and the query's offsets.
  virtual void finish(const Side& query, const Reference& reference, Index first_panel,
                      Scratch& scratch) const = 0;
  /// The term of the score that depends on a query point's squared norm alone.
  [[nodiscard]] virtual double offset(double squared_norm) const = 0;
  /// Multiplications for a pair, beyond the points' product.
  [[nodiscard]] virtual double pair_work() const = 0;
  [[nodiscard]] virtual Index components() const = 0;
  virtual void write(ArchiveWriter& archive) const = 0;
};

/// Frames enter a DifferenceModel as (x - origin) * scale.
struct Centring {
  RowVector origin;
  double scale = 1;
};

class FrameMatcher final : public Matcher {
 public:
  FrameMatcher(InputSpec spec, Classes classes, Centring centring, bool kernel,
               std::unique_ptr<const DifferenceModel> model, const std::vector<const Record*>& sets,
               const Job& job);
  FrameMatcher(InputSpec spec, Classes classes, bool kernel,
               std::unique_ptr<const DifferenceModel> model, const ArchiveReader& archive);

  [[nodiscard]] std::unique_ptr<Scorer> scorer() const override;
  [[nodiscard]] std::unique_ptr<WindowScorer> window(Index frames) const override;
  [[nodiscard]] bool pools_frames() const override { return true; }
  [[nodiscard]] double work(double frames) const override;
  [[nodiscard]] double bytes() const override;
  void describe(Summary& summary) const override;
  void write(ArchiveWriter& archive) const override;

  [[nodiscard]] std::vector<double> score_pairs(const Frames& first, const Frames& second) const;

 private:
  class Worker;
  class SetScorer;
  class Window;
  void complete(DifferenceModel::Reference& reference) const;

  InputSpec spec_;
  Classes classes_;
  Centring centring_;
  bool kernel_;  // the scale is the root of gamma
  std::unique_ptr<const DifferenceModel> model_;
  std::vector<Index> starts_;
  DifferenceModel::Reference reference_;
};

}  // namespace softspan
