// The steps of a symmetric eigenproblem. After the reduction each lane follows one eigenpair.

using Doubles = Vector<double>;
constexpr Index width = lanes<double>;
constexpr int group_vectors = 4;
constexpr Index group = group_vectors * width;

SOFTSPAN_INLINE double padded_dot(const double* a, const double* b, Index count) {
  Doubles total = {};
  for (Index j = 0; j < count; j += width) total += load(a + j) * load(b + j);
  return sum<double>(total);
}

// One pass over the leading `order` rows for both A -= v w^T + w v^T and p = A u. The blocks on the
// diagonal are stored whole, so that no vector is partial.
void update_and_multiply(Rows<double> a, Index order, const double* v, const double* w,
                         const double* u, double* p) {
  constexpr int height = many_registers && width >= 4 ? 4 : 2;
  for (Index j = 0; j < order; j += width) store(p + j, Doubles{});
  for (Index first = 0; first < order; first += height) {
    const Index diagonal = first / width * width;
    Doubles dots[height] = {};
    Doubles v_row[height];
    Doubles w_row[height];
    Doubles u_row[height];
    SOFTSPAN_UNROLL for (int i = 0; i < height; ++i) {
      v_row[i] = broadcast(v[first + i]);
      w_row[i] = broadcast(w[first + i]);
      u_row[i] = broadcast(u[first + i]);
    }
    const auto visit = [&](Index j, Doubles u_col) {
      const Doubles v_col = load(v + j);
      const Doubles w_col = load(w + j);
      Doubles p_col = load(p + j);
      SOFTSPAN_UNROLL for (int i = 0; i < height; ++i) {
        double* at = a.data + (first + i) * a.stride + j;
        const Doubles value = load(at) - v_row[i] * w_col - w_row[i] * v_col;
        store(at, value);
        p_col += value * u_row[i];
        dots[i] += value * u_col;
      }
      store(p + j, p_col);
    };
    visit(diagonal, Doubles{});
    if (diagonal == 0) continue;
    for (Index j = 0; j < diagonal; j += width) visit(j, load(u + j));
    SOFTSPAN_UNROLL for (int i = 0; i < height; ++i) p[first + i] += sum<double>(dots[i]);
  }
}

void tridiagonalize(Rows<double> a, Index order, double* diagonal, double* beside, double* tau,
                    double* scratch) {
  const Index padded = (order + panel<double> - 1) / panel<double> * panel<double>;
  for (Index j = 0; j < 4 * padded; ++j) scratch[j] = 0;
  for (Index i = 0; i < order; ++i) {
    for (Index j = i / width * width; j < i; ++j) {
      a.data[j * a.stride + i] = a.data[i * a.stride + j];
    }
  }
  Doubles lane = {};
  for (Index j = 0; j < width; ++j) lane[j] = static_cast<double>(j);
  const auto below = [lane](Index j, Index end) { return lane < static_cast<double>(end - j); };

  double* v = scratch;  // the last reflector, whose update is still to be applied
  double* u = scratch + padded;
  double* w = scratch + 2 * padded;
  double* p = scratch + 3 * padded;
  for (Index i = order - 1; i > 0; --i) {
    double* row = a.data + i * a.stride;
    const double v_last = v[i];
    const double w_last = w[i];
    diagonal[i] = row[i] - 2 * v_last * w_last;
    const double alpha = row[i - 1] - v_last * w[i - 1] - w_last * v[i - 1];
    for (Index j = 0; j <= i; j += width) {
      const Doubles value = load(row + j) - v_last * load(w + j) - w_last * load(v + j);
      store(u + j, below(j, i - 1) ? value : Doubles{});
    }
    v[i] = w[i] = 0;

    const double rest = padded_dot(u, u, i);
    const bool reflects = rest > 1e-60;
    const double beta =
        reflects ? -__builtin_copysign(__builtin_sqrt(alpha * alpha + rest), alpha) : alpha;
    const double scale = reflects ? 1 / (alpha - beta) : 0;
    const double factor = reflects ? (beta - alpha) / beta : 0;
    beside[i - 1] = beta;
    tau[i - 1] = factor;
    for (Index j = 0; j < i; j += width) {
      const Doubles value =
          lane == static_cast<double>(i - 1 - j) ? broadcast(1.0) : load(u + j) * scale;
      store(u + j, value);
      store(row + j, value);
    }

    update_and_multiply(a, i, v, w, u, p);
    const double along = factor * factor / 2 * padded_dot(p, u, i);
    for (Index j = 0; j < i; j += width) {
      store(w + j, below(j, i) ? factor * load(p + j) - along * load(u + j) : Doubles{});
    }
    double* const used = v;
    v = u;
    u = used;
  }
  diagonal[0] = a.data[0] - 2 * v[0] * w[0];
}

