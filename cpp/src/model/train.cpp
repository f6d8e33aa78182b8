// Training, enrolment and forgetting are one procedure: kept sets in, a model out.
#include "archive/json.hpp"
#include "model/model_data.hpp"
#include "model/option_table.hpp"

namespace softspan {
namespace {

// Labelled sets, with the class solutions that are still good for them.
struct Material {
  Keeps keeps = Keeps::frames;
  KeptSets sets;
  std::vector<Label> labels;
  std::map<Label, std::shared_ptr<const Solution>> solutions;
  Index m = 0;
};

Material material_of(const ModelData& model, const std::vector<bool>& dropped) {
  require(model.state.has_value(),
          "this model was saved without its training state, so it only classifies: it cannot "
          "enrol, forget, or calibrate without strangers");
  const TrainingState& state = model.state.value();
  Material material;
  material.keeps = state.keeps;
  material.m = state.cache.m;
  for (Index c = 0; c < length(state.cache.solutions); ++c)
    material.solutions[model.labels[c]] = state.cache.solutions[c];
  for (Index set = 0; set < length(state.sets); ++set) {
    const Label& label = model.labels[model.classes.of_set[set]];
    if (dropped[set]) {
      material.solutions.erase(label);
    } else {
      material.sets.push_back(state.sets[set]);
      material.labels.push_back(label);
    }
  }
  return material;
}

// Trains on the material and on any new sets.
ModelData build(const Options& given, const InputSpec& spec, Material material, const Sets& sets,
                const std::vector<Label>& labels, const Job& job) {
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

  TrainingState& state =
      model.state.emplace(TrainingState{material.keeps, std::move(material.sets), {}});
  for (auto& set : keep_sets(model.spec, InputSet::list(sets), state.keeps, job))
    state.sets.push_back(std::move(set));
  for (const Label& label : labels) material.solutions.erase(label);
  ClassCache earlier{material.m, {}};
  for (Index c = 0; material.m > 0 && c < length(model.labels); ++c)
    earlier.solutions.push_back(material.solutions[model.labels[c]]);

  model.matcher = method.train({{model.options, model.spec, model.classes, model.labels},
                                model.options,
                                state.sets,
                                earlier,
                                state.cache,
                                model.findings,
                                job});
  if (model.options.probability) cross_validate(model, job);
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

ModelData trial_without(const ModelData& model, const std::vector<bool>& dropped, const Job& job) {
  Options given = model.given;
  given.probability = false;
  return build(given, model.spec, material_of(model, dropped), {}, {}, job);
}

Model::Model(ModelData data) : data_(std::make_shared<const ModelData>(std::move(data))) {}

Model Model::train(const Sets& sets, const std::vector<Label>& labels, const Options& options,
                   const Run& run) {
  Material material;
  material.keeps = keeps_for(method_options(options));
  options_to_json(options);  // a model that could not be saved is refused now
  check_labels(sets, labels, nullptr);
  return Model(build(options, spec_for(options, sets[0]), material, sets, labels, Job(run)));
}

Model Model::enrol(const Sets& sets, const std::vector<Label>& labels, const Run& run) const {
  check_labels(sets, labels, data_->labels.data());
  return Model(build(data_->given, data_->spec,
                     material_of(*data_, std::vector<bool>(data_->classes.of_set.size())), sets,
                     labels, Job(run)));
}

Model Model::forget(const Label& label, const Run& run) const {
  const Index forgotten = data_->class_of(label);

  require(forgotten >= 0, "the model has no class ",
          label_to_json(label).dump(-1, ' ', false, Json::error_handler_t::replace));
  std::vector<bool> dropped(data_->classes.of_set.size());
  for (const Index set : data_->classes.members[forgotten]) dropped[set] = true;
  Options given = data_->given;
  if (given.class_weight) given.class_weight->weights.erase(label);  // which would keep its name
  return Model(build(given, data_->spec, material_of(*data_, dropped), {}, {}, Job(run)));
}

}  // namespace softspan
