#include "views/difference_model.hpp"

namespace softspan {
namespace {

constexpr Index batch_frames = 96;
constexpr Index chunk_panels = 24;
constexpr double farthest = 1e9;         // a stray training frame is held within float32's range
constexpr double rough_distance = 1e-3;  // the share of its least that 16 bits may cost a frame
constexpr float lowest = std::numeric_limits<float>::lowest();

using Reference = DifferenceModel::Reference;

struct FrameMatcher final : Matcher {
  InputSpec spec;
  Classes classes;
  Centring centring;
  Differences model;
  std::vector<Index> starts = {0};  // of each set's frames
  Reference reference;

  FrameMatcher(InputSpec input, Classes of_sets, Centring map, Differences differences)
      : spec(std::move(input)),
        classes(std::move(of_sets)),
        centring(std::move(map)),
        model(std::move(differences)) {}

  DifferenceModel::Side prepared(const Matrix& frames) const {
    DifferenceModel::Side side{Padded<float>(frames), {}};
    model->prepare(side, {});
    return side;
  }
  Reference completed(Packed points, Packed products) const {
    Padded<float> norms = points.squared_norms();
    Padded<float> shifts(norms.view() * model->norm_weight);
    Shorts shorts =
        model->pair_work > 0 ? Shorts() : Shorts::where_faster(points, simd::longest_block, {});
    return {std::move(points), std::move(products), std::move(norms), std::move(shifts),
            std::move(shorts)};
  }

  Scorer scorer() const override;
  std::unique_ptr<WindowScorer> window(Index frames) const override;
  std::vector<double> score_pairs(const Frames& first, const Frames& second) const override;
  double compare(const Frames& first, const Frames& second, const Job& job) const override;
  Pooling pools() const override { return Pooling::mean; }
  double work(double frames) const override {
    const double pair = real(reference.points.depth()) + model->pair_work + cost::comparing;
    return frames * real(starts.back()) * pair;
  }
  double bytes() const override {
    return 4 * real(starts.back() * (reference.points.depth() + reference.products.depth()));
  }
  void describe(Summary& summary) const override {
    summary.dimensions = model->components;
    if (model->pair_work > 0) summary.gamma = centring.scale * centring.scale;
  }
  void write(ArchiveWriter& archive) const override {
    archive.add("origin", centring.origin);
    archive.add_number("scale", centring.scale);
    archive.add_indices("gallery.starts", starts);
    archive.add_vectors("gallery.points", reference.points);
    archive.add_vectors("gallery.products", reference.products);
    model->write(archive);
  }
};

// Scores a batch of frames, of any sets, against every training set and class.
class FrameBatch {
 public:
  FrameBatch(const FrameMatcher& matcher, const InputSpec& spec)
      : reader(spec), matcher_(matcher), frame_(spec.length) {}

  void begin(Index frames) { side_.points.resize(frames, frame_.size()); }

  void put(Index row, Index frame, const RowVector& origin) {
    reader.read(frame, frame_.data());
    const double energy =
        simd::kernels().narrow(frame_.data(), origin.data(), matcher_.centring.scale, frame_.size(),
                               side_.points.row(row));
    if (!(energy < 1e24))
      reader.refuse(frame, "is over 1e12 times farther out than the training frames");
  }

  void score(const Reference& reference, const std::vector<Index>& starts, const Job& job) {
    matcher_.model->prepare(side_, job);
    const Shorts& shorts = reference.shorts;
    if (!shorts.empty()) shorts.round(side_.points, rounded_);
    find_best(side_, reference, starts, !shorts.empty(), best_, job);
    if (shorts.empty()) return;

    doubted_.reserve(best_.rows());
    doubted_.clear();
    doubtful_.points.resize(best_.rows(), side_.points.cols());
    again_.resize(best_.rows(), best_.cols());
    for (Index row = 0; row < best_.rows(); ++row) {
      if (is_precise(row, shorts)) continue;
      doubtful_.points.view().row(length(doubted_)) = side_.points.view().row(row);
      doubted_.push_back(row);
    }
    if (doubted_.empty()) return;
    doubtful_.points.keep_rows(length(doubted_));
    find_best(doubtful_, reference, starts, false, again_, job);
    for (Index i = 0; i < again_.rows(); ++i) best_.view().row(doubted_[i]) = again_.view().row(i);
  }

  // Adds a frame's best score in each set, and in each class if asked, times `share`.
  void pool(Index row, double share, double* sets, double* classes) const {
    const double offset =
        matcher_.model->constant +
        matcher_.model->norm_weight * side_.points.view().row(row).cast<double>().squaredNorm();
    const float* scores = best_.row(row);
    for (Index set = 0; set < best_.cols(); ++set) sets[set] += share * (scores[set] + offset);
    for (Index c = 0; classes != nullptr && c < matcher_.classes.count(); ++c) {
      float top = lowest;
      for (const Index set : matcher_.classes.members[c]) top = std::max(top, scores[set]);
      classes[c] += share * (top + offset);
    }
  }

