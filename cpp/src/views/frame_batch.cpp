#include "views/frame_batch.hpp"

#include <numeric>

namespace softspan {
namespace {

constexpr double rough_distance = 1e-3;  // the share of its least that 16 bits may cost a frame
constexpr float unmet = std::numeric_limits<float>::lowest();

// Those rows, which ascend, copied only if they are not consecutive.
template <class T>
simd::Left<T> gathered(const Padded<T>& all, const Index* rows, Index count, Padded<T>& copy) {
  if (rows[count - 1] - rows[0] == count - 1) return all.left(rows[0]);
  copy.resize(count, all.cols());
  for (Index i = 0; i < count; ++i) std::copy_n(all.row(rows[i]), all.cols(), copy.row(i));
  return copy.left();
}

}  // namespace

double FrameBatch::put(Index row, Index frame, const RowVector& origin) {
  reader.read(frame, frame_.data());
  const double energy = simd::kernels().narrow(
      frame_.data(), origin.data(), gallery_.centring.scale, frame_.size(), side_.points.row(row));
  if (!(energy < 1e24))
    reader.refuse(frame, "is over 1e12 times farther out than the training frames");
  return energy;
}

double FrameBatch::prepare(const Job& job) {
  const double variance = gallery_.model->prepare_roughly(side_, rounded_, job);
  take_points();
  return variance;
}

void FrameBatch::take_points() {
  const Padded<float>& points = side_.points;
  squares_.resize(points.rows());
  for (Index row = 0; row < points.rows(); ++row)
    squares_[row] = simd::kernels().squared_norm(points.row(row), points.cols());
  rough_ = !gallery_.reference.shorts.empty();
  if (rough_) gallery_.reference.shorts.round(points, rounded_);
  best_.resize(points.rows(), gallery_.sets());
  best_.view().setConstant(unmet);
}

void FrameBatch::score(const Job& job) {
  gallery_.model->prepare(side_, job);
  take_points();
  rows_.resize(best_.rows());
  std::iota(rows_.begin(), rows_.end(), 0);
  compare_with_all(job);
  if (!rough_) return;

  const auto is_precise = [&](Index row) {
    return doubt(row) < rough_distance * (squares_[row] / 2 - best_.view().row(row).maxCoeff());
  };
  rows_.erase(std::remove_if(rows_.begin(), rows_.end(), is_precise), rows_.end());
  for (const Index row : rows_) best_.view().row(row).setConstant(unmet);
  rough_ = false;
  if (!rows_.empty()) compare_with_all(job);
}

// The nearest training frame is about as long as the query's, and sets the scale that matters.
double FrameBatch::doubt(Index row) const {
  return (rough_ ? 4 * std::sqrt(gallery_.reference.shorts.variance()) : 4e-6) * squares_[row];
}

double FrameBatch::best_in(Index row, Index class_index) const {
  float top = unmet;
  for (const Index set : gallery_.classes.members[class_index])
    top = std::max(top, best_.row(row)[set]);
  return top + offset(row);
}

void FrameBatch::pool(Index row, double share, double* sets, double* classes) const {
  const double own = offset(row);
  for (Index set = 0; set < best_.cols(); ++set) sets[set] += share * (best_.row(row)[set] + own);
  for (Index c = 0; classes != nullptr && c < gallery_.classes.count(); ++c)
    classes[c] += share * best_in(row, c);
}

void FrameBatch::compare_with_all(const Job& job) {
  const Index panels = gallery_.reference.points.panels();
  stretches_.clear();
  for (Index first = 0; first < panels; first += chunk_panels)
    stretches_.push_back({0, length(rows_), first, std::min(chunk_panels, panels - first)});
  compare(rows_, stretches_, job);
}

void FrameBatch::compare(const std::vector<Index>& rows, const std::vector<Stretch>& stretches,
                         const Job& job) {
  if (length(parts_) < job.threads()) parts_.resize(job.threads());
  double pairs = 0;
  for (const Stretch& one : stretches)
    pairs += real(std::max<Index>(one.rows, 8) * one.panels * Packed::lanes);
  job.for_each(length(stretches), pairs * gallery_.pair_work() / real(stretches.size()),
               [&](Index i, int worker, const Job&) {
                 compare(&rows[stretches[i].first_row], stretches[i], parts_[worker]);
               });
}

void FrameBatch::compare(const Index* rows, Stretch stretch, Part& part) {
  const DifferenceModel::Reference& reference = gallery_.reference;
  Padded<float>& scores = part.model.scores;
  scores.resize(stretch.rows, stretch.panels * Packed::lanes);
  if (rough_) {
    reference.shorts.multiply(gathered(rounded_, rows, stretch.rows, part.rounded), stretch.rows,
                              stretch.first_panel, stretch.panels, scores.out());
  } else {
    products<float>().multiply(gathered(side_.points, rows, stretch.rows, part.points),
                               reference.points.right(stretch.first_panel), scores.out(),
                               stretch.rows, side_.points.cols(), stretch.panels, false);
  }
  // A kernel reads every row, and has neither shorts nor a race to leave any out.
  gallery_.model->finish(side_, reference, stretch.first_panel, part.model);

  const std::vector<Index>& starts = gallery_.starts;
  const Index begin = stretch.first_panel * Packed::lanes;
  const Index end = std::min(begin + scores.cols(), starts.back());
  const auto next = std::upper_bound(starts.begin(), starts.end(), begin);
  part.bounds.assign(1, 0);
  for (auto start = next; *start < end; ++start) part.bounds.push_back(*start - begin);
  part.bounds.push_back(end - begin);

  part.best.resize(stretch.rows, length(part.bounds) - 1);
  part.best.view().setConstant(unmet);
  for (Index i = 0; i < stretch.rows; ++i) {
    simd::kernels().segment_max(scores.row(i), reference.shifts.row(0) + begin, part.bounds.data(),
                                part.best.cols(), part.best.row(i));
  }
  const std::scoped_lock lock(best_lock_);  // a set may lie in two stretches
  for (Index i = 0; i < stretch.rows; ++i) {
    auto best = best_.view().row(rows[i]).segment(next - starts.begin() - 1, part.best.cols());
    best = best.cwiseMax(part.best.view().row(i));
  }
}

}  // namespace softspan
