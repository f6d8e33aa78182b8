#include "views/patch_view.hpp"

#include "linalg/products.hpp"
#include "linalg/strays.hpp"

namespace softspan {
namespace {

constexpr Index hot_share = 8;     // one patch in so many meets the subspaces,
constexpr Index best_share = 64;   // and one in so many makes a class's score
constexpr double box_level = 0.6;  // of the way from the median heat to the peak

Index fact_of(const PatchRow& layout, const float* row, PatchRow::Fact which) {
  return static_cast<Index>(
      std::clamp(real(row[layout.place_of(which)]), 0.0, real(limits::image_pixels)));
}

// A close-up's heat, laid over its part of the frame, and its region's box.
Sighting in_frame(const RowVector& heat, const PatchRow& layout, const float* row) {
  const auto fact = [&](PatchRow::Fact which) { return fact_of(layout, row, which); };
  const Box box{fact(PatchRow::box_x), fact(PatchRow::box_y), fact(PatchRow::box_width),
                fact(PatchRow::box_height)};
  const Box crop = around(box, fact(PatchRow::width), fact(PatchRow::height));
  Matrix map = Matrix::Constant(layout.rows, layout.cols, heat.minCoeff());
  // Each cell takes the hottest of the crop's patches whose middles it holds.
  const auto cell = [](Index patch, Index cells, Index start, Index extent, Index side) {
    return std::min((2 * start * cells + (2 * patch + 1) * extent) / (2 * std::max<Index>(side, 1)),
                    cells - 1);
  };
  for (Index i = 0; i < heat.size(); ++i) {
    double& value =
        map(cell(i / layout.cols, layout.rows, crop.y, crop.height, fact(PatchRow::height)),
            cell(i % layout.cols, layout.cols, crop.x, crop.width, fact(PatchRow::width)));
    value = std::max(value, heat[i]);
  }
  return {to_table<float>(map), box};
}

// The hot patches that are joined to the hottest, in the pixels of the row's frame.
Box box_of(const RowVector& heat, const PatchRow& layout, const float* row) {
  const auto fact = [&](PatchRow::Fact which) { return fact_of(layout, row, which); };
  std::vector<Index> found(1);
  const double middle = quantile(heat, 0.5);
  const double level = middle + box_level * (heat.maxCoeff(found.data()) - middle);
  std::vector<bool> taken(heat.size());
  taken[found[0]] = true;
  Eigen::Array2i low(layout.cols, layout.rows);
  Eigen::Array2i high(0, 0);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const Eigen::Array2i at(found[i] % layout.cols, found[i] / layout.cols);
    low = low.min(at);
    high = high.max(at + 1);
    for (const auto& [x, y] : {std::pair(at[0] - 1, at[1]),
                               {at[0] + 1, at[1]},
                               {at[0], at[1] - 1},
                               {at[0], at[1] + 1}}) {
      const Index next = y * layout.cols + x;
      if (x < 0 || y < 0 || x >= layout.cols || y >= layout.rows || taken[next] ||
          heat[next] < level)
        continue;
      taken[next] = true;
      found.push_back(next);
    }
  }
  const Index x = low[0] * fact(PatchRow::width) / layout.cols;
  const Index y = low[1] * fact(PatchRow::height) / layout.rows;
  return {x, y, (high[0] * fact(PatchRow::width) + layout.cols - 1) / layout.cols - x,
          (high[1] * fact(PatchRow::height) + layout.rows - 1) / layout.rows - y};
}

// Scores one frame after another, for one thread.
class Looks final : public Guide {
 public:
  explicit Looks(std::shared_ptr<const PatchView> view)
      : owner_(std::move(view)), view_(*owner_), layout_(view_.layout) {}

