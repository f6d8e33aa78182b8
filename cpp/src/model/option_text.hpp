// Options as JSON: in the model file, and between Python and the core.
#pragma once

#include "softspan/options.hpp"

namespace softspan {

/// Throws an InputError that names the first option out of range.
void check_options(const Options& options);
std::string options_to_json(const Options& options);
/// Missing options keep their defaults; null and "auto" unset one.
Options options_from_json(std::string_view source);

}  // namespace softspan
