// Auto on a network's patches: pick out each object's own, whiten them, and give each class one
// soft subspace (Eq. 15). docs/networks.md gives the steps.
#include "linalg/dense.hpp"
#include "linalg/strays.hpp"
#include "methods/automatic.hpp"
#include "methods/reduction.hpp"
#include "views/basis.hpp"
#include "views/patch_view.hpp"

namespace softspan {
namespace {

constexpr Index own_frames = 4;    // of its set, in which an object's patch should recur
constexpr Index rival_frames = 8;  // of other classes, in which it should not;
constexpr Index rival_rank = 3;    // some may be of a look-alike
constexpr Index place_frames = 4;  // nor in the nearest of the background
constexpr Index most_places = 256;
constexpr Index whitening_frames = 1024;
constexpr double centre_width =
    5.0 / 16;                        // of the frame: a lone picture's object is taken to lie there
constexpr double patch_ridge = 0.5;  // in mean eigenvalues
constexpr Index full_weight = 6;     // m
constexpr double patch_sharpness = 30;
// A set is stuck where its patches recur this well, and that much better than elsewhere.
constexpr float still = 0.8F;
constexpr float unseen = 0.2F;
constexpr double stuck_share = 0.6;

using Patches = MatrixOf<float>;

// One frame of a kept set.
class Shot {
 public:
  Shot(const KeptSet& set, Index frame, const PatchRow& layout)
      : set_(&set), frame_(frame), layout_(&layout) {}

  Eigen::RowVectorXf values(Index first, Index count) const {
    return (set_->origin.segment(first, count) +
            set_->rows.row(frame_).segment(first, count).cast<double>() *
                std::exp2(set_->log_scale))
        .cwiseMax(-1e9)
        .cwiseMin(1e9)
        .cast<float>();
  }
  float fact(PatchRow::Fact which) const { return values(layout_->place_of(which), 1)[0]; }
  /// At unit length.
  Patches patches(bool second = false) const {
    const Index count = second ? layout_->more_patches() : layout_->patches();
    Patches found = values(second ? layout_->second() : layout_->first(), count * layout_->depth)
                        .reshaped<Eigen::RowMajor>(count, layout_->depth);
    normalize_rows(found);
    return found;
  }
  Eigen::RowVectorXf inside() const { return values(layout_->inside(), layout_->patches()); }

 private:
  const KeptSet* set_;
  Index frame_;
  const PatchRow* layout_;
};
using Shots = std::vector<Shot>;

Shots shots_of(const KeptSet& set, const PatchRow& layout) {
  Shots shots;
  for (Index frame = 0; frame < set.rows.rows(); ++frame) {
    if (const Shot shot(set, frame, layout); shot.fact(PatchRow::width) > 0) shots.push_back(shot);
  }
  return shots;
}

// Each patch's greatest cosine in another frame.
Eigen::ArrayXf best_match(const Patches& patches, const Patches& other, const Job& job) {
  return single_row_products(patches, other, job).rowwise().maxCoeff();
}

// How well a frame's patches recur in its set. A lone picture has only its middle to go by.
Eigen::ArrayXf recurrence(const Shots& set, Index frame, const Patches& patches,
                          const PatchRow& layout, const Job& job) {
  std::vector<Index> alike;
  for (Index i = 0; i < length(set); ++i) {
    if (set[i].fact(PatchRow::turns) == set[frame].fact(PatchRow::turns)) alike.push_back(i);
  }
  const Index count = std::min(own_frames, length(alike));
  if (count == 1) {
    return Eigen::ArrayXf::NullaryExpr(layout.patches(), [&](Index i) {
      const Index row = i / layout.cols;
      const double distance = std::hypot((real(row) + 0.5) / real(layout.rows) - 0.5,
                                         (real(i % layout.cols) + 0.5) / real(layout.cols) - 0.5);
      return static_cast<float>(std::exp(-std::pow(distance / centre_width, 2) / 2));
    });
  }
  Eigen::ArrayXf sum = Eigen::ArrayXf::Zero(layout.patches());
  float others = 0;
  for (Index i = 0; i < count; ++i) {
    const Index other = alike[(2 * i * (length(alike) - 1) + count - 1) / (2 * (count - 1))];
    if (other != frame) sum += best_match(patches, set[other].patches(), job), ++others;
  }
  return sum / others;
}

// The frames in which an object's patches should not be found.
struct Elsewhere {
  std::vector<Patches> rivals;
  std::vector<Patches> places;

