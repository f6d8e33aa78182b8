// DCC: discriminant analysis of canonical correlations (Kim, Kittler and Cipolla, TPAMI 2007).
// Finds the T that maximises tr(T^T S_b T) / tr(T^T S_w T), for the scatters of the differences
// between pairs of bases, each pair aligned by its SVD under the last T. Sets then match by their
// mean canonical cosine. Needs two classes; with one set in each, T stays I.
#include "linalg/small_svds.hpp"
#include "methods/gmsm.hpp"
#include "methods/validation.hpp"

namespace softspan {
namespace {

// Mixes each set's m rows so that their images under T are orthonormal.
void renormalise(Matrix& bases, Matrix& images, Index m) {
  for (Index row = 0; row < bases.rows(); ++row) {
    for (Index earlier = row / m * m; earlier < row; ++earlier) {
      const double overlap = images.row(row).dot(images.row(earlier));
      images.row(row) -= overlap * images.row(earlier);
      bases.row(row) -= overlap * bases.row(earlier);
    }
    const double norm = images.row(row).norm();
    images.row(row) *= norm > 1e-9 ? 1 / norm : 0;
    bases.row(row) *= norm > 1e-9 ? 1 / norm : 0;
  }
}

struct Scatters {
  Matrix within;
  Matrix between;
};

// A pair's aligned differences have scatter P_i^T P_i + P_j^T P_j - P_i^T R P_j - (that)^T, where R
// is the polar factor of the product of their images. Sets come sorted by class.
Scatters aligned_scatters(const Matrix& bases, const Matrix& images,
                          const std::vector<Index>& class_start,
                          const std::vector<Index>& class_size, Index m, const Job& job) {
  const Index sets = length(class_start);
  Matrix within(bases.rows(), bases.cols());  // the scatter is X + X^T for X = bases^T within
  Matrix between = within;
  const Index step = std::max<Index>(1, 48 / m);
  const double work = real(sets * m * m * (2 * bases.cols() + 100 * m));
  job.for_ranges(sets, step, work, [&](Index done, Index count, int) {
    const Index first = sets - done - count;  // the longest rows go first
    const Index width = (first + count) * m;
    const Matrix products =
        row_products(images.middleRows(first * m, count * m), images.topRows(width));
    Matrix rotations = Matrix::Zero(count * m, width);
    for (Index i = 0; i < count; ++i) {
      const Index earlier = (first + i) * m;
      polar_factors(products.block(i * m, 0, m, earlier), rotations.block(i * m, 0, m, earlier));
    }
    for (Index set = first; set < first + count; ++set) {
      auto others =
          rotations.block((set - first) * m, class_start[set] * m, m, (set - class_start[set]) * m);
      within.middleRows(set * m, m) =
          bases.middleRows(set * m, m) * (real(class_size[set] - 1) / 2) -
          product(others, bases.middleRows(class_start[set] * m, others.cols()));
      others.setZero();
      between.middleRows(set * m, m) =
          bases.middleRows(set * m, m) * (real(sets - class_size[set]) / 2);
    }
    between.middleRows(first * m, count * m) -= product(rotations, bases.topRows(width));
  });
  const auto symmetric = [&](const Matrix& half) {
    const Matrix x = column_products(bases, half, job);
    return Matrix(x + x.transpose());
  };
  return {symmetric(within), symmetric(between)};
}

// The eigenvectors of S_w^-1 S_b, at unit length.
Matrix discriminant_rows(Scatters scatters, double ridge, const Job& job) {
  const Index order = scatters.within.rows();
  const double level =
      std::max(ridge * scatters.within.trace(), 1e-9 * (1 + scatters.between.trace()));
  scatters.within.diagonal().array() += level / real(order);
  const Matrix whitener = Cholesky(scatters.within, 0).whitener();
  Matrix whitened = row_products(product(whitener, scatters.between), whitener);
  whitened.diagonal().array() += 1;  // the same vectors, and none is null
  const Matrix vectors = leading_eigenpairs(whitened, order, 0, job).vectors;
  return product(vectors, whitener).rowwise().normalized();
}

Trained train_dcc(const Training& training) {
  Subspaces sets(training, Reads::all, Measure::cosines);
  const Job& job = training.job;
  const Index count = length(sets.factors);
  choose_matching(sets, sets.factors);  // before learning, which depends on m
  const Weights weights{Weighting::binary, (training.chosen.m = training.options.match_m).value()};
  Index m = 1;
  for (const auto& factor : sets.factors)
    m = std::max(m, weights_of_factor(*factor, weights).size());

  Matrix stacked = Matrix::Zero(count * m, sets.dimensions);  // a lower rank leaves zero rows
  std::vector<Index> class_start;
  std::vector<Index> class_size;
  for (const std::vector<Index>& members : training.classes.members) {
    const Index start = length(class_start);
    for (const Index set : members) {
      const Matrix basis = basis_of_factor(*sets.factors[set], weights);
      stacked.middleRows(length(class_start) * m, basis.rows()) = basis;
      class_start.push_back(start);
      class_size.push_back(length(members));
    }
  }
  job.stage("aligning subspaces");
  const Matrix reduction =
      principal_axes(stacked, training.options.n_components.value(), 1e-10, job).vectors;
  const int iterations = count > training.classes.count() ? training.options.n_iterations : 0;

  const Matrix reduced = row_products(stacked, reduction, job);
  Matrix transform = Matrix::Identity(reduction.rows(), reduction.rows());
  for (int iteration = 0; iteration < iterations; ++iteration) {
    Matrix bases = reduced;
    Matrix images = row_products(bases, transform, job);
    renormalise(bases, images, m);
    transform = discriminant_rows(aligned_scatters(bases, images, class_start, class_size, m, job),
                                  training.options.regularization.value(), job);
  }
  return gmsm(training, sets.view(product(transform, reduction, job)));
}

Trained read_dcc(const Saved& saved) {
  return gmsm(saved, read_view(saved, true, Measure::cosines));
}

}  // namespace

MethodRow dcc_row() {
  MethodRow row{
      "dcc", train_dcc, read_dcc,
      subspace_parameters({"n_components", "n_iterations", "regularization", "normalize"})};
  row.defaults.n_components = 150;
  row.defaults.regularization = 1;
  return row;
}

}  // namespace softspan
