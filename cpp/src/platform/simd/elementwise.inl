// Conversions and reductions.

void column_energy(Rows<const float> a, Index rows, Index panels, float* energy) {
  for (Index j = 0; j < panels * panel<float>; j += lanes<float>) {
    Floats total = {};
    for (Index i = 0; i < rows; ++i) {
      const Floats value = load(a.data + i * a.stride + j);
      total += value * value;
    }
    store(energy + j, total);
  }
}

void scaled_column_energy(Rows<const std::int32_t> a, const std::int32_t* offsets,
                          const float* row_scales, const float* col_scales, Index rows,
                          Index panels, float* energy) {
  for (Index j = 0; j < panels * panel<float>; j += lanes<float>) {
    Floats total = {};
    for (Index i = 0; i < rows; ++i) {
      const Floats value =
          convert<float>(load(a.data + i * a.stride + j) - offsets[i]) * row_scales[i];
      total += value * value;
    }
    store(energy + j, total * load(col_scales + j) * load(col_scales + j));
  }
}

void segment_max(const float* x, const float* shift, const Index* starts, Index segments,
                 float* out) {
  for (Index j = 0; j < segments; ++j) {
    const Index first = starts[j];
    const Index last = starts[j + 1] - lanes<float>;
    if (last >= first) {
      Floats best = load(x + last) + load(shift + last);
      for (Index i = first; i < last; i += lanes<float>) {
        best = greatest(best, load(x + i) + load(shift + i));
      }
      out[j] = greatest(out[j], greatest_lane<float>(best));
    } else {
      for (Index i = first; i < starts[j + 1]; ++i) out[j] = greatest(out[j], x[i] + shift[i]);
    }
  }
}

// exp(x) for x up to 80, to a relative 2e-7. Results stop at 1e-18, so that no product is
// subnormal.
SOFTSPAN_INLINE Floats exponential(Floats x) {
  constexpr float round = 12582912.0F;  // 1.5 * 2^23: adding it leaves an integer in the low bits
  x = greatest(x, broadcast(-41.0F));
  const Floats shifted = x * 1.44269504F + round;
  const Floats n = shifted - round;
  const Floats r = x - n * 0.693359375F + n * 2.12194440e-4F;  // ln 2 in two parts
  Floats series = broadcast(1.0F / 720);
  series = series * r + 1.0F / 120;
  series = series * r + 1.0F / 24;
  series = series * r + 1.0F / 6;
  series = series * r + 0.5F;
  series = series * r + 1.0F;
  series = series * r + 1.0F;
  using Unsigned = Vector<std::uint32_t>;
  return as<Floats>(as<Unsigned>(series) + (as<Unsigned>(shifted) << 23));
}

SOFTSPAN_INLINE Floats kernel_value(KernelFunction kernel, Floats product, Floats norms) {
  if (kernel.radial) return exponential(least(2 * product - norms, Floats{}));
  const Floats base = product + kernel.offset;
  Floats power = base;
  for (int i = 1; i < kernel.degree; ++i) power *= base;
  return power;
}

void kernel_values(KernelFunction kernel, float x_norm, const float* norms, Index count,
                   float* products) {
  for (Index j = 0; j < count; j += lanes<float>) {
    store(products + j, kernel_value(kernel, load(products + j), load(norms + j) + x_norm));
  }
}

void signed_kernel_values(KernelFunction kernel, const float* x_products, const float* y_products,
                          const float* difference_norms, const float* sample_norms, Index count,
                          Rows<float> even, float* odd) {
  for (Index s = 0; s < count; ++s) {
    for (Index j = 0; j < panel<float>; j += lanes<float>) {
      const Floats product = x_products[s] - load(y_products + s * panel<float> + j);
      const Floats norms = load(difference_norms + j) + sample_norms[s];
      const Floats plus = kernel_value(kernel, product, norms);
      const Floats minus = kernel_value(kernel, -product, norms);
      store(even.data + s * even.stride + j, plus + minus);
      store(odd + s * even.stride + j, plus - minus);
    }
  }
}

float signed_exponentials(const float* x, float sign, const float* shifts, Index count, float* out,
                          float* opposite) {
  Floats peak = {};
  for (Index j = 0; j < count; j += lanes<float>) {
    peak = greatest(peak, magnitude(load(x + j)));
    const Floats shift = shifts != nullptr ? load(shifts + j) : Floats{};
    store(out + j, exponential(2 * sign * load(x + j) - shift));
    store(opposite + j, exponential(-2 * sign * load(x + j) - shift));
  }
  return greatest_lane<float>(peak);
}

void factored_kernel_values(const float* x_factors, const float* y_factors, const float* scales,
                            Index count, Rows<float> even, float* odd) {
  const Index padded = whole_pieces(count, panel<float>) * panel<float>;
  Floats own[panel<float> / lanes<float>];
  std::memcpy(&own, scales, sizeof own);
  for (Index s = 0; s < count; ++s) {
    const float factors[2] = {x_factors[s], x_factors[padded + s]};
    SOFTSPAN_UNROLL for (Index j = 0; j < panel<float>; j += lanes<float>) {
      const auto value = [&](Index sign) {
        return factors[sign] * load(y_factors + (sign * padded + s) * panel<float> + j) *
                   own[j / lanes<float>] +
               1e-18F;
      };
      const Floats plus = value(0);
      const Floats minus = value(1);
      store(even.data + s * even.stride + j, plus + minus);
      store(odd + s * even.stride + j, plus - minus);
    }
  }
}

