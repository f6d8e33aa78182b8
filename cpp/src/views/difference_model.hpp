// How a DifferenceModel scores a block of pairs: from the products of their points.
#pragma once

#include "linalg/products.hpp"
#include "linalg/shorts.hpp"
#include "views/frame_matcher.hpp"

namespace softspan {

class DifferenceModel {
 public:
  /// Frames as the model needs them on one side of a pair.
  struct Side {
    Padded<float> points;
    Padded<float> products;  ///< with the model's own vectors
  };
  /// The training side.
  struct Reference {
    Packed points;
    Packed products;
    Padded<float> norms;   ///< of the points, squared
    Padded<float> shifts;  ///< those times norm_weight
    Shorts shorts;         ///< of the points, for a model without a kernel
  };
  struct Scratch {
    Padded<float> scores;
    Padded<float> values;
    Padded<float> coordinates;
    Padded<float> query_factors;
    Padded<float> training_factors;
    std::vector<bool> factored;  ///< for each query frame
  };

  DifferenceModel(std::string saved_as, Index principal, double offset, double weight)
      : name(std::move(saved_as)), components(principal), constant(offset), norm_weight(weight) {}
  virtual ~DifferenceModel() = default;
  /// Replaces side.points, the frames, by what the model compares.
  virtual void prepare(Side& side, const Job& job) const = 0;
  /// The same in 16 bits where that pays. Returns the variance that it adds to a coordinate of a
  /// unit frame's point.
  virtual double prepare_roughly(Side& side, Padded<std::int32_t>& /*scratch*/,
                                 const Job& job) const {
    prepare(side, job);
    return 0;
  }
  /// Turns scratch.scores, the products of the query's points with some panels of training points,
  /// into log-likelihoods, less `constant` and `norm_weight` times each side's squared norm.
  virtual void finish(const Side&, const Reference&, Index /*first_panel*/, Scratch&) const {}
  virtual void write(ArchiveWriter& archive) const = 0;

  std::string name;
  Index components;
  double constant;
  double norm_weight;
  double pair_work = 0;  ///< the cost of finish() for a pair; 0 without a kernel
};

}  // namespace softspan
