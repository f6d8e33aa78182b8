// A basis B as its operator M = B^T B = V Omega^2 V^T. Two sets' similarity is the inner product of
// their operators: L (L + 1) / 2 multiplications whatever their ranks.
#include "linalg/products.hpp"
#include "views/gallery.hpp"

namespace softspan {

void write_operator(const Padded<float>& basis, Padded<float>& scratch, float* out) {
  constexpr Index strip = 16;
  scratch.reset(strip, basis.cols());
  for (Index first = 0; first < basis.cols(); first += strip) {
    const Index width = std::min(strip, basis.cols() - first);
    scatter_strip(basis, first, width, scratch.out(), false);
    for (Index i = 0; i < width; ++i) scratch.row(i)[first + i] *= 0.70710678F;
    for (Index i = 0; i < width; ++i) out = std::copy_n(scratch.row(i), first + i + 1, out);
  }
}

namespace {
void write_operator(const PackedBases& bases, Index set, CompareScratch& scratch, float* out) {
  bases.unpack({set, set + 1}, scratch.products);
  softspan::write_operator(scratch.products, scratch.energy, out);
}

}  // namespace

void Operators::store(const PackedBases& bases, const Job& job) {
  stored_.resize(bases.size(), operator_size(bases.rows().depth()));
  std::vector<CompareScratch> workers(job.threads());
  job.for_each(bases.size(), (real(bases.rank(0)) + cost::unpacking) * real(stored_.cols()),
               [&](Index set, int worker, const Job&) {
                 write_operator(bases, set, workers[worker], stored_.row(set));
               });
}

void Operators::score(const PackedBases& bases, const Padded<float>* queries, Matrix& out,
                      Padded<float>& own, std::vector<CompareScratch>& workers,
                      const Job& job) const {
  const Index size = operator_size(bases.rows().depth());
  own.resize(out.rows(), size);
  job.for_each(out.rows(), (real(queries[0].rows()) + cost::operator_value) * real(size),
               [&](Index q, int worker, const Job&) {
                 write_operator(queries[q], workers[worker].energy, own.row(q));
               });
  out.setZero();
  const bool stored = stored_.rows() > 0;
  const Index step = stored ? std::max<Index>(20, 400'000 / size) : 10;
  std::vector<Padded<float>> made(stored ? 0 : job.threads());
  const Index work = size * (std::max<Index>(out.rows(), 6) + (stored ? 0 : bases.rank(0)));
  job.for_ranges(bases.size(), step, real(work), [&](Index first, Index width, int worker) {
    if (!stored) made[worker].resize(width, size);
    for (Index i = 0; !stored && i < width; ++i)
      write_operator(bases, first + i, workers[worker], made[worker].row(i));
    products<float>().add_dots(own.in(), stored ? stored_.in(first) : made[worker].in(),
                               {out.data() + first, out.cols()}, out.rows(), width,
                               own.padded_cols(), width);
  });
  out = (2 * out).cwiseMax(0);
}

}  // namespace softspan
