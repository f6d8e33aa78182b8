// A symmetric matrix to tridiagonal form by Householder reflectors, and vectors back through them.

constexpr int group_vectors = 4;
template <class T>
constexpr Index group_of = group_vectors * lanes<T>;

template <class T>
SOFTSPAN_INLINE T padded_dot(const T* a, const T* b, Index count) {
  Vector<T> total = {};
  for (Index j = 0; j < count; j += lanes<T>) total += load(a + j) * load(b + j);
  return sum<T>(total);
}

// One pass over rows `start` to `end` for both A -= v w^T + w v^T and their share of p = A u. The
// blocks on the diagonal are stored whole, so that no vector is partial.
template <class T>
void update_and_multiply(Rows<T> a, Index start, Index end, const T* v, const T* w, const T* u,
                         T* p, bool upward) {
  using V = Vector<T>;
  constexpr Index width = lanes<T>;
  constexpr int height = many_registers && width >= 4 ? 4 : 2;
  for (Index j = 0; j < end; j += width) store(p + j, V{});
  const Index steps = whole_pieces(end - start, height);
  for (Index step = 0; step < steps; ++step) {
    const Index first = start + (upward ? steps - 1 - step : step) * height;
    const Index diagonal = first / width * width;
    V dots[height] = {};
    V v_row[height];
    V w_row[height];
    V u_row[height];
    SOFTSPAN_UNROLL for (int i = 0; i < height; ++i) {
      v_row[i] = broadcast(v[first + i]);
      w_row[i] = broadcast(w[first + i]);
      u_row[i] = broadcast(u[first + i]);
    }
    const auto visit = [&](Index j, V u_col) {
      const V v_col = load(v + j);
      const V w_col = load(w + j);
      V p_col = load(p + j);
      SOFTSPAN_UNROLL for (int i = 0; i < height; ++i) {
        T* at = a.data + (first + i) * a.stride + j;
        const V value = load(at) - v_row[i] * w_col - w_row[i] * v_col;
        store(at, value);
        p_col += value * u_row[i];
        dots[i] += value * u_col;
      }
      store(p + j, p_col);
    };
    visit(diagonal, V{});
    if (diagonal == 0) continue;
    for (Index j = 0; j < diagonal; j += width) visit(j, load(u + j));
    SOFTSPAN_UNROLL for (int i = 0; i < height; ++i) p[first + i] += sum<T>(dots[i]);
  }
}

// The same for the leading `order` rows. A large pass goes in parts of equal area, whatever the
// number of threads, so that no sum depends on that, and up and down by turns, so that it starts
// with the rows that are still in the cache.
template <class T>
void share_pass(Rows<T> a, Index order, const T* v, const T* w, const T* u, T* p, Index padded,
                Sharing sharing) {
  if (order * order * Index{sizeof(T)} < (1 << 21))
    return update_and_multiply(a, 0, order, v, w, u, p, false);
  Index ends[Sharing::parts + 1] = {order};
  for (int i = 1; i < Sharing::parts; ++i)
    ends[i] =
        static_cast<Index>(static_cast<double>(order) * std::sqrt(1 - 1.0 * i / Sharing::parts)) /
        panel<T> * panel<T>;
  const auto part = [&](int i) {
    update_and_multiply(a, ends[i + 1], ends[i], v, w, u, p + i * padded, order % 2 == 1);
  };
  using Part = decltype(part);
  sharing.run(
      sharing.caller, [](const void* work, int i) { (*static_cast<const Part*>(work))(i); }, &part);
  for (int i = 1; i < Sharing::parts; ++i) {
    for (Index j = 0; j < ends[i]; j += lanes<T>)
      store(p + j, load(p + j) + load(p + i * padded + j));
  }
}

