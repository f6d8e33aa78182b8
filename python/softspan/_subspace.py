"""The subspace classifiers. docs/methods.md gives their equations and the rules behind defaults."""

from typing import Any

from softspan._estimator import SetClassifier
from softspan._output import SetTransformer
from softspan._sets import SetsLike, map_sets


class SubspaceClassifier(SetTransformer, SetClassifier):
    def transform(self, X: SetsLike) -> Any:
        """The frames in the space that they are matched in, X D, in the form that they came in."""
        state = self._state
        self._sets(state, X)
        return self._as_asked(map_sets(state.model.transform, X, state.layout), X)

    @property
    def _n_features_out(self) -> int:
        return self.n_dimensions_


class MSM(SubspaceClassifier):
    """Mutual subspace method: the sum of squared canonical cosines between m-dimensional subspaces.

    Parameters
    ----------
    m : int or "auto"
        Basis vectors of full weight. "auto": from 1 to 5, by the data's rank and validation.
    normalize : bool or "auto"
        Rank training sets by their similarity over the root of each one's own. "auto": on where m
        is "auto" and validation gains by it.
    standardize : "none", "center", "scale" or "auto"
        Take the mean frame off every frame; "scale" also divides each column by its spread.
        "auto": as for `normalize`.
    n_neighbors : int
        Training sets that vote.
    probability : bool
        Fit `predict_proba` too, from the training sets.
    kernel : None, "rbf" or "poly"
        exp(-gamma |x - y|^2) or (gamma x.y + 1)^degree.
    gamma : float, optional
        Default: from the spread of the training frames.
    degree : int
    n_landmarks : int
        Training frames that span the kernel's feature space, at most.
    random_state : int
        Seeds the choice of landmarks.
    features : ImageFeatures, optional
    n_jobs : int, optional
        Threads. Default: the BLAS limit in force.
    """

    method = "msm"


class GMSM(SubspaceClassifier):
    """Generalised MSM: every basis vector counts, by its weight min(lambda / lambda_m, 1).

    Parameters
    ----------
    weighting : "eigenvalue" or "singular"
        What lambda is.

    The others are as for `MSM`.
    """

    method = "gmsm"


class CMSM(SubspaceClassifier):
    """Constrained MSM: MSM after projecting onto the differences between the class subspaces.

    Parameters
    ----------
    tau : float or "auto"
        Directions of eigenvalue from this up are cut. "auto": 0.9999, unless the class subspaces
        fill the space, where that cut would leave little or nothing.
    mono : bool
        Learn the projection from one pooled set a class.

    The others are as for `MSM`.
    """

    method = "cmsm"


class GCMSM(SubspaceClassifier):
    """Generalised constrained MSM: Kobayashi's Algorithms 1 and 2.

    Parameters
    ----------
    epsilon : float
        A class's vectors of squared norm up to this are cut.
    tau : float
        Directions of eigenvalue from this up are cut.
    weighting : "singular" or "eigenvalue"
        What weighs a projected set's basis vectors.
    mono : bool
        Learn the projection from one pooled set a class.

    The others are as for `MSM`.
    """

    method = "gcmsm"


class OSM(SubspaceClassifier):
    """Orthogonal subspace method: MSM after a whitening that makes the classes nearly orthogonal.

    Parameters
    ----------
    whitening : "correlation" or "projector"
        Whiten the sum of the classes' correlation matrices, or of their projectors.
    regularization : float
        This times the mean eigenvalue is added to each. 0 is the textbook's.

    The others are as for `MSM`.
    """

    method = "osm"


class DCC(SubspaceClassifier):
    """Discriminant canonical correlations: the mean canonical cosine after a learned transform.

    Parameters
    ----------
    m : int or "auto"
        "auto": a quarter of the median set's rank, up to 10, or 1 where that suits short sets.
    n_components : int
        Dimensions kept before learning.
    n_iterations : int
    regularization : float
        This times the within-class scatter's mean eigenvalue is added to each.

    The others are as for `MSM`.
    """

    method = "dcc"


class GDA(SubspaceClassifier):
    """Grassmann discriminant analysis: kernel LDA on the projection kernel, then the nearest set.

    Parameters
    ----------
    weighting : "binary", "eigenvalue" or "singular"
        The last two give the kernel soft weights.
    regularization : float
        This times the total scatter's mean eigenvalue is added to the within-class scatter.

    The others are as for `MSM`.
    """

    method = "gda"
