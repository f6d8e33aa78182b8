#include <future>

#include "fixtures.hpp"
#include "platform/job.hpp"

namespace softspan::test {

TEST_CASE("results do not depend on the thread count") {
  const Data train(4, 8, 40, 400, 0);
  const Data test(4, 16, 40, 400, 1);
  for (const Options& options : all_methods()) {
    CAPTURE(static_cast<int>(options.method));
    check_close(
        Model::train(train.sets, train.labels, options, {3, {}}).similarity(test.sets, {3, {}}),
        Model::train(train.sets, train.labels, options).similarity(test.sets));
  }
}

TEST_CASE("threads share a large gallery and the filter's poles") {
  const Data train(70, 280, 12, 128, 0);
  const Model model = Model::train(train.sets, train.labels, {}, {3, {}});
  const Sets queries(train.sets.begin(), train.sets.begin() + 3);
  const Data longer(70, 1, 120, 128, 1);
  CHECK(model.predict(queries, {3, {}}) == std::vector<Index>{0, 1, 2});
  check_close(model.similarity(longer.sets, {3, {}}), model.similarity(longer.sets));
}

TEST_CASE("threads share the training frames for one query") {
  const Data train(7, 28, 50, 128, 0);
  const Data query(7, 1, 200, 128, 1);
  const Model model = Model::train(train.sets, train.labels, options_for(Method::pss));
  CHECK(model.predict(query.sets, {3, {}}) == std::vector<Index>{0});
  check_close(model.similarity(query.sets, {3, {}}), model.similarity(query.sets));
}

TEST_CASE("many threads use one const model") {
  const Data data(3, 6, 10, 40, 0);
  for (const Options& options : all_methods()) {
    const Model model = Model::train(data.sets, data.labels, options);
    const auto use = [&] {
      return model.classify(data.sets[1]).score +
             model.stream(3).push(data.sets[2].slice(0, 1)).score +
             model.enrol({data.sets[0]}, {7}).classify(data.sets[1]).score;
    };
    std::array<std::future<double>, 3> users;
    for (auto& user : users) user = std::async(std::launch::async, use);
    for (auto& user : users) CHECK(user.get() == use());
  }
}

TEST_CASE("no thread starts unless asked, and the earliest failure is the one reported") {
  const std::thread::id caller = std::this_thread::get_id();
  const Run alone;
  Job(alone).for_each(
      8, 1e9, [&](Index, int, const Job&) { CHECK((std::this_thread::get_id() == caller)); });

  const Run together{4, {}};
  const auto fail = [](Index item, int, const Job&) {
    if (item >= 5) throw InputError(std::to_string(item));
  };
  CHECK_THROWS_WITH(Job(together).for_each(100, 1e9, fail), "5");
}

TEST_CASE("throwing from progress stops every thread") {
  const Run run{3, [](std::string_view, double) { throw std::out_of_range("stop"); }};
  const auto endless = [](Index, int, const Job& job) {
    for (;;) job.poll();
  };
  CHECK_THROWS_AS(Job(run).for_each(3, 1e9, endless), std::out_of_range);
}

}  // namespace softspan::test
