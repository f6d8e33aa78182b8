// For each row of cells, the image's rows are summed into one, by loops that the compiler
// vectorises, and only that one is summed across. Sums of integers are exact.
#include "extractors/area_average.hpp"

namespace softspan {
namespace {

template <class Pixel>
constexpr double white = std::is_integral_v<Pixel> ? std::numeric_limits<Pixel>::max() : 1;

/// A column's weights add up to the height, so up to this one 16-bit pixels sum in 32 bits.
constexpr Index tallest_in_32_bits = Index{1} << 16;
/// This many bytes sum in 16 bits.
constexpr Index bytes_in_16_bits = 256;

/// Where colour c of pixel x lies in a row of sums: at origin + x·pixel + c·channel.
struct Layout {
  Index length;
  Index colours;
  Index origin;
  Index pixel;
  Index channel;
};

/// Rows read as plain runs of memory from their lowest address, whatever the order of the pixels
/// and channels in them. Values between the pixels are summed too, and then passed over.
template <class Pixel, class Total>
class DenseRows {
 public:
  using Sum = Total;
  static constexpr Index item = sizeof(Pixel);

  static bool fit(const Image& image) {
    return !image.alpha && image.pixel_stride % item == 0 &&
           std::abs(image.pixel_stride) <= 8 * item &&
           (image.colours == 1 || std::abs(image.channel_stride) == item);
  }

  DenseRows(const Image& image, std::vector<std::uint16_t>& byte_sums)
      : image_(image), byte_sums_(byte_sums) {
    const Index pixel = image.pixel_stride / item;
    const Index channel = image.channel_stride / item;
    const Index last_pixel = (image.width - 1) * pixel;
    const Index last_channel = (image.colours - 1) * channel;
    layout = {std::abs(last_pixel) + std::abs(last_channel) + 1, image.colours,
              -std::min<Index>(last_pixel, 0) - std::min<Index>(last_channel, 0), pixel, channel};
  }

  /// Adds rows `begin` to `end`, each times `weight`.
  void add(Index begin, Index end, std::uint16_t weight, Sum* sums) const {
    const Index length = layout.length;
    if constexpr (item == 1) {
      // Narrow sums take twice the pixels in an instruction, and no product.
      while (end - begin >= 2) {
        const Index stop = std::min(end - (end - begin) % 2, begin + bytes_in_16_bits);
        byte_sums_.assign(length, 0);
        std::uint16_t* narrow = byte_sums_.data();
        for (; begin < stop; begin += 2) {
          const char* upper = run(begin);
          const char* lower = run(begin + 1);
          for (Index i = 0; i < length; ++i) {
            narrow[i] += load<Pixel>(upper + i) + load<Pixel>(lower + i);
          }
        }
        for (Index i = 0; i < length; ++i) sums[i] += static_cast<Sum>(weight) * narrow[i];
      }
    }
    for (; begin < end; ++begin) {
      const char* values = run(begin);
      for (Index i = 0; i < length; ++i) {
        sums[i] += static_cast<Sum>(weight) * load<Pixel>(values + i * item);
      }
    }
  }

  Layout layout{};

 private:
  const char* run(Index y) const { return image_.row(y) - layout.origin * item; }

  Image image_;
  std::vector<std::uint16_t>& byte_sums_;
};

/// Rows read a pixel at a time: any strides, and alpha.
template <class Pixel>
class ScatteredRows {
 public:
  using Sum = double;

  explicit ScatteredRows(const Image& image)
      : layout{image.width * image.colours, image.colours, 0, image.colours, 1}, image_(image) {}

  void add(Index begin, Index end, std::uint16_t weight, Sum* sums) const {
    for (Index y = begin; y < end; ++y) {
      image_.colours == 1 ? add_row<1>(y, weight, sums) : add_row<3>(y, weight, sums);
    }
  }

  Layout layout;

 private:
  template <Index colours>
  void add_row(Index y, double weight, Sum* sums) const {
    const Index step = image_.channel_stride;
    for (Index x = 0; x < image_.width; ++x) {
      const char* pixel = image_.row(y) + x * image_.pixel_stride;
      const double share = image_.alpha ? weight * load<Pixel>(pixel + colours * step) : weight;
      for (Index c = 0; c < colours; ++c) {
        sums[x * colours + c] += share * load<Pixel>(pixel + c * step);
      }
    }
  }

