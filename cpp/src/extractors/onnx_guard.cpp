// An ONNX model may name other files for its runtime to read. This walks its protocol buffers, by
// the field numbers of onnx.proto, wherever a tensor or a node can be.
#include "extractors/network_runner.hpp"

namespace softspan {
namespace {

enum class Message : std::uint8_t {
  other,
  model,
  graph,
  node,
  attribute,
  tensor,
  sparse,
  function,
  training
};
struct Field {
  Message in;
  std::uint64_t number;
  Message holds;
};
constexpr std::array<Field, 19> fields = {{
    {Message::model, 7, Message::graph},         {Message::model, 20, Message::training},
    {Message::model, 25, Message::function},     {Message::graph, 1, Message::node},
    {Message::graph, 5, Message::tensor},        {Message::graph, 15, Message::sparse},
    {Message::node, 5, Message::attribute},      {Message::attribute, 5, Message::tensor},
    {Message::attribute, 6, Message::graph},     {Message::attribute, 10, Message::tensor},
    {Message::attribute, 11, Message::graph},    {Message::attribute, 22, Message::sparse},
    {Message::attribute, 23, Message::sparse},   {Message::sparse, 1, Message::tensor},
    {Message::sparse, 2, Message::tensor},       {Message::function, 7, Message::node},
    {Message::function, 11, Message::attribute}, {Message::training, 1, Message::graph},
    {Message::training, 2, Message::graph},
}};
constexpr std::uint64_t op_type = 4;
constexpr std::uint64_t external_data = 13;
constexpr std::uint64_t data_location = 14;
constexpr int deepest = 100;

void require_onnx(bool condition) {
  require(condition, "the network is not an ONNX model, or is damaged");
}

std::string_view take(std::string_view& bytes, std::uint64_t count) {
  require_onnx(count <= bytes.size());
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::uint64_t take_number(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    require_onnx(shift < 64);
    const auto byte = static_cast<std::uint8_t>(take(bytes, 1)[0]);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
}

void walk(std::string_view bytes, Message message, int depth) {  // NOLINT(misc-no-recursion)
  require_onnx(depth < deepest);
  while (!bytes.empty()) {
    const std::uint64_t key = take_number(bytes);
    const std::uint64_t number = key >> 3;
    const std::uint64_t wire = key & 7;
    // A parser would drop a key's high bits, and so read another field.
    require_onnx(number > 0 && key >> 32 == 0 && (wire <= 2 || wire == 5));
    const std::uint64_t value = wire == 0 || wire == 2 ? take_number(bytes) : 0;
    const std::string_view body = take(bytes, wire == 2   ? value
                                              : wire == 1 ? 8
                                              : wire == 5 ? 4
                                                          : 0);
    const bool refers = message == Message::tensor
                            ? number == external_data || (number == data_location && value != 0)
                            : message == Message::node && number == op_type && body == "EPContext";
    require(!refers,
            "the network refers to another file, which is not allowed: save it as one file");
    for (const Field& field : fields) {
      if (field.in == message && field.number == number && wire == 2)
        walk(body, field.holds, depth + 1);
    }
  }
}

}  // namespace

void require_self_contained(std::string_view onnx) {
  // A runtime takes bytes with this mark for another format.
  require_onnx(onnx.size() > 8 && onnx.substr(4, 4) != "ORTM");
  walk(onnx, Message::model, 0);
}

}  // namespace softspan
