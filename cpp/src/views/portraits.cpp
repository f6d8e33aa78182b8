#include "views/portraits.hpp"

#include <Eigen/Cholesky>
#include <numeric>

#include "linalg/products.hpp"
#include "support/routes.hpp"

namespace softspan {
namespace {
constexpr double softness = 0.015;  // the eigenvalue at which a direction has half its weight
constexpr Index run_frames = 96;    // enough rows for a product to reach its speed

void factorise(Eigen::Ref<Matrix> lower) { const Eigen::LLT<Eigen::Ref<Matrix>> in_place(lower); }
}  // namespace

Padded<double>& SoftCoefficients::prepare(Index order) {
  gram_.reset(order, order);
  return gram_;
}

const Padded<float>& SoftCoefficients::solve(Index frames) {
  const Index order = gram_.rows();
  const double ridge = softness * real(frames);
  gram_.view().diagonal().array() += ridge;
  factorise(gram_.view());
  inverse_.reset(order, order);
  for (Index i = 0; i < order; ++i) {
    auto row = inverse_.view().row(i);
    row[i] = 1;
    for (Index j = 0; j < i; ++j)
      row.head(j + 1) -= gram_.row(i)[j] * inverse_.view().row(j).head(j + 1);
    row.head(i + 1) /= gram_.row(i)[i];
  }
  // B B^T = I - ridge L^-1 L^-T.
  add_gram(inverse_, prepare(order));
  gram_.view().diagonal().array() -= 1 / ridge;
  coefficients_.assign(inverse_.view() /
                       std::sqrt(std::max(ridge * std::sqrt(symmetric_energy(gram_)), 1e-6)));
  return coefficients_;
}

class Portrayer::Worker {
 public:
  Worker(const Lift& lift, int index) : lift_(lift), index_(index) {}

  void portray(const FrameSupply& sets, Index first, Index end, Portraits& out, const Job& job) {
    const auto is_long = [&](Index set) {
      return takes(sets.lengths[set] > lift_.outputs(), Route::scatter, Route::gram);
    };
    while (first < end) {
      if (is_long(first)) {
        by_scatter(sets, first++, out, job);
        continue;
      }
      Index frames = 0;
      Index stop = first;
      while (stop < end && frames < run_frames && !is_long(stop)) frames += sets.lengths[stop++];
      frames_.resize(frames, lift_.inputs());
      for (Index set = first, row = 0; set < stop; row += sets.lengths[set++])
        sets.read(set, 0, frames_.view().middleRows(row, sets.lengths[set]), index_);
      lift_.apply(frames_, scratch_, lifted_, job);
      for (Index row = 0; first < stop; row += sets.lengths[first++]) {
        own_.assign(lifted_.view().middleRows(row, sets.lengths[first]));
        out.means.row(first).setZero();
        for (const auto frame : own_.view().rowwise()) out.means.row(first) += frame;
        finish(first, own_.rows(), out, job);
      }
    }
  }

 private:
  // Only F^T F matters, so its Cholesky factor stands for the frames.
  void by_scatter(const FrameSupply& sets, Index set, Portraits& out, const Job& job) {
    constexpr Index strip = 48;
    const Index order = lift_.outputs();
    scatter_.reset(order, order);
    RowVector sum = RowVector::Zero(order);
    for (Index first = 0; first < sets.lengths[set]; first += 2 * run_frames) {
      frames_.resize(std::min(2 * run_frames, sets.lengths[set] - first), lift_.inputs());
      sets.read(set, first, frames_.view(), index_);
      lift_.apply(frames_, scratch_, lifted_, job);
      wide_.assign(lifted_.view());
      for (const auto frame : wide_.view().rowwise()) sum += frame;
      job.for_ranges(order, strip, real(wide_.rows() * order), [&](Index col, Index width, int) {
        scatter_strip(wide_, col, width, scatter_.out(col), true);
      });
    }
    out.means.row(set) = (sum / real(sets.lengths[set])).cast<float>();
    scatter_.view().diagonal().array() += 1e-10 * real(sets.lengths[set]);
    factorise(scatter_.view());
    scatter_.view().triangularView<Eigen::StrictlyUpper>().setZero();
    own_.assign(scatter_.view().transpose());
    finish(set, sets.lengths[set], out, job);
  }

  void finish(Index set, Index frames, Portraits& out, const Job& job) {
    out.means.row(set).normalize();
    add_gram(own_, solver_.prepare(own_.rows()), job);
    multiply(solver_.solve(frames), own_, out.bases[set], job);
  }

  const Lift& lift_;
  int index_;
  Lift::Scratch scratch_;
  SoftCoefficients solver_;
  Padded<float> frames_;
  Padded<float> lifted_;
  Padded<float> own_;
  Padded<double> wide_;
  Padded<double> scatter_;
};

double Portrayer::work(const Lift& lift, double frames) {
  const double order = std::min(frames, real(lift.outputs()));
  return frames * (lift.work() + cost::reading * real(lift.inputs()) +
                   2 * order * real(lift.outputs())) +
         cost::reduction * order * order * order;
}

void Portrayer::portray(const FrameSupply& sets, Portraits& out, const Job& job) {
  const Index count = length(sets.lengths);
  out.bases.resize(count);
  out.means.resize(count, lift_.outputs());
  while (length(workers_) < job.threads())
    workers_.push_back(std::make_shared<Worker>(lift_, workers_.size()));
  const double frames =
      real(std::accumulate(sets.lengths.begin(), sets.lengths.end(), Index{0})) / real(count);
  const Index step = std::min(static_cast<Index>(std::ceil(run_frames / frames)),
                              (count + job.threads() - 1) / job.threads());
  job.for_each((count + step - 1) / step, work(lift_, frames) * real(step),
               [&](Index range, int worker, const Job& inner) {
                 workers_[worker]->portray(sets, range * step, std::min(count, (range + 1) * step),
                                           out, inner);
               });
}

}  // namespace softspan
