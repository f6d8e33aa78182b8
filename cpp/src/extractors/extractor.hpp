// The first stage: images into vectors.
#pragma once

#include <memory>

#include "archive/archive.hpp"
#include "extractors/patch_row.hpp"
#include "extractors/picture.hpp"
#include "softspan/image_features.hpp"
#include "support/table.hpp"

namespace softspan {

class Extractor;
using Extractors = std::vector<std::shared_ptr<const Extractor>>;

/// One value of an extractor's vectors.
struct Column {
  bool byte = false;    ///< a whole number, up to PatchRow::greatest in size
  bool telling = true;  ///< it depends on the picture alone
  bool print = false;   ///< part of a hash of the picture
};

/// Immutable, and shared by a model's threads.
class Extractor {
 public:
  /// Writes length() values for each of a batch of images. An InputError names the frame.
  using Worker = std::function<void(const Frames& images, bool teaching, float* vectors)>;
  static constexpr Index batch = 16;  ///< images given at once, at most

  virtual ~Extractor() = default;
  virtual Index length() const = 0;
  /// The same for two extractors only if they give the same vectors.
  virtual std::string name() const = 0;
  /// Holds one thread's memory, and allocates only for a frame larger than any before.
  virtual Worker worker() const = 0;
  /// Saves all that its row's `open` needs to make it again.
  virtual void write(ArchiveWriter& archive) const = 0;

  /// Whether rows of that length, extracted before, start with its vectors.
  virtual bool takes_rows_of(Index values) const { return values == length(); }
  virtual std::vector<Column> columns() const { return std::vector<Column>(length()); }
  /// The frames of one set that a model may keep.
  virtual Index most_kept() const { return limits::frames; }
  /// Of a list of features.
  virtual Extractors parts() const { return {}; }
  /// If its vectors hold patches: their layout, and itself with a model to guide its second look.
  virtual const PatchRow* patches() const { return nullptr; }
  virtual std::shared_ptr<const Extractor> guided(const Guides&) const { return {}; }
  bool has_patches() const {
    const Extractors all = parts();
    return patches() != nullptr || std::any_of(all.begin(), all.end(), [](const auto& part) {
             return part->patches() != nullptr;
           });
  }
};

std::shared_ptr<const Extractor> side_by_side(Extractors parts);
/// Of the names that one of a list's features, and its view, are saved under.
inline std::string part_prefix(std::size_t part) { return text("view", part, "."); }

/// A worker that calls extract(picture, teaching, its vector of `size` values) for each image.
template <class Extract>
Extractor::Worker each_picture(Index size, Extract extract) {
  return [size, extract](const Frames& images, bool teaching, float* vectors) mutable {
    for (Index i = 0; i < images.count; ++i) {
      try {
        extract(Picture::of(images, i), teaching, vectors + i * size);
      } catch (const InputError& error) {
        throw InputError({}, i, error.cause());
      }
    }
  };
}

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
    return each_picture(length(), [kind = Kind(side_), cutter = Cutter(), size = length(),
                                   deep = kind_ == FeatureKind::depth](const Picture& picture, bool,
                                                                       float* vector) mutable {
      if (const auto image =
              cutter.cut(picture, deep ? picture.depth.value_or(picture.image) : picture.image)) {
        kind.extract(*image, vector);
      } else {
        std::fill_n(vector, size, 0.0F);
      }
    });
  }

 private:
  FeatureKind kind_;
  Index side_;
};

}  // namespace softspan
