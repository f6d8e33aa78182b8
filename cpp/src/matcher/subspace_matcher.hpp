// Algorithm 2 for every subspace method: features, projection, weighted basis, gallery.
#pragma once

#include "matcher/discriminant.hpp"
#include "subspace/encoder.hpp"

namespace softspan {

struct SubspaceMatcher final : Matcher {
  InputSpec spec;
  Embedding embedding;
  Weights weights;
  Gallery gallery;
  std::optional<Discriminant> discriminant;

  SubspaceMatcher(InputSpec input, Embedding map, Weights basis_weights, Gallery sets)
      : spec(std::move(input)),
        embedding(std::move(map)),
        weights(basis_weights),
        gallery(std::move(sets)) {}

  [[nodiscard]] std::unique_ptr<Scorer> scorer() const override;
  [[nodiscard]] std::unique_ptr<WindowScorer> window(Index frames) const override;
  [[nodiscard]] bool pools_frames() const override { return false; }
  [[nodiscard]] double work(double frames) const override;
  [[nodiscard]] double bytes() const override;
  void describe(Summary& summary) const override;
  void write(ArchiveWriter& archive) const override;

  /// The rows of a basis of that many frames, at most.
  [[nodiscard]] double rank(double frames) const;
  /// The scale of a query's scores, from its similarity to itself.
  [[nodiscard]] double scale(double self_similarity) const;
  /// (frames, dimensions).
  [[nodiscard]] Table<double> transform(const Frames& frames) const;
};

}  // namespace softspan
