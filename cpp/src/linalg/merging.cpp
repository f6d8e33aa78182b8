#include "linalg/merging.hpp"

#include <numeric>

#include "support/routes.hpp"

namespace softspan {
namespace {

constexpr double merging_error = 1e-5;  // in T, along an average direction
constexpr double equal_slack = 1e-11;
constexpr double apart_share = 1e-7;  // a vector with no more of a bin's energy does not feel it
constexpr Index most_blocks = 6;

double cube(Index order) { return std::pow(real(order), 3); }

}  // namespace

Merging::Merging(const Matrix& rows, const Vector& slack, Wanted wanted)
    : rows_(rows), slack_(slack), order_(slack.size()), moments_(slack.size() + 1, 3) {
  const Index count = slack.size();
  std::iota(order_.begin(), order_.end(), 0);
  std::stable_sort(order_.begin(), order_.end(),
                   [&](Index a, Index b) { return slack[a] < slack[b]; });
  moments_.row(count).setZero();
  for (Index i = count - 1; i >= 0; --i) {
    const double weight = 1 - slack[order_[i]];
    moments_.row(i) =
        moments_.row(i + 1) + weight * Eigen::Array<double, 1, 3>(1, weight, weight * weight);
  }

  // Bins may end after the unit rows, and at even steps in the slack's log odds.
  std::vector<Index> cuts = {0};
  for (int step = -25; step <= 57; ++step) {
    const double bound = step == -25  ? equal_slack
                         : step == 57 ? 2
                                      : 1 / (1 + std::exp2(-step / 2.0));
    const Index cut = std::partition_point(order_.begin(), order_.end(),
                                           [&](Index i) { return slack[i] < bound; }) -
                      order_.begin();
    if (cut > cuts.back()) cuts.push_back(cut);
  }
  std::vector<std::pair<Index, std::vector<Bin>>> best(cuts.size());  // of the rows before each cut
  for (Index end = 1; end < length(cuts); ++end) {
    best[end].first = count + 1;
    for (Index start = 0; start < end; ++start) {
      Bin bin{{cuts[start], cuts[end] - cuts[start]}, 0};
      const auto [low, high] = range_of(bin);
      const double distance = std::min(low - wanted.below, wanted.above - high);
      while (bin.blocks <= most_blocks && error_of(bin, distance, mean_energy(bin)) > merging_error)
        ++bin.blocks;
      if (bin.blocks > most_blocks || size_of(bin) >= bin.rows.count) bin.blocks = -1;
      if (best[start].first + size_of(bin) >= best[end].first) continue;
      best[end] = {best[start].first + size_of(bin), best[start].second};
      best[end].second.push_back(bin);
    }
  }
  bins_ = best.back().second;
}

Index Merging::size_of(Bin bin) const {
  return bin.blocks < 0 ? bin.rows.count : bin.blocks * rows_.cols();
}

std::pair<double, double> Merging::range_of(Bin bin) const {
  return {slack_[order_[bin.rows.first]], slack_[order_[bin.rows.first + bin.rows.count - 1]]};
}

// Along an average direction.
double Merging::mean_energy(Bin bin) const {
  return (moments_(bin.rows.first, 0) - moments_(bin.rows.first + bin.rows.count, 0)) /
         real(rows_.cols());
}

// In T, that far from the bin's slacks, along a direction where its rows have that energy. One
// block loses the slack's variance, and each more gains the square of Bernstein's rate.
double Merging::error_of(Bin bin, double distance, double energy) const {
  const auto [low, high] = range_of(bin);
  if (bin.blocks < 0 || (bin.blocks > 0 && high - low < equal_slack)) return 0;
  if (distance <= 0) return closed;
  const Eigen::Array<double, 1, 3> sums =
      moments_.row(bin.rows.first) - moments_.row(bin.rows.first + bin.rows.count);
  const double whole = std::min(energy / distance, 1.0);
  if (bin.blocks == 0 || whole <= 0) return whole;
  const double variance = std::max(sums[2] / sums[0] - std::pow(sums[1] / sums[0], 2), 0.0);
  const double gain = std::exp(-2 * std::acosh(1 + 2 * distance / (high - low)));
  return whole * std::min(variance / (distance * distance), 4 * gain) *
         std::pow(gain, bin.blocks - 1);
}

Index Merging::rows_left() const {
  Index left = 0;
  for (const Bin bin : bins_) left += size_of(bin);
  return left;
}

double Merging::work() const {
  double work = cube(rows_left());
  for (const Bin bin : bins_) work += bin.blocks > 0 ? cost::merging * cube(size_of(bin)) : 0;
  return work;
}

bool Merging::pays() const {
  return rows_.rows() > cost::merged_rows && spent_ + work() < 0.8 * cube(rows_.rows());
}

// `shares` are of the bin's mean energy, along each value's vector.
bool Merging::serves(Bin bin, const Vector& values, const Vector& shares) const {
  const auto [low, high] = range_of(bin);
  for (Index i = 0; i < values.size(); ++i) {
    const double distance = std::max(low - values[i], values[i] - high);
    if (shares[i] > apart_share &&
        error_of(bin, distance, shares[i] * mean_energy(bin)) > 2 * merging_error)
      return false;
  }
  return true;
}

// An eigenvalue among the bin's own slacks may belong to a vector that only the merging made long.
// So such a bin is only halved, and the next solution shows whether the vector is still there.
void Merging::split(Bin bin, const Vector& values, const Vector& shares,
                    std::vector<Bin>& out) const {
  if (size_of(bin) >= bin.rows.count) return out.push_back({bin.rows, -1});
  if (serves(bin, values, shares)) return out.push_back(bin);
  const Bin longer{bin.rows, bin.blocks + 1};
  if (bin.blocks < 2 || (bin.blocks < most_blocks && serves(longer, values, shares)))
    return split(longer, values, shares, out);
  const Index half = bin.rows.count / 2;
  for (const Span rows :
       {Span{bin.rows.first, half}, Span{bin.rows.first + half, bin.rows.count - half}}) {
    const Bin part{rows, bin.blocks};
    const auto [low, high] = range_of(part);
    if (2 * size_of(part) < rows.count && (values.array() >= low && values.array() <= high).any()) {
      out.push_back(part);
    } else {
      split(part, values, shares, out);
    }
  }
}

bool Merging::refine(const SlackRows& merged, const Eigenpairs& wanted, const Job& job) {
  std::vector<Bin> bins;
  bool changed = false;
  for (const Bin bin : bins_) {
    Vector shares = Vector::Ones(wanted.values.size());
    if (bin.blocks > 0 && mean_energy(bin) > 0) {
      shares = row_products(wanted.vectors,
                            merged.rows.middleRows(bin.merged.first, bin.merged.count), job)
                   .rowwise()
                   .squaredNorm() /
               mean_energy(bin);
      shares = shares.cwiseMax(shares.cwiseSqrt());  // its products with other directions count too
    }
    changed = changed || !serves(bin, wanted.values, shares);
    split(bin, wanted.values, shares, bins);
  }
  bins_ = std::move(bins);
  return changed;
}

// Rayleigh and Ritz on the span of C_j(x) A, for Chebyshev's C_j and the slack mapped to |x| <= 1.
SlackRows Merging::merge(Bin bin, const Job& job) const {
  const std::vector<Index> own(order_.begin() + bin.rows.first,
                               order_.begin() + bin.rows.first + bin.rows.count);
  const Eigen::ArrayXd slack = slack_(own);
  if (bin.blocks < 0) return {rows_(own, Eigen::all), slack};
  const Index d = rows_.cols();
  if (bin.blocks == 0) return {Matrix(0, d), {}};
  const double middle = (slack[0] + slack[slack.size() - 1]) / 2;
  const double half = middle - slack[0];
  const bool equal = 2 * half < equal_slack;

  std::vector<Matrix> scatters(equal ? 1 : 2 * bin.blocks);
  job.for_each(length(scatters), real(bin.rows.count * d * d), [&](Index j, int, const Job& inner) {
    Vector weights = Vector::Zero(rows_.rows());
    weights(own) =
        j == 0 ? Vector(Vector::Ones(slack.size()))
               : Vector((((slack - middle) / half).max(-1.0).min(1.0).acos() * real(j)).cos());
    scatters[j] = weighted_scatter<double>(rows_, weights, inner);
    mirror(scatters[j]);
  });
  if (equal) {
    const Matrix factor = Cholesky(scatters[0], 1e-15).factor();
    return {factor, Vector::Constant(factor.rows(), slack[0])};
  }

  // 2 C_i C_j = C_{i+j} + C_{|i-j|}, and x is C_1. Adding 2 to x makes every Ritz value positive.
  Matrix gram(bin.blocks * d, bin.blocks * d);
  Matrix moved = gram;
  const auto times_x = [&](Index j) { return (scatters[j + 1] + scatters[std::abs(j - 1)]) / 2; };
  for (Index i = 0; i < bin.blocks; ++i) {
    for (Index j = 0; j < bin.blocks; ++j) {
      gram.block(i * d, j * d, d, d) = (scatters[i + j] + scatters[std::abs(i - j)]) / 2;
      moved.block(i * d, j * d, d, d) = (times_x(i + j) + times_x(std::abs(i - j))) / 2;
    }
  }
  const Matrix whitener = Cholesky(gram, 1e-11).whitener();
  Matrix small = row_products(product(whitener, moved, job), whitener, job);
  small.diagonal().array() += 2;
  const Eigenpairs ritz = leading_eigenpairs(small, small.rows(), 0, job);
  return {product(ritz.vectors, product(whitener, gram.leftCols(d), job), job),
          middle + half * (ritz.values.array() - 2).max(-1.0).min(1.0)};
}

SlackRows Merging::apply(const Job& job) {
  spent_ += work();
  SlackRows all{Matrix(rows_left(), rows_.cols()), Vector(rows_left())};
  Index next = 0;
  for (Bin& bin : bins_) {
    const SlackRows part = merge(bin, job);
    bin.merged = {next, part.slack.size()};
    all.rows.middleRows(next, part.slack.size()) = part.rows;
    all.slack.segment(next, part.slack.size()) = part.slack;
    next += part.slack.size();
  }
  all.rows.conservativeResize(next, Eigen::NoChange);
  all.slack.conservativeResize(next);
  return all;
}

}  // namespace softspan
