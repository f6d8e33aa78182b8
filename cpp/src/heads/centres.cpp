#include "heads/centres.hpp"

#include "linalg/dense.hpp"
#include "linalg/products.hpp"

namespace softspan {
namespace {

constexpr double tiny = 1e-12;
constexpr double handicap_ridge = 0.05;  // so that nearly equal classes get none

class LinearHead final : public Head {
 public:
  LinearHead(const MatrixOf<float>& weights, RowVector bias)
      : weights_(weights), bias_(std::move(bias)) {}
  void score(Scores& scores) const override {
    scores.operand.assign(scores.evidence);
    multiply(scores.operand, weights_, scores.products);
    scores.classes = scores.products.view().cast<double>().rowwise() + bias_;
  }
  void write(ArchiveWriter& archive) const override {
    archive.add_vectors("head.weights", weights_);
    archive.add("head.bias", bias_);
  }

 private:
  Packed weights_;
  RowVector bias_;
};

}  // namespace

Centres::Centres(const MatrixOf<float>& features, const Classes& classes, std::vector<bool> unseen,
                 const Job& job)
    : features_(features),
      classes_(classes),
      unseen_(std::move(unseen)),

      origin_(RowVector::Zero(features.cols())),
      centres_(Matrix::Zero(classes.count(), features.cols())),
      scatter_(Matrix::Zero(features.cols(), features.cols())) {
  std::vector<Index> seen;
  for (Index c = 0; c < classes.count(); ++c) {
    const Index before = length(seen);
    for (const Index set : classes.members[c]) {
      if (!unseen_.empty() && unseen_[set]) continue;
      seen.push_back(set);
      centres_.row(c) += features.row(set).cast<double>();
    }
    centres_.row(c) /= real(length(seen) - before);
  }
  constexpr Index batch = 1024;
  for (Index first = 0; first < length(seen); first += batch) {
    Matrix within(std::min(batch, length(seen) - first), features.cols());
    for (Index i = 0; i < within.rows(); ++i) {
      const Index set = seen[first + i];
      within.row(i) = features.row(set).cast<double>() - centres_.row(classes.of_set[set]);
    }
    add_scatter(within, scatter_, job);
  }
  // A lone class has nothing to be told from but nothing at all.
  for (Index c = 0; classes.count() > 1 && c < classes.count(); ++c)
    origin_ += centres_.row(c) / real(classes.count());
  centres_.rowwise() -= origin_;
}

Matrix Centres::whitener(const Vector& penalties) const {
  Matrix scatter = scatter_;
  scatter.diagonal() += penalties;
  return inverse_cholesky(std::move(scatter));
}

Matrix Centres::coefficients(const Matrix& white, const Job& job) const {
  Matrix centres = row_products(centres_, white, job);
  const Eigen::ArrayXd squares = centres.rowwise().squaredNorm().array() + tiny;
  centres.array().colwise() *= (squares * squares.mean()).rsqrt();
  return product(centres, white, job);
}

// Without a set x, whose deviation from its centre is u: the metric gains g u u^T, the set becomes
// x + a u, and centre c becomes c + b u.
Matrix Centres::held_out_scores(const Matrix& white, const std::vector<Index>& held,
                                const Job& job) const {
  const Matrix asked = features_(held, Eigen::all).cast<double>().rowwise() - origin_;
  if (!unseen_.empty()) return row_products(asked, coefficients(white, job), job);
  const Matrix centres = row_products(centres_, white, job);
  const Matrix x = row_products(asked, white, job);
  Matrix u = x;
  for (Index i = 0; i < u.rows(); ++i) u.row(i) -= centres.row(classes_.of_set[held[i]]);
  const RowVector squares = centres.rowwise().squaredNorm();
  const double typical = std::sqrt(squares.mean() + tiny);
  Matrix scores = row_products(x, centres, job);
  const Matrix centre_u = row_products(u, centres, job);
  job.for_each(scores.rows(), cost::copying * real(scores.cols()), [&](Index i, int, const Job&) {
    const Index own = classes_.of_set[held[i]];
    const double step = 1 / real(classes_.members[own].size() - 1);
    const double uu = u.row(i).squaredNorm();
    const double xu = x.row(i).dot(u.row(i));
    const double g = 1 / std::max(1 / (1 + step) - uu, tiny);
    const double a = step / real(classes_.count());
    for (Index c = 0; c < scores.cols(); ++c) {
      const double b = c == own ? a - step : a;
      const double cu = centre_u(i, c);
      const double along = cu + b * uu;
      const double square = squares[c] + b * (cu + along) + g * along * along;
      scores(i, c) = (scores(i, c) + a * cu + (xu + a * uu) * (b + g * along)) /
                     std::sqrt(std::max(square, 0.0) + tiny) / typical;
    }
  });
  return scores;
}

// Regresses each set's margin on log(its class's sets / its rival's), with the classes counting
// alike.
HeldOutFit judge(const Matrix& scores, const std::vector<Index>& truth, const RowVector& counts) {
  const RowVector sizes = counts.array().log();
  Eigen::ArrayXd margins(scores.rows());
  Eigen::ArrayXd leads(scores.rows());
  const Eigen::ArrayXd weights = counts(truth).transpose().cwiseInverse();
  for (Index i = 0, rival = 0; i < scores.rows(); ++i) {
    RowVector others = scores.row(i);
    others[truth[i]] = std::numeric_limits<double>::lowest();
    margins[i] = scores(i, truth[i]) - others.maxCoeff(&rival);
    leads[i] = sizes[truth[i]] - sizes[rival];
  }
  leads -= (weights * leads).sum() / weights.sum();
  const double slope =
      (weights * leads * margins).sum() / (weights * (leads.square() + handicap_ridge)).sum();
  HeldOutFit fit{std::max(slope, 0.0) * sizes,
                 Eigen::Array<bool, Eigen::Dynamic, 1>(scores.rows())};
  for (Index i = 0, best = 0; i < scores.rows(); ++i) {
    (scores.row(i) - fit.handicaps).maxCoeff(&best);
    fit.hits[i] = best == truth[i];
  }
  return fit;
}

// By bisection, on targets smoothed as if one more set had been a guess.
double sharpness_of(const Matrix& scores, const std::vector<Index>& truth,
                    const RowVector& counts) {
  double target = scores.mean();
  for (Index i = 0; i < scores.rows(); ++i) target += scores(i, truth[i]);
  target *= real(scores.rows()) / real(scores.rows() + 1);
  double low = 0.1;
  double high = 1000;
  Eigen::Array<float, 1, Eigen::Dynamic> odds;
  for (int halvings = 0; halvings < 12; ++halvings) {
    const double middle = std::sqrt(low * high);
    double expected = 0;
    for (const auto row : scores.rowwise()) {
      odds = (middle * (row.array() - row.maxCoeff())).max(-60.0).cast<float>().exp() *
             counts.array().cast<float>();
      expected += row.dot(odds.matrix().cast<double>()) / odds.sum();
    }
    (expected < target ? low : high) = middle;
  }
  return std::sqrt(low * high);
}

std::unique_ptr<const Head> linear_head(const MatrixOf<float>& weights, RowVector bias) {
  return std::make_unique<LinearHead>(weights, std::move(bias));
}

std::unique_ptr<const Head> read_linear_head(const ArchiveReader& archive, Index classes,
                                             Index values) {
  return linear_head(archive.matrix<float>("head.weights", classes, values),
                     archive.matrix<double>("head.bias", 1, classes));
}

}  // namespace softspan
