// Training, enrolment and forgetting are one procedure: records of sets in, a model out.
#include "archive/json.hpp"
#include "model/model_data.hpp"
#include "model/option_text.hpp"
#include "subspace/encoder.hpp"

namespace softspan {
namespace {

// Labelled records, with the class spans that are still good for them.
struct Material {
  std::vector<std::shared_ptr<const Record>> records;
  std::vector<Label> labels;
  std::map<Label, std::shared_ptr<const ClassSpan>> spans;
  Index m = 0;
};

Material material_of(const ModelData& model, const std::vector<bool>& dropped) {
  if (!model.state) {
    throw InputError(
        "this model was saved without its training state, so it only classifies: it cannot "
        "enrol, forget, or calibrate without strangers");
  }
  Material material;
  for (Index set = 0; set < length(model.classes.of_set); ++set) {
    if (dropped[model.classes.of_set[set]]) continue;
    material.records.push_back(model.state->records[set]);
    material.labels.push_back(model.labels[model.classes.of_set[set]]);
  }
  material.m = model.state->cache.m;
  for (Index c = 0; c < length(model.state->cache.spans); ++c) {
    material.spans[model.labels[c]] = model.state->cache.spans[c];
  }
  return material;
}

void check_sets(const std::vector<Source>& sets, const Options& options, const InputSpec& spec) {
  double rows = 0;
  for (const Source& set : sets) {
    check_set(spec, set);
    if (!keeps_frames(options)) require_order(std::min(set.frames.count, spec.length));
    rows += static_cast<double>(keeps_frames(options) ? set.frames.count
                                                      : std::min(set.frames.count, spec.length));
  }
  require_memory(4 * rows * static_cast<double>(spec.length), "the training sets",
                 "use fewer sets or frames, or fewer features");
}

void add_sets(Material& material, const Sets& sets, const std::vector<Label>& labels,
              const Options& options, const InputSpec& spec, const Job& job) {
  const std::vector<Source> sources = Source::list(sets);
  check_sets(sources, options, spec);
  job.stage("reading sets");
  std::vector<Record> records(sets.size());
  if (keeps_frames(options)) {
    job.for_each(length(sets),
                 100 * mean_frames(sources.data(), length(sets)) * static_cast<double>(spec.length),
                 [&](Index i, int, const Job&) {
                   SetReader reader(spec, false);
                   records[i] = record_frames(reader, sources[i]);
                 });
  } else {
    const Embedding identity(spec.length);
    records = Encoders(spec, identity).record(sources, job);
  }
  for (Index i = 0; i < length(sets); ++i) {
    material.records.push_back(std::make_shared<const Record>(std::move(records[i])));
    material.labels.push_back(labels[i]);
    material.spans.erase(labels[i]);
  }
}

std::vector<Label> distinct(std::vector<Label> labels) {
  std::sort(labels.begin(), labels.end());
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  return labels;
}

void check_counts(const Options& options, Index sets, Index classes) {
  const bool compares = options.method >= Method::pss
                            ? options.method == Method::pss && options.rule == Rule::map
                            : options.method > Method::gmsm;
  require(classes > 0, "no class would be left");
  require(!compares || classes > 1,
          "this method learns from the differences between classes, but there is only "
          "1 class: it needs two");
  require(options.n_neighbors <= sets, "n_neighbors is ", options.n_neighbors,
          " but there are only ", sets, " training sets");
}

ModelData build(Material material, const Options& options, const InputSpec& spec, const Job& job) {
  ModelData model{options, spec, distinct(material.labels), {{}, 0}, {}, {}, {}, {}};
  check_counts(options, length(material.labels), length(model.labels));
  std::vector<Index> set_classes;
  Records records;
  for (Index set = 0; set < length(material.labels); ++set) {
    set_classes.push_back(model.class_of(material.labels[set]));
    records.push_back(material.records[set].get());
  }
  model.classes = {std::move(set_classes), length(model.labels)};
  ClassCache cache{material.m, {}};
  if (cache.m > 0) {
    for (const Label& label : model.labels) cache.spans.push_back(material.spans[label]);
  }
  const Training training{model.options,  model.spec, model.classes, records, cache,
                          model.findings, job};
  model.matcher = options.method == Method::pss    ? train_pss(training)
                  : options.method == Method::pkss ? train_pkss(training)
                                                   : train_subspace_method(training);
  model.state = TrainingState{std::move(material.records), std::move(cache)};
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
  return build(material_of(model, dropped), model.options, model.spec, job);
}

Model::Model(std::shared_ptr<const ModelData> data) : data_(std::move(data)) {}

Model Model::train(const Sets& sets, const std::vector<Label>& labels, const Options& options,
                   const Run& run) {
  check_options(options);
  options_to_json(options);  // a model that could not be saved is refused now
  check_labels(sets, labels, nullptr);
  const InputSpec spec = InputSpec::of(sets[0], options.features);
  check_counts(options, length(sets), length(distinct(labels)));
  Call call(run);
  Material material;
  add_sets(material, sets, labels, options, spec, call.job());
  return Model(
      std::make_shared<const ModelData>(build(std::move(material), options, spec, call.job())));
}

Model Model::enrol(const Sets& sets, const std::vector<Label>& labels, const Run& run) const {
  check_labels(sets, labels, data_->labels.data());
  Call call(run);
  Material material = material_of(*data_, std::vector<bool>(data_->labels.size()));
  add_sets(material, sets, labels, data_->options, data_->spec, call.job());
  return Model(std::make_shared<const ModelData>(
      build(std::move(material), data_->options, data_->spec, call.job())));
}

Model Model::forget(const Label& label, const Run& run) const {
  const Index forgotten = data_->class_of(label);
  if (forgotten < 0) {
    const Json name = std::visit([](const auto& value) { return Json(value); }, label);
    throw InputError("the model has no class " +
                     name.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  std::vector<bool> dropped(data_->labels.size());
  dropped[forgotten] = true;
  Call call(run);
  return Model(std::make_shared<const ModelData>(without_classes(*data_, dropped, call.job())));
}

}  // namespace softspan
