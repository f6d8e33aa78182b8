// Training, enrolment and forgetting are one procedure: kept sets in, a model out.
#include <set>

#include "archive/json.hpp"
#include "input/lessons.hpp"
#include "model/model_data.hpp"
#include "model/option_table.hpp"

namespace softspan {
namespace {

constexpr double background_rate = 0.05;

// Labelled sets, with the class solutions that are still good for them.
struct Material {
  Keeps keeps = Keeps::frames;
  KeptSets sets;
  std::vector<Label> labels;
  std::vector<std::optional<Label>> ids;
  KeptSets background;
  std::map<Label, std::shared_ptr<const Solution>> solutions;
  Index m = 0;
};

const TrainingState& state_of(const ModelData& model) {
  require(model.state.has_value(),
          "this model was saved without its training state, so it only classifies: it cannot "
          "enrol or forget");
  return model.state.value();
}

// `sets` take the places of the model's own; null for none.
Material material_of(const ModelData& model, const KeptSets& sets) {
  const TrainingState& state = state_of(model);
  Material material;
  material.keeps = state.keeps;
  material.m = state.cache.m;
  material.background = state.background;
  for (Index c = 0; c < length(state.cache.solutions); ++c)
    material.solutions[model.labels[c]] = state.cache.solutions[c];
  for (Index set = 0; set < length(sets); ++set) {
    const Label& label = model.labels[model.classes.of_set[set]];
    if (sets[set] != state.sets[set]) material.solutions.erase(label);
    if (!sets[set]) continue;
    material.sets.push_back(sets[set]);
    material.labels.push_back(label);
    material.ids.push_back(state.ids[set]);
  }
  return material;
}

std::string quoted(const Label& label) {
  return label_to_json(label).dump(-1, ' ', false, Json::error_handler_t::replace);
}

void require_text(const Label& label, const char* what, Index set) {
  try {
    if (label.index() == 1) Json(std::get<1>(label)).dump();
  } catch (const Json::type_error&) {
    throw InputError(text("the ", what, " of set ", set, " is not UTF-8 text"));
  }
}

void add_ids(const Examples& examples, std::vector<std::optional<Label>>& ids) {
  require(examples.ids.empty() || examples.ids.size() == examples.sets.size(), "there are ",
          examples.sets.size(), " sets but ", examples.ids.size(), " ids: each set needs one id");
  for (Index i = 0; i < length(examples.ids); ++i) require_text(examples.ids[i], "id", i);
  const Index before = length(ids);
  ids.insert(ids.end(), examples.ids.begin(), examples.ids.end());
  ids.resize(before + examples.sets.size());

  // Beside given numbers a place would be ambiguous, so then every set gets a number for good.
  std::optional<std::int64_t> last;
  for (const auto& id : ids) {
    if (id && id->index() == 0) last = std::max(last.value_or(before - 1), std::get<0>(*id));
  }
  for (Index set = 0; last && set < length(ids); ++set) {
    if (ids[set]) continue;
    require(*last < std::numeric_limits<std::int64_t>::max(),
            "no number is left for the new sets: give them ids");
    ids[set] = set < before ? set : ++*last;
  }
}

// An empty place has no region.
KeptSets keep_background(InputSpec spec, const Sets& sets, const Job& job) try {
  spec.regions = Regions::none;
  spec.turns = spec.turns && !sets.empty() && sets[0].axes == 1;  // rows may have been turned
  return keep_frames(spec, Lessons(spec, InputSet::list(sets), true).sets(), true, job);
} catch (const InputError& error) {
  throw InputError(text("in the background, ", error.what()));
}

// Without patches to learn a background, a model takes it for strangers.
void reject_background(ModelData& model, const Job& job) {
  const TrainingState& state = state_of(model);
  if (!state.background.empty() && !model.has_patches() && !model.rejection)
    calibrate(model, state.held, Rejection::at(background_rate, !state.held), nullptr, job);
}

// Trains on the material and on any new sets.
ModelData build(const Options& given, const InputSpec& spec, Material material,
                const Examples& examples, const Job& job) {
  const std::vector<Label>& labels = examples.labels;
  add_ids(examples, material.ids);
  const MethodRow& method = row_of(given.method);
  ModelData model{given, method_options(given), spec, {}, {}, {}, {}, {}, {}};
  material.labels.insert(material.labels.end(), labels.begin(), labels.end());
  model.labels = material.labels;
  std::sort(model.labels.begin(), model.labels.end());
  model.labels.erase(std::unique(model.labels.begin(), model.labels.end()), model.labels.end());
  require_classes(method.least_classes, length(model.labels));
  std::vector<Index> set_classes;
  set_classes.reserve(material.labels.size());
  for (const Label& label : material.labels) set_classes.push_back(model.class_of(label));
  model.classes = {std::move(set_classes), length(model.labels)};

  TrainingState& state = model.state.emplace(TrainingState{material.keeps,
                                                           std::move(material.sets),
                                                           std::move(material.ids),
                                                           std::move(material.background),
                                                           {},
                                                           {}});
  const Lessons lessons(spec, InputSet::list(examples.sets), true);
  for (auto& set : keep_sets(model.spec, lessons.sets(), state.keeps, model.options, job))
    state.sets.push_back(std::move(set));
  for (auto& set : keep_background(spec, examples.background, job))
    state.background.push_back(std::move(set));
  for (const Label& label : labels) material.solutions.erase(label);
  ClassCache earlier{material.m, {}};
  for (Index c = 0; material.m > 0 && c < length(model.labels); ++c)
    earlier.solutions.push_back(material.solutions[model.labels[c]]);

  model.matcher = method.train({{model.options, model.spec, model.classes, model.labels},
                                model.options,
                                state.sets,
                                state.background,
                                earlier,
                                state.cache,
                                model.findings,
                                job});
  if (const auto extractor = model.matcher->extractor()) model.spec.extractor = extractor;
  if (model.options.probability) cross_validate(model, job);
  require(!model.options.probability || model.findings.sharpness,
          "probability needs a class with at least 2 sets, to hold one out; or call calibrate with "
          "other sets");
  return model;
}

// The model on `sets` and the examples, calibrated as it was. Nothing stays of a class that goes.
ModelData changed(const ModelData& model, const KeptSets& sets, const Examples& examples,
                  const Label* forgotten, const Job& job) {
  Material material = material_of(model, sets);
  std::set<Label> gone(model.labels.begin(), model.labels.end());
  for (const Label& label : material.labels) gone.erase(label);
  if (forgotten != nullptr) gone.insert(*forgotten);
  Options given = model.given;
  for (const Label& label : gone) {
    if (given.class_weight) given.class_weight->weights.erase(label);
  }
  ModelData next = build(given, model.spec, std::move(material), examples, job);

  const std::optional<LabelledSets>& held = state_of(model).held;
  if (!held && !model.rejection) return next;
  LabelledSets all = held.value_or(LabelledSets());
  if (next.classes.count() > model.classes.count()) all = without_enrolled(all, model, next, job);
  std::vector<bool> dropped;
  dropped.reserve(all.labels.size());
  for (const Label& label : all.labels) dropped.push_back(gone.count(label) > 0);
  const Rejection* const earlier = model.rejection ? &*model.rejection : nullptr;
  calibrate(next, all.without(dropped),
            earlier != nullptr
                ? std::optional(Rejection::at(earlier->rate, earlier->only_background))
                : std::nullopt,
            earlier, job);
  return next;
}

}  // namespace

std::string to_string(const Label& label) {
  return label.index() == 0 ? std::to_string(std::get<0>(label)) : std::get<1>(label);
}

Index ModelData::class_of(const Label& label) const {
  const auto found = std::lower_bound(labels.begin(), labels.end(), label);
  return found != labels.end() && *found == label ? found - labels.begin() : -1;
}

void check_labels(const Sets& sets, const std::vector<Label>& labels, const Label* like) {
  require(!sets.empty(), "there are no sets: at least 1 is required");
  require(sets.size() == labels.size(), "there are ", sets.size(), " sets but ", labels.size(),
          " labels: each set needs one label");
  for (Index i = 0; i < length(labels); ++i) {
    require(labels[i].index() == (like != nullptr ? *like : labels[0]).index(), "the label of set ",
            i, " is ",
            labels[i].index() == 0 ? "an integer, but the others are text"
                                   : "text, but the others are integers");
    require_text(labels[i], "label", i);
  }
}

ModelData trial_with(const ModelData& model, const KeptSets& sets, const Job& job) {
  Material material = material_of(model, sets);
  Options options = model.options;
  options.probability = false;
  options.n_neighbors =
      static_cast<int>(std::min<Index>(options.n_neighbors, length(material.sets)));
  return build(options, model.spec, std::move(material), {}, job);
}

ModelData trial_without(const ModelData& model, const std::vector<bool>& dropped, const Job& job) {
  KeptSets sets = state_of(model).sets;
  for (Index set = 0; set < length(sets); ++set) {
    if (dropped[set]) sets[set] = nullptr;
  }
  return trial_with(model, sets, job);
}

Options verifier_options() {
  Options options;
  options.method = Method::gcmsm;
  return method_options(options);
}

std::optional<ModelData> verifier_of(const ModelData& model, const Job& job) try {
  if (row_of(model.given.method).tells_strangers || !model.state) return {};
  ModelData other = model;
  other.options = verifier_options();
  other.state->cache = {};
  return trial_with(other, exact_sets(model, job), job);
} catch (const InputError&) {
  return {};  // as with one class, or classes that do not differ
}

Model::Model(ModelData data) : data_(std::make_shared<const ModelData>(std::move(data))) {}

Model Model::train(const Examples& examples, const Options& options, const Run& run) {
  Material material;
  material.keeps = keeps_for(method_options(options));
  options_to_json(options);  // a model that could not be saved is refused now
  check_labels(examples.sets, examples.labels, nullptr);
  const Options given = fitted_to(options, examples.sets);
  const Job job(run);
  ModelData model = build(given, spec_for(given, examples.sets[0]), material, examples, job);
  reject_background(model, job);
  return Model(std::move(model));
}

Model Model::enrol(const Examples& examples, const Run& run) const {
  if (examples.background.empty() || !examples.sets.empty() || !examples.labels.empty())
    check_labels(examples.sets, examples.labels, data_->labels.data());
  const Job job(run);
  ModelData model = changed(*data_, state_of(*data_).sets, examples, nullptr, job);
  if (!examples.background.empty()) reject_background(model, job);
  return Model(std::move(model));
}

Model Model::forget(const Label& label, const Run& run) const {
  const TrainingState& state = state_of(*data_);
  const Index forgotten = data_->class_of(label);
  require(forgotten >= 0 || (state.held && std::count(state.held->labels.begin(),
                                                      state.held->labels.end(), label) > 0),
          "the model has no class ", quoted(label));
  KeptSets sets = state.sets;
  for (Index set = 0; set < length(sets); ++set) {
    if (data_->classes.of_set[set] == forgotten) sets[set] = nullptr;
  }
  return Model(changed(*data_, sets, {}, &label, Job(run)));
}

Model Model::forget_sets(const std::vector<Label>& ids, const Run& run) const {
  const TrainingState& state = state_of(*data_);
  std::multimap<Label, Index> places;
  for (Index set = 0; set < length(state.ids); ++set)
    places.emplace(state.ids[set].value_or(set), set);
  KeptSets sets = state.sets;
  for (const Label& id : ids) {
    const auto [first, end] = places.equal_range(id);
    require(first != end, "the model has no set ", quoted(id));
    for (auto found = first; found != end; ++found) sets[found->second] = nullptr;
  }
  // The others keep their places as ids, or a second call would remove the wrong one.
  ModelData numbered = *data_;
  for (Index set = 0; set < length(sets); ++set)
    numbered.state->ids[set] = state.ids[set].value_or(set);
  return Model(changed(numbered, sets, {}, nullptr, Job(run)));
}

}  // namespace softspan
