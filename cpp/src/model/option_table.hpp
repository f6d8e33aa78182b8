// The table of options, and options as JSON: in the model file, and between Python and the core.
#pragma once

#include "softspan/options.hpp"

namespace softspan {

/// The method's defaults, and over them those of the given options that it takes. Throws an
/// InputError that names the first option out of range.
Options method_options(const Options& given);

std::string options_to_json(const Options& options);
/// Missing options keep their defaults; null and "auto" unset one.
Options options_from_json(std::string_view source);
/// For Python: each method with its parameters and their defaults, the extractors' names, and the
/// default ImageFeatures.
std::string tables_to_json();

}  // namespace softspan
