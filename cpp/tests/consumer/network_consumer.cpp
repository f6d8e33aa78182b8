// network_consumer MODEL FRAMES
// FRAMES holds sets of 4 RGB images of 48 x 64 bytes. Prints for each set its class scores under
// MODEL, which carries a network, and then its box.
#include <fstream>
#include <iostream>
#include <softspan/onnx.hpp>
#include <softspan/softspan.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: network_consumer MODEL FRAMES");
  std::ifstream file(argv[2], std::ios::binary);
  const std::vector<std::uint8_t> pixels{std::istreambuf_iterator<char>(file), {}};
  const auto model = softspan::Model::load(argv[1], softspan::onnx::runtime());
  constexpr std::size_t set_bytes = 4 * 48 * 64 * 3;
  for (std::size_t start = 0; start + set_bytes <= pixels.size(); start += set_bytes) {
    const auto set = softspan::Frames::images(&pixels[start], 4, 48, 64, 3);
    for (const double score : model.class_scores({set}).values) std::cout << score << ' ';
    const softspan::Box box = model.classify(set).box.value();
    std::cout << box.x << ' ' << box.y << ' ' << box.width << ' ' << box.height << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