  // Whitens the patches, and finds their heat under every class.
  void take(const Eigen::Ref<const MatrixOf<float>>& patches) {
    raw_.assign(patches);
    multiply_lower(raw_, view_.white, white_, {});
    normalize_rows(white_.view());
    multiply(white_, view_.locators, heat_);
  }
  void take_first(const float* row) {
    take(MatrixOf<float>::Map(row + layout_.first(), layout_.patches(), layout_.depth));
  }
  RowVector heat(Index class_index) const {
    return heat_.view().col(class_index).transpose().cast<double>();
  }
  RowVector mean_patch() const { return white_.view().colwise().mean().cast<double>(); }

  // Returns by how much an empty place explains the frame better than any class does.
  double score(const float* row, Eigen::Ref<RowVector> classes) {
    take_first(row);
    const bool close_up = row[layout_.place_of(PatchRow::close_up)] != 0;
    classes = energies(close_up ? row + layout_.inside() : nullptr);
    const double emptiness = emptiness_of(classes);
    const auto second =
        MatrixOf<float>::Map(row + layout_.second(), layout_.more_patches(), layout_.depth);
    if (!second.row(0).isZero(0)) {
      take(second);
      classes = classes.cwiseMax(energies(nullptr));
    }
    classes += view_.bias;
    return emptiness;
  }

  std::optional<Box> find(const float* row) override {
    take_first(row);
    if (view_.place_means.count() > 0 && emptiness_of(energies(nullptr)) > 0) return {};
    Index patch = 0;
    Index hottest = 0;
    heat_.view().maxCoeff(&patch, &hottest);
    return box_of(heat(hottest), layout_, row);
  }

  std::vector<Index> likeliest(const MatrixOf<float>& patches, Index count) override {
    take(patches);
    rank_hot(nullptr, count);
    return order_;
  }

 private:
  Index best_count() const {
    return std::min(std::max<Index>(layout_.patches() / best_share, 2), length(order_));
  }

  void rank_hot(const float* inside, Index count) {
    RowVector peaks = heat_.view().rowwise().maxCoeff().transpose().cast<double>();
    Index allowed = peaks.size();
    for (Index i = 0; inside != nullptr && i < peaks.size(); ++i) {
      if (inside[i] == 0) peaks[i] = -2, --allowed;
    }
    count = std::clamp<Index>(allowed, 1, count);
    rank_best(peaks, count, order_);
    order_.resize(count);
  }

  // Each class's mean over its best patches of |B z|^2, which is Eq. 14 for a single vector.
  RowVector energies(const float* inside) {
    rank_hot(inside, layout_.patches() / hot_share);
    hot_.assign(white_.view()(order_, Eigen::all));
    multiply(hot_, view_.bases, products_);
    energies_.resize(view_.locators.count(), hot_.rows());
    for (Index i = 0; i < hot_.rows(); ++i)
      energies_.col(i) = MatrixOf<float>::Map(products_.row(i), energies_.rows(), PatchView::rank)
                             .rowwise()
                             .squaredNorm()
                             .cast<double>();
    return RowVector::NullaryExpr(energies_.rows(), [&](Index c) {
      rank_best(energies_.row(c), best_count(), best_);
      best_.resize(best_count());
      return energies_(c, best_).mean();
    });
  }

  // The best class's best patches, against their nearest in the most similar empty frame.
  double emptiness_of(const RowVector& classes) {
    if (view_.place_means.count() == 0) return -1;
    Index winner = 0;
    const double score = classes.maxCoeff(&winner);
    rank_best(energies_.row(winner), best_count(), best_);
    best_.resize(best_count());
    normalize_rows(raw_.view());
    multiply(Padded<float>(raw_.view().colwise().mean()), view_.place_means, products_);
    Index place = 0;
    products_.view().row(0).maxCoeff(&place);
    MatrixOf<float> patches =
        view_.place_patches.middleRows(place * layout_.patches(), layout_.patches()).cast<float>();
    normalize_rows(patches);
    double explained = 0;
    for (const Index i : best_)
      explained += std::pow((patches * hot_.view().row(i).transpose()).maxCoeff(), 2);
    return explained / real(best_.size()) - score;
  }

