// A network's vector for each frame, or a PatchRow.
#include "extractors/extractor.hpp"
#include "extractors/network_runner.hpp"
#include "linalg/strays.hpp"

namespace softspan {
namespace {

constexpr double small = 0.75;  // of the frame's shorter side: a larger crop shows nothing new
constexpr Index least_patches = 16;
constexpr Index taught_frames = 8;

std::uint64_t print_of(const Image& image) {
  AreaAverage average(8, 8);
  const MatrixOf<int> cells = (1000 * average(image)).array().max(-1e9).min(1e9).rint().cast<int>();
  return checksum({reinterpret_cast<const char*>(cells.data()), cells.size() * sizeof(int)});
}

void write_patches(const MatrixOf<float>& patches, float* out) {
  auto whole = MatrixOf<float>::Map(out, patches.rows(), patches.cols());
  for (Index i = 0; i < patches.rows(); ++i) {
    const float peak = std::max(patches.row(i).cwiseAbs().maxCoeff(), 1e-30F);
    whole.row(i) = (patches.row(i).array() * (PatchRow::greatest / peak)).rint();
  }
}

class Looker {
 public:
  Looker(const Network& network, std::optional<PatchRow> layout, const Guides& guides)
      : runner_(network), layout_(layout), guide_(guides ? guides() : nullptr) {}

  // `row` starts as zeros, and stays so for a frame that shows nothing.
  void look(const Picture& picture, bool teaching, float* row) {
    const Box box = picture.has_region() ? cutter_.mark(picture) : picture.whole();
    if (box.width == 0) return;
    // Teaching also needs the whole frame, to learn what the object looks like from afar.
    const bool close = picture.has_region() && !(teaching && layout_);
    const Box crop = around(box, picture.image.width, picture.image.height);
    if (!(close ? run_close(picture, crop)
                : runner_.run(picture.image.turned(picture.turns), nullptr, seen_)))
      return;
    std::copy(seen_.frame.begin(), seen_.frame.end(), row);
    if (!layout_) return;

    const PatchRow& layout = *layout_;
    write_patches(seen_.patches, row + layout.first());
    const std::array<Index, PatchRow::print> facts = {
        picture.image.width, picture.image.height, box.x,         box.y,
        box.width,           box.height,           close ? 1 : 0, picture.turns};
    std::copy(facts.begin(), facts.end(), row + layout.place_of(PatchRow::width));
    const std::uint64_t print = print_of(picture.image);
    for (Index i = 0; i < 3; ++i)
      row[layout.place_of(PatchRow::print) + i] =
          static_cast<float>(1 + (print >> (15 * i) & 0x7FFF));
    if (picture.has_region()) {
      for (const Index patch : covered(close ? crop : picture.whole(), picture.turns))
        row[layout.inside() + patch] = 1;
      if (close || !run_close(picture, crop)) return;
      const std::vector<Index> inside = covered(crop, picture.turns);
      std::vector<Index> some = spaced(length(inside), layout.more_patches());
      for (Index& patch : some) patch = inside[patch];
      write_patches(seen_.patches(some, Eigen::all), row + layout.second());
    } else if (guide_ && !teaching && picture.turns == 0) {
      look_again(picture.image, layout, row);
    }
  }

 private:
  bool run_close(const Picture& picture, const Box& crop) {
    const Image region = cutter_.region(crop, picture.turns);
    return runner_.run(cutter_.blanked(picture.image, crop, picture.turns), &region, seen_);
  }

  // The patches that the region covers more than half as much as it covers any.
  std::vector<Index> covered(const Box& part, int turns) const {
    const RowVector shares =
        AreaAverage(layout_.value().rows, layout_.value().cols)(cutter_.region(part, turns)).row(0);
    const double greatest = shares.maxCoeff();
    std::vector<Index> patches;
    for (Index i = 0; i < shares.size(); ++i) {
      if (shares[i] > greatest / 2) patches.push_back(i);
    }
    return patches;
  }

  void look_again(const Image& image, const PatchRow& layout, float* row) {
    const std::optional<Box> box = guide_->find(row);
    if (!box) return;
    const Box crop = around(*box, image.width, image.height);
    if (real(std::max(crop.width, crop.height)) >=
            small * real(std::min(image.width, image.height)) ||
        !runner_.run(image.cropped(crop), nullptr, seen_))
      return;
    write_patches(
        seen_.patches(guide_->likeliest(seen_.patches, layout.more_patches()), Eigen::all),
        row + layout.second());
  }

  NetworkRunner runner_;
  std::optional<PatchRow> layout_;
  std::shared_ptr<Guide> guide_;
  Cutter cutter_;
  NetworkOutput seen_;
};

class NetworkExtractor final : public Extractor {
 public:
  explicit NetworkExtractor(const ImageFeatures& features)
      : network_(features.network.value()), second_look_(features.second_look) {
    const auto [depth, rows, cols] = NetworkRunner::shape_of(network_);
    layout_ = {depth, rows, cols};
    keeps_patches_ = features.patches && layout_.patches() >= least_patches;
  }

  Index length() const override { return keeps_patches_ ? layout_.length() : layout_.depth; }
  bool takes_rows_of(Index values) const override {
    return values == length() || values == layout_.length();
  }
  std::string name() const override {
    return text("network ", NetworkRunner::fingerprint(network_), " ", length());
  }
  void write(ArchiveWriter& archive) const override { NetworkRunner::write(network_, archive); }
  const PatchRow* patches() const override { return keeps_patches_ ? &layout_ : nullptr; }
  Index most_kept() const override { return keeps_patches_ ? taught_frames : limits::frames; }

  std::vector<Column> columns() const override {
    if (!keeps_patches_) return Extractor::columns();
    std::vector<Column> all(length(), {false, false});
    std::fill(all.begin() + layout_.first(), all.begin() + layout_.second(), Column{true, true});
    std::fill(all.begin() + layout_.second(), all.begin() + layout_.place_of(PatchRow::width),
              Column{true, false});
    std::fill(all.begin() + layout_.place_of(PatchRow::print), all.end(),
              Column{false, false, true});
    return all;
  }

  std::shared_ptr<const Extractor> guided(const Guides& guides) const override {
    auto copy = std::make_shared<NetworkExtractor>(*this);
    if (second_look_) copy->guides_ = guides;
    return copy;
  }

  Worker worker() const override {
    return each_picture(
        length(),
        [looker = Looker(network_, keeps_patches_ ? std::optional(layout_) : std::nullopt, guides_),
         size = length()](const Picture& picture, bool teaching, float* row) mutable {
          std::fill_n(row, size, 0.0F);
          looker.look(picture, teaching, row);
        });
  }

 private:
  Network network_;
  bool second_look_;
  PatchRow layout_;
  bool keeps_patches_ = false;
  Guides guides_;
};

std::shared_ptr<const Extractor> open_network(const ImageFeatures& features, const ArchiveReader*) {
  require(features.network.has_value(), "these image features need a network");
  return std::make_shared<NetworkExtractor>(features);
}

}  // namespace

ExtractorRow network_row() { return {"network", 224, 1, false, open_network}; }

}  // namespace softspan
