#include "extractors/extractor.hpp"

namespace softspan {

const std::vector<ExtractorRow>& extractor_table() {
#define SOFTSPAN_EXTRACTOR_ROW(name) name##_row(),
  static const std::vector<ExtractorRow> table = {SOFTSPAN_EXTRACTORS(SOFTSPAN_EXTRACTOR_ROW)};
  return table;
}

const ExtractorRow& row_of(FeatureKind kind) {
  const auto index = static_cast<std::size_t>(kind);
  require(index < extractor_table().size(), "unknown kind of image features");
  return extractor_table()[index];
}

Index ImageFeatures::side() const {
  const ExtractorRow& row = row_of(kind);
  const Index chosen = size.value_or(row.default_size);
  require(chosen >= row.least_size && chosen <= limits::feature_size,
          "the size of these image features must be from ", row.least_size, " to ",
          limits::feature_size, ", not ", chosen);
  return chosen;
}

Index ImageFeatures::length() const { return row_of(kind).open(*this, nullptr)->length(); }

std::vector<Index> ImageFeatures::shape() const {
  return row_of(kind).picture ? std::vector{side(), side()} : std::vector{length()};
}

}  // namespace softspan
