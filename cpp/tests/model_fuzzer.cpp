// Feeds the model reader, with the checksum made right so that the parser is reached, and then
// uses whatever model comes out. Seed it with tests/released_models.
#include <cstring>
#include <softspan/softspan.hpp>

#include "archive/archive.hpp"

namespace {

void exercise(const softspan::Model& model) {
  using softspan::Frames;
  static_cast<void>(softspan::Model::from_bytes(model.to_bytes()));
  const softspan::Summary summary = model.summary();
  if (summary.features > 2000) return;
  std::vector<float> values(5 * summary.features);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i * i % 251);
  const Frames set = Frames::vectors(values.data(), 5, summary.features);
  static_cast<void>(model.top(set, 3));
  static_cast<void>(model.projection());
  softspan::Stream stream = model.stream(3);
  for (int i = 0; i < 5; ++i) stream.push(set.slice(i, 1));
  static_cast<void>(model.predict({set, set, set}));
  if (model.options().n_iterations <= 10)
    static_cast<void>(model.enrol({set}, {model.classes()[0]}));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string bytes(reinterpret_cast<const char*>(data), size);
  if (size >= 8) {
    const std::uint64_t sum = softspan::checksum({bytes.data(), size - 8});
    std::memcpy(&bytes[size - 8], &sum, 8);
  }
  try {
    exercise(softspan::Model::from_bytes(bytes));
  } catch (const softspan::FormatError&) {
    return 0;
  } catch (const softspan::InputError&) {
    return 0;
  }
  return 0;
}
