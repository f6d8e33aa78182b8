// A model to and from an archive; docs/model-format.md lists the entries.
#include "archive/json.hpp"
#include "extractors/network_runner.hpp"
#include "methods/subspaces.hpp"
#include "model/model_data.hpp"
#include "model/option_table.hpp"
#include "platform/files.hpp"

namespace softspan {
namespace {

constexpr Index any = ArchiveReader::any;

// Writes the matrices that part(i) gives, one below another, and where each starts.
template <class T, class Part>
void add_stacked(ArchiveWriter& archive, const std::string& name, Index count, Index cols,
                 const Part& part) {
  std::vector<Index> starts = {0};
  for (Index i = 0; i < count; ++i) starts.push_back(starts.back() + part(i).rows());
  archive.add_indices(name + ".starts", starts);
  archive.add<T>(name + ".rows", starts.back(), cols, [=](auto out) {
    for (Index i = 0; i < count; ++i)
      out.middleRows(starts[i], starts[i + 1] - starts[i]) = part(i);
  });
}

template <class T>
std::vector<MatrixOf<T>> read_stacked(const ArchiveReader& archive, const std::string& name,
                                      Index count, Index cols) {
  const std::vector<Index> starts = archive.starts(name + ".starts", count);
  const auto rows = archive.matrix<T>(name + ".rows", starts.back(), cols);
  std::vector<MatrixOf<T>> parts(count);
  for (Index i = 0; i < count; ++i)
    parts[i] = rows.middleRows(starts[i], starts[i + 1] - starts[i]);
  return parts;
}

Matrix spectrum_columns(const Spectrum& spectrum) {
  Matrix columns(length(spectrum.eigenvalues), 2);
  for (Index i = 0; i < columns.rows(); ++i)
    columns.row(i) << spectrum.eigenvalues[i], spectrum.squared_norms[i];
  return columns;
}

Spectrum spectrum_of(const MatrixView& columns) {
  return {to_vector(columns.col(0)), to_vector(columns.col(1))};
}

void write_labels(ArchiveWriter& archive, const std::string& name,
                  const std::vector<Label>& labels) {
  Json list = Json::array();
  for (const Label& label : labels) list.push_back(label_to_json(label));
  archive.add_text(name, list.dump());
}

std::vector<Label> read_labels(const ArchiveReader& archive, const std::string& name) {
  std::vector<Label> labels;
  for (const Json& label : parse_json(archive.text(name))) {
    require_intact(is_label(label), "a label is neither text nor an integer");
    labels.push_back(label_from_json(label));
  }
  return labels;
}

void write_floats(ArchiveWriter& archive, const std::string& name, const KeptSets& kept,
                  Keeps keeps, Index features) {
  const Index sets = length(kept);
  add_stacked<float>(archive, name + ".sets", sets, features,
                     [kept](Index i) -> const auto& { return kept[i]->rows; });
  archive.add(name + ".log_scales",
              Vector::NullaryExpr(sets, [&](Index i) { return kept[i]->log_scale; }));
  const auto origin = [&](Index i, Index j) { return kept[i]->origin[j]; };
  if (keeps != Keeps::factor)
    archive.add(name + ".origins", Matrix::NullaryExpr(sets, features, origin));
  if (keeps == Keeps::moments)
    archive.add(name + ".log_weights",
                Vector::NullaryExpr(sets, [&](Index i) { return kept[i]->log_weight; }));
}

KeptSets read_floats(const ArchiveReader& archive, const std::string& name, Index sets, Keeps keeps,
                     Index features) {
  const bool frames = keeps != Keeps::factor;
  auto rows = read_stacked<float>(archive, name + ".sets", sets, features);
  const auto log_scales = archive.matrix<double>(name + ".log_scales", sets, 1);
  const Vector log_weights = keeps == Keeps::moments
                                 ? Vector(archive.matrix<double>(name + ".log_weights", sets, 1))
                                 : Vector::Zero(sets);
  const Matrix origins =
      frames ? Matrix(archive.matrix<double>(name + ".origins", sets, features)) : Matrix(sets, 0);
  KeptSets kept;
  for (Index i = 0; i < sets; ++i) {
    require_intact(rows[i].rows() > 0 && (frames || rows[i].rowwise().squaredNorm().minCoeff() > 0),
                   "a kept set is empty");
    kept.push_back(std::make_shared<const KeptSet>(
        frames ? KeptSet{std::move(rows[i]), origins.row(i), log_scales(i, 0), log_weights[i]}
               : KeptSet::factor(std::move(rows[i]), log_scales(i, 0))));
  }
  return kept;
}

// An extractor's byte columns are saved apart: each set's origin, and then its rows.
void write_sets(ArchiveWriter& archive, const std::string& name, const KeptSets& kept, Keeps keeps,
                const InputSpec& spec) {
  const std::vector<Index> bytes = spec.columns([](Column one) { return one.byte; });
  if (bytes.empty()) return write_floats(archive, name, kept, keeps, spec.length);
  const std::vector<Index> others = spec.columns([](Column one) { return !one.byte; });
  KeptSets rest;
  for (const auto& set : kept)
    rest.push_back(std::make_shared<const KeptSet>(set->columns(others)));
  write_floats(archive, name, rest, keeps, length(others));
  archive.add<std::int8_t>(
      name + ".bytes", total_rows(kept) + length(kept), length(bytes), [kept, bytes](auto out) {
        Index next = 0;
        for (const auto& set : kept) {
          const auto put = [&](const RowVector& row) {
            out.row(next++) = row.array().rint().max(-127.0).min(127.0).cast<std::int8_t>();
          };
          put(set->origin(bytes));
          for (Index i = 0; i < set->rows.rows(); ++i)
            put(set->rows(i, bytes).template cast<double>() * std::exp2(set->log_scale));
        }
      });
}

KeptSets read_sets(const ArchiveReader& archive, const std::string& name, Index sets, Keeps keeps,
                   const InputSpec& spec) {
  const std::vector<Index> bytes = spec.columns([](Column one) { return one.byte; });
  KeptSets kept = read_floats(archive, name, sets, keeps, spec.length - length(bytes));
  if (bytes.empty()) return kept;
  require_intact(keeps == Keeps::frames, "the training state is of another method");
  const std::vector<Index> others = spec.columns([](Column one) { return !one.byte; });
  const auto saved =
      archive.matrix<std::int8_t>(name + ".bytes", total_rows(kept) + sets, length(bytes));
  Index next = 0;
  for (auto& set : kept) {
    KeptSet whole{MatrixOf<float>(set->rows.rows(), spec.length), RowVector(spec.length),
                  set->log_scale};
    whole.origin(others) = set->origin;
    whole.origin(bytes) = saved.row(next++).cast<double>();
    whole.rows(Eigen::all, others) = set->rows;
    for (Index i = 0; i < whole.rows.rows(); ++i)
      whole.rows(i, bytes) =
          (saved.row(next++).cast<double>() * std::exp2(-std::clamp(set->log_scale, -100.0, 100.0)))
              .cast<float>();
    set = std::make_shared<const KeptSet>(std::move(whole));
  }
  return kept;
}

void write_state(const ModelData& model, const TrainingState& state, ArchiveWriter& archive) {
  write_sets(archive, "state", state.sets, state.keeps, model.spec);
  Json ids = Json::array();
  for (const auto& id : state.ids) ids.push_back(id ? label_to_json(*id) : Json());
  archive.add_text("state.ids", ids.dump());
  if (!state.background.empty()) {
    archive.add_indices("background.count", {length(state.background)});
    write_sets(archive, "background", state.background, Keeps::frames, model.spec);
  }
  if (state.held) {
    write_labels(archive, "held.labels", state.held->labels);
    write_sets(archive, "held", state.held->sets, Keeps::frames, model.spec);
  }
  const auto& spans = state.cache.solutions;
  if (spans.empty()) return;
  archive.add_indices("state.m", {state.cache.m});
  add_stacked<double>(archive, "state.spans", length(spans), spans[0]->vectors.cols(),
                      [&](Index c) -> const auto& { return spans[c]->vectors; });
  add_stacked<double>(archive, "state.spectra", length(spans), 2,
                      [&](Index c) { return spectrum_columns(spans[c]->spectrum); });
}

TrainingState read_state(const ArchiveReader& archive, const ModelData& model) {
  const Index sets = length(model.classes.of_set);
  const bool moments = archive.has("state.log_weights");
  const bool frames = archive.has("state.origins");
  TrainingState state{
      moments ? Keeps::moments : frames ? Keeps::frames : Keeps::factor, {}, {}, {}, {}, {}};
  const bool wants_frames = keeps_for(model.options) == Keeps::frames;
  require_intact(wants_frames == (state.keeps == Keeps::frames) && (frames || !moments),
                 "the training state is of another method");
  state.sets = read_sets(archive, "state", sets, state.keeps, model.spec);
  const Json ids =
      archive.has("state.ids") ? parse_json(archive.text("state.ids")) : Json(sets, nullptr);
  for (const Json& id : ids)
    state.ids.push_back(is_label(id) ? std::optional(label_from_json(id)) : std::nullopt);
  require_intact(length(state.ids) == sets, "the sets and their ids differ in number");
  if (archive.has("background.count")) {
    state.background =
        read_sets(archive, "background", archive.indices("background.count", 1, limits::frames)[0],
                  Keeps::frames, model.spec);
  }
  if (archive.has("held.labels")) {
    const std::vector<Label> labels = read_labels(archive, "held.labels");
    state.held = {read_sets(archive, "held", length(labels), Keeps::frames, model.spec), labels};
  }
  if (!archive.has("state.spans.rows")) return state;
  // Of solutions that cannot serve again only the spectra are kept.
  const Index m = archive.indices(archive.has("state.m") ? "state.m" : "m", 1,
                                  std::numeric_limits<int>::max())[0];
  state.cache.m = wants_frames ? 0 : m;
  auto vectors = read_stacked<double>(archive, "state.spans", model.classes.count(),
                                      state.cache.m == 0 ? 0 : model.spec.length);
  const auto spectra = read_stacked<double>(archive, "state.spectra", model.classes.count(), 2);
  // Version 1 learned from all of a class's vectors, where a free m now thins them out.
  if (model.given.method == Method::gcmsm && !model.given.m && !model.options.class_vectors)
    state.cache.m = 0;
  for (Index c = 0; c < model.classes.count(); ++c) {
    if (state.cache.m == 0) vectors[c] = {};
    state.cache.solutions.push_back(
        std::make_shared<const Solution>(Solution{std::move(vectors[c]), spectrum_of(spectra[c])}));
  }
  return state;
}

std::vector<Label> read_classes(const ArchiveReader& archive) {
  const std::vector<Label> labels = read_labels(archive, "labels");
  require_intact(
      !labels.empty() && labels.front().index() == labels.back().index() &&
          std::adjacent_find(labels.begin(), labels.end(), std::greater_equal<>()) == labels.end(),
      "the labels are out of order");
  return labels;
}

InputSpec read_spec(const ArchiveReader& archive, const Options& options) {
  const std::vector<Index> shape = archive.indices("frame_shape", any, limits::features);
  require_intact(length(shape) <= Frames::max_axes, "the frames have too many axes");
  Frames frame = Frames::vectors(&options.epsilon, 1, 1);  // only its shape is looked at
  frame.axes = static_cast<int>(shape.size());
  std::copy(shape.begin(), shape.end(), frame.shape.begin());
  return spec_for(options, frame, &archive);
}

// Version 1 chose m, and whitened a filled space unless the settings were explicit. Nothing else.
Options chosen_in_version_1(const ArchiveReader& archive, const Options& given) {
  Options chosen = given;
  if (archive.has("m"))
    chosen.m = chosen.match_m = archive.indices("m", 1, std::numeric_limits<int>::max())[0];
  chosen.tau = given.tau.value_or(paper_tau);
  const bool automatic =
      given.method == Method::cmsm ? !given.tau : !given.m && chosen.tau == paper_tau;
  chosen.whiten = automatic && archive.indices("filled", 1, 1)[0] == 1;
  chosen.normalize = chosen.drop_strays = false;
  chosen.standardize = Standardize::none;
  return chosen;
}

void read_networks(const ArchiveReader& archive, const Runtime& runtime, ImageFeatures& features) {
  if (features.kind == FeatureKind::network)
    features.network = NetworkRunner::read(archive, runtime);
  for (std::size_t i = 0; features.kind == FeatureKind::several && i < features.parts.size(); ++i) {
    if (ImageFeatures& part = features.parts[i]; part.kind == FeatureKind::network)
      part.network = NetworkRunner::read(archive.within(part_prefix(i)), runtime);
  }
}

ModelData read_model(const ArchiveReader& archive, const Runtime& runtime) {
  ModelData model;
  model.given = options_from_json(archive.text("options"));
  model.options = archive.has("chosen") ? options_from_json(archive.text("chosen"))
                                        : chosen_in_version_1(archive, model.given);
  require_intact(model.options.method == model.given.method, "it names two methods");
  if (!model.options.query_m) model.options.query_m = model.options.m;  // as in version 1
  model.options = method_options(model.options);
  if (model.given.features) read_networks(archive, runtime, *model.given.features);
  model.spec = read_spec(archive, model.given);
  model.labels = read_classes(archive);
  model.classes = {archive.indices("set_classes", any, length(model.labels) - 1),
                   length(model.labels)};
  for (const auto& members : model.classes.members)
    require_intact(!members.empty(), "a class has no set");
  model.matcher = row_of(model.options.method)
                      .read({{model.options, model.spec, model.classes, model.labels}, archive});
  if (const auto extractor = model.matcher->extractor()) model.spec.extractor = extractor;
  require_intact(!model.has_patches() || model.matcher->extractor(), "its method takes no patches");
  model.findings = {spectrum_of(archive.matrix<double>("spectrum", any, 2)),
                    archive.indices("filled", 1, 1)[0] == 1};
  model.findings.confounded = archive.has("confounded");
  if (archive.has("calibration.sharpness"))
    model.findings.sharpness = archive.number("calibration.sharpness");
  if (archive.has("held_out.sets")) {
    model.findings.held_out = archive.indices("held_out.sets", 1, length(model.classes.of_set))[0];
    model.findings.held_out_accuracy = archive.number("held_out.accuracy");
  }
  model.rejection = Rejection::read(archive, model.spec.length);
  if (model.rejection && archive.has("verifier.m")) {
    const Options options = verifier_options();
    model.rejection->verifier = row_of(options.method)
                                    .read({{options, model.spec, model.classes, model.labels},
                                           archive.within("verifier.")});
  }
  if (archive.has("state.sets.rows")) model.state = read_state(archive, model);
  return model;
}

}  // namespace

std::string Model::to_bytes(bool training_state) const {
  const ModelData& model = *data_;
  ArchiveWriter archive;
  write_labels(archive, "labels", model.labels);
  archive.add_text("options", options_to_json(model.given));
  archive.add_text("chosen", options_to_json(model.options));
  archive.add_indices("frame_shape", model.spec.shape);
  archive.add_indices("set_classes", model.classes.of_set);
  archive.add("spectrum", spectrum_columns(model.findings.between_class));
  archive.add_indices("filled", {model.findings.filled ? 1 : 0});
  if (model.findings.confounded) archive.add_indices("confounded", {1});
  if (model.spec.extractor) model.spec.extractor->write(archive);
  model.matcher->write(archive);
  if (model.findings.sharpness)
    archive.add_number("calibration.sharpness", *model.findings.sharpness);
  if (model.findings.held_out_accuracy) {
    archive.add_indices("held_out.sets", {model.findings.held_out});
    archive.add_number("held_out.accuracy", *model.findings.held_out_accuracy);
  }
  if (model.rejection) model.rejection->write(archive);
  if (model.state && training_state) write_state(model, *model.state, archive);
  return archive.finish();
}

Model Model::from_bytes(std::string_view bytes, const Runtime& runtime) {
  const bool aligned = reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(double) == 0;
  const std::string copy(aligned ? "" : bytes);
  try {
    return Model(read_model(ArchiveReader(aligned ? bytes : copy), runtime));
  } catch (const InputError& error) {
    throw FormatError(text("the model file is damaged: ", error.what()));
  } catch (const Json::exception&) {
    throw FormatError("the model file is damaged: its header cannot be read");
  }
}

void Model::save(const std::filesystem::path& path, bool training_state) const {
  replace_file(path, to_bytes(training_state));
}

Model Model::load(const std::filesystem::path& path, const Runtime& runtime) {
  return from_bytes(read_file(path, ArchiveReader::check_preamble), runtime);
}

}  // namespace softspan
