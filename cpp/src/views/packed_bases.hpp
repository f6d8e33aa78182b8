// The gallery in its plain form: every gallery basis, packed, and products with all of them.
#pragma once

#include "archive/archive.hpp"
#include "linalg/shorts.hpp"
#include "linalg/small_svds.hpp"
#include "views/basis.hpp"

namespace softspan {

/// What a pair's product B_q B_g^T is reduced to.
enum class Measure : std::uint8_t {
  energy,   ///< the sum of its squared singular values, tr(Theta^2) of Eq. 14
  cosines,  ///< the mean of its singular values
};

/// Consecutive gallery sets.
struct SetRange {
  Index first;
  Index end;
};

/// The rows of several queries, one below another.
struct Stack {
  Padded<float> rows;
  std::vector<Index> starts;

  /// Takes at most `most` rows of each basis.
  void assign(const Padded<float>* bases, Index count, Index most = limits::frames);
};

/// One thread's working memory for comparing.
struct CompareScratch {
  Padded<float> products;
  Padded<float> energy;
  SmallSvds svds;
};

/// |B B^T|_F^2, a basis's similarity to itself.
double self_similarity(const Padded<float>& basis, Padded<double>& scratch);

class PackedBases {
 public:
  /// Bases with more rows than `m` count as m in a mean.
  PackedBases(const Bases& bases, Index dimensions, Index m, const Job& job);
  /// The factors' leading rows, at those lengths. A kernel's are not quite `orthogonal`.
  PackedBases(const KeptSets& factors, const std::vector<Vector>& lengths, bool orthogonal, Index m,
              const Job& job);
  PackedBases(const ArchiveReader& archive, Index sets, Index dimensions, Index m);
  void write(ArchiveWriter& archive) const;

  Index size() const { return length(starts_) - 1; }
  Index m() const { return m_; }
  const Packed& rows() const { return rows_; }
  Index start(Index set) const { return starts_[set]; }
  Index rank(Index set) const { return starts_[set + 1] - starts_[set]; }
  const Vector& self_similarities() const { return self_similarities_; }
  /// All the sets, in ranges whose rows suit the cache.
  const std::vector<SetRange>& chunks() const { return chunks_; }
  Index first_panel(SetRange sets) const { return starts_[sets.first] / Packed::lanes; }
  Index panels(SetRange sets) const {
    return panels_for<float>(starts_[sets.end]) - first_panel(sets);
  }
  void unpack(SetRange sets, Padded<float>& rows) const;
  /// Adds a copy of the rows in 16-bit integers, where that is faster.
  void round(const Job& job) { shorts_ = Shorts::where_faster(rows_, simd::longest_block, job); }
  const Shorts& shorts() const { return shorts_; }

  /// out(q, g) for the given sets, from the products of the queries' rows with `right`, which has a
  /// column for each gallery row: rows() itself, or the products of some frames with it.
  void compare(const Padded<float>& queries, const Index* starts, simd::Right<float> right,
               SetRange sets, Measure measure, Matrix& out, CompareScratch& scratch) const;
  /// The same energies from shorts(), for rounded rows.
  void compare(const Padded<std::int32_t>& queries, const Index* starts, SetRange sets, Matrix& out,
               CompareScratch& scratch) const;
  /// One query's energy with one set, in float32.
  double energy(const Padded<float>& query, Index set, CompareScratch& scratch) const;
  /// Makes room, so that comparing a query of that rank with a chunk allocates nothing.
  void reserve(Index query_rank, Measure measure, CompareScratch& scratch) const;
  /// Adds to out[g] the values of set g's rows. `values` begins at the range's first panel.
  void add_by_set(const float* values, SetRange sets, double* out) const {
    for (Index set = sets.first; set < sets.end; ++set) out[set] += sum_of(values, sets, set);
  }

 private:
  template <class Fill>
  void pack(Index dimensions, const Job& job, const Fill& fill);
  void find_chunks();
  float sum_of(const float* values, SetRange sets, Index set) const;
  template <class Multiply>
  void reduce_products(const Multiply& multiply, const Index* starts, SetRange sets,
                       Measure measure, Matrix& out, CompareScratch& scratch) const;
  void mean_cosines(Index first_row, Index rows, SetRange sets, double* out,
                    CompareScratch& scratch) const;

  Index m_;
  std::vector<Index> starts_;
  Packed rows_;
  Shorts shorts_;
  Vector self_similarities_;
  std::vector<SetRange> chunks_;
};

}  // namespace softspan
