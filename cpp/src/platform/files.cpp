#include "platform/files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "support/check.hpp"

namespace softspan {
namespace {

namespace fs = std::filesystem;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

void require_system(bool succeeded, const char* action, const fs::path& path) {
  if (!succeeded) throw fs::filesystem_error(action, path, {errno, std::generic_category()});
}

File open_file(const fs::path& path, const char* mode) {
  return {std::fopen(path.c_str(), mode), [](std::FILE* file) { return std::fclose(file); }};
}

}  // namespace

std::string read_file(const fs::path& path, void (*check)(std::string_view, std::uintmax_t)) {
  static_cast<void>(fs::file_size(path));  // refuses a folder or a pipe
  const File file = open_file(path, "rbe");
  struct stat opened{};
  require_system(file != nullptr && fstat(fileno(file.get()), &opened) == 0, "cannot read", path);
  std::string bytes(64, 0);
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  check(bytes, opened.st_size);
  std::rewind(file.get());
  bytes.resize(opened.st_size);
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  require_system(std::ferror(file.get()) == 0, "cannot read", path);
  return bytes;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  const fs::path target = fs::weakly_canonical(path);
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    throw fs::filesystem_error(
        "cannot replace what is not a file", path,
        std::make_error_code(fs::is_directory(old) ? std::errc::is_a_directory
                                                   : std::errc::invalid_argument));
  }
  const fs::path draft = target.parent_path() / text(".softspan-", std::random_device()(), ".tmp");
  const File file = open_file(draft, "wbxe");
  require_system(file != nullptr, "cannot write", path);
  try {
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    require_system(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                       std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0 &&
                       std::rename(draft.c_str(), target.c_str()) == 0,
                   "cannot write", path);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace softspan
