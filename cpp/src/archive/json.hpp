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

}  // namespace softspan