using Bits = Vector<std::uint64_t>;

// The sign changes among the leading principal minors of T - x, which count the eigenvalues below
// x. Unlike pivots, minors need no division, only a power of two now and then to stay in range.
template <int Count>
SOFTSPAN_INLINE void count_below(Tridiagonal t, const Doubles* x, Bits* changes) {
  constexpr Index stretch = 12;  // a step shrinks the pair of minors by 1e-17 at most
  Doubles minor[Count];
  Doubles before[Count] = {};
  SOFTSPAN_UNROLL for (int j = 0; j < Count; ++j) {
    minor[j] = broadcast(1.0);
    changes[j] = Bits{};
  }
  double square = 0;
  for (Index first = 0; first < t.order; first += stretch) {
    for (Index i = first; i < least(first + stretch, t.order); ++i) {
      SOFTSPAN_UNROLL for (int j = 0; j < Count; ++j) {
        const Doubles next = (t.diagonal[i] - x[j]) * minor[j] - square * before[j];
        changes[j] += (reinterpret_cast<Bits>(next) ^ reinterpret_cast<Bits>(minor[j])) >> 63;
        before[j] = minor[j];
        minor[j] = next;
      }
      square = t.beside[i] * t.beside[i] + 1e-34;
    }
    SOFTSPAN_UNROLL for (int j = 0; j < Count; ++j) {
      constexpr std::uint64_t exponent = std::uint64_t{0x7ff} << 52;
      const Doubles size = greatest(magnitude(minor[j]), magnitude(before[j]));
      const auto scale = reinterpret_cast<Doubles>(~reinterpret_cast<Bits>(size) & exponent);
      minor[j] *= scale;
      before[j] *= scale;
    }
  }
}

template <int Count>
void bisect_group(Tridiagonal t, Index first, double* values) {
  double reach = 0;  // Gershgorin's bound
  for (Index i = 0; i < t.order; ++i) {
    reach = greatest(reach, magnitude(t.diagonal[i]) + magnitude(t.beside[i]) +
                                (i > 0 ? magnitude(t.beside[i - 1]) : 0));
  }
  Doubles x[Count] = {};
  Bits wanted[Count];  // eigenvalues below the one that a lane seeks
  for (Index j = 0; j < Count * width; ++j) {
    wanted[j / width][j % width] = greatest<Index>(t.order - 1 - first - j, 0);
  }
  for (int pass = 0; pass < 54; ++pass) {
    Bits below[Count];
    count_below<Count>(t, x, below);
    reach /= 2;
    SOFTSPAN_UNROLL for (int j = 0; j < Count; ++j) {
      x[j] = below[j] > wanted[j] ? x[j] - reach : x[j] + reach;
    }
  }
  for (int j = 0; j < Count; ++j) store(values + j * width, x[j]);
}

void bisect(Tridiagonal t, Index first, Index count, double* values) {
  double found[group];
  with_constant<group_vectors>((count + width - 1) / width,
                               [&](auto n) { bisect_group<decltype(n)::value>(t, first, found); });
  for (Index j = 0; j < count; ++j) values[j] = found[j];
}

