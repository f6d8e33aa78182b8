#include "fixtures.hpp"

namespace softspan::test {
namespace {

// The least ONNX model, for a runtime that does not read it.
const std::string no_model = std::string("\x08\x08\x12\x06", 4) + "nobody";

// Each 4 x 4 patch as its mean colour, and that squared.
Session colours(std::string_view) {
  return [](const Tensor& pixels) {
    Tensor map{{1, 6, 8, 8}, std::vector<float>(384)};
    for (Index i = 0; i < 3072; ++i)
      map.values[i / 1024 * 64 + i % 1024 / 128 * 8 + i % 32 / 4] += pixels.values[i] / 16;
    for (Index i = 0; i < 192; ++i) map.values[192 + i] = map.values[i] * map.values[i] - 1;
    return map;
  };
}

// Grey, with a square of one pure colour.
struct Scene {
  std::vector<std::uint8_t> pixels;
  Frames frame;

  Scene(Index side, Index colour, Box box, std::uint8_t grey) : pixels(3 * side * side, grey) {
    for (Index y = box.y; y < box.y + box.height; ++y) {
      for (Index i = 3 * box.x; i < 3 * (box.x + box.width); ++i)
        pixels[3 * y * side + i] = i % 3 == colour ? 250 : 10;
    }
    frame = Frames::image(pixels.data(), PixelFormat::rgb, side, side);
  }
};

}  // namespace

TEST_CASE("an impossible row stride is refused") {
  const std::vector<std::uint8_t> bytes(96);
  CHECK_THROWS_WITH(Frames::image(bytes.data(), PixelFormat::bgr, 4, 8, 8),
                    doctest::Contains("row stride"));
  CHECK(Frames::image(bytes.data(), PixelFormat::nv12, 4, 8, 16).shape[0] == 6);
}

TEST_CASE("a list of crops of different sizes, and slices of it with their boxes") {
  const Scene small(16, 0, {4, 4, 8, 8}, 90);
  const Scene large(32, 0, {8, 8, 16, 16}, 90);
  const std::vector<Frames> crops = {small.frame, large.frame};
  const ImageFeatures features{FeatureKind::pixels, 4};
  const Table<float> both = features.extract(Frames::list(crops));
  CHECK(std::equal(both.row(0), both.row(1), both.row(1)));
  const std::vector<Box> boxes = {{0, 0, 2, 2}, {8, 8, 16, 16}};
  CHECK(features.extract(Frames::list(crops).with_boxes(boxes.data()).slice(1, 1))(0, 0) ==
        both(0, 5));
}

TEST_CASE("a model with patches finds its object, is saved, and says when it lacks a runtime") {
  const std::vector<Box> boxes = {{8, 8, 24, 24}};
  const Scene red(64, 0, boxes[0], 90);
  const Scene blue(64, 2, boxes[0], 160);
  const Scene empty(64, 0, {}, 160);
  const Scene query(64, 0, {40, 24, 16, 16}, 160);
  Options options = options_for(Method::automatic);
  options.features = ImageFeatures::of(Network(no_model, {32, 32}, colours));
  for (const bool several : {false, true}) {
    if (several)
      options.features = ImageFeatures::of({*options.features, {FeatureKind::pixels, 1}});
    const Box* const box = several ? nullptr : boxes.data();
    const Examples examples{{red.frame.with_boxes(box), blue.frame.with_boxes(box)},
                            {"red", "blue"},
                            {},
                            {empty.frame}};
    const std::string bytes = Model::train(examples, options).to_bytes();
    const Model model = Model::from_bytes(bytes, colours);
    CHECK(model.to_bytes() == bytes);
    const Match match = model.stream(3, true).push(query.frame);
    CHECK(match.score == doctest::Approx(model.classify(query.frame).score));
    CHECK(model.heat_map(query.frame, 1).rows == 8);
    CHECK_THROWS_WITH(static_cast<void>(Model::from_bytes(bytes).classify(query.frame)),
                      doctest::Contains("softspan::onnx"));
    if (several) continue;
    CHECK(*match.label == Label("red"));
    CHECK(match.box.value().x == 40);
    CHECK(match.box.value().height == 16);
    CHECK(model.classify(empty.frame).label == nullptr);
  }
}

}  // namespace softspan::test
