// Batches of frames through an embedding, with the size of their rounding errors.
#pragma once

#include "views/embedding.hpp"

namespace softspan {

/// Embeds runs of frames, from one set or several, with one product for them all.
class Embedder {
 public:
  explicit Embedder(const Embedding& embedding) : embedding_(embedding) {}

  /// Starts a batch of that many frames, and makes room for it. The identity takes only one run,
  /// for take() unless it is to be `single`.
  void begin(Index frames, bool single = false);
  /// Adds a run of the open set. `anchored` multiplies only the frames' differences from the first
  /// of them, which keeps float32's digits for the variation of frames that are much alike.
  void add(SetReader& reader, Index first, Index count, bool anchored);
  /// `roughly`: in 16-bit integers, if the embedding has them.
  void finish(const Job& job, bool roughly = false);
  /// In place of finish(), if may_whiten_later(): the outputs are the kernel values themselves.
  /// whiten() brings combinations of them into that space, which saves work if those are fewer.
  void finish_unwhitened(const Job& job);
  void whiten(Padded<double>& rows, const Job& job);
  /// The variance that a rough product has added to a coordinate of the basis C Y of a run's frames
  /// Y, over `energy`. If that is too great there is none: the run is multiplied again in float32,
  /// and must be taken again.
  std::optional<double> settle(Index run, const Padded<double>& coefficients, double energy);
  /// Writes a run's embedded frames, and returns the energy of their rounding error.
  double take(Index run, Padded<double>& out);
  /// begin(), add(), finish() and take(), for a batch of one run.
  double embed(SetReader& reader, Index first, Index count, bool anchored, Padded<double>& out,
               const Job& job = {});

  /// In place of take(), at twice the speed: the lower triangle of Y Y^T for a run's frames Y, by
  /// float32 products. Returns the size of its elements' error.
  double single_gram(Index run, Padded<double>& lower, const Job& job) const;
  /// out = C Y, likewise.
  void combine(Index run, const Padded<double>& coefficients, Padded<float>& out, const Job& job);
  void reserve_single(Index frames) { shares_.resize(frames, frames); }
  Index frames_in(Index run) const { return runs_[run].count; }

  /// The energy that the rounding error of the batch's frame is in proportion to.
  double input_energy(Index frame) const;
  /// The kernel matrix of a run's frames with each other.
  void own_kernel(Index run, Padded<double>& lower);

 private:
  struct FrameRun {
    Index first;
    Index count;
    bool anchored;
    bool rough = false;
    float common = 0;  // what was taken off its first frame
  };
  const Padded<float>& embedded() const { return embedding_.identity() ? inputs_ : outputs_; }
  bool add_floats(SetReader& reader, Index frame, Index first_row, Index row);
  void multiply_roughly(const Job& job);
  void find_kernel_values(const Job& job);
  const Embedding& embedding_;
  std::vector<FrameRun> runs_;
  bool is_plain_ = false;
  Padded<double> plain_;   // the frames, for the identity in float64
  Padded<double> recent_;  // rows: the frame in hand, the anchor, zeros
  Padded<float> base_;     // rows that add_floats() takes off: zeros, the anchor
  Padded<float> shares_;
  Padded<float> inputs_;
  Padded<std::int32_t> rounded_;
  Padded<float> rest_;
  Padded<float> kernel_values_;
  Padded<float> outputs_;
  Padded<double> rows_;  // for each frame: what undoes its scaling, and its energy
};

}  // namespace softspan
