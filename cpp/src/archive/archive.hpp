// Named matrices and text in the safetensors layout, with a format version and a checksum.
#pragma once

#include <map>

#include "linalg/matrix.hpp"
#include "support/check.hpp"

namespace softspan {

constexpr int format_version = 2;

template <class T>
constexpr const char* dtype_name = std::is_same_v<T, std::int8_t> ? "I8"
                                   : std::is_same_v<T, float>     ? "F32"
                                   : std::is_same_v<T, double>    ? "F64"
                                                                  : "I64";

/// XXH64 with seed 0.
std::uint64_t checksum(std::string_view bytes);

/// Refuses a model whose parts do not fit together.
template <class... Parts>
void require_intact(bool condition, const Parts&... cause) {
  require<FormatError>(condition, "the model file is damaged: ", cause...);
}

class ArchiveWriter {
 public:
  void add_text(const std::string& name, std::string value) { texts_[name] = std::move(value); }

  /// `fill` writes straight into the archive, during finish().
  template <class T, class Fill>
  void add(const std::string& name, Index rows, Index cols, const Fill& fill) {
    tensors_.push_back({prefix_ + name, dtype_name<T>, sizeof(T), rows, cols, [=](char* bytes) {
                          fill(Eigen::Map<MatrixOf<T>>(reinterpret_cast<T*>(bytes), rows, cols));
                        }});
  }
  template <class Derived>
  void add(const std::string& name, const Eigen::MatrixBase<Derived>& values) {
    using T = typename Derived::Scalar;
    add<T>(name, values.rows(), values.cols(),
           [copy = MatrixOf<T>(values)](auto out) { out = copy; });
  }
  /// Any store of float vectors, which must outlive finish().
  template <class Vectors>
  void add_vectors(const std::string& name, const Vectors& vectors) {
    add<float>(name, vectors.count(), vectors.depth(),
               [&vectors](auto out) { vectors.get(0, out); });
  }
  void add_number(const std::string& name, double value);
  void add_indices(const std::string& name, const std::vector<Index>& values);

  /// Puts `prefix` before the name of each tensor that `write` adds.
  void within(const std::string& prefix, const std::function<void()>& write) {
    prefix_ = prefix;
    write();
    prefix_.clear();
  }

  std::string finish();

 private:
  struct Tensor {
    std::string name;
    const char* dtype;
    Index item;
    Index rows;
    Index cols;
    std::function<void(char*)> fill;
  };
  std::map<std::string, std::string> texts_;
  std::vector<Tensor> tensors_;
  std::string prefix_;
};

/// Views `bytes`, which must be 8-byte aligned and outlive it. Throws FormatError, or the JSON
/// parser's errors.
class ArchiveReader {
 public:
  static constexpr Index any = -1;

  /// Refuses a foreign file from its first bytes and its size, before the rest is read.
  static void check_preamble(std::string_view start, std::uintmax_t size);
  explicit ArchiveReader(std::string_view bytes);

  /// The tensors whose names start with `prefix`, without it.
  ArchiveReader within(const std::string& prefix) const;
  bool has(const std::string& name) const;
  const std::string& text(const std::string& name) const;

  /// A finite matrix of the given shape.
  template <class T>
  Eigen::Map<const MatrixOf<T>> matrix(const std::string& name, Index rows, Index cols) const {
    const Tensor& tensor = find(name, dtype_name<T>, rows, cols);
    const Eigen::Map<const MatrixOf<T>> values(reinterpret_cast<const T*>(tensor.data), tensor.rows,
                                               tensor.cols);
    require_intact((values.array() * T{0}).sum() == 0, name, " is not finite");
    return values;
  }
  double number(const std::string& name) const;
  /// `count` integers from 0 to `most`.
  std::vector<Index> indices(const std::string& name, Index count, Index most) const;
  /// Where each of `count` runs of rows starts, and where the last ends.
  std::vector<Index> starts(const std::string& name, Index count) const;

 private:
  struct Tensor {
    std::string dtype;
    Index rows;
    Index cols;
    const char* data;
  };
  ArchiveReader() = default;
  void read_header(std::string_view header, std::string_view data);
  const Tensor& find(const std::string& name, const char* dtype, Index rows, Index cols) const;

  std::map<std::string, std::string> texts_;
  std::map<std::string, Tensor> tensors_;
};

}  // namespace softspan
