// tests/test_routes.py checks each route against the literal algorithm; this runs them all under
// the sanitizers too.
#include "support/routes.hpp"

#include <map>

#include "fixtures.hpp"

namespace softspan::test {

TEST_CASE("every route runs when forced, and gives the same result") {
  const Data train(10, 40, 9, 130, 0);
  const Data crowded(2, 60, 9, 12, 0);
  const Data test(10, 2, 9, 130, 1);
  const auto is_crowded = [](Route route) {
    return route == Route::whole_rows || route == Route::merged_rows;
  };
  const auto is_for_pss = [](Route route) {
    return route == Route::every_frame || route == Route::class_race;
  };
  const auto results = [&](Route route) {
    if (is_for_pss(route)) {
      const std::vector<Index> best =
          Model::train(train.sets, train.labels, options_for(Method::pss)).predict(train.sets);
      Table<double> found(static_cast<Index>(best.size()), 1);
      std::copy(best.begin(), best.end(), found.values.begin());
      return found;
    }
    Options options = options_for(route == Route::unit_rows ? Method::cmsm : Method::gcmsm);
    options.m = 4;
    if (is_crowded(route))
      return Model::train(crowded.sets, crowded.labels, options).similarity(crowded.sets);
    const Model model = Model::train(train.sets, train.labels, options);
    Table<double> found = model.neighbors(test.sets, 2).similarities;
    Stream stream = model.stream(9);
    for (Index i = 0; i < 9; ++i) found.values[0] = stream.push(test.sets[0].slice(i, 1)).score;
    return found;
  };
  const std::map<Route, Route> reached_through = {
      {Route::single_solve, Route::eigenvectors},  {Route::double_solve, Route::eigenvectors},
      {Route::stored_operators, Route::operators}, {Route::made_operators, Route::operators},
      {Route::plain_screen, Route::screen},        {Route::byte_screen, Route::screen},
      {Route::lone_bounds, Route::screen},         {Route::group_bounds, Route::screen}};
  const Table<double> usual = results(Route::gram);
#define SOFTSPAN_ROUTE(name) Route::name,
  for (const Route route : {SOFTSPAN_ROUTES(SOFTSPAN_ROUTE)}) {
    CAPTURE(static_cast<int>(route));
    force_routes(bit(route) |
                 bit(reached_through.count(route) > 0 ? reached_through.at(route) : route));
    const Table<double> found = results(route);
    CHECK((force_routes(0) & bit(route)) != 0);
    check_close(found, route == Route::unit_rows || is_crowded(route) || is_for_pss(route)
                           ? results(route)
                           : usual);
  }
}

}  // namespace softspan::test
