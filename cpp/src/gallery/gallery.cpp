#include "gallery/gallery.hpp"

#include "gallery/operators.hpp"

namespace softspan {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

constexpr double batch_operator_bytes = 256 << 20;
constexpr double tiny_operator = operator_size(16);  // always the quickest route
constexpr Index screened_sets = 100;                 // fewer leave too little to drop

// The time to read that much, in multiplications.
double reading(double bytes) { return bytes * (bytes < cache_bytes ? 1.5 : 3); }

}  // namespace

Gallery::Gallery(PackedBases bases, Measure measure, const Job& job)
    : bases_(std::move(bases)), measure_(measure) {
  if (measure != Measure::energy) return;
  const Index sets = bases_.size();
  const Index dimensions = bases_.rows().depth();
  const double rank = static_cast<double>(bases_.rows().count()) / static_cast<double>(sets);
  const double size = static_cast<double>(operator_size(dimensions));
  const double basis_size = rank * static_cast<double>(dimensions);
  if (sets >= screened_sets && dimensions >= 32) screen_.emplace(bases_, job);
  // Stored operators keep a large gallery within 2.5 times its bases.
  const bool small = 4 * size * static_cast<double>(sets) < cache_bytes;
  if (size > (small ? std::max(rank / 3 * basis_size, tiny_operator) : 1.2 * basis_size)) return;
  operators_.resize(sets, operator_size(dimensions));
  job.for_ranges(sets, 4, (rank + 30) * size, [&](Index first, Index count, int) {
    CompareScratch scratch;
    write_operators({first, first + count}, operators_, first, scratch);
  });
}

double Gallery::bytes() const {
  const auto values = static_cast<double>(bases_.rows().count() * bases_.rows().depth());
  const bool rounded = screen_ && Screen::uses_bytes(bases_.rows().depth());
  return values * (rounded ? 5 : 4) +
         4 * static_cast<double>(operators_.rows() * operators_.cols());
}

double Gallery::cost(Route route, Index count, double rank, Index keep) const {
  const auto queries = static_cast<double>(count);
  const auto sets = static_cast<double>(bases_.size());
  const auto rows = static_cast<double>(bases_.rows().count());
  const auto depth = static_cast<double>(bases_.rows().depth());
  if (route == Route::bases) {
    const double pair = measure_ == Measure::cosines ? 200 * rank * rank * rank : 200;
    return std::max(queries * rank * rows * (depth + 3), reading(4 * rows * depth)) +
           queries * sets * pair;
  }
  if (route == Route::screen) {
    if (!screen_ || keep == 0 || 16 * keep > bases_.size()) return never;
    const double share = Screen::uses_bytes(bases_.rows().depth()) ? 0.25 : 1;
    const double taken = std::min(rank, Screen::step + rank / 3);
    const double settling = static_cast<double>(2 * keep + 4) * rank * (rows / sets + 16) * depth;
    return std::max(queries * taken * rows * (share * depth + 6),
                    reading(4 * share * rows * depth)) +
           queries * (settling + 200 * rank * depth + 2000 * rank * rank + 1000 * sets);
  }
  const double size = depth * (depth + 16) / 2;
  if (measure_ != Measure::energy || 4 * queries * size > batch_operator_bytes) return never;
  const double made = operators_.rows() > 0 ? 0 : rows * (size + 50 * depth) + 10 * sets * size;
  return made + queries * (rank + 10) * size +
         std::max(queries * sets * (1.6 * size + 100), reading(4 * sets * size));
}

Route Gallery::route(Index count, double rank, Index keep) const {
  if (operators_.rows() > 0 && static_cast<double>(operators_.cols()) <= tiny_operator)
    return Route::operators;
  return std::min({Route::bases, Route::operators, Route::screen}, [&](Route a, Route b) {
    return cost(a, count, rank, keep) < cost(b, count, rank, keep);
  });
}

void Gallery::write_operators(SetRange sets, Block<float>& out, Index first_row,
                              CompareScratch& scratch) const {
  for (Index set = sets.first; set < sets.end; ++set) {
    bases_.unpack(set, scratch.products);
    write_operator(scratch.products, scratch.energy, out.row(first_row + set - sets.first));
  }
}

void Gallery::score_operators(const Block<float>* queries, Index count, simd::Rows<double> out,
                              Scratch& scratch, const Job& job) const {
  const Index sets = bases_.size();
  const Index size = operator_size(bases_.rows().depth());
  scratch.operators.resize(count, size);
  job.for_each(count, static_cast<double>(size * (queries[0].rows() + 10)),
               [&](Index q, int worker, const Job&) {
                 write_operator(queries[q], scratch.workers[worker].energy,
                                scratch.operators.row(q));
               });
  Block<double>::View scores(out.data, count, sets, Eigen::OuterStride<>(out.stride));
  scores.setZero();
  const bool stored = operators_.rows() > 0;
  const Index step = stored ? std::max<Index>(20, 400'000 / size) : 10;
  std::vector<Block<float>> made(stored ? 0 : job.threads());
  const Index work = size * (std::max<Index>(count, 6) + (stored ? 0 : bases_.rank(0)));
  job.for_ranges(sets, step, static_cast<double>(work), [&](Index first, Index width, int worker) {
    if (!stored) {
      made[worker].resize(width, size);
      write_operators({first, first + width}, made[worker], 0, scratch.workers[worker]);
    }
    products<float>().add_dots(
        scratch.operators.in(), stored ? operators_.in(first) : made[worker].in(),
        {out.data + first, out.stride}, count, width, scratch.operators.padded_cols());
  });
  scores = (2 * scores).cwiseMax(0);
}

void Gallery::score(Route route, const Block<float>* queries, Index count, Index keep,
                    simd::Rows<double> out, Scratch& scratch, const Job& job) const {
  if (length(scratch.workers) < job.threads()) scratch.workers.resize(job.threads());
  if (route == Route::screen) {
    screen_.value().score(bases_, queries, count, keep, out, job);
  } else if (route == Route::operators) {
    score_operators(queries, count, out, scratch, job);
  } else {
    Stack& stack = scratch.stack;
    stack.assign(queries, count);
    const std::vector<SetRange>& chunks = bases_.chunks();
    const double rank = static_cast<double>(stack.rows.rows()) / static_cast<double>(count);
    job.for_each(length(chunks), cost(route, count, rank, 0) / static_cast<double>(chunks.size()),
                 [&](Index chunk, int worker, const Job&) {
                   bases_.compare(stack.rows, stack.starts.data(), count, bases_.rows().right(),
                                  chunks[chunk], measure_, out, scratch.workers[worker]);
                 });
  }
}

Matrix Gallery::score_all(const Bases& queries, const Job& job) const {
  constexpr Index batch = 64;
  Matrix scores(length(queries), bases_.size());
  Scratch scratch;
  for (Index first = 0; first < scores.rows(); first += batch) {
    const Index count = std::min(batch, scores.rows() - first);
    score(route(count, static_cast<double>(queries[first].rows()), 0), &queries[first], count, 0,
          {scores.row(first).data(), scores.cols()}, scratch, job);
  }
  return scores;
}

}  // namespace softspan
