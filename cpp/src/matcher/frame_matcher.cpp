#include "matcher/frame_matcher.hpp"

#include "linalg/products.hpp"

namespace softspan {
namespace {

constexpr Index batch_frames = 96;
constexpr Index chunk_panels = 24;
constexpr float lowest = std::numeric_limits<float>::lowest();

}  // namespace

// Scores a batch of frames, of any sets, against every training set and class.
class FrameMatcher::Worker {
 public:
  explicit Worker(const FrameMatcher& matcher)
      : reader(matcher.spec_, false), matcher_(matcher), frame_(matcher.spec_.length) {}

  void begin(Index frames) { side_.points.resize(frames, frame_.size()); }

  void put(Index row, Index frame, const RowVector& origin) {
    reader.read(frame, frame_.data());
    const double energy =
        simd::kernels().narrow(frame_.data(), origin.data(), matcher_.centring_.scale,
                               frame_.size(), side_.points.row(row));
    require(energy < 1e24, "frame ", frame,
            " of a set is over 1e12 times farther out than the training frames");
  }

  void score(const DifferenceModel::Reference& reference, const std::vector<Index>& starts,
             const Job& job) {
    const DifferenceModel& model = *matcher_.model_;
    model.prepare(side_, job);
    const Index rows = side_.points.rows();
    if (length(scratch_) < job.threads()) scratch_.resize(job.threads());
    for (Part& part : scratch_) {
      part.best.resize(rows, length(starts) - 1);
      part.best.view().setConstant(lowest);
    }
    const double work = matcher_.work(static_cast<double>(std::max<Index>(rows, 8))) /
                        static_cast<double>(matcher_.reference_.points.panels());
    job.for_ranges(reference.points.panels(), chunk_panels, work,
                   [&](Index first, Index panels, int worker) {
                     score_chunk(reference, starts, first, panels, scratch_[worker]);
                   });
    for (Index i = 1; i < length(scratch_); ++i) {
      scratch_[0].best.view() = scratch_[0].best.view().cwiseMax(scratch_[i].best.view());
    }
  }

  // Adds a frame's best score in each set, and in each class if asked, times `share`.
  void pool(Index row, double share, double* sets, double* classes) const {
    const double offset =
        matcher_.model_->offset(side_.points.view().row(row).cast<double>().squaredNorm());
    const Block<float>& best = scratch_[0].best;
    const float* scores = best.row(row);
    for (Index set = 0; set < best.cols(); ++set) sets[set] += share * (scores[set] + offset);
    for (Index c = 0; classes != nullptr && c < matcher_.classes_.count(); ++c) {
      float top = lowest;
      for (const Index set : matcher_.classes_.members[c]) top = std::max(top, scores[set]);
      classes[c] += share * (top + offset);
    }
  }

  SetReader reader;

 private:
  struct Part {
    DifferenceModel::Scratch model;
    Block<float> best;  // (frames, sets)
    std::vector<Index> bounds;
    std::vector<float> found;
  };

  void score_chunk(const DifferenceModel::Reference& reference, const std::vector<Index>& starts,
                   Index first, Index panels, Part& part) const {
    Block<float>& scores = part.model.scores;
    scores.resize(side_.points.rows(), panels * Packed::lanes);
    products<float>().multiply(side_.points.left(), reference.points.right(first), scores.out(),
                               scores.rows(), side_.points.cols(), panels, false);
    matcher_.model_->finish(side_, reference, first, part.model);

    const Index begin = first * Packed::lanes;
    const Index end = std::min(begin + scores.cols(), starts.back());
    const auto next = std::upper_bound(starts.begin(), starts.end(), begin);
    part.bounds.assign(1, 0);
    for (auto start = next; *start < end; ++start) part.bounds.push_back(*start - begin);
    part.bounds.push_back(end - begin);
    const Index sets = length(part.bounds) - 1;
    part.found.resize(sets);
    for (Index row = 0; row < scores.rows(); ++row) {
      simd::kernels().segment_max(scores.row(row), reference.shifts.row(0) + begin,
                                  part.bounds.data(), sets, part.found.data());
      auto best = part.best.view().row(row).segment(next - starts.begin() - 1, sets);
      best = best.cwiseMax(Eigen::Map<const Eigen::RowVectorXf>(part.found.data(), sets));
    }
  }

