#include <Eigen/Core>
#include <locale>

#include "fixtures.hpp"

namespace softspan::test {

TEST_CASE("every method trains, classifies, is saved, enrols, forgets and calibrates") {
  const Data train(4, 8, 10, 50, 0);
  const Data test(4, 12, 7, 50, 1);
  for (const Options& options : all_methods()) {
    CAPTURE(static_cast<int>(options.method));
    const Model model = Model::train(train.sets, train.labels, options);
    for (Index i = 0; i < 4; ++i) CHECK(*model.classify(test.sets[i]).label == test.labels[i]);
    CHECK(model.top(test.sets[0], 9).size() == 4);
    const Table<double> expected = model.similarity(test.sets);
    CHECK(Model::from_bytes(model.to_bytes(false)).similarity(test.sets).values == expected.values);

    const Model larger = Model::from_bytes(model.to_bytes()).enrol({test.sets[0]}, {99});
    CHECK(larger.classes().size() == 5);
    check_close(larger.forget(99).similarity(test.sets), expected);
    CHECK(model.calibrate(test.sets, test.labels, 0.1)
              .classify(train.sets[0])
              .confidence.value_or(0) > 0.5);
  }
}

TEST_CASE("two lines score their squared cosine") {
  const std::array<double, 2> axis = {2, 0};
  const std::array<std::uint8_t, 2> slanted = {3, 4};
  const Model model =
      Model::train({Frames::vectors(axis.data(), 1, 2)}, {"axis"}, options_for(Method::msm));
  CHECK(model.classify(Frames::vectors(slanted.data(), 1, 2)).score == doctest::Approx(0.36));
  CHECK(canonical_angles(Frames::vectors(axis.data(), 1, 2), Frames::vectors(slanted.data(), 1, 2))
            .angles[0] == doctest::Approx(std::acos(0.6)));
}

TEST_CASE("views follow strides, storage order and channel order") {
  const Data train(3, 3, 6, 24, 0);
  const Model model = Model::train(train.sets, train.labels);
  const Eigen::Matrix<std::uint16_t, 1, 24> frame =
      (Eigen::RowVectorXf::Random(24).cwiseAbs() * 6e4).cast<std::uint16_t>();
  const double expected = model.classify(Frames::rows(frame)).score;

  Eigen::MatrixXd columns = Eigen::MatrixXd::Zero(3, 30);
  columns.block(1, 2, 1, 24) = frame.cast<double>();
  CHECK(model.classify(Frames::rows(columns.block(1, 2, 1, 24))).score == expected);

  std::array<std::uint16_t, 40> padded_bgr{};  // 2 x 4 pixels, in rows of 20 values
  for (int i = 0; i < 24; ++i) padded_bgr[i / 12 * 20 + i % 12 / 3 * 3 + 2 - i % 3] = frame[i];
  CHECK(model.classify(Frames::images(padded_bgr.data(), 1, 2, 4, 3, 40).from_bgr()).score ==
        expected);
}

TEST_CASE("the screen and the filter agree with the full search and with the labels") {
  const Data train(60, 120, 14, 64, 0);
  const Data test(60, 3, 20, 64, 1);
  const Model model = Model::train(train.sets, train.labels);
  CHECK(model.summary().between_class.eigenvalues.empty());
  for (Index q = 0; q < 3; ++q) {
    const Table<double> all = model.similarity({test.sets[q]});
    const Neighbors nearest = model.neighbors({test.sets[q]}, 1);
    CHECK(nearest.indices(0, 0) % 60 == q);
    CHECK(nearest.similarities(0, 0) ==
          doctest::Approx(*std::max_element(all.values.begin(), all.values.end())));
  }
}

TEST_CASE("bad input is named") {
  Data train(2, 4, 5, 20, 0);
  CHECK_THROWS_AS(Model::train(train.sets, {0, 1}), InputError);
  CHECK_THROWS_AS(Model::train({Frames{}, Frames{}}, {0, 1}), InputError);
  CHECK_THROWS_AS(Model::train(train.sets, {"a", "b", "\xff", "a"}), InputError);
  CHECK_THROWS_AS(Model::from_bytes("not a model"), FormatError);
  CHECK_THROWS_AS(Model::load("no such file"), std::filesystem::filesystem_error);
  train.values[2 * 100 + 3 * 20] = NAN;
  CHECK_THROWS_WITH_AS(Model::train(train.sets, train.labels), "set 2, frame 3: contains NaN",
                       InputError);
}

TEST_CASE("an error's fields say where and why") {
  Data train(2, 4, 5, 20, 0);
  const Model model = Model::train(train.sets, train.labels);
  const auto error_of = [](const auto& call) {
    try {
      static_cast<void>(call());
    } catch (const InputError& error) {
      return std::tuple(error.set.value_or(-1), error.frame.value_or(-1),
                        std::string(error.cause()));
    }
    return std::tuple<Index, Index, std::string>(-1, -1, "no error");
  };
  train.values[2 * 100 + 3 * 20] = NAN;
  CHECK((error_of([&] { return model.predict(train.sets); }) == std::tuple(2, 3, "contains NaN")));
  CHECK((error_of([&] { return model.classify(train.sets[2]); }) ==
         std::tuple(-1, 3, "contains NaN")));
  CHECK((error_of([&] { return model.top(train.sets[0], 0); }) ==
         std::tuple(-1, -1, "k must be at least 1, not 0")));
}

TEST_CASE("a method ignores the options that its row does not list") {
  const Data train(3, 6, 8, 30, 0);
  Options options = options_for(Method::osm);
  const Table<double> plain =
      Model::train(train.sets, train.labels, options).similarity(train.sets);
  options.kernel = Kernel::rbf;
  options.mono = true;
  options.weighting = Weighting::singular;
  CHECK(Model::train(train.sets, train.labels, options).similarity(train.sets).values ==
        plain.values);
}

TEST_CASE("a model is read alike under decimal commas, from unaligned memory") {
  struct Commas : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
  };
  const Data train(2, 4, 5, 20, 0);
  Options options;
  options.epsilon = 0.25;
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Commas));
  const std::string bytes = " " + Model::train(train.sets, train.labels, options).to_bytes();
  std::locale::global(before);
  CHECK(Model::from_bytes(std::string_view(bytes).substr(1)).options().epsilon == 0.25);
}

}  // namespace softspan::test
