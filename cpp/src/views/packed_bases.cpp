#include "views/packed_bases.hpp"

#include <numeric>

#include "linalg/products.hpp"

namespace softspan {
namespace {

constexpr Index chunk_rows = 720;
constexpr Index query_rows = 96;  // so that a chunk's products stay in the second-level cache

}  // namespace

void Stack::assign(const Padded<float>* bases, Index count, Index most) {
  starts.assign(1, 0);
  for (Index i = 0; i < count; ++i)
    starts.push_back(starts.back() + std::min(bases[i].rows(), most));
  rows.resize(starts.back(), bases[0].cols());
  for (Index i = 0; i < count; ++i) {
    const Index taken = starts[i + 1] - starts[i];
    rows.view().middleRows(starts[i], taken) = bases[i].view().topRows(taken);
  }
}

double self_similarity(const Padded<float>& basis, Padded<double>& scratch) {
  scratch.reset(basis.rows(), basis.rows());
  add_gram(basis, scratch);
  return symmetric_energy(scratch);
}

// fill(set, scratch) sets a set's rows, and returns its similarity to itself.
template <class Fill>
void PackedBases::pack(Index dimensions, const Job& job, const Fill& fill) {
  rows_ = Packed(starts_.back(), dimensions);
  self_similarities_.resize(size());
  find_chunks();
  job.for_each(length(chunks_), cost::copying * chunk_rows * real(dimensions),
               [&](Index chunk, int, const Job&) {
                 Padded<double> scratch;
                 for (Index set = chunks_[chunk].first; set < chunks_[chunk].end; ++set)
                   self_similarities_[set] = fill(set, scratch);
               });
}

PackedBases::PackedBases(const Bases& bases, Index dimensions, Index m, const Job& job)
    : m_(m), starts_{0} {
  for (const Padded<float>& basis : bases) starts_.push_back(starts_.back() + basis.rows());
  pack(dimensions, job, [&](Index set, Padded<double>& scratch) {
    rows_.set(start(set), bases[set].view());
    return self_similarity(bases[set], scratch);
  });
}

PackedBases::PackedBases(const KeptSets& factors, const std::vector<Vector>& lengths,
                         bool orthogonal, Index m, const Job& job)
    : m_(m), starts_{0} {
  for (const Vector& own : lengths) starts_.push_back(starts_.back() + own.size());
  pack(factors[0]->rows.cols(), job, [&](Index set, Padded<double>& scratch) {
    const KeptSet& factor = *factors[set];
    const Eigen::VectorXf scales = scales_for(factor, lengths[set]);
    const auto rows = factor.rows.topRows(rank(set));
    rows_.set(start(set), rows, scales.data());
    return orthogonal ? lengths[set].cwiseAbs2().squaredNorm()
                      : self_similarity(Padded<float>(scales.asDiagonal() * rows), scratch);
  });
}

PackedBases::PackedBases(const ArchiveReader& archive, Index sets, Index dimensions, Index m)
    : m_(m),
      starts_(archive.starts("gallery.starts", sets)),
      rows_(archive.matrix<float>("gallery.rows", starts_.back(), dimensions)),
      self_similarities_(archive.matrix<double>("gallery.self", sets, 1)) {
  require_intact(rows_.count() > 0 && rows_.squared_norms().view().maxCoeff() < 2 &&
                     self_similarities_.minCoeff() >= 0,
                 "the gallery is not made of bases");
  for (Index set = 0; set < sets; ++set)
    require_intact(rank(set) <= dimensions, "a basis has too many rows");
  find_chunks();
}

void PackedBases::write(ArchiveWriter& archive) const {
  archive.add_indices("gallery.starts", starts_);
  archive.add_vectors("gallery.rows", rows_);
  archive.add("gallery.self", self_similarities_);
}

void PackedBases::find_chunks() {
  for (Index set = 0; set < size(); ++set) {
    if (chunks_.empty() || start(set + 1) - start(chunks_.back().first) > chunk_rows) {
      chunks_.push_back({set, set});
    }
    ++chunks_.back().end;
  }
}

void PackedBases::unpack(SetRange sets, Padded<float>& rows) const {
  rows.resize(start(sets.end) - start(sets.first), rows_.depth());
  rows_.get(start(sets.first), rows.view());
}

void PackedBases::reserve(Index query_rank, Measure measure, CompareScratch& scratch) const {
  for (const SetRange chunk : chunks_) {
    scratch.products.resize(query_rank, panels(chunk) * Packed::lanes);
    scratch.energy.resize(1, panels(chunk) * Packed::lanes);
  }
  Index order = query_rank;
  for (Index set = 0; set < size(); ++set) order = std::max(order, rank(set));
  if (measure == Measure::cosines)
    scratch.svds.solve(order, false, 0, [](Index) { return Matrix(); });
}

// In an order that does not depend on the address, so that equal sets tie exactly.
float PackedBases::sum_of(const float* values, SetRange sets, Index set) const {
  const float* next = values + (start(set) - first_panel(sets) * Packed::lanes);
  const float* const end = next + rank(set);
  Eigen::Array4f sums = Eigen::Array4f::Zero();
  for (; end - next >= 4; next += 4) sums += Eigen::Map<const Eigen::Array4f>(next);
  return std::accumulate(next, end, sums.sum());
}

void PackedBases::mean_cosines(Index first_row, Index rows, SetRange sets, double* out,
                               CompareScratch& scratch) const {
  const Index origin = first_panel(sets) * Packed::lanes;
  for (Index first = sets.first; first < sets.end; first += SmallSvds::batch) {
    const Index count = std::min(SmallSvds::batch, sets.end - first);
    Index order = rows;
    for (Index k = 0; k < count; ++k) order = std::max(order, rank(first + k));
    scratch.svds.solve(order, false, count, [&](Index k) {
      return scratch.products.view().block(first_row, start(first + k) - origin, rows,
                                           rank(first + k));
    });
    SmallSvds::Lanes sums = SmallSvds::Lanes::Zero();
    for (const auto& values : scratch.svds.singular_values) sums += values;
    for (Index k = 0; k < count; ++k) {
      out[first + k] = sums[k] / real(std::max<Index>(1, std::min({rows, rank(first + k), m_})));
    }
  }
}

// multiply(first, rows) leaves those query rows' products in the scratch.
template <class Multiply>
void PackedBases::reduce_products(const Multiply& multiply, const Index* starts, SetRange sets,
                                  Measure measure, Matrix& out, CompareScratch& scratch) const {
  const Index count = out.rows();
  const Index width = panels(sets);

  scratch.energy.resize(1, width * Packed::lanes);
  for (Index first = 0, end = 0; first < count; first = end) {
    do {
      ++end;
    } while (end < count && starts[end + 1] - starts[first] <= query_rows);
    multiply(starts[first], starts[end] - starts[first]);
    for (Index q = first; q < end; ++q) {
      const Index row = starts[q] - starts[first];
      const Index rows = starts[q + 1] - starts[q];
      double* scores = out.row(q).data();
      std::fill(scores + sets.first, scores + sets.end, 0);
      if (measure == Measure::cosines) {
        mean_cosines(row, rows, sets, scores, scratch);
      } else {
        simd::kernels().column_energy(scratch.products.in(row), rows, width, scratch.energy.row(0));
        add_by_set(scratch.energy.row(0), sets, scores);
      }
    }
  }
}

void PackedBases::compare(const Padded<float>& queries, const Index* starts,
                          simd::Right<float> right, SetRange sets, Measure measure, Matrix& out,
                          CompareScratch& scratch) const {
  right.data += first_panel(sets) * right.across;
  const auto products = [&](Index first, Index rows) {
    multiply(queries, first, rows, right, panels(sets), scratch.products);
  };
  reduce_products(products, starts, sets, measure, out, scratch);
}

void PackedBases::compare(const Padded<std::int32_t>& queries, const Index* starts, SetRange sets,
                          Matrix& out, CompareScratch& scratch) const {
  const auto products = [&](Index first, Index rows) {
    scratch.products.resize(rows, panels(sets) * Packed::lanes);
    shorts_.multiply(queries.left(first), rows, first_panel(sets), panels(sets),
                     scratch.products.out());
  };
  reduce_products(products, starts, sets, Measure::energy, out, scratch);
}

double PackedBases::energy(const Padded<float>& query, Index set, CompareScratch& scratch) const {
  const SetRange one = {set, set + 1};
  multiply(query, 0, query.rows(), rows_.right(first_panel(one)), panels(one), scratch.products);
  scratch.energy.resize(1, scratch.products.cols());
  simd::kernels().column_energy(scratch.products.in(), query.rows(), panels(one),
                                scratch.energy.row(0));
  return sum_of(scratch.energy.row(0), one, set);
}

}  // namespace softspan