// A twisted factorisation of T - x (Dhillon and Parlett): eliminate from both ends, and start the
// vector at the row where the two eliminations leave the least pivot.
SOFTSPAN_INLINE void twisted_vectors(Tridiagonal t, Doubles x, double* z, double* down,
                                     double* up) {
  const auto safe = [](Doubles pivot) {
    return magnitude(pivot) < 1e-30 ? broadcast(1e-30) : pivot;
  };
  const auto flush = [](Doubles value) { return magnitude(value) < 1e-140 ? Doubles{} : value; };
  const Index last = t.order - 1;
  Doubles from_top = {};
  Doubles from_bottom = {};
  for (Index i = 0, k = last; i <= last; ++i, --k) {
    from_top = t.beside[i] / safe(t.diagonal[i] - x - (i > 0 ? t.beside[i - 1] : 0) * from_top);
    store(down + i * group, from_top);
    from_bottom =
        (k > 0 ? t.beside[k - 1] : 0) / safe(t.diagonal[k] - x - t.beside[k] * from_bottom);
    store(up + k * group, from_bottom);
  }
  Doubles twist = {};
  Doubles smallest = broadcast(1e300);
  for (Index i = 0; i <= last; ++i) {
    Doubles pivot = t.diagonal[i] - x;
    if (i > 0) pivot -= t.beside[i - 1] * load(down + (i - 1) * group);
    if (i < last) pivot -= t.beside[i] * load(up + (i + 1) * group);
    twist = magnitude(pivot) < smallest ? broadcast(static_cast<double>(i)) : twist;
    smallest = least(magnitude(pivot), smallest);
  }
  Doubles value = {};
  for (Index i = last; i >= 0; --i) {
    value =
        twist == static_cast<double>(i) ? broadcast(1.0) : flush(-load(down + i * group) * value);
    store(z + i * group, value);
  }
  Doubles energy = {};
  for (Index i = 0; i <= last; ++i) {
    value =
        twist < static_cast<double>(i) ? flush(-load(up + i * group) * value) : load(z + i * group);
    store(z + i * group, value);
    energy += value * value;
  }
  const Doubles scale = 1 / root(energy);
  for (Index i = 0; i <= last; ++i) store(z + i * group, load(z + i * group) * scale);
}

void eigenvectors(Tridiagonal t, const double* values, Index count, double* z, double* scratch) {
  for (Index first = 0; first / panel<double> * panel<double> < count; first += width) {
    Doubles x = {};
    for (Index j = 0; j < width; ++j) x[j] = values[least(first + j, count - 1)];
    twisted_vectors(t, x, z + first, scratch, scratch + t.order * group);
  }
}

// Reflector i has i elements. A block of them is applied as two products.
SOFTSPAN_INLINE Index block_end(Index first, Index order) {
  return least(first + reflector_block, order);
}

void relate_reflectors(Rows<double> a, Index order, double* overlaps) {
  for (Index first = 1; first < order; first += reflector_block) {
    const Index end = block_end(first, order);
    const Index depth = (end - 1 + panel<double> - 1) / panel<double> * panel<double>;
    for (Index i = first; i < end; ++i) {
      double* row = a.data + i * a.stride;
      for (Index k = i; k < depth; ++k) row[k] = 0;
      for (Index j = first; j < i; ++j) {
        overlaps[i * reflector_block + j - first] = padded_dot(row, a.data + j * a.stride, j);
      }
    }
  }
}

void reflect(Rows<const double> a, const double* tau, const double* overlaps, Index order,
             Index count, double* z) {
  const Index panels = (count + panel<double> - 1) / panel<double>;
  alignas(panel_bytes) double steps[reflector_block * group];
  for (Index first = 1; first < order; first += reflector_block) {
    const Index size = block_end(first, order) - first;
    const Index depth = first + size - 1;
    const double* block = a.data + first * a.stride;
    multiply_block<double>({block, a.stride, 1}, {z, panel<double>, group}, {steps, group}, size,
                           depth, panels, false);
    for (Index lane = 0; lane < panels * panel<double>; lane += width) {
      for (Index i = 0; i < size; ++i) {
        Doubles along = load(steps + i * group + lane);
        for (Index j = 0; j < i; ++j)
          along += overlaps[(first + i) * reflector_block + j] * load(steps + j * group + lane);
        store(steps + i * group + lane, -tau[first + i - 1] * along);
      }
    }
    // A few rows of z at a time, so that the block is read once for all the columns.
    for (Index k = 0; k < depth; k += 64) {
      multiply_block<double>({block + k, 1, a.stride}, {steps, panel<double>, group},
                             {z + k * group, group}, least<Index>(64, depth - k), size, panels,
                             true);
    }
  }
}
