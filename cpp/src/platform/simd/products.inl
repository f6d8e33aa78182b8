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
#else
// Too slow to be chosen, but it lets any processor test the screen in bytes.
SOFTSPAN_INLINE void accumulate(Vector<std::int32_t>& total, std::int32_t factor,
                                Vector<std::int32_t> column) {
  for (int bit = 0; bit < 32; bit += 8)
    total += std::int32_t{static_cast<std::int8_t>(factor >> bit)} * (column >> bit & 255);
}
#endif

// The columns of a tile of rows that are not all zero. Masked images are mostly background.
struct Support {
  std::uint16_t columns[depth_step];
  Index count;
};

void find_support(Left<float> a, Index rows, Index depth, Support& support) {
  Index count = 0;
  Index k = 0;
  for (; k + lanes<float> <= depth; k += lanes<float>) {
    Vector<float> peak = {};
    for (Index i = 0; i < rows; ++i) peak = greatest(peak, magnitude(load(a.data + i * a.row + k)));
    if (sum<float>(peak) == 0) continue;
    SOFTSPAN_UNROLL for (Index j = 0; j < lanes<float>; ++j) {
      support.columns[count] = static_cast<std::uint16_t>(k + j);
      count += peak[j] != 0 ? 1 : 0;
    }
  }
  for (; k < depth; ++k) support.columns[count++] = static_cast<std::uint16_t>(k);
  support.count = count;
}

template <class T, int Height, int Width, bool Sparse>
__attribute__((noinline)) void multiply_tile(Left<T> a, const T* const* b, Index b_step, Rows<T> c,
                                             Index depth, const Support* support, bool add,
                                             const char* ahead, Index ahead_step) {
  Vector<T> total[Height][Width] = {};
  for (Index next = 0; next < (Sparse ? support->count : depth); ++next) {
    const Index k = Sparse ? support->columns[next] : next;
    Vector<T> column[Width];
    SOFTSPAN_UNROLL for (int j = 0; j < Width; ++j) column[j] = load(b[j] + k * b_step);
    __builtin_prefetch(ahead + k * ahead_step, 0, 2);
    SOFTSPAN_UNROLL for (int i = 0; i < Height; ++i) {
      const T factor = a.data[i * a.row + (Sparse ? k : k * a.step)];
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
template <class T, bool Sparse = false>
void multiply_block(Left<T> a, Right<T> b, Rows<T> c, Index rows, Index depth, Index panels,
                    bool add, const Support* supports = nullptr) {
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
    for (Index i = 0, height = 0, tile = 0; i < rows; i += height, ++coming, ++tile) {
      height = even_piece(rows - i, tile_rows);
      const bool fetch = coming < last;
      const auto* ahead = reinterpret_cast<const char*>(b.data + (fetch ? coming * b.across : 0));
      with_constant<tile_rows>(height, [&](auto h) {
        with_constant<tile_vectors>(width, [&](auto w) {
          multiply_tile<T, decltype(h)::value, decltype(w)::value, Sparse>(
              {a.data + i * a.row, a.row, a.step}, columns, b.step,
              {c.data + i * c.stride + v * lanes<T>, c.stride}, depth,
              Sparse ? supports + tile : nullptr, add, ahead,
              fetch ? b.step * Index{sizeof(T)} : 0);
        });
      });
    }
  }
}

// Does nothing, and says so, unless the first rows have many zero columns.
bool multiply_sparse(Left<float> a, Right<float> b, Rows<float> c, Index rows, Index depth,
                     Index panels, bool add) {
  if (a.step != 1 || depth < 128 || panels < 6) return false;
  constexpr Index tiles = 12;
  Support supports[tiles];
  for (Index first = 0, count = 0; first < rows; first += count) {
    count = even_piece(rows - first, tiles * tile_rows);
    const Left<float> part = {a.data + first * a.row, a.row, 1};
    for (Index i = 0, height = 0, tile = 0; i < count; i += height, ++tile) {
      height = even_piece(count - i, tile_rows);
      find_support({part.data + i * a.row, a.row, 1}, height, depth, supports[tile]);
      if (first + i == 0 &&
          !takes(5 * supports[0].count <= 4 * depth, Route::sparse_product, Route::plain_product))
        return false;
    }
    multiply_block<float, true>(part, b, {c.data + first * c.stride, c.stride}, count, depth,
                                panels, add, supports);
  }
  return true;
}

template <class T>
void multiply(Left<T> a, Right<T> b, Rows<T> c, Index rows, Index depth, Index panels, bool add) {
  constexpr Index block_bytes = 384 << 10;
  for (Index k = 0, span = 0; k < depth; k += span) {
    span = even_piece(depth - k, depth_step);
    const Right<T> part = {b.data + k * b.step, b.across, b.step};
    if constexpr (std::is_same_v<T, float>) {
      if (multiply_sparse({a.data + k * a.step, a.row, a.step}, part, c, rows, span, panels,
                          add || k > 0))
        continue;
    }
    for (Index i = 0, height = 0; i < rows; i += height) {
      height = even_piece(rows - i, block_bytes / (span * Index{sizeof(T)}));
      multiply_block<T>({a.data + i * a.row + k * a.step, a.row, a.step}, part,
                        {c.data + i * c.stride, c.stride}, height, span, panels, add || k > 0);
    }
  }
}
