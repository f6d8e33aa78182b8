#include "input/set_reader.hpp"

#include <cstring>

namespace softspan {
namespace {

Index values_in_frame(const InputSet& set) {
  const Frames& frames = set.frames;
  set.require(frames.count > 0, "is empty: it has no frames");
  set.require(frames.count <= limits::frames, "has ", frames.count, " frames, past the limit of ",
              limits::frames, ": keep every n-th frame");
  set.require(frames.axes >= 1 && frames.axes <= Frames::max_axes, "has frames of ", frames.axes,
              " axes, but a frame needs 1 to ", Frames::max_axes);
  double values = 1;
  for (int axis = 0; axis < frames.axes; ++axis) {
    values *= real(std::max<Index>(frames.shape[axis], 0));
  }
  set.require(values > 0 && frames.data != nullptr, "is empty: its frames have no values");
  return static_cast<Index>(std::min(values, 1e18));
}

// Axes of one element do not count, and a flat frame fits any shape of its size.
bool shapes_agree(const Frames& frames, const std::vector<Index>& known) {
  const auto squeezed = [](const Index* sides, Index axes) {
    std::array<Index, Frames::max_axes> kept{};
    std::copy_if(sides, sides + axes, kept.begin(), [](Index side) { return side > 1; });
    return kept;
  };
  const auto given = squeezed(frames.shape.data(), frames.axes);
  const auto wanted = squeezed(known.data(), length(known));
  return given == wanted || given[1] == 0 || wanted[1] == 0;
}

// Copies the values under `axis` to `out` in row-major order, and returns their end.
template <Index Item>
char* gather(const Frames& frames, int axis, const char* from, char* out) {
  for (Index i = 0; i < frames.shape[axis]; ++i) {
    if (axis + 1 < frames.axes) {
      out = gather<Item>(frames, axis + 1, from + i * frames.strides[axis], out);
    } else {
      std::memcpy(out, from + i * frames.strides[axis], Item);
      out += Item;
    }
  }
  return out;
}

bool contiguous(const Frames& frames, Index item) {
  for (int axis = frames.axes - 1; axis >= 0; --axis) {
    if (frames.shape[axis] > 1 && frames.strides[axis] != item) return false;
    item *= frames.shape[axis];
  }
  return true;
}

}  // namespace

InputSpec InputSpec::of(const Frames& first, const std::optional<ImageFeatures>& features,
                        const ArchiveReader* saved) {
  if (features) {
    const auto extractor = row_of(features->kind).open(*features, saved);
    InputSpec spec{extractor, {}, extractor->length()};
    require(spec.length <= limits::features, "the image features give ", spec.length,
            " values, past the limit of ", limits::features);
    spec.turns =
        features->turns || std::any_of(features->parts.begin(), features->parts.end(),
                                       [](const ImageFeatures& part) { return part.turns; });
    return spec;
  }
  const InputSet set{first, 0};
  const Index values = values_in_frame(set);
  set.require(values <= limits::features, "has ", values, " features, past the limit of ",
              limits::features, ": shrink the frames, for example with ImageFeatures");
  return {{}, shape_of(first), values};
}

std::vector<Index> InputSpec::columns(bool (*test)(Column)) const {
  const std::vector<Column> all = extractor ? extractor->columns() : std::vector<Column>(length);
  std::vector<Index> places;
  for (Index i = 0; i < length; ++i) {
    if (test(all[i])) places.push_back(i);
  }
  return places;
}

std::vector<InputSet> InputSet::list(const Sets& sets) {
  std::vector<InputSet> all(sets.size());
  for (Index i = 0; i < length(sets); ++i) all[i] = {sets[i], i};
  return all;
}

std::vector<InputSet> InputSet::list(const KeptSets& sets) {
  std::vector<InputSet> all(sets.size());
  for (Index i = 0; i < length(sets); ++i)
    all[i] = {Frames::rows(sets[i]->rows), i, true, sets[i].get()};
  return all;
}

void check_set(const InputSpec& spec, const InputSet& set) {
  const Frames& frames = set.frames;
  const Index values = values_in_frame(set);
  const bool plain = frames.format == PixelFormat::rgb && frames.each == nullptr &&
                     frames.boxes == nullptr && frames.masks == nullptr &&
                     frames.depths == nullptr && frames.turns == 0;
  set.require(plain || (spec.extractor && frames.axes > 1),
              "has masks, boxes, a pixel format or frames of several sizes, which need images and "
              "a model with image features");
  if (frames.masks != nullptr)
    set.require(frames.masks->count >= frames.first_mask + frames.count,
                "has more frames than masks");
  if (spec.extractor) {
    set.require(frames.axes > 1 || (spec.extractor->takes_rows_of(values) &&
                                    (frames.scalar == Scalar::float32 || set.is_part)),
                "has flat frames of ", values, " values, but the model's features take images, or ",
                spec.length, " float32 values that they extracted");
  } else if (values != spec.length || !shapes_agree(frames, spec.shape)) {
    set.require(false, "has frames of shape ", frames, " (", values,
                " features), but softspan is expecting ", describe_shape(spec.shape), " (",
                spec.length, " features)");
  }
}

bool runs_to_255(const InputSet& set) {
  const Frames& frames = set.frames;
  const Index samples = std::min<Index>(frames.count, 16);
  Index bright = 0;
  for (Index i = 0; i < samples; ++i) {
    const Index frame = i * frames.count / samples;
    try {
      bright += Picture::of(frames, frame).image.plainly_runs_to_255() ? 1 : 0;
    } catch (const InputError& error) {
      throw InputError(set.number, frame, error.cause());
    }
  }
  return 2 * bright >= samples;
}

double mean_frames(const InputSet* sets, Index count) {
  double frames = 0;
  for (Index i = 0; i < count; ++i) frames += real(sets[i].size());
  return std::max(1.0, frames / real(std::max<Index>(count, 1)));
}

double unit_scale(double peak) {
  return peak > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(peak), -1000, 1000)) : 1;
}