  SetReader reader;

 private:
  struct Part {
    DifferenceModel::Scratch model;
    Padded<float> best;  // (frames, sets)
    std::vector<Index> bounds;
  };

  // The nearest training frame is about as long as the query's, and sets the scale that matters.
  bool is_precise(Index row, const Shorts& shorts) const {
    const double square = side_.points.view().row(row).squaredNorm();
    const double distance = square / 2 - best_.view().row(row).maxCoeff();
    return 4 * std::sqrt(shorts.variance()) * square < rough_distance * distance;
  }

  void find_best(const DifferenceModel::Side& side, const Reference& reference,
                 const std::vector<Index>& starts, bool roughly, Padded<float>& best,
                 const Job& job) {
    const Index rows = side.points.rows();
    if (length(scratch_) < job.threads()) scratch_.resize(job.threads());
    for (Part& part : scratch_) {
      part.best.resize(rows, length(starts) - 1);
      part.best.view().setConstant(lowest);
    }
    const double work =
        matcher_.work(real(std::max<Index>(rows, 8))) / real(matcher_.reference.points.panels());
    job.for_ranges(reference.points.panels(), chunk_panels, work,
                   [&](Index first, Index panels, int worker) {
                     score_chunk(side, reference, starts, first, panels, roughly, scratch_[worker]);
                   });
    best.assign(scratch_[0].best.view());
    for (Index i = 1; i < length(scratch_); ++i)
      best.view() = best.view().cwiseMax(scratch_[i].best.view());
  }

  void score_chunk(const DifferenceModel::Side& side, const Reference& reference,
                   const std::vector<Index>& starts, Index first, Index panels, bool roughly,
                   Part& part) const {
    Padded<float>& scores = part.model.scores;
    if (roughly) {
      scores.resize(side.points.rows(), panels * Packed::lanes);
      reference.shorts.multiply(rounded_.left(), scores.rows(), first, panels, scores.out());
    } else {
      multiply(side.points, 0, side.points.rows(), reference.points.right(first), panels, scores);
    }
    matcher_.model->finish(side, reference, first, part.model);

    const Index begin = first * Packed::lanes;
    const Index end = std::min(begin + scores.cols(), starts.back());
    const auto next = std::upper_bound(starts.begin(), starts.end(), begin);
    part.bounds.assign(1, 0);
    for (auto start = next; *start < end; ++start) part.bounds.push_back(*start - begin);
    part.bounds.push_back(end - begin);
    const Index sets = length(part.bounds) - 1;

    for (Index row = 0; row < scores.rows(); ++row) {
      simd::kernels().segment_max(scores.row(row), reference.shifts.row(0) + begin,
                                  part.bounds.data(), sets,
                                  part.best.row(row) + (next - starts.begin() - 1));
    }
  }

  const FrameMatcher& matcher_;
  RowVector frame_;
  DifferenceModel::Side side_;
  Padded<std::int32_t> rounded_;
  Padded<float> best_;              // (frames, sets)
  std::vector<Index> doubted_;      // the rows that 16 bits are too rough for
  DifferenceModel::Side doubtful_;  // their points, which are all that a model with shorts reads
  Padded<float> again_;
  std::vector<Part> scratch_;
};

class FrameWindow final : public WindowScorer {
 public:
  FrameWindow(const FrameMatcher& matcher, Index frames)
      : matcher_(matcher),
        batch_(matcher, InputSpec::vectors(matcher.spec.length)),
        sets_(frames, length(matcher.classes.of_set)),
        classes_(frames, matcher.classes.count()) {}

  void replace(const Frames& window, Index slot) override {
    newest_ = slot;
    batch_.reader.open({window});
    batch_.begin(1);
    batch_.put(0, slot, matcher_.centring.origin);
    batch_.score(matcher_.reference, matcher_.starts, {});
    sets_.row(slot).setZero();
    classes_.row(slot).setZero();
    batch_.pool(0, 1, sets_.row(slot).data(), classes_.row(slot).data());
  }

  void score(const Frames& window, Scores& out) override {
    out.sets = sets_.topRows(window.count).colwise().mean();
    out.classes = classes_.topRows(window.count).colwise().mean();
    out.scales.setOnes(1);
  }

  void score_views(const Frames& window, const std::vector<Index>& views, Scores& out) override {
    out.sets.setZero(1, sets_.cols());
    out.classes.setZero(1, classes_.cols());
    for (const Index view : views) {
      const Index slot = (newest_ + 1 + view) % window.count;
      out.sets += sets_.row(slot) / real(views.size());
      out.classes += classes_.row(slot) / real(views.size());
    }
    out.scales.setOnes(1);
  }

