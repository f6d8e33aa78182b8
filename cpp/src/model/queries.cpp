// The calls that only read a model.
#include "matcher/frame_matcher.hpp"
#include "matcher/subspace_matcher.hpp"
#include "model/batches.hpp"

namespace softspan {
namespace {

// Calls done(set, decision) for each set. One that vanishes has no best class to report.
template <class Done>
void decide_sets(const ModelData& model, const Sets& sets, Index keep, const Run& run,
                 const Done& done) {
  Call call(run);
  score_sets(model, Source::list(sets), {keep, false}, call.job(),
             [&](Index set, const Scores& scores, Index row, Decision& decision) {
               require(scores.scales[row] > 0, "set ", set,
                       " lies wholly outside the model's projection, so it matches no class");
               decision.weigh(scores, row);
               done(set, decision);
             });
}

template <class Kind>
const Kind& matcher_as(const ModelData& model, const char* otherwise) {
  const auto* matcher = dynamic_cast<const Kind*>(model.matcher.get());
  if (matcher == nullptr) throw InputError(otherwise);
  return *matcher;
}

}  // namespace

Match Model::classify(const Frames& frames, const Run& run) const { return top(frames, 1, run)[0]; }

std::vector<Match> Model::top(const Frames& frames, Index k, const Run& run) const {
  require(k >= 1, "k must be at least 1, not ", k);
  std::vector<Match> matches;
  Call call(run);
  score_sets(*data_, {{frames}}, {}, call.job(),
             [&](Index, const Scores& scores, Index row, Decision& decision) {
               decision.weigh(scores, row);
               const Index count = std::min(k, data_->classes.count());
               std::vector<Index> order;
               rank_best(decision.class_scores().data(), data_->classes.count(), count, order);
               for (Index i = 0; i < count; ++i)
                 matches.push_back(decision.match(data_, order[i], frames.count));
             });
  return matches;
}

std::vector<Index> Model::predict(const Sets& sets, const Run& run) const {
  std::vector<Index> best(sets.size());
  decide_sets(*data_, sets, data_->options.n_neighbors, run,
              [&](Index set, const Decision& decision) { best[set] = decision.best(); });
  return best;
}

Table<double> Model::class_scores(const Sets& sets, const Run& run) const {
  Table<double> table(length(sets), data_->classes.count());
  decide_sets(*data_, sets, 0, run, [&](Index set, const Decision& decision) {
    std::copy_n(decision.class_scores().data(), table.cols, table.row(set));
  });
  return table;
}

Table<double> Model::probabilities(const Sets& sets, const Run& run) const {
  require(data_->calibration.has_value(),
          "probabilities need a calibrated model: call calibrate first");
  Table<double> table(length(sets), data_->classes.count());
  decide_sets(*data_, sets, 0, run, [&](Index set, Decision& decision) {
    std::copy_n(decision.probabilities().data(), table.cols, table.row(set));
  });
  return table;
}

Table<double> Model::similarity(const Sets& sets, const Run& run) const {
  const Index gallery = length(data_->classes.of_set);
  require_memory(8.0 * static_cast<double>(length(sets) * gallery), "the similarity matrix",
                 "ask for fewer sets at a time, or for their neighbours");
  Table<double> table(length(sets), gallery);
  Call call(run);
  score_sets(*data_, Source::list(sets), {0, false}, call.job(),
             [&](Index set, const Scores& scores, Index row, Decision&) {
               std::copy_n(scores.sets.row(row), gallery, table.row(set));
             });
  return table;
}

Neighbors Model::neighbors(const Sets& sets, Index k, const Run& run) const {
  const Index gallery = length(data_->classes.of_set);
  require(k >= 1 && k <= gallery, "n_neighbors must be from 1 to the ", gallery,
          " training sets, not ", k);
  Neighbors found{{length(sets), k}, {length(sets), k}};
  Call call(run);
  score_sets(*data_, Source::list(sets), {k, false}, call.job(),
             [&](Index set, const Scores& scores, Index row, Decision&) {
               std::vector<Index> order;
               rank_best(scores.sets.row(row), gallery, k, order);
               for (Index i = 0; i < k; ++i) {
                 found.indices.row(set)[i] = order[i];
                 found.similarities.row(set)[i] = scores.sets.row(row)[order[i]];
               }
             });
  return found;
}

Table<double> Model::transform(const Frames& frames) const {
  return matcher_as<SubspaceMatcher>(*data_, "PSS and PKSS have no projection to transform by")
      .transform(frames);
}

Table<float> Model::projection() const {
  const auto* matcher = dynamic_cast<const SubspaceMatcher*>(data_->matcher.get());
  if (matcher == nullptr) return {};
  const Packed& packed = matcher->embedding.matrix();
  MatrixOf<float> rows(packed.count(), packed.depth());
  packed.get(0, rows);
  return to_table<float>(rows.transpose());
}

std::vector<double> Model::score_pairs(const Frames& first, const Frames& second) const {
  return matcher_as<FrameMatcher>(*data_, "only PSS and PKSS score pairs of frames")
      .score_pairs(first, second);
}

const std::vector<Label>& Model::classes() const { return data_->labels; }
const Options& Model::options() const { return data_->options; }

Summary Model::summary() const {
  Summary summary;
  summary.features = data_->spec.length;
  summary.frame_shape = data_->spec.shape;
  summary.set_classes = data_->classes.of_set;
  summary.filled = data_->findings.filled;
  summary.between_class = data_->findings.between_class;
  data_->matcher->describe(summary);
  if (data_->calibration) summary.false_accept_rate = data_->calibration->false_accept_rate;
  if (data_->state) {
    summary.enrollable = true;
    for (const auto& span : data_->state->cache.spans)
      summary.within_class.push_back(span->spectrum);
  }
  return summary;
}

}  // namespace softspan
