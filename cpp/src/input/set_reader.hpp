// Checked frames, of any type and layout, as float64 vectors.
#pragma once

#include "extractors/extractor.hpp"
#include "platform/job.hpp"
#include "platform/simd/kernels.hpp"
#include "softspan/options.hpp"
#include "transforms/set_transform.hpp"

namespace softspan {

/// The frames that a model takes.
struct InputSpec {
  std::shared_ptr<const Extractor> extractor;  ///< null if frames are vectors as they come
  std::vector<Index> shape;                    ///< empty with an extractor
  Index length = 0;                            ///< of a frame's vector

  SetTransform transform = {};  ///< a model's own spec has none; each view's has its own

  bool zero_is_blank = true;  ///< a set of zeros shows nothing, and is refused

  Regions regions = Regions::none;  ///< that an image needs
  bool colour = false;              ///< a depth map is refused
  bool turns = false;               ///< teaching turns each image
  double white = 0;                 ///< as in Options; 0 leaves the features as they are

  Index outputs() const { return transform.outputs(length); }
  InputSpec with(SetTransform other) const {
    InputSpec spec = *this;
    spec.transform = std::move(other);
    return spec;
  }
  /// The places of the columns that pass the test.
  std::vector<Index> columns(bool (*test)(Column)) const;
  /// Whether its vectors mean the same as the other's.
  bool takes_same(const InputSpec& other) const {
    if (extractor && other.extractor) return extractor->name() == other.extractor->name();
    return shape == other.shape;
  }
  /// What `first`, the first training set, makes it.
  static InputSpec of(const Frames& first, const std::optional<ImageFeatures>& features = {},
                      const ArchiveReader* saved = nullptr);
  static InputSpec vectors(Index length, SetTransform transform = {}) {
    return {{}, {length}, length, std::move(transform)};
  }
};

/// A training set as a model keeps it: its frames origin + rows * 2^log_scale, or with no origin a
/// factor of its scatter, in orthogonal rows, longest first.
struct KeptSet {
  MatrixOf<float> rows;
  RowVector origin;
  double log_scale = 0;
  double log_weight = 0;  ///< each frame stands for 4^log_weight of the set's own
  Vector squares = {};    ///< its rows' squared norms, if factor() made it

  static KeptSet factor(MatrixOf<float> rows, double log_scale = 0);
  /// Of a set that has its frames.
  template <class Places>
  KeptSet columns(const Places& places) const {
    return {rows(Eigen::all, places), origin(places), log_scale};
  }
  KeptSet part(const std::vector<Index>& frames) const {
    return {rows(frames, Eigen::all), origin, log_scale};
  }
  /// False if the rows only sum the frames up.
  bool has_frames() const { return origin.size() > 0 && log_weight == 0; }
  /// Frames `first` to `first + count`, less `centre`, times `scale`.
  Matrix frames(Index first, Index count, const RowVector& centre, double scale) const;
};
using KeptSets = std::vector<std::shared_ptr<const KeptSet>>;

/// The frames at ascending places in the sets, counted through them all.
Matrix frames_at(const KeptSets& sets, const std::vector<Index>& places);
Index total_rows(const KeptSets& sets);
/// The set itself if it has its frames; else frames drawn to have its mean and covariance.
std::shared_ptr<const KeptSet> as_frames(const std::shared_ptr<const KeptSet>& set);

/// A set to read.
struct InputSet {
  Frames frames;
  std::optional<Index> number = {};  ///< its place in the call, if that takes several
  bool is_part = false;              ///< it is part of a set, which may be all zeros
  const KeptSet* kept = nullptr;     ///< what `frames` views, if a kept set

  /// For Pooling::whole: the only frames that count, ascending. The others still give the lags.
  const Index* picks = nullptr;
  Index picked = 0;
  bool teaching = false;

  Index size() const { return picks != nullptr ? picked : frames.count; }
  Index frame(Index i) const { return picks != nullptr ? picks[i] : i; }
  static std::vector<InputSet> list(const Sets& sets);
  static std::vector<InputSet> list(const KeptSets& sets);
  bool is_factor() const { return kept != nullptr && kept->origin.size() == 0; }

  template <class... Parts>
  void require(bool condition, const Parts&... cause) const {
    if (!condition) throw InputError(number, {}, text(cause...));
  }
};

/// Throws unless the set has frames, not too many, and of a shape that the model takes.
void check_set(const InputSpec& spec, const InputSet& set);
/// Whether half of a set's images show that its floats do, so that its dark ones do too.
bool runs_to_255(const InputSet& set);
double mean_frames(const InputSet* sets, Index count);
/// A power of two that brings `peak` near 1.
double unit_scale(double peak);

class SetReader {
 public:
  /// With `scale_free`, a set whose squares float64 could not hold is multiplied by scale().
  explicit SetReader(InputSpec spec, bool scale_free = false);

  void open(const InputSet& set);
  /// Writes the frame's vector and returns its greatest magnitude.
  double read(Index frame, double* out);
  /// Whether shift() can read the set: in float32, and with no transform.
  bool has_floats() const;
  /// out = frame * scale - base, in one pass, unchecked. It leaves out a kept set's origin, so only
  /// the differences of frames are right. A power of two scales without rounding.
  simd::Extent shift(Index frame, double scale, const float* base, float* out);
  bool is_factor() const { return set_.is_factor(); }
  /// The vector of an image, and if it starts a batch, of the rest of that batch.
  const float* features_of(Index frame);
  /// Throws if every frame read since open() was zero.
  void require_signal() const;
  [[noreturn]] void refuse(Index frame, const std::string& cause) const;
  /// Opens the set, and keeps its frames to float32 precision relative to their spread.
  KeptSet keep(const InputSet& set);

  /// What runs_to_255() said of the open set.
  bool is_bright() const { return is_bright_; }
  double scale() const { return scale_; }
  const InputSpec& spec() const { return spec_; }

 private:
  bool is_image() const { return spec_.extractor && set_.frames.axes > 1; }
  void check_picture(Index frame) const;
  void bring_to_white(Index frame, float* values) const;
  const void* values_of(Index frame);
  double read_plain(Index frame, double* out);
  void read_stacked(Index frame, double* out);

  InputSpec spec_;
  Extractor::Worker extract_;
  std::vector<float> extracted_;  // of the frames from first_extracted_ on
  Index first_extracted_ = 0;
  std::vector<char> gathered_;
  Matrix recent_;  // with lags: the last frames read, as a ring
  std::vector<Index> recent_frames_;
  std::vector<double> probe_;  // empty unless scale-free
  InputSet set_;
  double scale_ = 1;
  double peak_ = 0;
  bool is_bright_ = false;
};

/// The extractor's vectors for a set of images.
Table<float> extract_rows(const InputSpec& spec, const InputSet& set, const Job& job);

KeptSets keep_frames(const InputSpec& spec, const std::vector<InputSet>& sets, bool scale_free,
                     const Job& job);

}  // namespace softspan
