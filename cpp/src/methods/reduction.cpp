#include "methods/reduction.hpp"

#include <numeric>

#include "linalg/strays.hpp"

namespace softspan {
namespace {

constexpr Index sampled_frames = 4096;
constexpr Index sampled_classes = 256;
constexpr Index fence_frames = 256;
constexpr double fence_tail = 1.0 / 32;
constexpr double fence_reach = 2;  // times the distance between the two quantiles
constexpr Index most_axes = 384;
constexpr double proportion = 2;
constexpr Index run_frames = 64;  // that one thread reads in a row

// Calls use(i, frame) for the frames at the given rows, counted through all the sets.
template <class Use>
void read_rows(const Training& training, const Reduction& reduction, const std::vector<Index>& rows,
               const Use& use) {
  const std::vector<InputSet> sets = InputSet::list(training.sets);
  const InputSpec spec = InputSpec::vectors(training.spec.length, reduction.transform);
  std::vector<SetReader> readers(training.job.threads(), SetReader(spec));
  training.job.for_ranges(
      length(rows), run_frames, cost::copying * real(spec.outputs()),
      [&](Index first, Index count, int worker) {
        RowVector frame(spec.outputs());
        for (Index i = first, open = -1; i < first + count; ++i) {
          const auto after = std::partition_point(reduction.sets.begin(), reduction.sets.end(),
                                                  [&](Span set) { return set.first <= rows[i]; });
          const Index set = after - reduction.sets.begin() - 1;
          if (std::exchange(open, set) != set) readers[worker].open(sets[set]);
          readers[worker].read(rows[i] - reduction.sets[set].first, frame.data());
          use(i, frame);
        }
      });
}

// Bounds that a few saturated values do not move.
void place_fences(const Training& training, Reduction& reduction, const std::vector<Index>& rows) {
  const Index columns = reduction.transform.outputs(training.spec.length);
  Eigen::MatrixXd some(length(rows), columns);
  read_rows(training, reduction, rows,
            [&](Index i, const RowVector& frame) { some.row(i) = frame; });
  RowVector low(columns);
  RowVector high(columns);
  const auto tail = static_cast<Index>(fence_tail * real(rows.size()));
  training.job.for_each(columns, cost::copying * real(rows.size()), [&](Index j, int, const Job&) {
    double* const column = some.col(j).data();
    std::partial_sort(column, column + tail + 1, column + some.rows());
    const double lower = column[tail];
    std::partial_sort(column, column + tail + 1, column + some.rows(), std::greater<>());
    const double reach = column[tail] > lower ? fence_reach * (column[tail] - lower) : 1e200;
    low[j] = lower - reach;
    high[j] = column[tail] + reach;
  });
  reduction.transform.low = low;
  reduction.transform.high = high;
}

// Narrows the fences to what was seen between them, and centres and scales each column by that.
void measure_columns(const Training& training, Reduction& reduction,
                     const std::vector<Index>& rows) {
  SetTransform& transform = reduction.transform;
  // Each run is one thread's, so no sum depends on the order of the threads.
  const Index runs = (length(rows) + run_frames - 1) / run_frames;
  Matrix lows = transform.high.replicate(runs, 1);
  Matrix highs = transform.low.replicate(runs, 1);
  Matrix sums = Matrix::Zero(runs, lows.cols());
  read_rows(training, reduction, rows, [&](Index i, const RowVector& frame) {
    const Index run = i / run_frames;
    lows.row(run) = lows.row(run).cwiseMin(frame);
    highs.row(run) = highs.row(run).cwiseMax(frame);
    sums.row(run) += frame;
  });
  transform.low = lows.colwise().minCoeff();
  transform.high = highs.colwise().maxCoeff();
  transform.origin = sums.colwise().sum() / real(rows.size());
  // Kept frames are rounded relative to their set's spread, so a constant column stays constant.
  const auto range = (transform.high - transform.low).array();
  const auto size = transform.high.cwiseAbs().array();
  transform.scale = (range > (1e-13 * size).max(1e-290)).select(range.inverse(), 0);
}

// Many columns are mostly of one unit, as pixels are, and then the wider ones do say more. So a
// column keeps its range beside the median's, up to a factor of `proportion`.
void keep_proportions(RowVector& scale) {
  std::vector<double> live;
  std::copy_if(scale.begin(), scale.end(), std::back_inserter(live),
               [](double s) { return s > 0; });
  const double median = quantile(Vector::Map(live.data(), length(live)), 0.5);
  scale = (scale / proportion).cwiseMax((scale * proportion).cwiseMin(median));
}

// One step of subspace iteration, from sums of the frames with random signs.
MatrixOf<float> leading_axes(const MatrixOf<float>& frames, Chance& chance, const Job& job) {
  MatrixOf<float> rows = MatrixOf<float>::Zero(std::min(most_axes, frames.rows()), frames.cols());
  const std::vector<Index> order = chance.some(frames.rows(), frames.rows());
  for (Index i = 0; i < frames.rows(); ++i)
    rows.row(i % rows.rows()) += (chance.below(2) == 0 ? 1.0F : -1.0F) * frames.row(order[i]);
  if (frames.rows() > most_axes) {
    const MatrixOf<float> some = frames(
        std::vector<Index>(order.begin(), order.begin() + std::min(frames.rows(), 2 * most_axes)),
        Eigen::all);
    rows = single_product(single_row_products(rows, some, job), some, job);
  }
  const Matrix wide = rows.cast<double>();
  Matrix gram = Matrix::Zero(rows.rows(), rows.rows());
  add_gram(wide, gram, job);
  gram.diagonal().array() += 1e-12 * gram.trace() + 1e-30;
  return single_product(inverse_cholesky(std::move(gram)).cast<float>(), rows, job);
}

}  // namespace

std::vector<Index> Chance::some(Index total, Index count) {
  std::vector<Index> all(total);
  std::iota(all.begin(), all.end(), 0);
  for (Index i = 0; i < std::min(total, count); ++i) std::swap(all[i], all[i + below(total - i)]);
  all.resize(std::min(total, count));
  return all;
}

std::vector<std::vector<Index>> sample_rows(const std::vector<Span>& spans, const Classes& classes,
                                            const std::vector<bool>& unseen, Chance& chance) {
  std::vector<std::vector<Index>> groups;
  const std::vector<Index> chosen = chance.some(classes.count(), sampled_classes);
  const Index share = sampled_frames / length(chosen);
  for (const Index c : chosen) {
    std::vector<Index> seen;
    std::copy_if(classes.members[c].begin(), classes.members[c].end(), std::back_inserter(seen),
                 [&](Index set) { return unseen.empty() || !unseen[set]; });
    if (seen.empty()) continue;
    std::vector<Index>& rows = groups.emplace_back();
    const std::vector<Index> members = chance.some(length(seen), share);
    for (const Index member : members) {
      const Span span = spans[seen[member]];
      for (const Index frame : chance.some(span.count, share / length(members)))
        rows.push_back(span.first + frame);
    }
    std::sort(rows.begin(), rows.end());
  }
  return groups;
}

Reduction::Reduction(const Training& training, Chance& chance) {
  const Job& job = training.job;
  transform.lags = training.options.lags;
  const Index columns = transform.outputs(training.spec.length);
  Index total = 0;
  for (const auto& set : training.sets)
    sets.push_back({std::exchange(total, total + set->rows.rows()), set->rows.rows()});
  require_memory(
      4 * real(std::min(total, sampled_frames) * columns + total * std::min(columns, most_axes)),
      "the stacked frames", "use fewer lags, frames or features");

  std::vector<Index> sample;
  for (const auto& rows : sample_rows(sets, training.classes, {}, chance))
    sample.insert(sample.end(), rows.begin(), rows.end());
  std::vector<Index> few;
  for (const Index i : chance.some(length(sample), fence_frames)) few.push_back(sample[i]);
  place_fences(training, *this, few);
  measure_columns(training, *this, sample);
  live = (transform.scale.array() > 0).count();

  const auto read = [&](const std::vector<Index>& rows) {
    MatrixOf<float> found(length(rows), columns);
    read_rows(training, *this, rows,
              [&](Index i, const RowVector& frame) { found.row(i) = frame.cast<float>(); });
    return found;
  };
  if (live > most_axes) {
    keep_proportions(transform.scale);
    axes = leading_axes(read(sample), chance, job);
  } else if (live < columns) {
    axes.setZero(std::max<Index>(live, 1), columns);
    for (Index j = 0, row = 0; j < columns; ++j) {
      if (transform.scale[j] > 0) axes(row++, j) = 1;
    }
  }

  frames.resize(total, axes.size() > 0 ? axes.rows() : columns);
  const Index step = std::max<Index>(256, 4'000'000 / columns);
  for (Index first = 0; first < total; first += step) {
    std::vector<Index> rows(std::min(step, total - first));
    std::iota(rows.begin(), rows.end(), first);
    frames.middleRows(first, length(rows)) =
        axes.size() > 0 ? single_row_products(read(rows), axes, job) : read(rows);
  }
}

}  // namespace softspan