  Image image_;
};

/// One row of cells, in each of the planes, from the column sums under it.
template <Index colours, class Sum>
void sum_across(const Sum* sums, const Layout& layout, const std::vector<Footprint>& cells,
                double scale, Index area, Index step, double* out) {
  using Wide = std::conditional_t<std::is_integral_v<Sum>, std::int64_t, double>;
  const auto side = static_cast<Index>(cells.size());
  const auto at = [&](Index x, Index c) -> Wide {
    return sums[layout.origin + x * layout.pixel + c * layout.channel];
  };
  for (const Footprint& cell : cells) {
    std::array<Wide, colours> inner{};
    for (Index x = cell.first + 1; x < cell.last; ++x) {
      for (Index c = 0; c < colours; ++c) inner[c] += at(x, c);
    }
    for (Index c = 0; c < colours; ++c) {
      const Wide total = at(cell.first, c) * cell.first_weight +
                         inner[c] * static_cast<Wide>(side) + at(cell.last, c) * cell.last_weight;
      out[c * area] = real(total) * scale;
    }
    out += step;
  }
}

}  // namespace

// The conversion is linear, so the three planes are averaged where they lie and only the cells
// converted.
Planes AreaAverage::from_yuv(const Grid& luma, Grid chroma,
                             Index v_offset) {  // NOLINT(misc-no-recursion)
  yuv_.resize(3, length(rows_) * length(columns_));
  yuv_.row(0) = (*this)({luma, Scalar::uint8, 1, false, 0}).row(0).array() - 16.0 / 255;
  for (Index c = 1; c < 3; ++c, chroma.data += v_offset)
    yuv_.row(c) = (*this)({chroma, Scalar::uint8, 1, false, 0}).row(0).array() - 128.0 / 255;
  Eigen::Matrix3d bt601;
  bt601 << 1.164383, 0, 1.596027, 1.164383, -0.391762, -0.812968, 1.164383, 2.017232, 0;
  auto planes = Matrix::Map(planes_.data(), 3, yuv_.cols());
  planes = bt601.lazyProduct(yuv_).cwiseMin(1);
  planes = (planes.array() > 1e-9).select(planes, 0);
  return {planes.data(), 3, planes.cols()};
}

Planes AreaAverage::operator()(Image image) {  // NOLINT(misc-no-recursion)
  if (image.u) return from_yuv(image, *image.u, image.v_offset);
  // A rotated or column-major view is read in the order of its memory.
  by_columns_ = image.height > 1 && image.row_stride != 0 &&
                std::abs(image.row_stride) < std::abs(image.pixel_stride);
  if (by_columns_) {
    std::swap(image.height, image.width);
    std::swap(image.row_stride, image.pixel_stride);
  }
  lay_over(image.height, by_columns_ ? columns_ : rows_);
  lay_over(image.width, by_columns_ ? rows_ : columns_);
  const auto area = static_cast<Index>(rows_.size() * columns_.size());
  planes_.resize(3 * area);
  double* planes = planes_.data();
  with_pixel_type(image.scalar, [&](auto zero) { average<decltype(zero)>(image, planes); });

  // Every pixel has weight in some cell, so checking the cells checks them all.
  const bool floating = image.scalar == Scalar::float32 || image.scalar == Scalar::float64;
  require(!floating || Planes(planes, image.colours, area).allFinite(),
          "the image holds NaN or infinity");
  // Grey stored as RGB is grey from here on, so that both give the same bits.
  const bool grey = image.colours == 1 || std::equal(planes, planes + 2 * area, planes + area);
  return {planes, grey ? 1 : 3, area};
}

template <class Pixel>
void AreaAverage::average(const Image& image, double* planes) {
  using Sum = std::conditional_t<std::is_integral_v<Pixel>, std::uint32_t, double>;
  using Dense = DenseRows<Pixel, Sum>;
  const double full_scale = real(image.height * image.width) * white<Pixel>;
  const bool sums_fit = image.height <= tallest_in_32_bits;
  Image plane = image;
  plane.colours = 1;
  if (sums_fit && Dense::fit(image)) {
    average_rows(Dense(image, byte_sums_), full_scale, planes);
  } else if (sums_fit && Dense::fit(plane)) {
    for (Index c = 0; c < image.colours; ++c) {
      plane.data = image.data + c * image.channel_stride;
      average_rows(Dense(plane, byte_sums_), full_scale, planes + c * planes_.size() / 3);
    }
  } else {
    average_rows(ScatteredRows<Pixel>(image), full_scale * (image.alpha ? white<Pixel> : 1),
                 planes);
  }
}

template <class Rows>
void AreaAverage::average_rows(const Rows& rows, double full_scale, double* planes) {
  using Sum = typename Rows::Sum;
  auto& sums = std::get<std::vector<Sum>>(column_sums_);
  const auto sum = rows.layout.colours == 1 ? sum_across<1, Sum> : sum_across<3, Sum>;
  const std::vector<Footprint>& down = by_columns_ ? columns_ : rows_;
  const auto side = static_cast<Index>(down.size());
  const auto width = static_cast<Index>(columns_.size());
  for (Index y = 0; y < side; ++y) {
    const Footprint& cell = down[y];
    sums.assign(rows.layout.length, 0);
    // Rows that the cell's edge cuts are added apart from the whole ones.
    const Index begin = cell.first + (cell.first_weight == side ? 0 : 1);
    const Index end = cell.last + (cell.weight(cell.last, side) == side ? 1 : 0);
    rows.add(cell.first, begin, cell.first_weight, sums.data());
    rows.add(begin, end, static_cast<std::uint16_t>(side), sums.data());
    rows.add(std::max(begin, end), cell.last + 1, cell.last_weight, sums.data());
    sum(sums.data(), rows.layout, by_columns_ ? rows_ : columns_, 1 / full_scale,
        static_cast<Index>(rows_.size()) * width, by_columns_ ? width : 1,
        planes + y * (by_columns_ ? 1 : width));
  }
}

}  // namespace softspan