  std::shared_ptr<const PatchView> owner_;
  const PatchView& view_;
  const PatchRow& layout_;
  Padded<float> raw_;
  Padded<float> white_;
  Padded<float> heat_;
  Padded<float> hot_;
  Padded<float> products_;
  Matrix energies_;  // (classes, hot patches)
  std::vector<Index> order_;
  std::vector<Index> best_;
};

// A frame's class scores, then its emptiness, then 1; all zeros for a blank one. Sums of these
// pool.
class Tallier {
 public:
  Tallier(const InputSpec& spec, const std::shared_ptr<const PatchView>& view)
      : reader(spec), looks(view), wide_(spec.length), classes_(view->locators.count()) {}

  const float* read(Index frame) {
    if (reader.read(frame, wide_.data()) == 0) return nullptr;
    row_ = wide_.cwiseMax(-1e9).cwiseMin(1e9).cast<float>();
    return row_.data();
  }
  RowVector tally(Index frame) {
    RowVector found = RowVector::Zero(classes_ + 2);
    if (const float* row = read(frame)) found.tail(2) << looks.score(row, found.head(classes_)), 1;
    return found;
  }

  SetReader reader;
  Looks looks;

 private:
  RowVector wide_;
  Eigen::RowVectorXf row_;
  Index classes_;
};

class PatchMatcher final : public Matcher {
 public:
  PatchMatcher(InputSpec spec, const Classes& classes, PatchView view)
      : spec_(std::move(spec)),
        of_set_(classes.of_set),
        view_(std::make_shared<const PatchView>(std::move(view))) {
    spec_.extractor =
        spec_.extractor->guided([view = view_] { return std::make_unique<Looks>(view); });
  }

  void finish(const Matrix& tallies, Scores& out) const {
    const Index classes = view_->locators.count();
    const Eigen::ArrayXd frames = tallies.col(classes + 1);
    out.classes = tallies.leftCols(classes).array().colwise() / frames.max(1.0);
    out.emptiness = tallies.col(classes);
    out.scales = frames.min(1.0);
    out.sets = out.classes(Eigen::all, of_set_);
  }

  Scorer scorer() const override {
    return [this, tallier = std::make_shared<Tallier>(spec_, view_)](
               const InputSet* sets, Index count, Request, Scores& out, const Job& job) {
      Matrix tallies = Matrix::Zero(count, view_->locators.count() + 2);
      for (Index q = 0; q < count; ++q) {
        tallier->reader.open(sets[q]);
        for (Index i = 0; i < sets[q].size(); ++i) {
          job.poll();
          tallies.row(q) += tallier->tally(sets[q].frame(i));
        }
        tallier->reader.require_signal();
      }
      finish(tallies, out);
    };
  }

  class Window final : public WindowScorer {
   public:
    Window(const PatchMatcher& matcher, Index frames)
        : matcher_(matcher),
          tallier_(InputSpec::vectors(matcher.spec_.length), matcher.view_),
          tallies_(frames, matcher.view_->locators.count() + 2) {}
    void replace(const Frames& window, Index slot) override {
      tallier_.reader.open({window});
      tallies_.row(newest_ = slot) = tallier_.tally(slot);
    }
    void score(const Frames& window, Scores& out) override {
      matcher_.finish(tallies_.topRows(window.count).colwise().sum(), out);
    }
    void score_views(const Frames& window, const std::vector<Index>& views, Scores& out) override {
      Matrix sum = Matrix::Zero(1, tallies_.cols());
      for (const Index view : views) sum += tallies_.row((newest_ + 1 + view) % window.count);
      matcher_.finish(sum, out);
    }

   private:
    const PatchMatcher& matcher_;
    Tallier tallier_;
    Matrix tallies_;
    Index newest_ = 0;
  };
  std::unique_ptr<WindowScorer> window(Index frames) const override {
    return std::make_unique<Window>(*this, frames);
  }