 private:
  const FrameMatcher& matcher_;
  FrameBatch batch_;
  Matrix sets_;
  Matrix classes_;
  Index newest_ = 0;
};

Scorer FrameMatcher::scorer() const {
  return [this, batch = std::make_shared<FrameBatch>(*this, spec)](
             const InputSet* sets, Index count, Request, Scores& out, const Job& job) {
    out.sets.setZero(count, length(classes.of_set));
    out.classes.setZero(count, classes.count());
    out.scales.setOnes(count);
    Index left = 0;
    for (Index q = 0; q < count; ++q) left += sets[q].frames.count;
    std::vector<Index> owners;
    for (Index q = 0, frame = 0; left > 0; left -= length(owners)) {
      owners.resize(std::min(left, batch_frames));
      batch->begin(length(owners));
      for (Index row = 0; row < length(owners); ++row) {
        if (frame == 0) batch->reader.open(sets[q]);
        batch->put(row, frame, centring.origin);
        owners[row] = q;
        if (++frame < sets[q].frames.count) continue;
        batch->reader.require_signal();
        frame = 0;
        ++q;
      }
      batch->score(reference, starts, job);
      for (Index row = 0; row < length(owners); ++row) {
        const Index owner = owners[row];
        batch->pool(row, 1 / real(sets[owner].frames.count), out.sets.row(owner).data(),
                    out.classes.row(owner).data());
      }
    }
  };
}

std::unique_ptr<WindowScorer> FrameMatcher::window(Index frames) const {
  require_memory(16.0 * real(frames * length(starts)), "the window", "make it shorter");
  return std::make_unique<FrameWindow>(*this, frames);
}

// Each set as the other's gallery.
double FrameMatcher::compare(const Frames& first, const Frames& second, const Job& job) const {
  const std::vector<InputSet> sets = InputSet::list(Sets{first, second});
  const KeptSets kept = keep_frames(spec, sets, false, job);
  Scores scores;
  match_frames(spec, {{0, 1}, 2}, centring, model, kept, job)
      ->scorer()(sets.data(), 2, {}, scores, job);
  return (scores.sets(0, 1) + scores.sets(1, 0)) / 2;
}

// Only the difference counts, so each is scored against a single training frame at the origin.
std::vector<double> FrameMatcher::score_pairs(const Frames& first, const Frames& second) const {
  FrameBatch batch(*this, spec);
  SetReader others(spec);
  batch.reader.open({first, 0});
  others.open({second, 1});
  require(first.count == second.count, "pairs need as many frames on each side, not ", first.count,
          " and ", second.count);
  const Reference origin =
      completed({1, reference.points.depth()}, {1, reference.products.depth()});

  std::vector<double> scores(first.count);
  RowVector other(spec.length);
  for (Index start = 0; start < first.count; start += batch_frames) {
    const Index count = std::min(batch_frames, first.count - start);
    batch.begin(count);
    for (Index i = 0; i < count; ++i) {
      others.read(start + i, other.data());
      batch.put(i, start + i, other);
    }
    batch.score(origin, {0, 1}, {});
    for (Index i = 0; i < count; ++i) batch.pool(i, 1, &scores[start + i], nullptr);
  }
  return scores;
}

}  // namespace

std::shared_ptr<const Matcher> match_frames(const InputSpec& spec, const Classes& classes,
                                            Centring centring, Differences model,
                                            const KeptSets& sets, const Job& job) {
  job.stage("gallery");
  const auto made =
      std::make_shared<FrameMatcher>(spec, classes, std::move(centring), std::move(model));
  for (const auto& set : sets) made->starts.push_back(made->starts.back() + set->rows.rows());
  const DifferenceModel::Side sample = made->prepared(Matrix::Zero(1, spec.length));
  Packed points(made->starts.back(), sample.points.cols());
  Packed products(made->starts.back(), sample.products.cols());
  job.for_each(
      length(sets), 2 * cost::copying * real(sets[0]->rows.size()), [&](Index i, int, const Job&) {
        const auto side =
            made->prepared(made->centring.of(*sets[i]).cwiseMax(-farthest).cwiseMin(farthest));
        points.set(made->starts[i], side.points.view());
        products.set(made->starts[i], side.products.view());
      });
  made->reference = made->completed(std::move(points), std::move(products));
  return made;
}

std::shared_ptr<const Matcher> read_frame_matcher(const InputSpec& spec, const Classes& classes,
                                                  Differences model, const ArchiveReader& archive) {
  const auto made = std::make_shared<FrameMatcher>(
      spec, classes,
      Centring{archive.matrix<double>("origin", 1, spec.length), archive.number("scale")},
      std::move(model));
  const auto& starts = made->starts = archive.starts("gallery.starts", length(classes.of_set));
  require_intact(std::adjacent_find(starts.begin(), starts.end()) == starts.end(),
                 "a set is empty");
  const DifferenceModel::Side sample = made->prepared(Matrix::Zero(1, spec.length));
  made->reference = made->completed(
      Packed(archive.matrix<float>("gallery.points", starts.back(), sample.points.cols())),
      Packed(archive.matrix<float>("gallery.products", starts.back(), sample.products.cols())));
  return made;
}

}  // namespace softspan
