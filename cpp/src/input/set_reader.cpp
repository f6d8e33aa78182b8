#include "input/set_reader.hpp"

#include <cmath>
#include <cstring>

#include "support/check.hpp"

namespace softspan {
namespace {

constexpr std::array<Index, 4> item_sizes = {1, 2, 4, 8};

Index values_in_frame(const Source& source) {
  const Frames& frames = source.frames;
  require(frames.count > 0, source.name(), " is empty: it has no frames");
  require(frames.count <= limits::frames, source.name(), " has ", frames.count,
          " frames, past the limit of ", limits::frames, ": keep every n-th frame");
  require(frames.axes >= 1 && frames.axes <= Frames::max_axes, source.name(),
          ": a frame needs 1 to ", Frames::max_axes, " axes, not ", frames.axes);
  double values = 1;
  for (int axis = 0; axis < frames.axes; ++axis) {
    values *= static_cast<double>(std::max<Index>(frames.shape[axis], 0));
  }
  require(values > 0 && frames.data != nullptr, source.name(),
          " is empty: its frames have no values");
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

InputSpec InputSpec::of(const Frames& first, const std::optional<ImageFeatures>& features) {
  if (features) return {features, {}, features->length()};
  const Index values = values_in_frame({first, 0});
  require(values <= limits::features, "set 0 has ", values, " features, past the limit of ",
          limits::features, ": shrink the frames, for example with ImageFeatures");
  return {{}, shape_of(first), values};
}

Source Source::of(const Record& record) { return {Frames::rows(record.rows), -1, true, &record}; }

std::vector<Source> Source::list(const Sets& sets) {
  std::vector<Source> sources;
  sources.reserve(sets.size());
  for (const Frames& frames : sets) sources.push_back({frames, length(sources)});
  return sources;
}

// Short enough for std::string to hold without allocating.
std::string Source::name() const { return number < 0 ? "the set" : text("set ", number); }

void check_set(const InputSpec& spec, const Source& source) {
  const Frames& frames = source.frames;
  const Index values = values_in_frame(source);
  if (source.extracted || (spec.features && frames.axes > 1)) return;
  if (spec.features) {
    require(values == spec.length && frames.scalar == Scalar::float32, source.name(),
            " has flat frames of ", values, " values, but the model's features take images, or ",
            spec.length, " float32 values that they extracted");
    return;
  }
  if (values == spec.length && shapes_agree(frames, spec.shape)) return;
  throw InputError(text(source.name(), " has frames of shape ", describe_shape(frames), " (",
                        values, " features), but softspan is expecting ",
                        describe_shape(spec.shape), " (", spec.length, " features)"));
}

double unit_scale(double peak) {
  return peak > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(peak), -1000, 1000)) : 1;
}

SetReader::SetReader(const InputSpec& spec, bool scale_free)
    : spec_(spec), scale_free_(scale_free), probe_(scale_free ? spec.length : 0) {}

void SetReader::open(const Source& source) {
  check_set(spec_, source);
  source_ = source;
  scale_ = 1;
  peak_ = 0;
  if (!scale_free_ || is_image() || source.frames.scalar != Scalar::float64) return;
  double peak = 0;
  for (Index i = 0; i < source.frames.count; ++i)
    peak = std::max(peak, read_unscaled(i, probe_.data()));
  if (peak > 1e40 || peak < 1e-40) scale_ = unit_scale(peak);
}

bool SetReader::is_image() const {
  return spec_.features && !source_.extracted && source_.frames.axes > 1;
}

double SetReader::read_values(Index frame, double* out) {
  const Frames& frames = source_.frames;
  const auto scalar = static_cast<std::size_t>(frames.scalar);
  const Index item = item_sizes.at(scalar);
  const char* from = static_cast<const char*>(frames.data) + frame * frames.frame_stride;
  if (!contiguous(frames, item)) {
    constexpr std::array gatherers = {gather<1>, gather<2>, gather<4>, gather<8>};
    gathered_.resize(spec_.length * item);
    gatherers[scalar](frames, 0, from, gathered_.data());
    from = gathered_.data();
  }
  return simd::kernels().widen[scalar](from, spec_.length, out);
}

double SetReader::read_image(Index frame, double* out) {
  if (!extractor_) extractor_.emplace(spec_.features.value());
  extracted_.resize(spec_.length);
  try {
    extractor_->extract(source_.frames.slice(frame, 1), extracted_.data());
  } catch (const InputError& error) {
    refuse(frame, error.what());
  }
  return simd::kernels().widen[static_cast<int>(Scalar::float32)](extracted_.data(), spec_.length,
                                                                  out);
}

double SetReader::read_unscaled(Index frame, double* out) {
  const double peak = is_image() ? read_image(frame, out) : read_values(frame, out);
  if (!std::isfinite(peak)) refuse(frame, std::isnan(peak) ? "contains NaN" : "contains infinity");
  return peak;
}

double SetReader::read(Index frame, double* out) {
  double peak = read_unscaled(frame, out);
  Eigen::Map<RowVector> vector(out, spec_.length);
  if (source_.record != nullptr && !source_.is_factor()) {
    vector = source_.record->origin + vector * std::exp2(source_.record->log_scale);
    peak = vector.cwiseAbs().maxCoeff();
  }
  if (scale_ != 1) vector *= scale_;
  peak_ = std::max(peak_, peak);
  return peak * scale_;
}

void SetReader::require_signal() const {
  require(peak_ > 0 || source_.may_be_blank, source_.name(),
          is_image() ? " is blank: its features are all zeros" : " is all zeros",
          ", so there is nothing to compare");
}

void SetReader::refuse(Index frame, const std::string& cause) const {
  throw InputError(
      text(source_.number < 0 ? "" : source_.name() + ", ", "frame ", frame, ": ", cause));
}

Record record_frames(SetReader& reader, const Source& source) {
  reader.open(source);
  const Index features = reader.length();
  Record record{MatrixOf<float>(source.frames.count, features), RowVector(features)};
  RowVector frame(features);
  Vector scales(source.frames.count);
  for (Index i = 0; i < source.frames.count; ++i) {
    const double peak = reader.read(i, frame.data());
    require(peak < 1e100, source.name(), ", frame ", i, ": this method takes values below 1e100");
    if (i == 0) record.origin = frame;
    const double spread = (frame - record.origin).cwiseAbs().maxCoeff();
    scales[i] = unit_scale(std::max(spread, 1e-300));
    simd::kernels().narrow(frame.data(), record.origin.data(), scales[i], features,
                           record.rows.row(i).data());
  }
  reader.require_signal();
  const double scale = scales.minCoeff();
  record.rows.array().colwise() *= (scale / scales.array()).cast<float>();
  record.log_scale = -std::ilogb(scale);
  return record;
}

Matrix restore(const Record& record, const RowVector& origin, double scale) {
  const RowVector offset = (record.origin - origin) * scale;
  Matrix frames(record.rows.rows(), record.rows.cols());
  for (Index i = 0; i < frames.rows(); ++i) {
    simd::kernels().restore(record.rows.row(i).data(), std::exp2(record.log_scale) * scale,
                            offset.data(), frames.cols(), frames.row(i).data());
  }
  return frames;
}

}  // namespace softspan
