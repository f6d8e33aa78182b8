// The first stage: checked frames, of any type and layout, as float64 vectors.
#pragma once

#include <optional>

#include "features/feature_extractor.hpp"
#include "linalg/matrix.hpp"

namespace softspan {

/// The frames that a model takes.
struct InputSpec {
  std::optional<ImageFeatures> features;
  std::vector<Index> shape;  ///< empty with image features
  Index length = 0;          ///< of a frame's vector

  /// What `first`, the first training set, makes it.
  static InputSpec of(const Frames& first, const std::optional<ImageFeatures>& features);
};

/// A training set as a model keeps it: vectors origin + rows * 2^log_scale.
struct Record {
  MatrixOf<float> rows;
  RowVector origin;  ///< empty if the rows are a factor of the set's scatter, not its frames
  double log_scale = 0;

  [[nodiscard]] RowVector frame(Index i) const {
    return origin + rows.row(i).cast<double>() * std::exp2(log_scale);
  }
};

/// A set to read.
struct Source {
  Frames frames;
  Index number = -1;               ///< its place in the call, for messages; -1 if it is alone
  bool extracted = false;          ///< its frames are vectors of the model's length already
  const Record* record = nullptr;  ///< what `frames` views, if a record
  bool may_be_blank = false;       ///< it is part of a set, which may be all zeros

  static Source of(const Record& record);
  static std::vector<Source> list(const Sets& sets);
  [[nodiscard]] bool is_factor() const { return record != nullptr && record->origin.size() == 0; }
  /// "set 3", or "the set".
  [[nodiscard]] std::string name() const;
};

/// Throws unless the set has frames, not too many, and of a shape that the model takes.
void check_set(const InputSpec& spec, const Source& source);

/// A power of two that brings `peak` near 1.
double unit_scale(double peak);

class SetReader {
 public:
  /// With `scale_free`, a set whose squares float64 could not hold is multiplied by scale().
  SetReader(const InputSpec& spec, bool scale_free);

  void check(const Source& source) const { check_set(spec_, source); }
  void open(const Source& source);
  /// Writes the frame's vector and returns its greatest magnitude.
  double read(Index frame, double* out);
  /// Throws if every frame read since open() was zero.
  void require_signal() const;
  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] Index length() const { return spec_.length; }

 private:
  [[nodiscard]] bool is_image() const;
  double read_unscaled(Index frame, double* out);
  double read_values(Index frame, double* out);
  double read_image(Index frame, double* out);
  [[noreturn]] void refuse(Index frame, const std::string& cause) const;

  const InputSpec& spec_;
  bool scale_free_;
  std::optional<FeatureExtractor> extractor_;
  std::vector<float> extracted_;
  std::vector<char> gathered_;
  std::vector<double> probe_;
  Source source_;
  double scale_ = 1;
  double peak_ = 0;
};

/// The set's frames, to float32 precision relative to their spread.
Record record_frames(SetReader& reader, const Source& source);
/// A record's vectors less `origin`, times `scale`.
Matrix restore(const Record& record, const RowVector& origin, double scale);

}  // namespace softspan