SetReader::SetReader(InputSpec spec, bool scale_free)
    : spec_(std::move(spec)),
      recent_(spec_.transform.lags > 0 ? spec_.transform.history() + 1 : 0, spec_.length),
      probe_(scale_free ? spec_.outputs() : 0) {}

void SetReader::open(const InputSet& set) {
  check_set(spec_, set);
  set_ = set;
  is_bright_ = is_image() && runs_to_255(set);
  set_.frames.floats_run_to_255 |= is_bright_;
  scale_ = 1;
  peak_ = 0;
  extracted_.clear();
  recent_frames_.assign(recent_.rows(), -1);
  if (probe_.empty() || is_image()) return;
  double peak = 0;
  if (set.kept != nullptr && !set.is_factor() && spec_.transform.is_identity()) {
    peak = std::max(set.kept->origin.cwiseAbs().maxCoeff(), std::exp2(set.kept->log_scale));
  } else if (set.frames.scalar == Scalar::float64 || !spec_.transform.is_identity()) {
    for (Index i = 0; i < set.frames.count; ++i) peak = std::max(peak, read(i, probe_.data()));
  }
  if (peak > 1e40 || peak < 1e-40) scale_ = unit_scale(peak);
}

const void* SetReader::values_of(Index frame) {
  const Frames& frames = set_.frames;
  const auto scalar = static_cast<std::size_t>(frames.scalar);
  const char* from = static_cast<const char*>(frames.slice(frame, 1).data);
  if (contiguous(frames, item_size(frames.scalar))) return from;
  constexpr std::array gatherers = {gather<1>, gather<2>, gather<4>, gather<8>};
  gathered_.resize(values_in_frame(set_) * item_size(frames.scalar));
  gatherers.at(scalar)(frames, 0, from, gathered_.data());
  return gathered_.data();
}

void SetReader::check_picture(Index frame) const {
  if (spec_.regions == Regions::none && !spec_.colour) return;
  try {
    const Picture picture = Picture::of(set_.frames, frame);
    const auto needs = [&](Regions kind) {
      return spec_.regions == kind || spec_.regions == Regions::both;
    };
    require(picture.mask || !needs(Regions::masks),
            "has no mask, and the model was trained with masks");
    require(picture.box || !needs(Regions::boxes),
            "has no box, and the model was trained with boxes");
    require(!spec_.colour || picture.image.colours > 1 || picture.image.scalar != Scalar::uint16,
            "is one 16-bit channel, like a depth map, and the model was trained on colour");
  } catch (const InputError& error) {
    refuse(frame, error.cause());
  }
}