  // The cosine of the sets' mean whitened patches.
  double compare(const Frames& first, const Frames& second, const Job& job) const override {
    Tallier tallier(spec_, view_);
    Matrix means = Matrix::Zero(2, view_->layout.depth);
    for (const InputSet& set : InputSet::list(Sets{first, second})) {
      tallier.reader.open(set);
      for (Index i = 0; i < set.frames.count; ++i) {
        job.poll();
        const float* const row = tallier.read(i);
        if (row == nullptr) continue;
        tallier.looks.take_first(row);
        means.row(set.number.value()) += tallier.looks.mean_patch();
      }
      tallier.reader.require_signal();
    }
    return std::min(means.row(0).normalized().dot(means.row(1).normalized()), 1.0);
  }

  std::vector<Sighting> locate(const double* frame,
                               const std::vector<Index>& classes) const override {
    const PatchRow& layout = view_->layout;
    const Eigen::RowVectorXf row =
        RowVector::Map(frame, layout.length()).cwiseMax(-1e9).cwiseMin(1e9).cast<float>();
    Looks looks(view_);
    looks.take_first(row.data());
    std::vector<Sighting> found;
    for (const Index c : classes) {
      const RowVector heat = looks.heat(c);
      if (row[layout.place_of(PatchRow::close_up)] != 0) {
        found.push_back(in_frame(heat, layout, row.data()));
        continue;
      }
      found.push_back(
          {to_table<float>(heat.reshaped<Eigen::RowMajor>(layout.rows, layout.cols)),
           row.isZero(0) ? std::nullopt : std::optional(box_of(heat, layout, row.data()))});
    }
    return found;
  }

  std::shared_ptr<const Extractor> extractor() const override { return spec_.extractor; }
  Pooling pools() const override { return Pooling::mean; }
  double work(double frames) const override {
    const PatchRow& layout = view_->layout;
    return frames *
           real(layout.patches() * layout.depth * (layout.depth + 4 * view_->locators.count()));
  }
  double bytes() const override { return 0; }  // a frame's own patches outweigh it
  void describe(Summary& summary) const override { summary.dimensions = view_->layout.depth; }
  void write(ArchiveWriter& archive) const override {
    archive.add_vectors("patches.white", view_->white);
    archive.add_vectors("patches.locators", view_->locators);
    archive.add_vectors("patches.bases", view_->bases);
    archive.add("patches.bias", view_->bias);
    if (view_->place_means.count() == 0) return;
    archive.add_vectors("places.means", view_->place_means);
    archive.add("places.patches", view_->place_patches);
  }

 private:
  InputSpec spec_;
  std::vector<Index> of_set_;
  std::shared_ptr<const PatchView> view_;
};

}  // namespace

void normalize_rows(Eigen::Ref<MatrixOf<float>> rows) {
  for (auto row : rows.rowwise()) row.normalize();
}

PatchView PatchView::read(const ArchiveReader& archive, const PatchRow& layout, Index classes) {
  const auto vectors = [&](const char* name, Index count) {
    return Packed(archive.matrix<float>(name, count, layout.depth));
  };
  PatchView view{layout,
                 vectors("patches.white", layout.depth),
                 vectors("patches.locators", classes),
                 vectors("patches.bases", classes * rank),
                 archive.matrix<double>("patches.bias", 1, classes),
                 {},
                 {}};
  if (!archive.has("places.means")) return view;
  view.place_means = vectors("places.means", ArchiveReader::any);
  view.place_patches = archive.matrix<std::int8_t>(
      "places.patches", view.place_means.count() * layout.patches(), layout.depth);
  return view;
}

std::shared_ptr<const Matcher> match_patches(const InputSpec& spec, const Classes& classes,
                                             PatchView view) {
  return std::make_shared<PatchMatcher>(spec, classes, std::move(view));
}

}  // namespace softspan
