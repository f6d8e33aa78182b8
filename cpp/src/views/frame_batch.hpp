// Query frames, of any sets, against the likeliest training frame of each training set.
#pragma once

#include <mutex>

#include "views/difference_model.hpp"

namespace softspan {

/// The training frames, as a model compares them.
struct FrameGallery {
  Classes classes;
  Centring centring;
  Differences model;
  std::vector<Index> starts = {0};  ///< of each set's frames
  DifferenceModel::Reference reference = {};

  Index sets() const { return length(starts) - 1; }
  /// The cost of comparing two frames.
  double pair_work() const {
    return real(reference.points.depth()) + model->pair_work + cost::comparing;
  }
};

/// Holds working memory, so it serves one caller.
class FrameBatch {
 public:
  /// As many rows and panels as suit the cache together.
  static constexpr Index usual_frames = 96;
  static constexpr Index chunk_panels = 24;

  /// Some of the rows, listed from `first_row` on, against consecutive panels of training frames.
  struct Stretch {
    Index first_row;
    Index rows;
    Index first_panel;
    Index panels;
  };

  FrameBatch(const FrameGallery& gallery, const InputSpec& spec)
      : reader(spec), gallery_(gallery), frame_(spec.length) {}

  void begin(Index frames) { side_.points.resize(frames, frame_.size()); }
  /// Reads a frame of the reader's open set, and returns its squared norm.
  double put(Index row, Index frame, const RowVector& origin);
  /// Compares every row with every training frame.
  void score(const Job& job);
  /// Adds a row's best score in each set, and in each class if asked, times `share`.
  void pool(Index row, double share, double* sets, double* classes) const;

  /// In place of score(): prepare() once, then compare() only what is needed, to within doubt().
  /// It returns what DifferenceModel::prepare_roughly does.
  double prepare(const Job& job);
  void compare(const std::vector<Index>& rows, const std::vector<Stretch>& stretches,
               const Job& job);
  /// A row's best score in a class whose frames it has met.
  double best_in(Index row, Index class_index) const;
  double doubt(Index row) const;

  SetReader reader;

 private:
  struct Part {
    DifferenceModel::Scratch model;
    Padded<float> points;
    Padded<std::int32_t> rounded;
    Padded<float> best;
    std::vector<Index> bounds;
  };

  double offset(Index row) const {
    return gallery_.model->constant + gallery_.model->norm_weight * squares_[row];
  }
  void take_points();
  void compare_with_all(const Job& job);
  void compare(const Index* rows, Stretch stretch, Part& part);

  const FrameGallery& gallery_;
  RowVector frame_;
  DifferenceModel::Side side_;
  std::vector<double> squares_;  // of the points
  Padded<std::int32_t> rounded_;
  bool rough_ = false;  // products are in 16 bits
  Padded<float> best_;  // (frames, sets)
  std::mutex best_lock_;
  std::vector<Index> rows_;
  std::vector<Stretch> stretches_;
  std::vector<Part> parts_;
};

}  // namespace softspan
