// Types that the whole interface shares. All are plain, so that a program built with other
// instruction-set flags than the library's can exchange them with it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "softspan/export.hpp"

#define SOFTSPAN_ENUMERATOR(name) name,

namespace softspan {

using Index = std::ptrdiff_t;

/// A class name: an integer or UTF-8 text. One model holds labels of one kind.
using Label = std::variant<std::int64_t, std::string>;

/// The label as text.
SOFTSPAN_API std::string to_string(const Label& label);

/// Bad frames, labels or parameters, or input past one of the `limits`.
class SOFTSPAN_API InputError : public std::invalid_argument {
 public:
  explicit InputError(const std::string& cause) : std::invalid_argument(cause) {}
  /// About one set, as in "set 2 is empty", or one frame, as in "set 2, frame 5: contains NaN".
  InputError(std::optional<Index> set_index, std::optional<Index> frame_index,
             const std::string& cause);

  std::optional<Index> set;    ///< its place in the call, if that takes several
  std::optional<Index> frame;  ///< its place in the set
  /// what(), without the set and the frame.
  [[nodiscard]] const char* cause() const { return what() + cause_start_; }

 private:
  std::size_t cause_start_ = 0;
};

/// Bytes that are not a whole model of a format that this release reads. The operating system's
/// own failures are reported as std::filesystem::filesystem_error.
struct SOFTSPAN_API FormatError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A row-major matrix of results.
template <class T>
struct Table {
  Index rows = 0;
  Index cols = 0;
  std::vector<T> values;

  Table() = default;
  Table(Index row_count, Index col_count)
      : rows(row_count), cols(col_count), values(static_cast<std::size_t>(rows * cols)) {}
  T* row(Index i) { return values.data() + i * cols; }
  const T* row(Index i) const { return values.data() + i * cols; }
  T operator()(Index i, Index j) const { return row(i)[j]; }
};

/// How one call is carried out.
struct Run {
  /// Threads, the caller's included. They are joined before the call returns.
  int threads = 1;
  /// Called on the caller's thread, about ten times a second during a long call, with the stage
  /// and the share of it that is done. Throw from it to cancel the call.
  std::function<void(std::string_view stage, double done)> progress;
};

/// Input past these is refused before the work starts.
namespace limits {
constexpr Index features = Index{1} << 22;      ///< values in a frame, after image features
constexpr Index frames = Index{1} << 24;        ///< frames in a set
constexpr Index image_pixels = Index{1} << 28;  ///< pixels in a frame given to ImageFeatures
constexpr Index feature_size = 512;             ///< ImageFeatures::size
constexpr Index matrix_order = Index{1} << 14;  ///< side of a dense eigenproblem
constexpr Index memory = Index{16} << 30;       ///< bytes of training sets, or of a window
}  // namespace limits

}  // namespace softspan
