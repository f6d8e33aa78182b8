#include "model/option_text.hpp"

#include <cmath>

#include "archive/json.hpp"

namespace softspan {
namespace {

using Names = std::vector<std::string>;
Names names(Method) { return {"msm", "gmsm", "cmsm", "gcmsm", "osm", "dcc", "gda", "pss", "pkss"}; }
Names names(Weighting) { return {"binary", "singular", "eigenvalue"}; }
Names names(Kernel) { return {"linear", "rbf", "poly"}; }
Names names(Whitening) { return {"correlation", "projector"}; }
Names names(Rule) { return {"ml", "map"}; }
Names names(FeatureKind) { return {"pixels", "gradients", "depth"}; }

template <class Visit>
void visit_fields(ImageFeatures& features, const Visit& visit) {
  visit("kind", features.kind);
  visit("size", features.size);
}

template <class Visit>
void visit_fields(Options& options, const Visit& visit) {
  visit("method", options.method);
  visit("features", options.features);
  visit("m", options.m);
  visit("weighting", options.weighting);
  visit("n_neighbors", options.n_neighbors);
  visit("epsilon", options.epsilon);
  visit("tau", options.tau);
  visit("mono", options.mono);
  visit("kernel", options.kernel);
  visit("gamma", options.gamma);
  visit("degree", options.degree);
  visit("n_landmarks", options.n_landmarks);
  visit("whitening", options.whitening);
  visit("regularization", options.regularization);
  visit("n_components", options.n_components);
  visit("n_iterations", options.n_iterations);
  visit("rule", options.rule);
  visit("max_pairs", options.max_pairs);
  visit("random_state", options.random_state);
  visit("notes", options.notes);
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
    T fields = value;
    visit_fields(fields,
                 [&](const char* name, const auto& field) { object[name] = to_json(field); });
    return object;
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
    visit_fields(value, [&](const char* key, auto& field) {
      if (rest.erase(key) > 0) from_json(json.at(key), key, field);
    });
    if (!rest.empty())
      throw InputError(text("unknown option ", Json(rest.begin().key()).dump(-1, ' ', true)));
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
      using Range = std::numeric_limits<T>;
      expect(json.is_number_integer() && json.get<double>() >= Range::min() &&
                 json.get<double>() <= Range::max(),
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

}  // namespace

void check_options(const Options& options) {
  const auto at_least = [](const char* name, int value, int least) {
    require(value >= least, name, " must be at least ", least, ", not ", value);
  };
  const auto positive = [](const char* name, double value) {
    require(value > 0 && std::isfinite(value), name, " must be finite and above 0, not ", value);
  };
  at_least("m", options.m.value_or(1), 1);
  at_least("n_neighbors", options.n_neighbors, 1);
  at_least("n_landmarks", options.n_landmarks, 1);
  at_least("n_components", options.n_components.value_or(1), 1);
  at_least("n_iterations", options.n_iterations, 0);
  at_least("max_pairs", options.max_pairs, 1);
  positive("tau", options.tau.value_or(1));
  positive("gamma", options.gamma.value_or(1));
  require(options.epsilon >= 0 && options.epsilon < 1,
          "epsilon must be at least 0 and below 1, not ", options.epsilon);
  require(options.degree >= 1 && options.degree <= 16, "degree must be from 1 to 16, not ",
          options.degree);
  const double ridge = options.regularization.value_or(0);
  require(ridge >= 0 && ridge < 1e100, "regularization must be finite and at least 0, not ", ridge);
  if (options.features) static_cast<void>(options.features->side());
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
  check_options(options);
  return options;
}

}  // namespace softspan
