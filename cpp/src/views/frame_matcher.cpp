#include "views/frame_race.hpp"

namespace softspan {
namespace {

constexpr double farthest = 1e9;  // a stray training frame is held within float32's range

using Reference = DifferenceModel::Reference;

struct FrameMatcher final : Matcher, FrameGallery {
  InputSpec spec;

  FrameMatcher(InputSpec input, Classes of_sets, Centring map, Differences differences)
      : FrameGallery{std::move(of_sets), std::move(map), std::move(differences)},
        spec(std::move(input)) {}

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
  double work(double frames) const override { return frames * real(starts.back()) * pair_work(); }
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
    batch_.score({});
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

// Into the rows of `out` from `first` to `end`, which hold zeros.
void score_fully(const InputSet* sets, Index first, Index end, const RowVector& origin,
                 FrameBatch& batch, Scores& out, const Job& job) {
  Index left = 0;
  for (Index q = first; q < end; ++q) left += sets[q].frames.count;
  std::vector<Index> owners;
  for (Index q = first, frame = 0; left > 0; left -= length(owners)) {
    owners.resize(std::min(left, FrameBatch::usual_frames));
    batch.begin(length(owners));
    for (Index row = 0; row < length(owners); ++row) {
      if (frame == 0) batch.reader.open(sets[q]);
      batch.put(row, frame, origin);
      owners[row] = q;
      if (++frame < sets[q].frames.count) continue;
      batch.reader.require_signal();
      frame = 0;
      ++q;
    }
    batch.score(job);
    for (Index row = 0; row < length(owners); ++row) {
      const Index owner = owners[row];
      batch.pool(row, 1 / real(sets[owner].frames.count), out.sets.row(owner).data(),
                 out.classes.row(owner).data());
    }
  }
}

Scorer FrameMatcher::scorer() const {
  return [this, batch = std::make_shared<FrameBatch>(*this, spec)](
             const InputSet* sets, Index count, Request request, Scores& out, const Job& job) {
    out.sets.setZero(count, length(classes.of_set));
    out.classes.setZero(count, classes.count());
    out.scales.setOnes(count);
    FrameRace race(*this, *batch);
    Index first = 0;
    while (request.nearest == 1 && !request.sets && first < count) {
      const Index taken = race.takes_on(sets + first, count - first);
      if (taken == 0) break;
      race.run(sets + first, taken, job);
      for (Index q = 0; q < taken; ++q, ++first) {
        if (const std::optional<Index> winner = race.winner(q)) {
          out.classes.row(first).setConstant(-std::numeric_limits<double>::infinity());
          out.classes(first, *winner) = race.score(q, *winner);
        } else {
          score_fully(sets, first, first + 1, centring.origin, *batch, out, job);
        }
      }
    }
    score_fully(sets, first, count, centring.origin, *batch, out, job);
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
  const FrameGallery origin{
      {},
      centring,
      model,
      {0, 1},
      completed({1, reference.points.depth()}, {1, reference.products.depth()})};
  FrameBatch batch(origin, spec);
  SetReader others(spec);
  batch.reader.open({first, 0});
  others.open({second, 1});
  require(first.count == second.count, "pairs need as many frames on each side, not ", first.count,
          " and ", second.count);

  std::vector<double> scores(first.count);
  RowVector other(spec.length);
  for (Index start = 0; start < first.count; start += FrameBatch::usual_frames) {
    const Index count = std::min(FrameBatch::usual_frames, first.count - start);
    batch.begin(count);
    for (Index i = 0; i < count; ++i) {
      others.read(start + i, other.data());
      batch.put(i, start + i, other);
    }
    batch.score({});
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