template <class T>
void tridiagonalize(Rows<T> a, Index order, T* diagonal, T* beside, T* tau, T* scratch,
                    Sharing sharing) {
  using V = Vector<T>;
  constexpr Index width = lanes<T>;
  constexpr T negligible = static_cast<T>(sizeof(T) == sizeof(double) ? 1e-60 : 1e-26);
  const Index padded = whole_pieces(order, panel<T>) * panel<T>;
  for (Index j = 0; j < 4 * padded; ++j) scratch[j] = 0;
  for (Index i = 0; i < order; ++i) {
    for (Index j = i / width * width; j < i; ++j) {
      a.data[j * a.stride + i] = a.data[i * a.stride + j];
    }
  }
  V lane = {};
  for (Index j = 0; j < width; ++j) lane[j] = static_cast<T>(j);
  const auto below = [lane](Index j, Index end, V value) {
    return select(lane < static_cast<T>(end - j), value, V{});
  };

  T* v = scratch;  // the last reflector, whose update is still to be applied
  T* u = scratch + padded;
  T* w = scratch + 2 * padded;
  T* p = scratch + 3 * padded;
  for (Index i = order - 1; i > 0; --i) {
    T* row = a.data + i * a.stride;
    const T v_last = v[i];
    const T w_last = w[i];
    diagonal[i] = row[i] - 2 * v_last * w_last;
    const T alpha = row[i - 1] - v_last * w[i - 1] - w_last * v[i - 1];
    for (Index j = 0; j <= i; j += width)
      store(u + j, below(j, i - 1, load(row + j) - v_last * load(w + j) - w_last * load(v + j)));
    v[i] = w[i] = 0;

    const T rest = padded_dot(u, u, i);
    const bool reflects = rest > negligible;
    const auto length = static_cast<T>(std::sqrt(double{alpha * alpha + rest}));
    const T beta = !reflects ? alpha : alpha < 0 ? length : -length;
    const T scale = reflects ? 1 / (alpha - beta) : 0;
    const T factor = reflects ? (beta - alpha) / beta : 0;
    beside[i - 1] = beta;
    tau[i - 1] = factor;
    for (Index j = 0; j < i; j += width) {
      const V value =
          select(lane == static_cast<T>(i - 1 - j), broadcast(T{1}), load(u + j) * scale);
      store(u + j, value);
      store(row + j, value);
    }

    share_pass(a, i, v, w, u, p, padded, sharing);
    const T along = factor * factor / 2 * padded_dot(p, u, i);
    for (Index j = 0; j < i; j += width)
      store(w + j, below(j, i, factor * load(p + j) - along * load(u + j)));
    T* const used = v;
    v = u;
    u = used;
  }
  diagonal[0] = a.data[0] - 2 * v[0] * w[0];
}

// Reflector i has i elements. A block of them is applied as two products.
SOFTSPAN_INLINE Index block_end(Index first, Index order) {
  return least(first + reflector_block, order);
}

template <class T>
void relate_reflectors(Rows<T> a, Index order, T* overlaps) {
  for (Index first = 1; first < order; first += reflector_block) {
    const Index end = block_end(first, order);
    const Index depth = whole_pieces(end - 1, panel<T>) * panel<T>;
    for (Index i = first; i < end; ++i) {
      T* row = a.data + i * a.stride;
      for (Index k = i; k < depth; ++k) row[k] = 0;
      for (Index j = first; j < i; ++j) {
        overlaps[i * reflector_block + j - first] = padded_dot(row, a.data + j * a.stride, j);
      }
    }
  }
}

template <class T>
void reflect(Rows<const T> a, const T* tau, const T* overlaps, Index order, Index count, T* z) {
  constexpr Index group = group_of<T>;
  const Index panels = whole_pieces(count, panel<T>);
  alignas(panel_bytes) T steps[reflector_block * group];
  for (Index first = 1; first < order; first += reflector_block) {
    const Index size = block_end(first, order) - first;
    const Index depth = first + size - 1;
    const T* block = a.data + first * a.stride;
    multiply_block<FloatForm<T>, false, T>({block, a.stride, 1}, {z, panel<T>, group},
                                           {steps, group}, size, depth, panels * panel<T>, false);
    for (Index lane = 0; lane < panels * panel<T>; lane += lanes<T>) {
      for (Index i = 0; i < size; ++i) {
        Vector<T> along = load(steps + i * group + lane);
        for (Index j = 0; j < i; ++j)
          along += overlaps[(first + i) * reflector_block + j] * load(steps + j * group + lane);
        store(steps + i * group + lane, -tau[first + i - 1] * along);
      }
    }
    // A few rows of z at a time, so that the block is read once for all the columns.
    for (Index k = 0; k < depth; k += 8 * tile_rows) {
      multiply_block<FloatForm<T>, false, T>(
          {block + k, 1, a.stride}, {steps, panel<T>, group}, {z + k * group, group},
          least<Index>(8 * tile_rows, depth - k), size, panels * panel<T>, true);
    }
  }
}
