#include <numeric>

#include "heads/head.hpp"

namespace softspan {
namespace {

class NearestSet : public Head {
 public:
  explicit NearestSet(const Classes& classes) : of_set_(classes.of_set), count_(classes.count()) {}

  void score(Scores& scores) const override {
    scores.classes.setConstant(scores.sets.rows(), count_,
                               -std::numeric_limits<double>::infinity());
    for (Index q = 0; q < scores.sets.rows(); ++q) {
      for (Index set = 0; set < length(of_set_); ++set) {
        double& best = scores.classes(q, of_set_[set]);
        best = std::max(best, scores.sets(q, set));
      }
    }
  }

 protected:
  std::vector<Index> of_set_;
  Index count_;
};

class Vote final : public NearestSet {
 public:
  Vote(const Classes& classes, Index voters) : NearestSet(classes), voters_(voters) {}

  void score(Scores& scores) const override {
    NearestSet::score(scores);
    scores.votes = scores.classes.cwiseMax(0);
    for (Index q = 0; q < scores.sets.rows(); ++q) {
      scores.votes.row(q) /= 2 * std::max(scores.votes.row(q).maxCoeff(), 1e-300);
      rank_best(scores.sets.row(q), voters_, scores.order);
      for (Index i = 0; i < voters_; ++i) scores.votes(q, of_set_[scores.order[i]]) += 1;
    }
  }

 private:
  Index voters_;
};

}  // namespace

std::unique_ptr<const Head> nearest_neighbors(const Classes& classes, Index k) {
  require(k <= length(classes.of_set), "n_neighbors is ", k, " but there are only ",
          classes.of_set.size(), " training sets");
  if (k == 1) return std::make_unique<NearestSet>(classes);
  return std::make_unique<Vote>(classes, k);
}

void rank_best(const Eigen::Ref<const RowVector>& scores, Index k, std::vector<Index>& order) {
  order.resize(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort(order.begin(), order.begin() + k, order.end(), [&](Index a, Index b) {
    return scores[a] > scores[b] || (scores[a] == scores[b] && a < b);
  });
}

}  // namespace softspan