// Magnitudes order as their bit patterns do, with infinity and NaN above all the rest.
template <class T, class Word>
double widen(const void* in, Index count, double* SOFTSPAN_RESTRICT out) {
  constexpr auto all = static_cast<Word>(~Word{0});
  constexpr Word unsigned_part = sizeof(T) >= 4 ? all >> 1 : all;
  Word peak = 0;
  for (Index i = 0; i < count; ++i) {
    Word bits;
    T value;
    std::memcpy(&bits, static_cast<const char*>(in) + i * sizeof(T), sizeof(T));
    std::memcpy(&value, &bits, sizeof(T));
    out[i] = value;
    peak = greatest<Word>(peak, bits & unsigned_part);
  }
  T value;
  std::memcpy(&value, &peak, sizeof(T));
  return value;
}

double narrow(const double* x, const double* origin, double scale, Index count, float* out) {
  constexpr Index chains = 4;  // one running sum would set the pace
  Vector<double> energy[chains] = {};
  Index i = 0;
  while (i + chains * lanes<double> <= count) {
    SOFTSPAN_UNROLL for (Index chain = 0; chain < chains; ++chain, i += lanes<double>) {
      const Vector<double> value = (load(x + i) - load(origin + i)) * scale;
      const auto rounded = convert<float>(value);
      std::memcpy(out + i, &rounded, sizeof rounded);
      energy[chain] += value * value;
    }
  }
  double total = sum<double>(energy[0] + energy[1] + energy[2] + energy[3]);
  for (; i < count; ++i) {
    const double value = (x[i] - origin[i]) * scale;
    out[i] = static_cast<float>(value);
    total += value * value;
  }
  return total;
}

template <class T>
void to_floats(const void* in, Index count, float* SOFTSPAN_RESTRICT out) {
  for (Index i = 0; i < count; ++i) {
    T value;
    std::memcpy(&value, static_cast<const char*>(in) + i * sizeof(T), sizeof(T));
    out[i] = value;
  }
}

template <class T>
Extent shift(const void* x, float scale, const float* origin, Index count, float* out) {
  constexpr Index chains = 4;
  constexpr bool floats = sizeof(T) == sizeof(float);
  if (!floats) to_floats<T>(x, count, out);
  const char* const bytes = static_cast<const char*>(floats ? x : out);
  Floats energy[chains] = {};
  Floats peak[chains] = {};
  Index i = 0;
  while (i + chains * lanes<float> <= count) {
    SOFTSPAN_UNROLL for (Index chain = 0; chain < chains; ++chain, i += lanes<float>) {
      Floats value;
      std::memcpy(&value, bytes + i * sizeof(float), sizeof value);
      value = value * scale - load(origin + i);
      store(out + i, value);
      energy[chain] += value * value;
      peak[chain] = greatest(peak[chain], magnitude(value));
    }
  }
  Extent extent = {
      sum<float>(energy[0] + energy[1] + energy[2] + energy[3]),
      greatest_lane<float>(greatest(greatest(peak[0], peak[1]), greatest(peak[2], peak[3])))};
  for (; i < count; ++i) {
    float value;
    std::memcpy(&value, bytes + i * sizeof(float), sizeof value);
    out[i] = value * scale - origin[i];
    extent = {extent.energy + out[i] * out[i], greatest(extent.peak, magnitude(out[i]))};
  }
  return extent;
}

double restore(const float* x, double scale, const double* origin, Index count,
               double* SOFTSPAN_RESTRICT out) {
  std::int64_t peak = 0;
  for (Index i = 0; i < count; ++i) {
    const double value = x[i] * scale + origin[i];
    std::int64_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    out[i] = value;
    peak = greatest<std::int64_t>(peak, bits & INT64_MAX);
  }
  double value;
  std::memcpy(&value, &peak, sizeof value);
  return value;
}

// A few rows at a time, so that the sums are stored less often.
void column_moments(Rows<const float> a, Index rows, Index cols, double* SOFTSPAN_RESTRICT sums,
                    double* SOFTSPAN_RESTRICT squares) {
  constexpr int step = 6;
  for (Index j = 0; j < cols; ++j) sums[j] = squares[j] = 0;
  for (Index first = 0; first < rows; first += step) {
    const float* const top = a.data + first * a.stride;
    with_constant<step>(least<Index>(step, rows - first), [&](auto height) {
      for (Index j = 0; j < cols; ++j) {
        double total = 0;
        double square = 0;
        SOFTSPAN_UNROLL for (int i = 0; i < decltype(height)::value; ++i) {
          const double value = top[i * a.stride + j];
          total += value;
          square += value * value;
        }
        sums[j] += total;
        squares[j] += square;
      }
    });
  }
}

double squared_norm(const float* x, Index count) {
  constexpr Index chains = 4 * lanes<double>;
  double totals[chains] = {};
  Index i = 0;
  for (; i + chains <= count; i += chains) {
    for (Index j = 0; j < chains; ++j) totals[j] += double{x[i + j]} * x[i + j];
  }
  for (; i < count; ++i) totals[0] += double{x[i]} * x[i];
  for (Index j = 1; j < chains; ++j) totals[0] += totals[j];
  return totals[0];
}
