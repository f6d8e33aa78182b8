// Whole files in and out. Failures are std::filesystem::filesystem_error.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace softspan {

/// The bytes of a file that starts like an archive.
std::string read_archive_file(const std::filesystem::path& path);

/// Replaces the file whole or not at all, keeping its permissions and any link to it.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace softspan
