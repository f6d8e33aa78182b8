// Products of rows with rows, in register tiles.

constexpr int dot_rows = many_registers ? 5 : 3;
constexpr int dot_cols = many_registers ? 5 : 4;

template <class T, int Height, int Width>
SOFTSPAN_OUTLINE void dot_tile(Rows<const T> a, Rows<const T> b, Rows<double> c, Index depth) {
  Vector<T> total[Height][Width] = {};
  for (Index k = 0; k < depth; k += lanes<T>) {
    Vector<T> left[Height];
    SOFTSPAN_UNROLL for (int i = 0; i < Height; ++i) left[i] = load(a.data + i * a.stride + k);
    SOFTSPAN_UNROLL for (int j = 0; j < Width; ++j) {
      const Vector<T> right = load(b.data + j * b.stride + k);
      SOFTSPAN_UNROLL for (int i = 0; i < Height; ++i) total[i][j] += left[i] * right;
    }
  }
  SOFTSPAN_UNROLL for (int i = 0; i < Height; ++i) {
    SOFTSPAN_UNROLL for (int j = 0; j < Width; ++j) c.data[i * c.stride + j] += sum<T>(total[i][j]);
  }
}

template <class T>
void add_dots(Rows<const T> a, Rows<const T> b, Rows<double> c, Index rows, Index cols, Index depth,
              Index diagonal) {
  // A lone tile of rows has nothing to keep in cache, and long runs suit the prefetcher. They cost
  // digits, so a triangle never takes them.
  const Index step = (rows <= dot_rows && diagonal >= cols ? 64 : 1) * 4096 / Index{sizeof(T)};
  for (Index k = 0; k < depth; k += step) {
    for (Index j = 0, width = 0; j < cols; j += width) {
      width = even_piece(cols - j, dot_cols);
      for (Index i = greatest<Index>(j - diagonal, 0), height = 0; i < rows; i += height) {
        height = even_piece(rows - i, dot_rows);
        with_constant<dot_rows>(height, [&](auto h) {
          with_constant<dot_cols>(width, [&](auto w) {
            dot_tile<T, decltype(h)::value, decltype(w)::value>(
                {a.data + i * a.stride + k, a.stride}, {b.data + j * b.stride + k, b.stride},
                {c.data + i * c.stride + j, c.stride}, least(step, depth - k));
          });
        });
      }
    }
  }
}
