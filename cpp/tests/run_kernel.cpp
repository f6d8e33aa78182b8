// run_kernel NAME REPEATS: one hot loop alone, so that an emulator can count its instructions.
#include <functional>
#include <map>

#include "linalg/products.hpp"
#include "linalg/symmetric_eigen.hpp"

int main(int count, char** arguments) {
  using namespace softspan;
  if (count != 3) return 2;
  constexpr Index rows = 24;
  constexpr Index depth = 256;
  constexpr Index panels = 3;
  const Padded<float> left(MatrixOf<float>::Ones(rows, depth));
  const Padded<float> right(MatrixOf<float>::Ones(panels, depth * Packed::lanes));
  const Padded<std::int32_t> left_words(MatrixOf<std::int32_t>::Ones(rows, depth));
  const Padded<std::int32_t> right_words(
      MatrixOf<std::int32_t>::Ones(panels, depth * Packed::lanes));
  const simd::Right<std::int32_t> words = {right_words.row(0), right_words.stride(), Packed::lanes};
  Padded<float> floats(rows, panels * Packed::lanes);
  Padded<std::int32_t> sums(rows, panels * Packed::lanes);
  Padded<double> gram(Matrix::Zero(rows, rows));
  const Matrix symmetric = Matrix::Random(rows, rows);
  Matrix vectors(rows, rows);
  SymmetricEigen solver;
  solver.reserve(rows);

  const simd::Integers& integers = simd::processor().integers;
  const std::map<std::string, std::function<void()>> kernels = {
      {"floats",
       [&] {
         products<float>().multiply(left.left(), {right.row(0), right.stride(), Packed::lanes},
                                    floats.out(), rows, depth, panels, false);
       }},
      {"shorts",
       [&] {
         integers.multiply_shorts(left_words.left(), words, floats.out(), rows, 1 + depth / 2,
                                  panels * simd::panel<float>, depth);
       }},
      {"bytes",
       [&] {
         integers.multiply_bytes(left_words.left(), words, sums.out(), rows, depth / 4, panels,
                                 false);
       }},
      {"gram", [&] { add_gram(left, gram); }},
      {"eigenpairs", [&] {
         solver.prepare(rows).view() = symmetric;
         solver.solve(rows);
         solver.vectors(vectors);
       }}};
  const auto kernel = kernels.find(arguments[1]);
  if (kernel == kernels.end()) return 2;
  for (int i = std::stoi(arguments[2]); i > 0; --i) kernel->second();
}
