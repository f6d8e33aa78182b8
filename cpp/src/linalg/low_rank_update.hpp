// The eigenproblem of K = diag(delta) + A A^T for a tall A (n, d), without forming K or its
// eigenvectors: O(n d) memory and O(n d^2 log n) time, backward stable.
#pragma once

#include "linalg/matrix.hpp"
#include "platform/job.hpp"

namespace softspan {

struct ProjectedEigenpairs {
  Vector values;       ///< descending
  Matrix projections;  ///< row l is q_l^T A, for the unit eigenvector q_l
};

/// All n eigenpairs, null ones included. The input is finite, and K's norm within 1e-30 to 1e30.
ProjectedEigenpairs diagonal_plus_low_rank(const Vector& delta, const MatrixView& a,
                                           const Job& job = {});

/// Whether to prefer that to forming K for SymmetricEigen.
bool low_rank_pays(Index n, Index d);

}  // namespace softspan
