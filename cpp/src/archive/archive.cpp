#include "archive/archive.hpp"

#include <cstring>

#include "archive/json.hpp"
#include "platform/compiler.hpp"

namespace softspan {
namespace {

constexpr Index word = 8;
constexpr Index max_header = 100'000'000;  // as in safetensors
constexpr Index max_side = (Index{1} << 31) - 1;

std::uint64_t read_word(const char* bytes) {
  std::uint64_t value = 0;
  std::memcpy(&value, bytes, word);
  return value;
}

void write_word(char* bytes, std::uint64_t value) { std::memcpy(bytes, &value, word); }

Json entry(const char* dtype, Index rows, Index cols, Index begin, Index end) {
  return {{"dtype", dtype}, {"shape", {rows, cols}}, {"data_offsets", {begin, end}}};
}

Index bounded(const Json& value, Index most) {
  require_intact(value.is_number_unsigned() && value.get<std::uint64_t>() <= std::uint64_t(most),
                 "it is cut short, or its header is wrong");
  return value.get<Index>();
}

}  // namespace

void ArchiveWriter::add_number(const std::string& name, double value) {
  add(name, Matrix::Constant(1, 1, value));
}

void ArchiveWriter::add_indices(const std::string& name, const std::vector<Index>& values) {
  add(name, MatrixOf<Index>::Map(values.data(), 1, length(values)).cast<std::int64_t>());
}

std::string ArchiveWriter::finish() {
  add_text("format", "softspan");
  add_text("version", std::to_string(format_version));
  // Wider items first keeps every tensor aligned without gaps, which the layout forbids.
  std::stable_sort(tensors_.begin(), tensors_.end(),
                   [](const Tensor& a, const Tensor& b) { return a.item > b.item; });
  Json entries = {{"__metadata__", texts_}};
  Index size = 0;
  for (const Tensor& tensor : tensors_) {
    const Index end = size + tensor.rows * tensor.cols * tensor.item;
    entries[tensor.name] = entry(tensor.dtype, tensor.rows, tensor.cols, size, end);
    size = end;
  }
  entries["checksum"] = entry("U8", 1, word, size, size + word);
  std::string header = entries.dump();
  header.resize((header.size() + word - 1) / word * word, ' ');
  require(length(header) <= max_header, "the labels and notes take over 100 MB: shorten them");

  std::string bytes(word + header.size() + size + word, '\0');
  write_word(bytes.data(), header.size());
  char* next = std::copy(header.begin(), header.end(), bytes.data() + word);
  for (const Tensor& tensor : tensors_) {
    tensor.fill(next);
    next += tensor.rows * tensor.cols * tensor.item;
  }
  write_word(next, checksum({bytes.data(), bytes.size() - word}));
  return bytes;
}

void ArchiveReader::check_preamble(std::string_view start, std::uintmax_t size) {
  require<FormatError>(length(start) > word && start[word] == '{' &&
                           read_word(start.data()) <= std::uint64_t{max_header},
                       "this is not a softspan model file, or its start is damaged");
  require_intact(read_word(start.data()) + 2 * word <= size, "it is cut short");
}

ArchiveReader::ArchiveReader(std::string_view bytes) {
  check_preamble(bytes, bytes.size());
  const std::size_t header_size = read_word(bytes.data());
  read_header(bytes.substr(word, header_size), bytes.substr(word + header_size));
  const std::size_t body = bytes.size() - word;
  require_intact(checksum(bytes.substr(0, body)) == read_word(bytes.data() + body),
                 "its checksum does not match");
}

void ArchiveReader::read_header(std::string_view header, std::string_view data) {
  Json entries = parse_json(header);
  texts_ = entries.value("__metadata__", texts_);
  require<FormatError>(has("format") && text("format") == "softspan",
                       "this is not a softspan model file, or its header is damaged");
  const Index version = bounded(parse_json(text("version")), max_side);
  require<FormatError>(version <= format_version, "the model file has format version ", version,
                       ", newer than this release reads (", format_version, "): upgrade softspan");
  entries.erase("__metadata__");
  entries.erase("checksum");

  // Tensors may not overlap, or a small file could ask for much memory.
  Index unclaimed = length(data);
  for (const auto& [name, value] : entries.items()) {
    const Index begin = bounded(value.at("data_offsets").at(0), length(data));
    const Index size = bounded(value.at("data_offsets").at(1), length(data)) - begin;
    const Tensor tensor{value.at("dtype"), bounded(value.at("shape").at(0), max_side),
                        bounded(value.at("shape").at(1), max_side), data.data() + begin};
    const Index item = tensor.dtype == "I8" ? 1 : tensor.dtype == "F32" ? 4 : 8;
    unclaimed -= size;
    require_intact(size % item == 0 && size / item == tensor.rows * tensor.cols && unclaimed >= 0 &&
                       (length(header) + begin) % item == 0,
                   "a tensor's size or place is wrong");
    tensors_.emplace(name, tensor);
  }
}

ArchiveReader ArchiveReader::within(const std::string& prefix) const {
  ArchiveReader part;
  for (const auto& [name, tensor] : tensors_) {
    if (name.rfind(prefix, 0) == 0) part.tensors_.emplace(name.substr(prefix.size()), tensor);
  }
  return part;
}

bool ArchiveReader::has(const std::string& name) const {
  return texts_.count(name) + tensors_.count(name) > 0;
}

const std::string& ArchiveReader::text(const std::string& name) const {
  require_intact(texts_.count(name) == 1, name, " is missing");
  return texts_.at(name);
}

const ArchiveReader::Tensor& ArchiveReader::find(const std::string& name, const char* dtype,
                                                 Index rows, Index cols) const {
  require_intact(tensors_.count(name) == 1, name, " is missing");
  const Tensor& tensor = tensors_.at(name);
  // A side is free only if the data's size vouches for it.
  const bool vouched = tensor.rows * tensor.cols > 0;
  const auto fits = [vouched](Index side, Index wanted) {
    return wanted == any ? vouched || side == 0 : side == wanted;
  };
  require_intact(tensor.dtype == dtype && fits(tensor.rows, rows) && fits(tensor.cols, cols), name,
                 " has the wrong type or shape");
  return tensor;
}

double ArchiveReader::number(const std::string& name) const {
  return matrix<double>(name, 1, 1)(0, 0);
}

std::vector<Index> ArchiveReader::indices(const std::string& name, Index count, Index most) const {
  const auto values = matrix<std::int64_t>(name, 1, count);
  require_intact((values.array() >= 0 && values.array() <= most).all(), name, " is out of range");
  return {values.data(), values.data() + values.size()};
}

std::vector<Index> ArchiveReader::starts(const std::string& name, Index count) const {
  std::vector<Index> values = indices(name, count + 1, max_side);
  require_intact(values[0] == 0 && std::is_sorted(values.begin(), values.end()), name,
                 " is out of order");
  return values;
}

}  // namespace softspan
