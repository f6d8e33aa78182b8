// Matrix products in register tiles. A Form says what the elements are:
//   Element, Result        of the operands, and of the product
//   Total                  a register of running sums
//   add(total, a, column)  one step of those sums
//   rows                   of a tile, at most
//   scaled                 whether the operands come in scaled blocks, as 16-bit integers do

constexpr int tile_rows = many_registers ? 8 : 6;
constexpr int tile_vectors = many_registers ? 3 : 2;
// Bounds both the cache footprint and the rounding error.
constexpr Index depth_step = 8 * (1 + longest_block / 2);

template <class T>
struct FloatForm {
  using Element = T;
  using Result = T;
  using Total = Vector<T>;
  static constexpr bool scaled = false;
  static constexpr int rows = tile_rows;
  static SOFTSPAN_INLINE void add(Total& total, T factor, Vector<T> column) {
    total += factor * column;
  }
};

// The columns of a tile of rows that are not all zero, then one past any. Masked images are mostly
// background.
struct Support {
  std::uint16_t columns[depth_step + 1];
};

template <class T>
Index find_support(Left<T> a, Index rows, Index depth, Support& support) {
  Index count = 0;
  Index k = 0;
  for (; k + lanes<T> <= depth; k += lanes<T>) {
    Words any = {};
    for (Index i = 0; i < rows; ++i) any |= as<Words>(load(a.data + i * a.row + k));
    SOFTSPAN_UNROLL for (Index j = 0; j < lanes<T>; ++j) {
      support.columns[count] = static_cast<std::uint16_t>(k + j);
      count += any[j] != 0 ? 1 : 0;
    }
  }
  for (; k < depth; ++k) support.columns[count++] = static_cast<std::uint16_t>(k);
  support.columns[count] = depth_step;
  return count;
}

template <class Form, int Height, int Width, bool Sparse, class T = typename Form::Element>
SOFTSPAN_OUTLINE void multiply_tile(Left<T> a, const T* const* b, Index b_step,
                                    Rows<typename Form::Result> c, Index depth, Index block,
                                    const Support* support, bool add, const char* ahead,
                                    Index ahead_step) {
  const std::uint16_t* next = Sparse ? support->columns : nullptr;
  if constexpr (Form::scaled) {  // always packed, and known steps spare the loop its
                                 // multiplications
    a.step = 1;
    b_step = panel<T>;
    ahead_step = panel_bytes;
  } else {
    block = depth_step;
  }
  const T* rows[Height];
  SOFTSPAN_UNROLL for (int i = 0; i < Height; ++i) rows[i] = a.data + i * a.row;
  for (Index first = 0; first < depth; first += block, add = true) {
    const Index end = least(first + block, depth);
    typename Form::Total total[Height][Width] = {};
    if (Sparse && Form::scaled && *next == first) ++next;
    for (Index k = Sparse ? *next : first + (Form::scaled ? 1 : 0); k < end;
         k = Sparse ? *++next : k + 1) {
      Vector<T> column[Width];
      SOFTSPAN_UNROLL for (int j = 0; j < Width; ++j) column[j] = load(b[j] + k * b_step);
      prefetch(ahead + k * ahead_step);
      SOFTSPAN_UNROLL for (int i = 0; i < Height; ++i) {
        const T factor = rows[i][Sparse ? k : k * a.step];
        SOFTSPAN_UNROLL for (int j = 0; j < Width; ++j) Form::add(total[i][j], factor, column[j]);
      }
    }
    SOFTSPAN_UNROLL for (int i = 0; i < Height; ++i) {
      SOFTSPAN_UNROLL for (int j = 0; j < Width; ++j) {
        auto* out = c.data + i * c.stride + j * lanes<T>;
        if constexpr (Form::scaled) {
          // One expression, which is fused alike in tiles of every shape, so equal rows tie.
          const Floats before = add ? load(out) : Floats{};
          store(out, before + convert<float>(total[i][j]) *
                                  as<Floats>(load(b[j] + first * b_step)) *
                                  as<float>(rows[i][first]));
        } else {
          store(out, add ? load(out) + total[i][j] : total[i][j]);
        }
      }
    }
  }
}

