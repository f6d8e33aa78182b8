// Generated sets, and every kind of model, for the tests.
#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <random>
#include <softspan/softspan.hpp>

namespace softspan::test {

/// Set i is of class i % classes. Each class varies about a mean along two directions of its own.
struct Data {
  std::vector<float> values;
  Sets sets;
  std::vector<Label> labels;

  Data(Index classes, Index count, Index frames, Index features, unsigned seed) {
    std::normal_distribution<float> normal;
    std::mt19937 engine(1);
    std::vector<float> looks(classes * 3 * features);
    for (float& value : looks) value = normal(engine);
    engine.seed(seed + 2);
    values.resize(count * frames * features);
    for (Index row = 0; row < count * frames; ++row) {
      const float* look = &looks[row / frames % classes * 3 * features];
      const float first = normal(engine);
      const float second = normal(engine);
      for (Index j = 0; j < features; ++j) {
        values[row * features + j] =
            1 + look[j] + 0.5F * (first * look[features + j] + second * look[2 * features + j]) +
            0.2F * normal(engine);
      }
    }
    for (Index set = 0; set < count; ++set) {
      sets.push_back(Frames::vectors(&values[set * frames * features], frames, features));
      labels.emplace_back(set % classes);
    }
  }
  Data(const Data&) = delete;
};

inline Options options_for(Method method, std::optional<Kernel> kernel = {}) {
  Options options;
  options.method = method;
  options.kernel = kernel;
  options.max_pairs = 24;
  return options;
}

inline std::vector<Options> linear_methods() {
  return {options_for(Method::msm),   options_for(Method::gmsm), options_for(Method::cmsm),
          options_for(Method::gcmsm), options_for(Method::osm),  options_for(Method::dcc),
          options_for(Method::gda)};
}

inline std::vector<Options> all_methods() {
  std::vector<Options> all = linear_methods();
  all.insert(all.end(),
             {options_for(Method::automatic), options_for(Method::pss), options_for(Method::pkss),
              options_for(Method::gmsm, Kernel::poly), options_for(Method::gcmsm, Kernel::rbf)});
  return all;
}

inline void check_close(const Table<double>& found, const Table<double>& expected) {
  REQUIRE(found.values.size() == expected.values.size());
  double peak = 0;
  double error = 0;
  for (std::size_t i = 0; i < found.values.size(); ++i) {
    peak = std::max(peak, std::abs(expected.values[i]));
    error = std::max(std::abs(found.values[i] - expected.values[i]), error);
  }
  CHECK(error <= 1e-4 * peak);
}

}  // namespace softspan::test
