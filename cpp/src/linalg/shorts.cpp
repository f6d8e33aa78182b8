#include "linalg/shorts.hpp"

#include "linalg/products.hpp"
#include "support/routes.hpp"

namespace softspan {

Shorts Shorts::where_faster(const Packed& vectors, Index block, const Job& job) {
  const bool pays = simd::processor().shorts_pay && vectors.depth() >= cost::short_depth &&
                    vectors.count() * vectors.depth() >= cost::short_values;
  if (vectors.count() == 0 || !takes(pays, Route::short_products, Route::float_products)) return {};
  Shorts made(vectors.count(), vectors.depth(), block);
  job.for_each(vectors.panels(), cost::reading * real(Packed::lanes * vectors.depth()),
               [&](Index panel, int, const Job&) { made.set(panel, vectors, panel); });
  return made;
}

void Shorts::multiply(const Padded<std::int32_t>& a, Padded<float>& out, const Job& job,
                      bool lower) const {
  const auto part = [&](Index first, Index count, Index depth) {
    multiply_to(depth, a.left(), a.rows(), first,
                std::min(count * Packed::lanes, out.cols() - first * Packed::lanes),
                {out.row(0) + first * Packed::lanes, out.stride()});
  };
  if (lower) return share_lower_panels(a.rows(), depth_, panels_.rows(), job, part);
  share_panels(a.rows(), a.cols(), panels_.rows(), job,
               [&](Index first, Index count, int) { part(first, count, depth_); });
}

}  // namespace softspan