  const FrameMatcher& matcher_;
  RowVector frame_;
  DifferenceModel::Side side_;
  std::vector<Part> scratch_;
};

class FrameMatcher::SetScorer final : public Scorer {
 public:
  explicit SetScorer(const FrameMatcher& matcher) : matcher_(matcher), worker_(matcher) {}

  void score(const Source* sets, Index count, Request, Scores& out, const Job& job) override {
    out.sets.reset(count, length(matcher_.classes_.of_set));
    out.classes.reset(count, matcher_.classes_.count());
    out.scales.assign(count, 1);
    Index left = 0;
    for (Index q = 0; q < count; ++q) {
      worker_.reader.check(sets[q]);
      left += sets[q].frames.count;
    }
    for (Index q = 0, frame = 0; left > 0; left -= length(owners_)) {
      owners_.resize(std::min(left, batch_frames));
      worker_.begin(length(owners_));
      for (Index row = 0; row < length(owners_); ++row) {
        if (frame == 0) worker_.reader.open(sets[q]);
        worker_.put(row, frame, matcher_.centring_.origin);
        owners_[row] = q;
        if (++frame < sets[q].frames.count) continue;
        worker_.reader.require_signal();
        frame = 0;
        ++q;
      }
      worker_.score(matcher_.reference_, matcher_.starts_, job);
      for (Index row = 0; row < length(owners_); ++row) {
        const Index owner = owners_[row];
        worker_.pool(row, 1 / static_cast<double>(sets[owner].frames.count), out.sets.row(owner),
                     out.classes.row(owner));
      }
    }
  }

 private:
  const FrameMatcher& matcher_;
  Worker worker_;
  std::vector<Index> owners_;
};

class FrameMatcher::Window final : public WindowScorer {
 public:
  Window(const FrameMatcher& matcher, Index frames)
      : matcher_(matcher),
        worker_(matcher),
        sets_(frames, length(matcher.classes_.of_set)),
        classes_(frames, matcher.classes_.count()) {}

  void replace(const Frames& window, Index slot) override {
    worker_.reader.open({window, -1, true});
    worker_.begin(1);
    worker_.put(0, slot, matcher_.centring_.origin);
    worker_.score(matcher_.reference_, matcher_.starts_, {});
    sets_.row(slot).setZero();
    classes_.row(slot).setZero();
    worker_.pool(0, 1, sets_.row(slot).data(), classes_.row(slot).data());
  }

  void score(const Frames& window, Scores& out) override {
    out.sets.resize(1, sets_.cols());
    out.classes.resize(1, classes_.cols());
    out.sets.view() = sets_.topRows(window.count).colwise().mean();
    out.classes.view() = classes_.topRows(window.count).colwise().mean();
    out.scales.assign(1, 1);
  }

