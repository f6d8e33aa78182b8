// The first stage: images into vectors.
#pragma once

#include <memory>

#include "archive/archive.hpp"
#include "extractors/image.hpp"
#include "softspan/image_features.hpp"
#include "support/table.hpp"

namespace softspan {

/// Immutable, and shared by a model's threads.
class Extractor {
 public:
  /// Writes length() values for each of a batch of images. An InputError names the frame.
  using Worker = std::function<void(const Frames& images, float* vectors)>;
  static constexpr Index batch = 16;  ///< images given at once, at most

  virtual ~Extractor() = default;
  virtual Index length() const = 0;
  /// The same for two extractors only if they give the same vectors.
  virtual std::string name() const = 0;
  /// Holds one thread's memory, and allocates only for a frame larger than any before.
  virtual Worker worker() const = 0;
  /// Saves all that its row's `open` needs to make it again.
  virtual void write(ArchiveWriter& archive) const = 0;
};

/// A row of the table of extractors.
struct ExtractorRow {
  const char* name;
  int default_size;
  int least_size;
  bool picture;  ///< the vector is a square image
  /// `saved` is null for a new one.
  std::shared_ptr<const Extractor> (*open)(const ImageFeatures&, const ArchiveReader* saved);
};

SOFTSPAN_TABLE(ExtractorRow, FeatureKind, SOFTSPAN_EXTRACTORS)

/// The extractor of a `Kind` that is made from a side, and takes one image at a time.
template <class Kind>
class EachImage final : public Extractor {
 public:
  explicit EachImage(const ImageFeatures& features)
      : kind_(features.kind), side_(features.side()) {}
  static std::shared_ptr<const Extractor> open(const ImageFeatures& given,
                                               const ArchiveReader* saved) {
    ImageFeatures features = given;
    if (saved != nullptr && saved->has("features.side"))
      features.size = static_cast<int>(saved->indices("features.side", 1, limits::feature_size)[0]);
    return std::make_shared<EachImage>(features);
  }

  Index length() const override { return Kind::length(side_); }
  std::string name() const override { return text(row_of(kind_).name, side_); }
  void write(ArchiveWriter& archive) const override {
    archive.add_indices("features.side", {side_});
  }
  Worker worker() const override {
    return [kind = Kind(side_), size = length()](const Frames& images, float* vectors) mutable {
      for (Index i = 0; i < images.count; ++i) {
        try {
          kind.extract(Image::first_of(images.slice(i, 1)), vectors + i * size);
        } catch (const InputError& error) {
          throw InputError({}, i, error.cause());
        }
      }
    };
  }

 private:
  FeatureKind kind_;
  Index side_;
};

}  // namespace softspan
