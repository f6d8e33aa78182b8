// Matrix products in register tiles.

constexpr int tile_rows = many_registers ? 8 : 6;
constexpr int tile_vectors = many_registers ? 3 : 2;
constexpr Index depth_step = 1024;  // bounds both the cache footprint and the rounding error

template <class T>
SOFTSPAN_INLINE void accumulate(Vector<T>& total, T factor, Vector<T> column) {
  total += factor * column;
}

#ifdef __AVX512F__
// In assembly, so that the compiler uses VNNI nowhere else: some AVX-512 processors lack it.
SOFTSPAN_INLINE void accumulate(Vector<std::int32_t>& total, std::int32_t factor,
                                Vector<std::int32_t> column) {
  Vector<std::int32_t> result = total;
  asm("vpdpbusd %2, %1, %0" : "+v"(result) : "v"(column), "v"(broadcast(factor)));
  total = result;
}
#endif

template <class T, int Height, int Width>
__attribute__((noinline)) void multiply_tile(Left<T> a, const T* const* b, Index b_step, Rows<T> c,
                                             Index depth, bool add, const char* ahead,
                                             Index ahead_step) {
  Vector<T> total[Height][Width] = {};
  for (Index k = 0; k < depth; ++k) {
    Vector<T> column[Width];
    SOFTSPAN_UNROLL for (int j = 0; j < Width; ++j) column[j] = load(b[j] + k * b_step);
    __builtin_prefetch(ahead + k * ahead_step, 0, 2);
    SOFTSPAN_UNROLL for (int i = 0; i < Height; ++i) {
      const T factor = a.data[i * a.row + k * a.step];
      SOFTSPAN_UNROLL for (int j = 0; j < Width; ++j) accumulate(total[i][j], factor, column[j]);
    }
  }
  SOFTSPAN_UNROLL for (int i = 0; i < Height; ++i) {
    SOFTSPAN_UNROLL for (int j = 0; j < Width; ++j) {
      T* out = c.data + i * c.stride + j * lanes<T>;
      store(out, add ? load(out) + total[i][j] : total[i][j]);
    }
  }
}

// One stretch of depth, for rows of `a` that fit in the second-level cache.
template <class T>
void multiply_block(Left<T> a, Right<T> b, Rows<T> c, Index rows, Index depth, Index panels,
                    bool add) {
  constexpr Index per_panel = panel<T> / lanes<T>;
  const Index vectors = panels * per_panel;
  for (Index v = 0, width = 0; v < vectors; v += width) {
    width = vectors - v == tile_vectors + 1 ? 2 : least<Index>(tile_vectors, vectors - v);
    const T* columns[tile_vectors] = {};
    for (Index j = 0; j < width; ++j) {
      columns[j] = b.data + (v + j) / per_panel * b.across + (v + j) % per_panel * lanes<T>;
    }
    // Each tile of rows fetches one of the panels that the next columns need.
    Index coming = (v + width + per_panel - 1) / per_panel;
    const Index last = least(panels, (v + width + tile_vectors + per_panel - 1) / per_panel);
    for (Index i = 0, height = 0; i < rows; i += height, ++coming) {
      height = even_piece(rows - i, tile_rows);
      const bool fetch = coming < last;
      const auto* ahead = reinterpret_cast<const char*>(b.data + (fetch ? coming * b.across : 0));
      with_constant<tile_rows>(height, [&](auto h) {
        with_constant<tile_vectors>(width, [&](auto w) {
          multiply_tile<T, decltype(h)::value, decltype(w)::value>(
              {a.data + i * a.row, a.row, a.step}, columns, b.step,
              {c.data + i * c.stride + v * lanes<T>, c.stride}, depth, add, ahead,
              fetch ? b.step * Index{sizeof(T)} : 0);
        });
      });
    }
  }
}

template <class T>
void multiply(Left<T> a, Right<T> b, Rows<T> c, Index rows, Index depth, Index panels, bool add) {
  constexpr Index block_bytes = 384 << 10;
  for (Index k = 0, span = 0; k < depth; k += span) {
    span = even_piece(depth - k, depth_step);
    for (Index i = 0, height = 0; i < rows; i += height) {
      height = even_piece(rows - i, block_bytes / (span * Index{sizeof(T)}));
      multiply_block<T>({a.data + i * a.row + k * a.step, a.row, a.step},
                        {b.data + k * b.step, b.across, b.step}, {c.data + i * c.stride, c.stride},
                        height, span, panels, add || k > 0);
    }
  }
}

constexpr int dot_rows = many_registers ? 5 : 3;
constexpr int dot_cols = many_registers ? 5 : 3;

template <class T, int Height, int Width>
__attribute__((noinline)) void dot_tile(Rows<const T> a, Rows<const T> b, Rows<double> c,
                                        Index depth) {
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
void add_dots(Rows<const T> a, Rows<const T> b, Rows<double> c, Index rows, Index cols,
              Index depth) {
  // A lone tile of rows has nothing to keep in cache, and long runs suit the prefetcher.
  const Index step = (rows <= dot_rows ? 64 : 1) * 6144 / Index{sizeof(T)};
  for (Index k = 0; k < depth; k += step) {
    for (Index j = 0, width = 0; j < cols; j += width) {
      width = even_piece(cols - j, dot_cols);
      for (Index i = 0, height = 0; i < rows; i += height) {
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
