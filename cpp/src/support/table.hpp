// A table with one row for each name in a list. NAME's own file defines Row NAME_row().
#pragma once

#include "support/check.hpp"

#define SOFTSPAN_DECLARE_ROW(name) name##_row(),
#define SOFTSPAN_TABLE(Row, Enum, LIST)                                              \
  Row LIST(SOFTSPAN_DECLARE_ROW) no_row(Enum);                                       \
  inline const std::vector<Row>& table_of(Enum) {                                    \
    static const std::vector<Row> rows = {LIST(SOFTSPAN_DECLARE_ROW)};               \
    return rows;                                                                     \
  }                                                                                  \
  inline const Row& row_of(Enum key) {                                               \
    require(static_cast<std::size_t>(key) < table_of(key).size(), "unknown " #Enum); \
    return table_of(key)[static_cast<std::size_t>(key)];                             \
  }