// One stretch of depth, for rows of `a` that fit in the second-level cache.
template <class Form, bool Sparse = false, class T = typename Form::Element>
void multiply_block(Left<T> a, Right<T> b, Rows<typename Form::Result> c, Index rows, Index depth,
                    Index cols, bool add, Index block = 0, const Support* supports = nullptr) {
  constexpr Index per_panel = panel<T> / lanes<T>;
  const Index vectors = whole_pieces(cols, lanes<T>);
  const Index panels = whole_pieces(cols, panel<T>);
  // The tiles of even_piece, without its division for each.
  const Index tiles = greatest<Index>(whole_pieces(rows, Form::rows), 1);
  const Index lowest = rows / tiles;
  for (Index v = 0, width = 0; v < vectors; v += width) {
    width = vectors - v == tile_vectors + 1 ? 2 : least<Index>(tile_vectors, vectors - v);
    const T* columns[tile_vectors] = {};
    for (Index j = 0; j < width; ++j) {
      columns[j] = b.data + (v + j) / per_panel * b.across + (v + j) % per_panel * lanes<T>;
    }
    // Each tile of rows fetches one of the panels that the next columns need.
    Index coming = whole_pieces(v + width, per_panel);
    const Index last = least(panels, whole_pieces(v + width + tile_vectors, per_panel));
    for (Index i = 0, height = 0, tile = 0; i < rows; i += height, ++coming, ++tile) {
      height = lowest + (tile < rows - lowest * tiles ? 1 : 0);
      const bool fetch = coming < last;
      const auto* ahead =
          reinterpret_cast<const char*>(fetch ? b.data + coming * b.across : columns[0]);
      with_constant<Form::rows>(height, [&](auto h) {
        with_constant<tile_vectors>(width, [&](auto w) {
          multiply_tile<Form, decltype(h)::value, decltype(w)::value, Sparse, T>(
              {a.data + i * a.row, a.row, a.step}, columns, b.step,
              {c.data + i * c.stride + v * lanes<T>, c.stride}, depth, block,
              Sparse ? supports + tile : nullptr, add, ahead,
              fetch ? b.step * Index{sizeof(T)} : 0);
        });
      });
    }
  }
}

// Does nothing, and says so, unless the first rows have many zero columns.
template <class Form, class T = typename Form::Element>
bool multiply_sparse(Left<T> a, Right<T> b, Rows<float> c, Index rows, Index depth, Index cols,
                     bool add, Index block) {
  if (a.step != 1 || depth < (Form::scaled ? 64 : 128) || cols <= 5 * panel<T>) return false;
  constexpr Index tiles = 12;
  Support supports[tiles];
  for (Index first = 0, count = 0; first < rows; first += count) {
    count = even_piece(rows - first, tiles * Form::rows);
    const Left<T> part = {a.data + first * a.row, a.row, 1};
    for (Index i = 0, height = 0, tile = 0; i < count; i += height, ++tile) {
      height = even_piece(count - i, Form::rows);
      const Index used =
          find_support<T>({part.data + i * a.row, a.row, 1}, height, depth, supports[tile]);
      if (first + i == 0 &&
          !takes(5 * used <= 4 * depth, Route::sparse_product, Route::plain_product))
        return false;
    }
    multiply_block<Form, true, T>(part, b, {c.data + first * c.stride, c.stride}, count, depth,
                                  cols, add, block, supports);
  }
  return true;
}

// `unit` is the words of a scaled block, or else 1.
template <class Form, class T = typename Form::Element, class Result = typename Form::Result>
void multiply_in(Index unit, Left<T> a, Right<T> b, Rows<Result> c, Index rows, Index depth,
                 Index cols, bool add) {
  constexpr Index block_bytes = 384 << 10;
  for (Index k = 0, span = 0; k < depth; k += span) {
    span = least(depth - k, unit * even_piece(whole_pieces(depth - k, unit), depth_step / unit));
    const Right<T> part = {b.data + k * b.step, b.across, b.step};
    if constexpr (std::is_same_v<Result, float>) {
      if (multiply_sparse<Form, T>({a.data + k * a.step, a.row, a.step}, part, c, rows, span, cols,
                                   add || k > 0, unit))
        continue;
    }
    for (Index i = 0, height = 0; i < rows; i += height) {
      height = even_piece(rows - i, block_bytes / (span * Index{sizeof(T)}));
      multiply_block<Form, false, T>({a.data + i * a.row + k * a.step, a.row, a.step}, part,
                                     {c.data + i * c.stride, c.stride}, height, span, cols,
                                     add || k > 0, unit);
    }
  }
}

template <class Form, class T = typename Form::Element>
void multiply(Left<T> a, Right<T> b, Rows<T> c, Index rows, Index depth, Index panels, bool add) {
  multiply_in<Form>(1, a, b, c, rows, depth, panels * panel<T>, add);
}