 private:
  const FrameMatcher& matcher_;
  Worker worker_;
  Matrix sets_;
  Matrix classes_;
};

FrameMatcher::FrameMatcher(InputSpec spec, Classes classes, Centring centring, bool kernel,
                           std::unique_ptr<const DifferenceModel> model,
                           const std::vector<const Record*>& sets, const Job& job)
    : spec_(std::move(spec)),
      classes_(std::move(classes)),
      centring_(std::move(centring)),
      kernel_(kernel),
      model_(std::move(model)),
      starts_{0} {
  for (const Record* set : sets) starts_.push_back(starts_.back() + set->rows.rows());
  const auto prepared = [&](const Matrix& frames) {
    DifferenceModel::Side side{Block<float>(frames), {}};
    model_->prepare(side, {});
    return side;
  };
  const DifferenceModel::Side sample = prepared(Matrix::Zero(1, spec_.length));
  reference_.points = Packed(starts_.back(), sample.points.cols());
  reference_.products = Packed(starts_.back(), sample.products.cols());
  job.for_each(length(sets), 200.0 * static_cast<double>(sets[0]->rows.size()),
               [&](Index set, int, const Job&) {
                 const DifferenceModel::Side side =
                     prepared(restore(*sets[set], centring_.origin, centring_.scale));
                 reference_.points.set(starts_[set], side.points.view());
                 reference_.products.set(starts_[set], side.products.view());
               });
  complete(reference_);
}

FrameMatcher::FrameMatcher(InputSpec spec, Classes classes, bool kernel,
                           std::unique_ptr<const DifferenceModel> model,
                           const ArchiveReader& archive)
    : spec_(std::move(spec)),
      classes_(std::move(classes)),
      centring_{archive.matrix<double>("origin", 1, spec_.length), archive.number("scale")},
      kernel_(kernel),
      model_(std::move(model)),
      starts_(archive.starts("gallery.starts", length(classes_.of_set))) {
  require_intact(std::adjacent_find(starts_.begin(), starts_.end()) == starts_.end(),
                 "a set is empty");
  DifferenceModel::Side sample{Block<float>(Matrix::Zero(1, spec_.length)), {}};
  model_->prepare(sample, {});
  reference_.points =
      Packed(archive.matrix<float>("gallery.points", starts_.back(), sample.points.cols()));
  reference_.products =
      Packed(archive.matrix<float>("gallery.products", starts_.back(), sample.products.cols()));
  complete(reference_);
}

void FrameMatcher::complete(DifferenceModel::Reference& reference) const {
  reference.norms = reference.points.squared_norms();
  reference.shifts.reset(1, reference.points.count());
  model_->complete(reference);
}

void FrameMatcher::write(ArchiveWriter& archive) const {
  archive.add("origin", centring_.origin);
  archive.add_number("scale", centring_.scale);
  archive.add_indices("gallery.starts", starts_);
  archive.add("gallery.points", reference_.points);
  archive.add("gallery.products", reference_.products);
  model_->write(archive);
}

std::unique_ptr<Scorer> FrameMatcher::scorer() const { return std::make_unique<SetScorer>(*this); }

std::unique_ptr<WindowScorer> FrameMatcher::window(Index frames) const {
  require_memory(16.0 * static_cast<double>(frames * length(starts_)), "the window",
                 "make it shorter");
  return std::make_unique<Window>(*this, frames);
}

double FrameMatcher::work(double frames) const {
  const double pair = static_cast<double>(reference_.points.depth()) + model_->pair_work() + 10;
  return frames * static_cast<double>(starts_.back()) * pair;
}

double FrameMatcher::bytes() const {
  return 4 * static_cast<double>(starts_.back() *
                                 (reference_.points.depth() + reference_.products.depth()));
}

void FrameMatcher::describe(Summary& summary) const {
  summary.dimensions = model_->components();
  if (kernel_) summary.gamma = centring_.scale * centring_.scale;
}

// Only the difference counts, so each is scored against a single training frame at the origin.
std::vector<double> FrameMatcher::score_pairs(const Frames& first, const Frames& second) const {
  Worker worker(*this);
  SetReader others(spec_, false);
  worker.reader.open({first, 0});
  others.open({second, 1});
  require(first.count == second.count, "pairs need as many frames on each side, not ", first.count,
          " and ", second.count);
  DifferenceModel::Reference origin{
      Packed(1, reference_.points.depth()), Packed(1, reference_.products.depth()), {}, {}};
  complete(origin);
  std::vector<double> scores(first.count);
  RowVector other(spec_.length);
  for (Index start = 0; start < first.count; start += batch_frames) {
    const Index count = std::min(batch_frames, first.count - start);
    worker.begin(count);
    for (Index i = 0; i < count; ++i) {
      others.read(start + i, other.data());
      worker.put(i, start + i, other);
    }
    worker.score(origin, {0, 1}, {});
    for (Index i = 0; i < count; ++i) worker.pool(i, 1, &scores[start + i], nullptr);
  }
  return scores;
}

}  // namespace softspan
