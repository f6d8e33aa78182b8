#pragma once

#include <nlohmann/json.hpp>

#include "support/check.hpp"

namespace softspan {

using Json = nlohmann::json;

/// Parses untrusted text. Nesting is bounded, since copying or printing a value recurses.
inline Json parse_json(std::string_view source) {
  return Json::parse(source, [](int depth, Json::parse_event_t, const Json&) {
    require(depth < 8, "the JSON is nested too deeply");
    return true;
  });
}

inline bool is_label(const Json& json) { return json.is_string() || json.is_number_integer(); }
inline Label label_from_json(const Json& json) {
  return json.is_string() ? Label(json.get<std::string>()) : Label(json.get<std::int64_t>());
}
inline Json label_to_json(const Label& label) {
  return std::visit([](const auto& value) { return Json(value); }, label);
}

}  // namespace softspan
