// Similarities to every training set, by whichever route the sizes favour.
#pragma once

#include "support/routes.hpp"

#include "views/screen.hpp"

namespace softspan {

constexpr Index operator_size(Index depth) { return depth * (depth + 1) / 2; }
/// The lower triangle of B^T B, with the diagonal over the root of 2, so that the dot product of
/// two is half the similarity.
void write_operator(const Padded<float>& basis, Padded<float>& scratch, float* out);

/// A gallery's operators: stored, or else made a few at a time.
class Operators {
 public:
  void store(const PackedBases& bases, const Job& job);
  double bytes() const { return 4 * real(stored_.rows() * stored_.cols()); }
  /// Fills `out`, (queries, sets). `own` receives the queries' operators.
  void score(const PackedBases& bases, const Padded<float>* queries, Matrix& out,
             Padded<float>& own, std::vector<CompareScratch>& workers, const Job& job) const;

 private:
  Padded<float> stored_;
};

/// What 16-bit products may move a query's similarities by, as a share of its best.
constexpr double rough_error = 1.7e-4;

/// Whether queries' products may be in 16-bit integers, and if so whether those in doubt are then
/// settled in float32. Scores that only feed a linear head need not be. With none there is no
/// screen either.
enum class Rounding : std::uint8_t { none, settled, unsettled };

class Gallery {
 public:
  Gallery(PackedBases bases, Measure measure, const Job& job,
          Rounding rounding = Rounding::settled);

  const PackedBases& bases() const { return bases_; }
  Measure measure() const { return measure_; }
  /// The scale of a query's scores, from its similarity to itself.
  double scale(double self) const {
    return measure_ == Measure::energy ? std::sqrt(self) : real(self > 0);
  }
  /// The cost of one query of that rank, and the memory of all the matching structures.
  double work(double rank) const;
  double bytes() const;

  /// Every similarity of every query, (queries, sets); or of the sets with each other.
  Matrix similarities(const Bases& queries, const Job& job) const;
  Matrix similarities(const Job& job) const;

  /// Working memory for one caller.
  class Search {
   public:
    explicit Search(const Gallery& gallery) : gallery_(gallery) {}
    /// Chooses the route to the `nearest` sets (0: all) of `count` queries of that mean rank, and
    /// says whether their rows must be orthogonal, heaviest first.
    bool plan(Index count, double rank, Index nearest);
    /// `out` becomes (count, sets), with -infinity for sets that were not needed.
    void run(const Padded<float>* queries, Matrix& out, const Job& job);

   private:
    void settle(const Padded<float>& query, Eigen::Ref<RowVector> scores,
                CompareScratch& scratch) const;

    const Gallery& gallery_;
    Route route_ = Route::bases;
    Index count_ = 0;
    Index nearest_ = 0;
    Stack stack_;
    Padded<std::int32_t> rounded_;
    std::vector<CompareScratch> workers_;
  };

 private:
  double product_cost() const { return bases_.shorts().empty() ? 1 : cost::short_product; }
  double bases_cost(double queries, double rank) const;
  double operators_cost(double queries, double rank) const;
  double screen_cost(double queries, double rank, Index nearest) const;

  PackedBases bases_;
  Measure measure_;
  Rounding rounding_;
  double sets_;
  double rows_;
  double depth_;
  Operators operators_;
  std::optional<Screen> screen_;
};

}  // namespace softspan
