#include "input/set_reader.hpp"

#include <cstring>

#include "platform/simd/kernels.hpp"

namespace softspan {
namespace {

constexpr std::array<Index, 4> item_sizes = {1, 2, 4, 8};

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
    return {extractor, {}, extractor->length()};
  }
  const InputSet set{first, 0};
  const Index values = values_in_frame(set);
  set.require(values <= limits::features, "has ", values, " features, past the limit of ",
              limits::features, ": shrink the frames, for example with ImageFeatures");
  return {{}, shape_of(first), values};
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
  if (spec.extractor) {
    set.require(frames.axes > 1 || (values == spec.length && frames.scalar == Scalar::float32),
                "has flat frames of ", values, " values, but the model's features take images, or ",
                spec.length, " float32 values that they extracted");
  } else if (values != spec.length || !shapes_agree(frames, spec.shape)) {
    set.require(false, "has frames of shape ", frames, " (", values,
                " features), but softspan is expecting ", describe_shape(spec.shape), " (",
                spec.length, " features)");
  }
}

double mean_frames(const InputSet* sets, Index count) {
  double frames = 0;
  for (Index i = 0; i < count; ++i) frames += real(sets[i].frames.count);
  return std::max(1.0, frames / real(std::max<Index>(count, 1)));
}

double unit_scale(double peak) {
  return peak > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(peak), -1000, 1000)) : 1;
}

SetReader::SetReader(InputSpec spec, bool scale_free)
    : spec_(std::move(spec)), probe_(scale_free ? spec_.length : 0) {}

void SetReader::open(const InputSet& set) {
  check_set(spec_, set);
  set_ = set;
  scale_ = 1;
  peak_ = 0;
  extracted_.clear();
  if (probe_.empty() || is_image() || set.frames.scalar != Scalar::float64) return;
  for (Index i = 0; i < set.frames.count; ++i) read(i, probe_.data());
  if (peak_ > 1e40 || peak_ < 1e-40) scale_ = unit_scale(peak_);
}

const void* SetReader::values_of(Index frame) {
  const Frames& frames = set_.frames;
  const auto scalar = static_cast<std::size_t>(frames.scalar);
  const char* from = static_cast<const char*>(frames.slice(frame, 1).data);
  if (contiguous(frames, item_sizes.at(scalar))) return from;
  constexpr std::array gatherers = {gather<1>, gather<2>, gather<4>, gather<8>};
  gathered_.resize(spec_.length * item_sizes[scalar]);
  gatherers[scalar](frames, 0, from, gathered_.data());
  return gathered_.data();
}

const float* SetReader::features_of(Index frame) {
  if (frame < first_extracted_ || (frame - first_extracted_) * spec_.length >= length(extracted_)) {
    if (!extract_) extract_ = spec_.extractor->worker();
    const Index count = std::min(Extractor::batch, set_.frames.count - frame);
    first_extracted_ = frame;
    extracted_.resize(count * spec_.length);
    try {
      extract_(set_.frames.slice(frame, count), extracted_.data());
    } catch (const InputError& error) {
      refuse(frame + error.frame.value_or(0), error.cause());
    }
  }
  return &extracted_[(frame - first_extracted_) * spec_.length];
}

double SetReader::read(Index frame, double* out) {
  const void* values = is_image() ? features_of(frame) : values_of(frame);
  const Scalar scalar = is_image() ? Scalar::float32 : set_.frames.scalar;
  double peak = simd::kernels().widen[static_cast<int>(scalar)](values, spec_.length, out);
  if (!std::isfinite(peak)) refuse(frame, std::isnan(peak) ? "contains NaN" : "contains infinity");
  Eigen::Map<RowVector> vector(out, spec_.length);
  if (set_.kept != nullptr && !set_.is_factor()) {
    vector = set_.kept->origin + vector * std::exp2(set_.kept->log_scale);
    peak = vector.cwiseAbs().maxCoeff();
  }
  if (scale_ != 1) vector *= scale_;
  peak_ = std::max(peak_, peak);
  return peak * scale_;
}

void SetReader::require_signal() const {
  set_.require(peak_ > 0 || set_.may_be_blank,
               is_image() ? "is blank: its features are all zeros" : "is all zeros",
               ", so there is nothing to compare");
}

void SetReader::refuse(Index frame, const std::string& cause) const {
  throw InputError(set_.number, frame, cause);
}

KeptSet SetReader::keep(const InputSet& set) {
  open(set);
  KeptSet kept{MatrixOf<float>(set.frames.count, spec_.length), RowVector(spec_.length)};
  RowVector frame(spec_.length);
  Vector scales(set.frames.count);
  for (Index i = 0; i < set.frames.count; ++i) {
    if (read(i, frame.data()) >= 1e100) refuse(i, "this method takes values below 1e100");
    if (i == 0) kept.origin = frame;
    scales[i] = unit_scale(std::max((frame - kept.origin).cwiseAbs().maxCoeff(), 1e-300));
    simd::kernels().narrow(frame.data(), kept.origin.data(), scales[i], spec_.length,
                           kept.rows.row(i).data());
  }
  require_signal();
  const double scale = scales.minCoeff();
  kept.rows.array().colwise() *= (scale / scales.array()).cast<float>();
  kept.log_scale = -std::ilogb(scale);
  return kept;
}

Matrix KeptSet::frames(Index first, Index count, const RowVector& centre, double scale) const {
  const RowVector offset = (origin - centre) * scale;
  Matrix out(count, rows.cols());
  for (Index i = 0; i < count; ++i) {
    simd::kernels().restore(rows.row(first + i).data(), std::exp2(log_scale) * scale, offset.data(),
                            out.cols(), out.row(i).data());
  }
  return out;
}

Matrix frames_at(const KeptSets& sets, const std::vector<Index>& places) {
  Matrix frames(length(places), sets[0]->rows.cols());
  const RowVector zeros = RowVector::Zero(frames.cols());
  auto set = sets.begin();
  for (Index i = 0, start = 0; i < frames.rows(); ++i) {
    for (; places[i] >= start + (*set)->rows.rows(); ++set) start += (*set)->rows.rows();
    frames.row(i) = (*set)->frames(places[i] - start, 1, zeros, 1);
  }
  return frames;
}

Index total_rows(const KeptSets& sets) {
  Index rows = 0;
  for (const auto& set : sets) rows += set->rows.rows();
  return rows;
}

}  // namespace softspan