  Eigen::ArrayXf match(const Patches& patches, const Job& job) const {
    Eigen::ArrayXf found = Eigen::ArrayXf::Zero(patches.rows());
    MatrixOf<float> best(patches.rows(), length(rivals));
    for (Index i = 0; i < best.cols(); ++i) best.col(i) = best_match(patches, rivals[i], job);
    for (Index i = 0; !rivals.empty() && i < best.rows(); ++i) {
      float* const row = best.row(i).data();
      std::nth_element(row, row + rival_rank - 1, row + best.cols(), std::greater<>());
      found[i] = row[rival_rank - 1];
    }
    for (const Patches& place : places) found = found.max(best_match(patches, place, job));
    return found;
  }
};

// What a class's whitened patches add up to.
struct Sums {
  Matrix scatter;
  Eigen::RowVectorXf locator;

  void add(const Patches& patches, const Eigen::ArrayXf& chosen, bool locates, const Patches& white,
           const Job& job) {
    std::vector<Index> rows;
    for (Index i = 0; i < chosen.size(); ++i) {
      if (chosen[i] > 0) rows.push_back(i);
    }
    if (rows.empty()) return;
    Patches whitened = single_row_products(patches(rows, Eigen::all), white, job);
    normalize_rows(whitened);
    scatter += scatter_of(whitened, job);
    if (locates) locator += whitened.colwise().sum();
  }
};

class Teacher {
 public:
  explicit Teacher(const Training& training)
      : training_(training), layout_(*training.spec.extractor->patches()) {
    for (Index set = 0; set < length(training.sets); ++set) {
      sets_.push_back(shots_of(*training.sets[set], layout_));
      require(!sets_.back().empty(), "set ", set, " holds no frame that the network has seen");
      for (const Shot& shot : sets_.back())
        all_.push_back(shot), owners_.push_back(training.classes.of_set[set]);
    }
    Shots empty;
    for (const auto& set : training.background) {
      for (const Shot& shot : shots_of(*set, layout_)) empty.push_back(shot);
    }
    for (const Index i : spaced(length(empty), most_places)) places_.push_back(empty[i]);
    place_means_.resize(length(places_), layout_.depth);
    for (Index i = 0; i < length(places_); ++i)
      place_means_.row(i) = places_[i].patches().colwise().mean().normalized();
  }

  PatchView teach() {
    const Job& job = training_.job;
    const Index classes = training_.classes.count();
    job.stage("whitening");
    whiten();
    Chance chance;
    rivals_.resize(sets_.size());
    for (Index set = 0; classes > 1 && set < length(sets_); ++set) {
      while (length(rivals_[set]) < rival_frames) {
        const Index shot = chance.below(length(all_));
        if (owners_[shot] != training_.classes.of_set[set]) rivals_[set].push_back(all_[shot]);
      }
    }
    stuck_.assign(sets_.size(), -1);
    Patches locators(classes, layout_.depth);
    Patches bases = Patches::Zero(classes * PatchView::rank, layout_.depth);
    job.stage("finding objects");
    job.for_each(classes, real(rival_frames * layout_.patches() * layout_.length()),
                 [&](Index c, int, const Job& inner) {
                   Sums sums{Matrix::Zero(layout_.depth, layout_.depth),
                             Eigen::RowVectorXf::Zero(layout_.depth)};
                   for (const Index set : training_.classes.members[c])
                     add_object(set, sums, inner);
                   locators.row(c) = sums.locator.normalized();
                   const auto [values, vectors] = leading_eigenpairs(
                       sums.scatter, std::min(PatchView::rank, layout_.depth), 1e-4, inner);
                   for (Index i = 0; i < values.size(); ++i)
                     bases.row(c * PatchView::rank + i) =
                         (Weights{Weighting::singular, full_weight}.of(values, i) * vectors.row(i))
                             .cast<float>();
                 });
    stuck_.erase(std::remove(stuck_.begin(), stuck_.end(), -1), stuck_.end());
    training_.findings.confounded =
        !stuck_.empty() && quantile(Vector::Map(stuck_.data(), length(stuck_)), 0.5) > stuck_share;
    return {layout_, Packed(white_),       Packed(locators), Packed(bases),
            {},      Packed(place_means_), place_patches()};
  }

