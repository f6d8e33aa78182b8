// The fourth stage: similarities to every training set, by whichever route the sizes favour.
#pragma once

#include <optional>

#include "gallery/screen.hpp"

namespace softspan {

enum class Route : std::uint8_t {
  bases,      ///< every product B_q B_g^T
  operators,  ///< inner products of operators: stored if they are small, else made a few at a time
  screen,     ///< see screen.hpp; only for the nearest sets
};

class Gallery {
 public:
  /// Working memory for one caller.
  struct Scratch {
    Stack stack;
    Block<float> operators;
    std::vector<CompareScratch> workers;
  };

  Gallery(PackedBases bases, Measure measure, const Job& job);

  [[nodiscard]] const PackedBases& bases() const { return bases_; }
  [[nodiscard]] Measure measure() const { return measure_; }
  /// Memory of all the matching structures.
  [[nodiscard]] double bytes() const;

  /// The quickest route to the `keep` best sets (0: all) for `count` queries of that mean rank.
  [[nodiscard]] Route route(Index count, double rank, Index keep) const;
  /// An estimate of a route's time in multiplications; infinite if it is not open.
  [[nodiscard]] double cost(Route route, Index count, double rank, Index keep) const;
  /// Fills `out`, (count, sets).
  void score(Route route, const Block<float>* queries, Index count, Index keep,
             simd::Rows<double> out, Scratch& scratch, const Job& job) const;
  /// Every similarity of every query, (queries, sets).
  [[nodiscard]] Matrix score_all(const Bases& queries, const Job& job) const;

 private:
  void write_operators(SetRange sets, Block<float>& out, Index first_row,
                       CompareScratch& scratch) const;
  void score_operators(const Block<float>* queries, Index count, simd::Rows<double> out,
                       Scratch& scratch, const Job& job) const;

  PackedBases bases_;
  Measure measure_;
  Block<float> operators_;
  std::optional<Screen> screen_;
};

}  // namespace softspan
