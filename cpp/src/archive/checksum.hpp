#pragma once

#include <cstdint>
#include <string_view>

namespace softspan {

/// XXH64 with seed 0.
std::uint64_t checksum(std::string_view bytes);

}  // namespace softspan
