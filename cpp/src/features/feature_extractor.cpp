#include "features/feature_extractor.hpp"

namespace softspan {

Index ImageFeatures::side() const {
  const bool gradients = kind == FeatureKind::gradients;
  if (!gradients && kind != FeatureKind::pixels && kind != FeatureKind::depth) {
    throw InputError("unknown kind of image features");
  }
  const Index least = gradients ? OrientedGradients::fine_cells : 1;
  const Index chosen = size.value_or(gradients ? 64 : 32);
  if (chosen < least || chosen > limits::feature_size) {
    throw InputError("the size of these image features must be from " + std::to_string(least) +
                     " to " + std::to_string(limits::feature_size) + ", not " +
                     std::to_string(chosen));
  }
  return chosen;
}

Index ImageFeatures::length() const {
  const Index checked = side();
  return kind == FeatureKind::gradients ? OrientedGradients::length : checked * checked;
}

FeatureExtractor::Kind FeatureExtractor::kind_for(const ImageFeatures& features) {
  const Index side = features.side();
  if (features.kind == FeatureKind::gradients) return OrientedGradients(side);
  if (features.kind == FeatureKind::depth) return DepthRelief(side);
  return GreyPixels(side);
}

FeatureExtractor::FeatureExtractor(const ImageFeatures& features) : kind_(kind_for(features)) {}

void FeatureExtractor::extract(const Frames& image, float* out) {
  std::visit([&](auto& kind) { kind.extract(Image::first_of(image), out); }, kind_);
}

}  // namespace softspan
