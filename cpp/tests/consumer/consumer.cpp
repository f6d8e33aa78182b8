// consumer MODEL FRAMES RETRAINED
// FRAMES holds 12 sets of 8 RGB images of 10 x 14 bytes. Prints their similarities under MODEL,
// then trains on them with MODEL's options and saves that as RETRAINED.
#include <fstream>
#include <iostream>
#include <softspan/softspan.hpp>

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: consumer MODEL FRAMES RETRAINED");
  std::ifstream file(argv[2], std::ios::binary);
  const std::vector<std::uint8_t> pixels{std::istreambuf_iterator<char>(file), {}};
  const auto frames = softspan::Frames::images(pixels.data(), 96, 10, 14, 3);
  softspan::Sets sets;
  std::vector<softspan::Label> labels;
  for (softspan::Index i = 0; i < 12; ++i) {
    sets.push_back(frames.slice(8 * i, 8));
    labels.emplace_back("é" + std::to_string(i % 4));
  }
  const auto model = softspan::Model::load(argv[1]);
  for (const double similarity : model.similarity(sets).values) std::cout << similarity << '\n';
  softspan::Model::train(sets, labels, model.options()).save(argv[3]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