void SetReader::bring_to_white(Index frame, float* values) const {
  auto pixels = Eigen::VectorXf::Map(values, spec_.length);
  const Image image = Picture::of(set_.frames, frame).image;
  if (!image.is_floating()) {
    pixels *= static_cast<float>(spec_.white);
  } else if (spec_.white == 1 && image.runs_to_255(pixels.maxCoeff())) {
    pixels /= 255;
  }
}

const float* SetReader::features_of(Index frame) {
  if (frame < first_extracted_ || (frame - first_extracted_) * spec_.length >= length(extracted_)) {
    if (!extract_) extract_ = spec_.extractor->worker();
    const Index count = std::min(Extractor::batch, set_.frames.count - frame);
    for (Index i = frame; i < frame + count; ++i) check_picture(i);
    first_extracted_ = frame;
    extracted_.resize(count * spec_.length);
    try {
      extract_(set_.frames.slice(frame, count), set_.teaching, extracted_.data());
    } catch (const InputError& error) {
      refuse(frame + error.frame.value_or(0), error.cause());
    }
    for (Index i = 0; spec_.white > 0 && i < count; ++i)
      bring_to_white(frame + i, &extracted_[i * spec_.length]);
  }
  return &extracted_[(frame - first_extracted_) * spec_.length];
}

bool SetReader::has_floats() const {
  const bool plain_unit =
      set_.kept == nullptr || is_factor() || std::abs(set_.kept->log_scale) < 25;
  return plain_unit && scale_ == 1 && spec_.transform.is_identity() &&
         (is_image() || set_.frames.scalar != Scalar::float64);
}

simd::Extent SetReader::shift(Index frame, double scale, const float* base, float* out) {
  if (set_.kept != nullptr && !is_factor()) scale *= std::exp2(set_.kept->log_scale);
  const Scalar scalar = is_image() ? Scalar::float32 : set_.frames.scalar;
  return simd::kernels().shift[static_cast<int>(scalar)](
      is_image() ? features_of(frame) : values_of(frame), static_cast<float>(scale), base,
      spec_.length, out);
}

double SetReader::read_plain(Index frame, double* out) {
  const void* values = is_image() ? features_of(frame) : values_of(frame);
  const Scalar scalar = is_image() ? Scalar::float32 : set_.frames.scalar;
  const simd::Kernels& kernels = simd::kernels();
  const double peak =
      set_.kept != nullptr && !set_.is_factor()
          ? kernels.restore(static_cast<const float*>(values), std::exp2(set_.kept->log_scale),
                            set_.kept->origin.data(), spec_.length, out)
          : kernels.widen[static_cast<int>(scalar)](values, spec_.length, out);
  if (!std::isfinite(peak)) refuse(frame, std::isnan(peak) ? "contains NaN" : "contains infinity");
  peak_ = std::max(peak_, peak);
  return peak;
}

void SetReader::read_stacked(Index frame, double* out) {
  for (Index lag = spec_.transform.lags; lag >= 0; --lag) {
    const Index earlier = std::max<Index>(frame - lag * SetTransform::lag_step, 0);
    const Index slot = earlier % recent_.rows();
    if (std::exchange(recent_frames_[slot], earlier) != earlier)
      read_plain(earlier, recent_.row(slot).data());
    std::copy_n(recent_.row(slot).data(), spec_.length, out + lag * spec_.length);
  }
}

double SetReader::read(Index frame, double* out) {
  Eigen::Map<RowVector> vector(out, spec_.outputs());
  double peak = 0;
  if (spec_.transform.lags > 0) {
    read_stacked(frame, out);
  } else {
    peak = read_plain(frame, out);
  }
  if (!spec_.transform.is_identity()) {
    spec_.transform.map(vector);
    peak = vector.cwiseAbs().maxCoeff();
    if (!std::isfinite(peak)) refuse(frame, "is too far from the training frames to be scored");
  }
  if (scale_ != 1) vector *= scale_;
  return peak * scale_;
}

void SetReader::require_signal() const {
  set_.require(peak_ > 0 || set_.is_part || !spec_.zero_is_blank,
               is_image() ? "is blank: its features are all zeros" : "is all zeros",
               ", so there is nothing to compare");
}

void SetReader::refuse(Index frame, const std::string& cause) const {
  throw InputError(set_.number, frame, cause);
}

}  // namespace softspan
