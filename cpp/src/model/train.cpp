// Training, enrolment and forgetting are one procedure: kept sets in, a model out.
#include "archive/json.hpp"
#include "model/model_data.hpp"
#include "model/option_table.hpp"
#include "views/encoder.hpp"

namespace softspan {
namespace {

// Labelled sets, with the class solutions that are still good for them.
struct Material {
  KeptSets sets;
  std::vector<Label> labels;
  std::map<Label, std::shared_ptr<const Solution>> solutions;
  Index m = 0;
};

Material material_of(const ModelData& model, const std::vector<bool>& dropped) {
  require(model.state.has_value(),
          "this model was saved without its training state, so it only classifies: it cannot "
          "enrol, forget, or calibrate without strangers");
  Material material;
  for (Index set = 0; set < length(model.classes.of_set); ++set) {
    if (dropped[model.classes.of_set[set]]) continue;
    material.sets.push_back(model.state->sets[set]);
    material.labels.push_back(model.labels[model.classes.of_set[set]]);
  }
  material.m = model.state->cache.m;
  for (Index c = 0; c < length(model.state->cache.solutions); ++c)
    material.solutions[model.labels[c]] = model.state->cache.solutions[c];
  return material;
}

KeptSets keep_sets(const std::vector<InputSet>& sets, const ModelData& model, const Job& job) {
  const InputSpec& spec = model.spec;
  double rows = 0;
  for (const InputSet& set : sets) {
    check_set(spec, set);
    const Index rank = std::min(set.frames.count, spec.length);
    if (!model.keeps_frames()) require_order(rank);
    rows += real(model.keeps_frames() ? set.frames.count : rank);
  }
  const double values = rows * real(spec.length);
  require_memory(4 * values, "the training sets", "use fewer sets or frames, or fewer features");

  job.stage("reading sets");
  if (!model.keeps_frames()) return Encoder(spec, Embedding(spec.length)).factors(sets, job);
  KeptSets kept(sets.size());
  job.for_each(length(sets), cost::copying * values / real(sets.size()),
               [&](Index i, int, const Job&) {
                 kept[i] = std::make_shared<const KeptSet>(SetReader(spec).keep(sets[i]));
               });
  return kept;
}

// Trains with the options and input of `like`, on the material and on any new sets.
ModelData build(const ModelData& like, Material material, const Sets& sets,
                const std::vector<Label>& labels, const Job& job) {
  const MethodRow& method = row_of(like.options.method);
  ModelData model{like.given, like.options, like.spec, {}, {}, {}, {}, {}, {}};
  material.labels.insert(material.labels.end(), labels.begin(), labels.end());
  model.labels = material.labels;
  std::sort(model.labels.begin(), model.labels.end());
  model.labels.erase(std::unique(model.labels.begin(), model.labels.end()), model.labels.end());
  require_classes(method.least_classes, length(model.labels));
  std::vector<Index> set_classes;
  for (const Label& label : material.labels) set_classes.push_back(model.class_of(label));
  model.classes = {std::move(set_classes), length(model.labels)};

  TrainingState& state =
      model.state.emplace(TrainingState{std::move(material.sets), {material.m, {}}});
  for (auto& set : keep_sets(InputSet::list(sets), model, job))
    state.sets.push_back(std::move(set));
  for (const Label& label : labels) material.solutions.erase(label);
  for (Index c = 0; material.m > 0 && c < length(model.labels); ++c)
    state.cache.solutions.push_back(material.solutions[model.labels[c]]);

  model.matcher = method.train(
      {{model.options, model.spec, model.classes}, state.sets, state.cache, model.findings, job});
  return model;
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
    try {
      if (labels[i].index() == 1) Json(std::get<1>(labels[i])).dump();
    } catch (const Json::type_error&) {
      throw InputError(text("the label of set ", i, " is not UTF-8 text"));
    }
  }
}

ModelData without_classes(const ModelData& model, const std::vector<bool>& dropped,
                          const Job& job) {
  return build(model, material_of(model, dropped), {}, {}, job);
}

Model::Model(ModelData data) : data_(std::make_shared<const ModelData>(std::move(data))) {}

Model Model::train(const Sets& sets, const std::vector<Label>& labels, const Options& options,
                   const Run& run) {
  ModelData like;
  like.given = options;
  like.options = method_options(options);
  options_to_json(options);  // a model that could not be saved is refused now
  check_labels(sets, labels, nullptr);
  like.spec = InputSpec::of(sets[0], options.features);
  return Model(build(like, {}, sets, labels, Job(run)));
}

Model Model::enrol(const Sets& sets, const std::vector<Label>& labels, const Run& run) const {
  check_labels(sets, labels, data_->labels.data());
  return Model(build(*data_, material_of(*data_, std::vector<bool>(data_->labels.size())), sets,
                     labels, Job(run)));
}

Model Model::forget(const Label& label, const Run& run) const {
  const Index forgotten = data_->class_of(label);
  const Json name = std::visit([](const auto& value) { return Json(value); }, label);
  require(forgotten >= 0, "the model has no class ",
          name.dump(-1, ' ', false, Json::error_handler_t::replace));
  std::vector<bool> dropped(data_->labels.size());
  dropped[forgotten] = true;
  return Model(without_classes(*data_, dropped, Job(run)));
}

}  // namespace softspan
