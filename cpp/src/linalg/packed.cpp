#include "linalg/packed.hpp"

namespace softspan {
namespace {

constexpr Index lanes = Packed::lanes;
constexpr Index tile = 1024;  // columns: enough for the prefetcher
template <int Size>
using Square = Eigen::Matrix<float, Size, Size, Eigen::RowMajor>;

// Calls copy(square, row, col) for squares that cover (rows, cols): of 4 x 4 where they fit a
// panel, since those turn in registers, in tiles that stay in the cache.
template <class Copy>
void for_squares(Index first, Index rows, Index cols, const Copy& copy) {
  for (Index start = 0; start < cols; start += tile) {
    const Index end = std::min(cols, start + tile);
    for (Index row = 0, height = 0; row < rows; row += height) {
      height = rows - row >= 4 && (first + row) % lanes <= lanes - 4 ? 4 : 1;
      const Index rest = height == 4 ? end - (end - start) % 4 : start;
      for (Index k = start; k < rest; k += 4) copy(std::integral_constant<int, 4>(), row, k);
      for (Index i = row; i < row + height; ++i) {
        for (Index k = rest; k < end; ++k) copy(std::integral_constant<int, 1>(), i, k);
      }
    }
  }
}

}  // namespace

void Packed::set(Index first, const Eigen::Ref<const MatrixOf<float>>& vectors,
                 const float* scales) {
  float* const data = panels_.row(0);
  const Index across = panels_.stride();
  const float* const values = vectors.data();
  const Index stride = vectors.outerStride();
  for_squares(first, vectors.rows(), vectors.cols(), [=](auto size, Index row, Index k) {
    Square<size> square =
        Square<size>::Map(values + row * stride + k, Eigen::OuterStride<>(stride));
    square.transposeInPlace();
    if (scales != nullptr)
      square.array().rowwise() *= Eigen::Array<float, 1, size>::Map(scales + row);
    Square<size>::Map(data + (first + row) / lanes * across + k * lanes + (first + row) % lanes,
                      Eigen::OuterStride<lanes>()) = square;
  });
}

void Packed::get(Index first, Eigen::Ref<MatrixOf<float>> vectors) const {
  const float* const data = panels_.row(0);
  const Index across = panels_.stride();
  float* const values = vectors.data();
  const Index stride = vectors.outerStride();
  for_squares(first, vectors.rows(), vectors.cols(), [=](auto size, Index row, Index k) {
    Square<size> square =
        Square<size>::Map(data + (first + row) / lanes * across + k * lanes + (first + row) % lanes,
                          Eigen::OuterStride<lanes>());
    square.transposeInPlace();
    Square<size>::Map(values + row * stride + k, Eigen::OuterStride<>(stride)) = square;
  });
}

}  // namespace softspan
