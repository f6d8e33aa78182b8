#include "model/option_table.hpp"

#include "archive/json.hpp"
#include "methods/method.hpp"

namespace softspan {
namespace {

using Names = std::vector<std::string>;
template <class Enum>
Names names(Enum key) {
  Names all;
  for (const auto& row : table_of(key)) all.emplace_back(row.name);
  return all;
}
Names names(Weighting) { return {"binary", "singular", "eigenvalue"}; }
Names names(Kernel) { return {"linear", "rbf", "poly"}; }
Names names(Whitening) { return {"correlation", "projector"}; }
Names names(Standardize) { return {"none", "center", "scale"}; }
Names names(Regions) { return {"none", "boxes", "masks", "both"}; }
Names names(Rule) { return {"ml", "map"}; }

// The numbers from `least` up to, and not including, `end`.
struct Range {
  const char* words;
  double least;
  double end = std::numeric_limits<double>::infinity();
};
constexpr Range any_value = {"", 0};
constexpr Range from_one = {"at least 1", 1};
constexpr Range positive = {"finite and above 0", std::numeric_limits<double>::denorm_min()};

// visit(name, field[, range[, how Python spells unset]]).
template <class Visit>
void visit_fields(const ImageFeatures&, const Visit& visit) {
  visit("kind", &ImageFeatures::kind);
  visit("size", &ImageFeatures::size);
  visit("turns", &ImageFeatures::turns);
  visit("patches", &ImageFeatures::patches);
  visit("second_look", &ImageFeatures::second_look);
  visit("parts", &ImageFeatures::parts);
}

template <class Visit>
void visit_fields(const Options&, const Visit& visit) {
  visit("method", &Options::method);
  visit("features", &Options::features);
  visit("regions", &Options::regions);
  visit("colour", &Options::colour);
  visit("white", &Options::white);
  visit("m", &Options::m, from_one, "auto");
  visit("weighting", &Options::weighting);
  visit("n_neighbors", &Options::n_neighbors, from_one);
  visit("epsilon", &Options::epsilon, Range{"at least 0 and below 1", 0, 1});
  visit("tau", &Options::tau, positive, "auto");
  visit("mono", &Options::mono);
  visit("kernel", &Options::kernel);
  visit("gamma", &Options::gamma, positive);
  visit("degree", &Options::degree, Range{"from 1 to 16", 1, 17});
  visit("n_landmarks", &Options::n_landmarks, from_one);
  visit("whitening", &Options::whitening, any_value, "auto");
  visit("regularization", &Options::regularization, Range{"finite and at least 0", 0, 1e100});
  visit("n_components", &Options::n_components, from_one);
  visit("n_iterations", &Options::n_iterations, Range{"at least 0", 0});
  visit("rule", &Options::rule);
  visit("max_pairs", &Options::max_pairs, from_one);
  visit("random_state", &Options::random_state);
  visit("match_m", &Options::match_m, from_one, "auto");
  visit("query_m", &Options::query_m, from_one, "auto");
  visit("normalize", &Options::normalize, any_value, "auto");
  visit("standardize", &Options::standardize, any_value, "auto");
  visit("whiten", &Options::whiten, any_value, "auto");
  visit("class_vectors", &Options::class_vectors, Range{"at least 0", 0}, "auto");
  visit("drop_strays", &Options::drop_strays, any_value, "auto");
  visit("probability", &Options::probability);
  visit("lags", &Options::lags, Range{"from 0 to 64", 0, 65});
  visit("class_weight", &Options::class_weight);
  visit("notes", &Options::notes);
}

template <class T>
constexpr bool has_fields = std::is_same_v<T, Options> || std::is_same_v<T, ImageFeatures>;
template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<std::optional<T>> = true;

template <class T>
Json to_json(const T& value) {
  if constexpr (is_optional<T>) {
    return value ? to_json(*value) : Json();
  } else if constexpr (has_fields<T>) {
    Json object;
    visit_fields(value, [&](const char* name, auto field, auto...) {
      object[name] = to_json(value.*field);
    });
    return object;
  } else if constexpr (std::is_same_v<T, std::vector<ImageFeatures>>) {
    Json list = Json::array();
    for (const ImageFeatures& part : value) list.push_back(to_json(part));
    return list;
  } else if constexpr (std::is_same_v<T, ClassWeight>) {
    Json pairs = Json::array();
    for (const auto& [label, weight] : value.weights)
      pairs.push_back(Json::array({label_to_json(label), weight}));
    return value.balanced ? Json("balanced") : pairs;
  } else if constexpr (std::is_enum_v<T>) {
    return names(value).at(static_cast<std::size_t>(value));
  } else {
    return value;
  }
}

template <class T>
void from_json(const Json& json, const char* name, T& value) {
  const auto expect = [&](bool met, const std::string& kind) {
    if (!met) throw InputError(text(name, " must be ", kind, ", not ", json.dump(-1, ' ', true)));
  };
  if constexpr (is_optional<T>) {
    value.reset();
    if (!json.is_null() && json != "auto") from_json(json, name, value.emplace());
  } else if constexpr (has_fields<T>) {
    expect(json.is_object(), "an ImageFeatures");
    Json rest = json;
    visit_fields(value, [&](const char* key, auto field, auto...) {
      if (rest.erase(key) > 0) from_json(json.at(key), key, value.*field);
    });
    if (!rest.empty())
      throw InputError(text("unknown option ", Json(rest.begin().key()).dump(-1, ' ', true)));
  } else if constexpr (std::is_same_v<T, std::vector<ImageFeatures>>) {
    expect(json.is_array(), "a list");
    for (const Json& part : json) from_json(part, name, value.emplace_back());
  } else if constexpr (std::is_same_v<T, ClassWeight>) {
    const auto is_pair = [](const Json& one) {
      return one.is_array() && one.size() == 2 && is_label(one[0]) && one[1].is_number();
    };
    value.balanced = json == "balanced";
    if (value.balanced) return;
    expect(json.is_array() && std::all_of(json.begin(), json.end(), is_pair),
           "\"balanced\" or a mapping of labels to finite numbers");
    for (const Json& pair : json) value.weights[label_from_json(pair[0])] = pair[1];
  } else if constexpr (std::is_enum_v<T>) {
    const Names known = names(value);
    const auto found =
        std::find(known.begin(), known.end(), json.is_string() ? json.get<std::string>() : "");
    expect(found != known.end(), "one of " + Json(known).dump());
    value = static_cast<T>(found - known.begin());
  } else {
    if constexpr (std::is_same_v<T, bool>) {
      expect(json.is_boolean(), "true or false");
    } else if constexpr (std::is_integral_v<T>) {
      using Limits = std::numeric_limits<T>;
      expect(json.is_number_integer() && json.get<double>() >= Limits::min() &&
                 json.get<double>() <= Limits::max(),
             std::is_signed_v<T> ? "a 32-bit integer" : "an integer from 0 to 2^32 - 1");
    } else if constexpr (std::is_floating_point_v<T>) {
      expect(json.is_number(), "a finite number");
    } else {
      expect(json.is_object() && std::all_of(json.begin(), json.end(),
                                             [](const Json& note) { return note.is_string(); }),
             "a mapping of text to text");
    }
    value = json.get<T>();
  }
}

template <class T>
void check_range(const char*, const T&) {}
template <class T>
void check_range(const char* name, const T& field, Range range, const char* = nullptr) {
  const std::optional value = field;
  if constexpr (std::is_arithmetic_v<typename decltype(value)::value_type>) {
    if (value)
      require(*value >= range.least && *value < range.end, name, " must be ", range.words, ", not ",
              *value);
  }
}

}  // namespace

Options method_options(const Options& given) {
  const MethodRow& row = row_of(given.method);
  Options options = row.defaults;
  options.method = given.method;
  visit_fields(given, [&](const char* name, auto field, auto... range) {
    check_range(name, given.*field, range...);
    if (std::find(row.parameters.begin(), row.parameters.end(), name) == row.parameters.end())
      return;
    if (!to_json(given.*field).is_null()) options.*field = given.*field;
  });
  if (given.features) static_cast<void>(given.features->side());
  const ClassWeight classes = given.class_weight.value_or(ClassWeight());
  for (const auto& [label, weight] : classes.weights)
    require(weight > 0 && std::isfinite(weight), "class_weight must be finite and above 0, not ",
            weight);
  return options;
}

std::string tables_to_json() {
  Json unset;
  visit_fields(Options(), [&](const char* name, auto, Range = {}, const char* word = nullptr) {
    if (word != nullptr) unset[name] = word;
  });
  Json methods = Json::array();
  for (const MethodRow& row : table_of(Method())) {
    const Json defaults = to_json(row.defaults);
    Json parameters = Json::array();
    for (const std::string& name : row.parameters)
      parameters.push_back(
          Json::array({name, defaults.at(name).is_null() ? unset[name] : defaults[name]}));
    methods.push_back(Json::array({row.name, parameters}));
  }
  return Json{{"methods", methods},
              {"extractors", names(FeatureKind())},

              {"features", to_json(ImageFeatures())}}
      .dump();
}

std::string options_to_json(const Options& options) {
  try {
    return to_json(options).dump();
  } catch (const Json::type_error&) {
    throw InputError("notes must be UTF-8 text");
  }
}

Options options_from_json(std::string_view source) {
  Options options;
  try {
    from_json(parse_json(source), "options", options);
  } catch (const Json::exception&) {
    throw InputError("the options are not valid JSON in UTF-8");
  }
  method_options(options);
  return options;
}

}  // namespace softspan
