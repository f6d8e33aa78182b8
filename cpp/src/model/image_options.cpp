// What a model notes of the images that it is trained on.
#include "model/model_data.hpp"
#include "model/option_table.hpp"

namespace softspan {

Options fitted_to(Options options, const Sets& sets) {
  if (!options.features) return options;
  ImageFeatures& features = *options.features;
  const bool is_auto = options.method == Method::automatic;
  require(is_auto || features.kind != FeatureKind::several, "only Auto takes a list of features");
  if (features.kind == FeatureKind::network) {
    const bool short_rows = sets[0].axes == 1 && sets[0].shape[0] != features.length();
    features.patches = features.patches && is_auto && !short_rows;
  }

  bool masks = false;
  bool boxes = false;
  bool colour = false;
  bool depth_maps = false;
  bool integers = false;
  bool bright = false;
  const bool scaled = features.kind == FeatureKind::pixels && !options.white &&
                      keeps_for(method_options(options)) == Keeps::frames;
  for (Index i = 0; i < length(sets); ++i) {
    if (sets[i].axes == 1 || sets[i].count == 0) continue;
    bright = bright || (scaled && runs_to_255({sets[i], i}));
    try {
      const Picture picture = Picture::of(sets[i], 0);
      masks = masks || picture.mask;
      boxes = boxes || picture.box;
      colour = colour || picture.image.colours > 1;
      integers = integers || !picture.image.is_floating();
      if (scaled && !integers && !bright) {
        const std::vector<float> pixels = features.extract(sets[i].slice(0, 1)).values;
        bright = picture.image.runs_to_255(*std::max_element(pixels.begin(), pixels.end()));
      }
      depth_maps =
          depth_maps || (picture.image.colours == 1 && picture.image.scalar == Scalar::uint16);
    } catch (const InputError& error) {
      throw InputError(i, 0, error.cause());
    }
  }
  if (scaled) options.white = bright && !integers ? 255 : 1;
  if (!options.colour)
    options.colour = colour && !depth_maps && features.kind != FeatureKind::depth;
  if (!options.regions)
    options.regions = masks   ? (boxes ? Regions::both : Regions::masks)
                      : boxes ? Regions::boxes
                              : Regions::none;
  // Patches find their object without help.
  const auto extractor = row_of(features.kind).open(features, nullptr);
  const Extractors parts = extractor->parts().empty() ? Extractors{extractor} : extractor->parts();
  if (std::all_of(parts.begin(), parts.end(), [](const auto& part) { return part->has_patches(); }))
    options.regions = Regions::none;
  return options;
}

}  // namespace softspan
