// Floats into 16-bit and 8-bit integers.

// 1.5 * 2^23. Adding it to a magnitude below 2^22 leaves the nearest integer in the low bits.
constexpr float rounder = 12582912.0F;

SOFTSPAN_INLINE Words nearest(Floats value) { return as<Words>(value + rounder) - 0x4b400000; }

// What one unit of each lane's block is worth. A block's norm stays under the root of 2^31,
// rounding included, so by Cauchy and Schwarz no sum of products overflows.
SOFTSPAN_INLINE Floats short_units(Floats peak, Floats energy) {
  for (Index j = 0; j < lanes<float>; ++j) energy[j] = ::sqrtf(energy[j]);
  return greatest(greatest(peak, broadcast(1e-15F)) * (1 / 32766.0F), energy * (1 / 46320.0F));
}

SOFTSPAN_INLINE void round_panel(const float* SOFTSPAN_RESTRICT values, float factor,
                                 char* SOFTSPAN_RESTRICT shorts) {
  for (Index j = 0; j < panel<float>; ++j) {
    const auto low = static_cast<std::uint16_t>(as<std::uint32_t>(values[j] * factor + rounder));
    std::memcpy(shorts + 2 * j, &low, sizeof low);
  }
}

// A block to a lane, so that their roots and divisions go together.
void to_shorts(const float* vector, Index depth, Index size, std::int32_t* words) {
  for (Index first = 0; first < depth; first += lanes<float> * size) {
    const Index blocks = least(lanes<float>, whole_pieces(depth - first, size));
    const auto each = [&](Index block, const auto& use) {
      const float* const values = vector + first + block * size;
      const Index count = least(size, depth - first - block * size);
      for (Index k = 0; k < count; k += panel<float>) use(k, values + k);
    };
    float peaks[lanes<float>] = {};
    float energies[lanes<float>] = {};
    for (Index block = 0; block < blocks; ++block) {
      Floats peak = {};
      Floats energy = {};
      each(block, [&](Index, const float* values) {
        Floats own_peak = magnitude(load(values));
        Floats own_energy = load(values) * load(values);
        SOFTSPAN_UNROLL for (Index j = lanes<float>; j < panel<float>; j += lanes<float>) {
          own_peak = greatest(own_peak, magnitude(load(values + j)));
          own_energy += load(values + j) * load(values + j);
        }
        peak = greatest(peak, own_peak);
        energy += own_energy;
      });
      peaks[block] = greatest_lane<float>(peak);
      energies[block] = sum<float>(energy);
    }
    const Floats units = short_units(load(peaks), load(energies));
    const Floats factors = 1.0F / units;
    for (Index block = 0; block < blocks; ++block, words += 1 + size / 2) {
      words[0] = as<std::int32_t>(float{units[block]});
      const float factor = factors[block];
      char* const bytes = reinterpret_cast<char*>(words + 1);
      each(block,
           [=](Index k, const float* values) { round_panel(values, factor, bytes + 2 * k); });
    }
  }
}

void panel_to_shorts(const float* values, Index depth, Index size, std::int32_t* words) {
  constexpr Index step = panel<float>;
  constexpr Index width = step / lanes<float>;
  for (Index first = 0; first < depth; first += size, words += (1 + size / 2) * step) {
    const Index count = least(size, depth - first);
    const auto at = [&](Index k, Index j) {
      return load(values + (first + k) * step + j * lanes<float>);
    };
    Floats peak[width] = {};
    Floats energy[width] = {};
    for (Index k = 0; k < count; ++k) {
      SOFTSPAN_UNROLL for (Index j = 0; j < width; ++j) {
        peak[j] = greatest(peak[j], magnitude(at(k, j)));
        energy[j] += at(k, j) * at(k, j);
      }
    }
    Floats factor[width];
    for (Index j = 0; j < width; ++j) {
      const Floats units = short_units(peak[j], energy[j]);
      factor[j] = 1.0F / units;
      store(words + j * lanes<float>, as<Words>(units));
    }
    for (Index k = 0; k < count; k += 2) {
      SOFTSPAN_UNROLL for (Index j = 0; j < width; ++j) {
        const Words low = nearest(at(k, j) * factor[j]);
        const Words high = k + 1 < count ? nearest(at(k + 1, j) * factor[j]) : Words{};
        store(words + (1 + k / 2) * step + j * lanes<float>, high * 65536 | (low & 0xffff));
      }
    }
  }
}

Rounded to_bytes(const float* vector, Index depth, std::int8_t* bytes) {
  Floats peak = broadcast(1e-20F);
  for (Index j = 0; j < depth; j += lanes<float>)
    peak = greatest(peak, magnitude(load(vector + j)));
  const float scale = greatest_lane<float>(peak) / 127;
  Floats error = {};
  Words total = {};
  for (Index j = 0; j < depth; j += lanes<float>) {
    const Words units = nearest(load(vector + j) * (1 / scale));
    const auto narrow = convert<std::int8_t>(units);
    std::memcpy(bytes + j, &narrow, sizeof narrow);
    const Floats lost = load(vector + j) - convert<float>(units) * scale;
    error += lost * lost;
    total += units;
  }
  return {scale, sum<float>(error), sum<std::int32_t>(total)};
}
