// Trains on two sets of three frames, and classifies a third set.
#include <iostream>
#include <softspan/softspan.hpp>

int main() try {
  using softspan::Frames;
  const std::vector<float> rising = {1, 2, 3, 4, 1, 2, 4, 4, 0, 2, 3, 5};
  const std::vector<float> falling = {4, 3, 2, 1, 5, 3, 1, 1, 4, 4, 2, 0};
  const std::vector<std::uint8_t> query = {1, 2, 3, 5, 0, 2, 4, 4};

  softspan::Options options;
  options.method = softspan::Method::automatic;
  const auto model = softspan::Model::train(
      {Frames::vectors(rising.data(), 3, 4), Frames::vectors(falling.data(), 3, 4)},
      {"rising", "falling"}, options);
  const softspan::Match match = model.classify(Frames::vectors(query.data(), 2, 4));
  std::cout << (match.label ? softspan::to_string(*match.label) : "unknown") << ' ' << match.score
            << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
