// Eigenpairs of a symmetric tridiagonal matrix, one to a lane.

constexpr Index width = lanes<double>;
constexpr Index group = group_of<double>;
constexpr Index stretch = 12;  // between rescalings: a step shrinks the minors by 1e-17 at most

using Bits = Vector<std::uint64_t>;

// The power of two that brings a pair of minors near 1.
SOFTSPAN_INLINE Doubles unit_for(Doubles minor, Doubles before) {
  constexpr std::uint64_t exponent = std::uint64_t{0x7ff} << 52;
  const Doubles size = greatest(magnitude(minor), magnitude(before));
  return as<Doubles>((as<Bits>(size) & exponent) ^ exponent);
}

// The sign changes among the leading principal minors of T - x, which count the eigenvalues below
// x. Unlike pivots, minors need no division, only a power of two now and then to stay in range.
template <int Count>
SOFTSPAN_INLINE void count_below(Tridiagonal t, const Doubles* x, Bits* changes) {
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
        changes[j] += (as<Bits>(next) ^ as<Bits>(minor[j])) >> 63;
        before[j] = minor[j];
        minor[j] = next;
      }
      square = t.beside[i] * t.beside[i] + 1e-34;
    }
    SOFTSPAN_UNROLL for (int j = 0; j < Count; ++j) {
      const Doubles scale = unit_for(minor[j], before[j]);
      minor[j] *= scale;
      before[j] *= scale;
    }
  }
}

// The determinant of T - x over its slope, by the same recurrence.
template <int Count>
SOFTSPAN_INLINE void newton_steps(Tridiagonal t, const Doubles* x, Doubles* steps) {
  Doubles minor[Count];
  Doubles before[Count] = {};
  Doubles slope[Count] = {};
  Doubles slope_before[Count] = {};
  SOFTSPAN_UNROLL for (int j = 0; j < Count; ++j) minor[j] = broadcast(1.0);
  double square = 0;
  for (Index first = 0; first < t.order; first += stretch) {
    for (Index i = first; i < least(first + stretch, t.order); ++i) {
      SOFTSPAN_UNROLL for (int j = 0; j < Count; ++j) {
        const Doubles shifted = t.diagonal[i] - x[j];
        const Doubles next_slope = shifted * slope[j] - (square * slope_before[j] + minor[j]);
        const Doubles next = shifted * minor[j] - square * before[j];
        slope_before[j] = slope[j];
        slope[j] = next_slope;
        before[j] = minor[j];
        minor[j] = next;
      }
      square = t.beside[i] * t.beside[i] + 1e-34;
    }
    SOFTSPAN_UNROLL for (int j = 0; j < Count; ++j) {
      const Doubles scale = unit_for(minor[j], before[j]);
      minor[j] *= scale;
      before[j] *= scale;
      slope[j] *= scale;
      slope_before[j] *= scale;
    }
  }
  for (int j = 0; j < Count; ++j) steps[j] = minor[j] / slope[j];
}

// Newton's method from x, each the only eigenvalue within `reach`. Says whether all have settled
// there, to `tolerance`.
template <int Count>
bool polish(Tridiagonal t, const Doubles* x, double reach, double tolerance, double* values) {
  Doubles found[Count];
  for (int j = 0; j < Count; ++j) found[j] = x[j];
  for (int pass = 0; pass < 6; ++pass) {
    Doubles steps[Count];
    newton_steps<Count>(t, found, steps);
    bool settled = true;
    for (int j = 0; j < Count; ++j) {
      found[j] -= steps[j];
      store(values + j * width, found[j]);
      for (Index lane = 0; lane < width; ++lane) {
        settled = settled && magnitude(steps[j][lane]) < tolerance &&
                  magnitude(found[j][lane] - x[j][lane]) < reach;
      }
    }
    if (settled) return true;
  }
  return false;
}

// Halves each eigenvalue's interval until it has stood alone there for some passes, and then
// leaves the rest to Newton. Clustered ones are halved to the last bit.
template <int Count>
void bisect_group(Tridiagonal t, Index first, Index count, double* values) {
  constexpr int lone_passes = 4;
  double reach = 0;  // Gershgorin's bound
  for (Index i = 0; i < t.order; ++i) {
    reach = greatest(reach, magnitude(t.diagonal[i]) + magnitude(t.beside[i]) +
                                (i > 0 ? magnitude(t.beside[i - 1]) : 0));
  }
  const double tolerance = 1e-15 * reach;
  Doubles x[Count] = {};
  Bits wanted[Count];  // eigenvalues below the one that a lane seeks, and below its interval's ends
  Bits under[Count] = {};
  Bits over[Count];
  for (Index j = 0; j < Count * width; ++j) {
    wanted[j / width][j % width] = t.order - 1 - first - least(j, count - 1);
    over[j / width][j % width] = t.order;
  }
  for (int pass = 0, alone = 0; pass < 54; ++pass) {
    Bits below[Count];
    count_below<Count>(t, x, below);
    reach /= 2;
    Bits inside = {};
    SOFTSPAN_UNROLL for (int j = 0; j < Count; ++j) {
      const auto too_great = below[j] > wanted[j];
      x[j] = select(too_great, x[j] - reach, x[j] + reach);
      over[j] = select(too_great, below[j], over[j]);
      under[j] = select(too_great, under[j], below[j]);
      inside += over[j] - under[j];
    }
    if (sum<std::uint64_t>(inside) > Count * width || ++alone < lone_passes || pass > 44) continue;
    if (polish<Count>(t, x, reach, tolerance, values)) return;
    alone = -lone_passes;
  }
  for (int j = 0; j < Count; ++j) store(values + j * width, x[j]);
}

void bisect(Tridiagonal t, Index first, Index count, double* values) {
  double found[group];
  with_constant<group_vectors>((count + width - 1) / width, [&](auto n) {
    bisect_group<decltype(n)::value>(t, first, count, found);
  });
  for (Index j = 0; j < count; ++j) values[j] = found[j];
}

// A twisted factorisation of T - x (Dhillon and Parlett): eliminate from both ends, and start the
// vector at the row where the two eliminations leave the least pivot.
SOFTSPAN_INLINE void twisted_vectors(Tridiagonal t, Doubles x, double* z, double* down,
                                     double* up) {
  const auto safe = [](Doubles pivot) {
    return select(magnitude(pivot) < 1e-30, broadcast(1e-30), pivot);
  };
  const auto flush = [](Doubles value) {
    return select(magnitude(value) < 1e-140, Doubles{}, value);
  };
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
    twist = select(magnitude(pivot) < smallest, broadcast(static_cast<double>(i)), twist);
    smallest = least(magnitude(pivot), smallest);
  }
  Doubles value = {};
  for (Index i = last; i >= 0; --i) {
    value = select(twist == static_cast<double>(i), broadcast(1.0),
                   flush(-load(down + i * group) * value));
    store(z + i * group, value);
  }
  Doubles energy = {};
  for (Index i = 0; i <= last; ++i) {
    value = select(twist < static_cast<double>(i), flush(-load(up + i * group) * value),
                   load(z + i * group));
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
