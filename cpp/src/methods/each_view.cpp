// Auto on a list of features: it learns from each on its own, and a class scores the mean.
#include "methods/automatic.hpp"

namespace softspan {
namespace {

struct Part {
  InputSpec spec;
  Span columns;
  Trained matcher;

  auto of(const KeptSet& set) const {
    return std::make_shared<const KeptSet>(set.columns(Eigen::seqN(columns.first, columns.count)));
  }
};

std::vector<Part> parts_of(const InputSpec& spec) {
  std::vector<Part> parts;
  Index first = 0;
  for (const auto& extractor : spec.extractor->parts()) {
    const Index count = extractor->length();
    parts.push_back({{extractor, {}, count}, {std::exchange(first, first + count), count}, {}});
  }
  return parts;
}

// Adds one of `count` parts' scores.
void blend_in(const Scores& part, std::size_t index, std::size_t count, Scores& out) {
  if (index == 0) {
    out.classes.setZero(part.classes.rows(), part.classes.cols());
    out.sets.setZero(part.sets.rows(), part.sets.cols());
    out.scales.setOnes(part.scales.size());
  }
  out.classes += part.classes / real(count);
  if (part.sets.size() == out.sets.size()) {
    out.sets += part.sets / real(count);
  } else {
    out.sets.resize(out.sets.rows(), 0);
  }
  if (part.emptiness.size() > 0) out.emptiness = part.emptiness;
}

class Windows final : public WindowScorer {
 public:
  Windows(const std::vector<Part>& parts, Index frames) : parts_(parts), scores_(parts.size()) {
    for (const Part& part : parts) {
      scorers_.push_back(part.matcher->window(frames));
      rings_.emplace_back(frames, part.columns.count);
    }
  }
  void replace(const Frames& window, Index slot) override {
    const auto* const frame = static_cast<const double*>(window.slice(slot, 1).data);
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      rings_[i].row(slot) =
          RowVector::Map(frame + parts_[i].columns.first, parts_[i].columns.count);
      scorers_[i]->replace(Frames::rows(rings_[i].topRows(window.count)), slot);
    }
  }
  void score(const Frames& window, Scores& out) override { score_views(window, {}, out); }
  void score_views(const Frames& window, const std::vector<Index>& views, Scores& out) override {
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      const Frames own = Frames::rows(rings_[i].topRows(window.count));
      views.empty() ? scorers_[i]->score(own, scores_[i])
                    : scorers_[i]->score_views(own, views, scores_[i]);
      blend_in(scores_[i], i, parts_.size(), out);
    }
  }

 private:
  const std::vector<Part>& parts_;
  std::vector<std::unique_ptr<WindowScorer>> scorers_;
  std::vector<Matrix> rings_;
  std::vector<Scores> scores_;
};

class EachView final : public Matcher {
 public:
  EachView(InputSpec spec, std::vector<Part> parts)
      : spec_(std::move(spec)), parts_(std::move(parts)) {
    Extractors own;
    for (const Part& part : parts_)
      own.push_back(part.matcher->extractor() ? part.matcher->extractor() : part.spec.extractor);
    spec_.extractor = side_by_side(own);
  }

  Scorer scorer() const override {
    std::vector<Scorer> scorers;
    scorers.reserve(parts_.size());
    for (const Part& part : parts_) scorers.push_back(part.matcher->scorer());
    return [this, scorers](const InputSet* sets, Index count, Request request, Scores& out,
                           const Job& job) {
      const KeptSets kept = keep_frames(spec_, {sets, sets + count}, false, job);
      for (std::size_t i = 0; i < parts_.size(); ++i) {
        KeptSets own;
        for (const auto& set : kept) own.push_back(parts_[i].of(*set));
        std::vector<InputSet> inputs = InputSet::list(own);
        for (Index q = 0; q < count; ++q)
          inputs[q].picks = sets[q].picks, inputs[q].picked = sets[q].picked;
        Scores scores;
        scorers[i](inputs.data(), count, request, scores, job);
        blend_in(scores, i, parts_.size(), out);
      }
    };
  }
  std::unique_ptr<WindowScorer> window(Index frames) const override {
    return std::make_unique<Windows>(parts_, frames);
  }

  double compare(const Frames& first, const Frames& second, const Job& job) const override {
    const KeptSets kept = keep_frames(spec_, InputSet::list(Sets{first, second}), false, job);
    return mean([&](const Part& part) {
      const auto rows = [&](Index i) -> MatrixOf<float> {
        return part.of(*kept[i])
            ->frames(0, kept[i]->rows.rows(), RowVector::Zero(part.columns.count), 1)
            .cast<float>();
      };
      return part.matcher->compare(Frames::rows(rows(0)), Frames::rows(rows(1)), job);
    });
  }
  std::vector<Sighting> locate(const double* frame,
                               const std::vector<Index>& classes) const override {
    for (const Part& part : parts_) {
      if (part.spec.extractor->patches() != nullptr)
        return part.matcher->locate(frame + part.columns.first, classes);
    }
    return {};
  }

  std::shared_ptr<const Extractor> extractor() const override { return spec_.extractor; }
  Pooling pools() const override { return Pooling::whole; }
  double work(double frames) const override {
    return real(parts_.size()) * mean([&](const Part& part) { return part.matcher->work(frames); });
  }
  double bytes() const override {
    return real(parts_.size()) * mean([](const Part& part) { return part.matcher->bytes(); });
  }
  void describe(Summary& summary) const override {
    for (const Part& part : parts_) {
      Summary own;
      part.matcher->describe(own);
      summary.dimensions += own.dimensions;
    }
  }
  void write(ArchiveWriter& archive) const override {
    for (std::size_t i = 0; i < parts_.size(); ++i)
      archive.within(part_prefix(i), [&] { parts_[i].matcher->write(archive); });
  }

 private:
  double mean(const std::function<double(const Part&)>& value) const {
    double sum = 0;
    for (const Part& part : parts_) sum += value(part);
    return sum / real(parts_.size());
  }

  InputSpec spec_;
  std::vector<Part> parts_;
};

}  // namespace

Trained train_each_view(const Training& training) {
  std::vector<Part> parts = parts_of(training.spec);
  double sharpness = 0;
  for (Part& part : parts) {
    const auto sliced = [&](KeptSets sets) {
      for (auto& set : sets) set = part.of(*set);
      return sets;
    };
    Findings findings;
    part.matcher = train_auto({{training.options, part.spec, training.classes, training.labels},
                               training.chosen,
                               sliced(training.sets),
                               sliced(training.background),
                               training.earlier,
                               training.cache,
                               findings,
                               training.job});
    sharpness += findings.sharpness.value() / real(parts.size());
    training.findings.confounded = training.findings.confounded || findings.confounded;
  }
  training.findings.sharpness = sharpness;
  return std::make_shared<EachView>(training.spec, std::move(parts));
}

Trained read_each_view(const Saved& saved) {
  std::vector<Part> parts = parts_of(saved.spec);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    parts[i].matcher = read_auto({{saved.options, parts[i].spec, saved.classes, saved.labels},
                                  saved.archive.within(part_prefix(i))});
  }
  return std::make_shared<EachView>(saved.spec, std::move(parts));
}

}  // namespace softspan
