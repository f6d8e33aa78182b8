// Several extractors' vectors, side by side.
#include "extractors/extractor.hpp"

namespace softspan {
namespace {

constexpr Index most_parts = 16;

class Several final : public Extractor {
 public:
  explicit Several(Extractors parts) : parts_(std::move(parts)) {}

  Extractors parts() const override { return parts_; }
  Index length() const override {
    Index total = 0;
    for (const auto& part : parts_) total += part->length();
    return total;
  }
  std::string name() const override {
    std::string names;
    for (const auto& part : parts_) names += part->name() + ",";
    return names;
  }
  Index most_kept() const override {
    Index most = limits::frames;
    for (const auto& part : parts_) most = std::min(most, part->most_kept());
    return most;
  }
  std::vector<Column> columns() const override {
    std::vector<Column> all;
    for (const auto& part : parts_) {
      const std::vector<Column> own = part->columns();
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }
  void write(ArchiveWriter& archive) const override {
    for (std::size_t i = 0; i < parts_.size(); ++i)
      archive.within(part_prefix(i), [&] { parts_[i]->write(archive); });
  }

  Worker worker() const override {
    std::vector<std::pair<Worker, Index>> workers;
    for (const auto& part : parts_) workers.emplace_back(part->worker(), part->length());
    return [workers, size = length(), own = std::vector<float>()](
               const Frames& images, bool teaching, float* vectors) mutable {
      for (auto& [extract, width] : workers) {
        own.resize(images.count * width);
        extract(images, teaching, own.data());
        for (Index i = 0; i < images.count; ++i)
          std::copy_n(&own[i * width], width, vectors + i * size);
        vectors += width;
      }
    };
  }

 private:
  Extractors parts_;
};

std::shared_ptr<const Extractor> open_several(const ImageFeatures& features,
                                              const ArchiveReader* saved) {
  require(!features.parts.empty() && length(features.parts) <= most_parts,
          "a list of features takes 1 to ", most_parts, ", not ", features.parts.size());
  Extractors parts;
  for (const ImageFeatures& part : features.parts) {
    require(part.kind != FeatureKind::several, "a list of features cannot hold another");
    const auto own =
        saved != nullptr ? std::optional(saved->within(part_prefix(parts.size()))) : std::nullopt;
    parts.push_back(row_of(part.kind).open(part, own ? &*own : nullptr));
  }
  return side_by_side(std::move(parts));
}

}  // namespace

std::shared_ptr<const Extractor> side_by_side(Extractors parts) {
  return std::make_shared<Several>(std::move(parts));
}

ExtractorRow several_row() { return {"several", 1, 1, false, open_several}; }

}  // namespace softspan
