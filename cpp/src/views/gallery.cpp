#include "views/gallery.hpp"

namespace softspan {
namespace {

constexpr double batch_operator_bytes = 256 << 20;
constexpr Index tiny_depth = 16;      // operators this small are always the quickest route
constexpr Index screened_sets = 100;  // fewer leave too little to drop

double reading_cost(double bytes) {
  return bytes * (bytes < cost::cache_bytes ? cost::cached_byte : cost::distant_byte);
}

}  // namespace

Gallery::Gallery(PackedBases bases, Measure measure, const Job& job, Rounding rounding)
    : bases_(std::move(bases)),
      measure_(measure),
      rounding_(rounding),
      sets_(real(bases_.size())),
      rows_(real(bases_.rows().count())),
      depth_(real(bases_.rows().depth())) {
  if (measure != Measure::energy) return;
  if (rounding != Rounding::none) {
    bases_.round(job);
    if ((sets_ >= screened_sets && depth_ >= 32) || is_forced(Route::screen))
      screen_.emplace(bases_, job);
  }
  // Stored operators keep a large gallery within 2.5 times its bases.
  const double rank = rows_ / sets_;
  const double size = depth_ * (depth_ + 1) / 2;
  const bool pays = 4 * size * sets_ < cost::cache_bytes
                        ? depth_ <= tiny_depth || size <= rank / 3 * rank * depth_
                        : size <= 1.2 * rank * depth_;
  if (takes(pays, Route::stored_operators, Route::made_operators)) operators_.store(bases_, job);
}

double Gallery::bytes() const {
  return rows_ * depth_ * (4 * product_cost() + (screen_ && screen_->in_bytes() ? 1 : 0)) +
         operators_.bytes();
}

double Gallery::bases_cost(double queries, double rank) const {
  const double pair =
      measure_ == Measure::cosines ? cost::small_svd * rank * rank * rank : cost::pair;
  return std::max(queries * rank * rows_ * (product_cost() * depth_ + cost::squaring),
                  reading_cost(4 * product_cost() * rows_ * depth_)) +
         queries * sets_ * pair;
}

double Gallery::operators_cost(double queries, double rank) const {
  const double size = depth_ * (depth_ + Packed::lanes) / 2;
  const bool stored = operators_.bytes() > 0;
  if (measure_ != Measure::energy || 4 * queries * size > batch_operator_bytes) return closed;
  const double made =
      rows_ * (size + cost::unpacking * depth_) + cost::operator_value * sets_ * size;
  return (stored ? 0 : made) + queries * (rank + cost::operator_value) * size +
         std::max(queries * sets_ * (cost::operator_dot * size + cost::operator_pair),
                  reading_cost(4 * sets_ * size));
}

double Gallery::screen_cost(double queries, double rank, Index nearest) const {
  if (!screen_ || nearest == 0 || 16 * nearest > bases_.size()) return closed;
  const double share = screen_->in_bytes() ? cost::byte_product : product_cost();
  const double taken = std::min(rank, Screen::step + rank * cost::screened_share);
  const double settling = real(2 * nearest + 4) * rank * (rows_ / sets_ + Packed::lanes) * depth_;
  return std::max(queries * taken * rows_ * (share * depth_ + cost::unscaling),
                  reading_cost(4 * share * rows_ * depth_)) +
         queries * (settling + rank * (2 * cost::copying * depth_ + cost::orthogonal_rows * rank) +
                    cost::bounding * sets_);
}

double Gallery::work(double rank) const {
  return std::min(bases_cost(1, rank), operators_cost(1, rank));
}

bool Gallery::Search::plan(Index count, double rank, Index nearest) {
  const auto queries = real(count);
  const bool tiny = gallery_.operators_.bytes() > 0 && gallery_.depth_ <= tiny_depth;
  route_ = choose({{Route::bases, gallery_.bases_cost(queries, rank)},
                   {Route::operators, tiny ? 0 : gallery_.operators_cost(queries, rank)},
                   {Route::screen, gallery_.screen_cost(queries, rank, nearest)}});
  count_ = count;
  nearest_ = nearest;
  return route_ == Route::screen;
}

void Gallery::Search::run(const Padded<float>* queries, Matrix& out, const Job& job) {
  const PackedBases& bases = gallery_.bases_;
  out.resize(count_, bases.size());
  if (length(workers_) < job.threads()) workers_.resize(job.threads());
  if (route_ == Route::screen) {
    gallery_.screen_.value().score(bases, queries, nearest_, out, job);
  } else if (route_ == Route::operators) {
    gallery_.operators_.score(bases, queries, out, stack_.rows, workers_, job);
  } else {
    stack_.assign(queries, count_);
    const auto count = real(count_);
    const double work = gallery_.bases_cost(count, real(stack_.rows.rows()) / count);
    const bool rough = !bases.shorts().empty();
    if (rough) bases.shorts().round(stack_.rows, rounded_);
    job.for_each(length(bases.chunks()), work / real(bases.chunks().size()),
                 [&](Index chunk, int worker, const Job&) {
                   const SetRange sets = bases.chunks()[chunk];
                   if (rough)
                     return bases.compare(rounded_, stack_.starts.data(), sets, out,
                                          workers_[worker]);
                   bases.compare(stack_.rows, stack_.starts.data(), bases.rows().right(), sets,
                                 gallery_.measure_, out, workers_[worker]);
                 });
    if (!rough || gallery_.rounding_ == Rounding::unsettled) return;
    for (Index q = 0; q < count_; ++q) settle(queries[q], out.row(q), workers_[0]);
  }
}

// Rounding must not choose the nearest set, nor swamp a query that is far from all of them.
void Gallery::Search::settle(const Padded<float>& query, Eigen::Ref<RowVector> scores,
                             CompareScratch& scratch) const {
  const PackedBases& bases = gallery_.bases_;
  const double best = scores.maxCoeff();
  const double doubt = 8 * std::sqrt(best * bases.shorts().variance());
  const double least = doubt > rough_error * best ? 0 : best - 3 * doubt;
  if (least > 0 && (scores.array() >= least).count() == 1) return;
  for (Index set = 0; set < scores.size(); ++set) {
    if (scores[set] >= least) scores[set] = bases.energy(query, set, scratch);
  }
}

Matrix Gallery::similarities(const Bases& queries, const Job& job) const {
  constexpr Index batch = 64;
  Matrix all(length(queries), bases_.size());
  Matrix part;
  Search search(*this);
  for (Index first = 0; first < all.rows(); first += batch) {
    search.plan(std::min(batch, all.rows() - first), real(queries[first].rows()), 0);
    search.run(&queries[first], part, job);
    all.middleRows(first, part.rows()) = part;
  }
  return all;
}

Matrix Gallery::similarities(const Job& job) const {
  const double rank = rows_ / sets_;
  if (choose({{Route::bases, bases_cost(sets_, rank) / 2},
              {Route::operators, operators_cost(64, rank) * sets_ / 64}}) == Route::operators) {
    Bases own(bases_.size());
    for (Index set = 0; set < length(own); ++set) bases_.unpack({set, set + 1}, own[set]);
    return similarities(own, job);
  }

  // Each few sets meet only themselves and those after them.
  Matrix all(bases_.size(), bases_.size());
  const auto step =
      static_cast<Index>(std::ceil(std::clamp(rows_ / 8, 30.0, 90.0) / std::max(rank, 1.0)));
  std::vector<CompareScratch> workers(job.threads());
  job.for_ranges(all.rows(), step, bases_cost(sets_, rank) / 2 / sets_,
                 [&](Index first, Index count, int worker) {
                   Stack stack;
                   bases_.unpack({first, first + count}, stack.rows);
                   for (Index set = first; set <= first + count; ++set)
                     stack.starts.push_back(bases_.start(set) - bases_.start(first));
                   Matrix part = Matrix::Zero(count, all.cols());
                   for (const SetRange chunk : bases_.chunks()) {
                     if (chunk.end > first)
                       bases_.compare(stack.rows, stack.starts.data(), bases_.rows().right(),
                                      {std::max(first, chunk.first), chunk.end}, measure_, part,
                                      workers[worker]);
                   }
                   all.middleRows(first, count) = part;
                 });
  all.triangularView<Eigen::StrictlyLower>() = all.transpose();
  return all;
}

}  // namespace softspan
