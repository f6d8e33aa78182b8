#include <atomic>
#include <cstdlib>

#include "fixtures.hpp"

// Counting at malloc catches Eigen and LAPACK as well as operator new.
#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SOFTSPAN_FOREIGN_MALLOC
#endif
#endif
#if !defined(__GLIBC__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SOFTSPAN_FOREIGN_MALLOC
#endif

#ifndef SOFTSPAN_FOREIGN_MALLOC
namespace {
std::atomic<long> allocations{0};
}

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
SOFTSPAN_API void* malloc(std::size_t size) noexcept { return ++allocations, __libc_malloc(size); }
SOFTSPAN_API void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return ++allocations, __libc_memalign(alignment, size);
}
}
// NOLINTEND(bugprone-reserved-identifier)

namespace softspan::test {

TEST_CASE("a warm stream allocates nothing, even with a frozen camera or a covered lens") {
  const Data train(4, 8, 20, 144, 0);
  const Data video(4, 1, 100, 144, 1);
  const std::vector<float> dark(144);
  std::vector<Label> names;
  for (Index i = 0; i < 8; ++i)
    names.emplace_back("a name too long for a short string " + std::to_string(i % 4));
  std::vector<Options> methods = linear_methods();
  methods.push_back(options_for(Method::automatic));
  for (Options options : methods) {
    for (const Index window : {12, 90}) {
      if (window == 90) options.features = ImageFeatures{FeatureKind::pixels, 6};
      const auto image = [](const void* pixels, Index count) {
        return Frames::images(static_cast<const float*>(pixels), count, 12, 12);
      };
      Sets sets;
      for (const Frames& set : train.sets) sets.push_back(image(set.data, set.count));
      const long at_start = allocations;
      Stream stream =
          Model::train(sets, names, options).calibrate({}, {}, 0.2).stream(window, true);
      stream.push(image(dark.data(), 1));
      const long before = allocations;
      for (Index i = 0; i < 400; ++i) {
        const Index shown = i / 100 == 1 ? 0 : i % 100;
        stream.push(image(i / 100 == 2 ? dark.data() : &video.values[shown * 144], 1));
      }
      const long after = allocations;
      CAPTURE(static_cast<int>(options.method));
      CAPTURE(window);
      CHECK(before > at_start);
      CHECK(after == before);
    }
  }
}

TEST_CASE("a million frames leave no drift") {
  const Data train(2, 2, 6, 8, 0);
  const Data video(2, 1, 1000, 8, 1);
  const Model model = Model::train(train.sets, train.labels);
  Stream old = model.stream(4);
  Stream fresh = model.stream(4);
  const char* quick = std::getenv("SOFTSPAN_EMULATED");
  for (Index i = 0; i < (quick != nullptr ? 1000 : 1'000'000); ++i)
    old.push(video.sets[0].slice(i % 1000, 1));
  for (Index i = 996; i < 1000; ++i) fresh.push(video.sets[0].slice(i, 1));
  CHECK(old.push(video.sets[0].slice(0, 1)).score == fresh.push(video.sets[0].slice(0, 1)).score);
}

}  // namespace softspan::test
#endif

namespace softspan::test {

TEST_CASE("a push equals classifying the window") {
  const Data train(3, 6, 10, 40, 0);
  const Data video(3, 1, 30, 40, 1);
  for (const Options& options : all_methods()) {
    const Model model = Model::train(train.sets, train.labels, options);
    Stream stream = model.stream(9);
    CHECK_THROWS_AS(stream.push(video.sets[0]), InputError);
    for (Index i = 0; i < 30; ++i) {
      const Match pushed = stream.push(video.sets[0].slice(i, 1));
      const Match afresh =
          model.classify(video.sets[0].slice(i + 1 - stream.size(), stream.size()));
      CHECK(*pushed.label == *afresh.label);
      CHECK(pushed.score == doctest::Approx(afresh.score).epsilon(1e-3));
    }
  }
}

}  // namespace softspan::test