 private:
  // By the second moment of all the patches, which weakens what every picture has.
  void whiten() {
    Shots shots = places_;
    for (const Index i : spaced(length(all_), whitening_frames)) shots.push_back(all_[i]);
    Matrix moment = Matrix::Zero(layout_.depth, layout_.depth);
    training_.job.for_each(length(shots), 0, [&](Index i, int, const Job& job) {
      moment += scatter_of(shots[i].patches(), job);
    });
    moment /= real(length(shots) * layout_.patches());
    moment.diagonal().array() += patch_ridge / real(layout_.depth);
    white_ = inverse_cholesky(std::move(moment)).cast<float>();
  }

  Elsewhere elsewhere_for(Index set) const {
    Elsewhere elsewhere;
    for (const Shot& shot : rivals_[set]) elsewhere.rivals.push_back(shot.patches());
    if (places_.empty()) return elsewhere;
    Eigen::RowVectorXf mean = Eigen::RowVectorXf::Zero(layout_.depth);
    for (const Shot& shot : sets_[set]) mean += shot.patches().colwise().mean();
    std::vector<Index> order;
    const Index count = std::min(place_frames, length(places_));
    rank_best((place_means_ * mean.transpose()).transpose().cast<double>(), count, order);
    for (Index i = 0; i < count; ++i) elsewhere.places.push_back(places_[order[i]].patches());
    return elsewhere;
  }

  // The patches in a frame's region, or else those that recur in the set and not elsewhere.
  void add_object(Index set, Sums& sums, const Job& job) {
    const Shots& shots = sets_[set];
    std::optional<Elsewhere> elsewhere;
    std::vector<double> stuck;
    for (Index frame = 0; frame < length(shots); ++frame) {
      job.poll();
      const Patches patches = shots[frame].patches();
      if (const Eigen::ArrayXf inside = shots[frame].inside(); (inside > 0).any()) {
        sums.add(patches, inside, true, white_, job);
        const Patches close = shots[frame].patches(true);
        sums.add(close, close.rowwise().squaredNorm(), false, white_, job);
        continue;
      }
      if (!elsewhere) elsewhere = elsewhere_for(set);
      const Eigen::ArrayXf recurs = recurrence(shots, frame, patches, layout_, job);
      const Eigen::ArrayXf evidence = recurs - elsewhere->match(patches, job);
      sums.add(patches, (evidence >= (evidence.minCoeff() + evidence.maxCoeff()) / 2).cast<float>(),
               true, white_, job);
      stuck.push_back((recurs > still && evidence > unseen).cast<double>().mean());
    }
    if (!stuck.empty()) stuck_[set] = Vector::Map(stuck.data(), length(stuck)).mean();
  }

  MatrixOf<std::int8_t> place_patches() const {
    MatrixOf<std::int8_t> all(length(places_) * layout_.patches(), layout_.depth);
    for (Index i = 0; i < length(places_); ++i) {
      const Patches whitened = single_row_products(places_[i].patches(), white_, training_.job);
      const Eigen::ArrayXf peaks = whitened.cwiseAbs().rowwise().maxCoeff().cwiseMax(1e-30F);
      all.middleRows(i * layout_.patches(), layout_.patches()) =
          (whitened.array().colwise() * (127 / peaks)).rint().cast<std::int8_t>();
    }
    return all;
  }

  const Training& training_;
  const PatchRow& layout_;
  std::vector<Shots> sets_;
  std::vector<Shots> rivals_;
  Shots all_;
  std::vector<Index> owners_;
  Shots places_;
  Patches place_means_;
  Patches white_;
  std::vector<double> stuck_;  // of each set; -1 if all its frames have regions
};

}  // namespace

Trained train_on_patches(const Training& training) {
  require(training.options.lags == 0,
          "lags are for one vector a frame, not for a network's patches");
  PatchView view = Teacher(training).teach();
  // A class's number of sets gives it no advantage here, so "balanced" has nothing to undo.
  view.bias = class_weights(training, RowVector::Ones(training.classes.count())).array().log() /
              patch_sharpness;
  training.findings.sharpness = patch_sharpness;
  return match_patches(training.spec, training.classes, std::move(view));
}

}  // namespace softspan
