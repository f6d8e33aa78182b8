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
    query_m : int or "auto"
        MSM, gMSM, GDA: m for a query's own basis. "auto": m, unless that is "auto" and validation
        prefers 1.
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
        ``exp(-gamma |x - y|^2)`` or ``(gamma x.y + 1)^degree``.
    gamma : float, optional
        Default: from the spread of the training frames.
    degree : int
        Of the "poly" kernel.
    n_landmarks : int
        Training frames that span the kernel's feature space, at most.
    random_state : int
        Seeds the choice of landmarks.
    features : ImageFeatures or Network, optional
        Turns images into vectors, and is saved with the model.
    n_jobs : int, optional
        Threads. Default: the BLAS limit in force.
    """

    method = "msm"


class GMSM(SubspaceClassifier):
    """Generalised MSM: every basis vector counts, by its weight min(lambda / lambda_m, 1).

    Parameters that are not listed here are as for `MSM`.

    Parameters
    ----------
    weighting : "eigenvalue" or "singular"
        What lambda is.
    """

    method = "gmsm"


class CMSM(SubspaceClassifier):
    """Constrained MSM: MSM after projecting onto the differences between the class subspaces.

    Parameters that are not listed here are as for `MSM`.

    Parameters
    ----------
    tau : float or "auto"
        Directions of eigenvalue from this up are cut. "auto": 0.9999, unless the class subspaces
        fill the space, where that cut would leave little or nothing.
    mono : bool
        Learn the projection from one pooled set a class.
    whiten : bool or "auto"
        Weaken the directions that the classes share, instead of cutting them. "auto": where the
        class subspaces fill the space, if tau is "auto".
    match_m : int or "auto"
        m in the learned space. "auto": m, unless that is "auto" and validation prefers fewer.
    """

    method = "cmsm"


class GCMSM(SubspaceClassifier):
    """Generalised constrained MSM: Kobayashi's Algorithms 1 and 2.

    Parameters that are not listed here are as for `MSM`.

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
    whiten : bool or "auto"
        Weaken the directions that the classes share, instead of cutting them. "auto": where the
        class subspaces fill the space, if m and tau are at their defaults.
    match_m : int or "auto"
        m in the learned space. "auto": m, unless that is "auto" and validation prefers fewer.
    class_vectors : int or "auto"
        A class with more basis vectors is learned from about this many, though all of its sets are
        matched. 0 is no limit. "auto": 512, or 256 with a kernel, where m is "auto" and there are
        over 128 features.
    """

    method = "gcmsm"


class OSM(SubspaceClassifier):
    """Orthogonal subspace method: MSM after a whitening that makes the classes nearly orthogonal.

    Parameters that are not listed here are as for `MSM`.

    Parameters
    ----------
    whitening : "correlation", "projector" or "auto"
        Whiten the sum of the classes' correlation matrices, or of their projectors. "auto": the
        projectors only where some of a set's first m directions are noise.
    regularization : float
        This times the mean eigenvalue is added to each. 0 is the textbook's.
    match_m : int or "auto"
        m in the learned space. "auto": m, unless that is "auto" and validation prefers fewer.
    """

    method = "osm"


class DCC(SubspaceClassifier):
    """Discriminant canonical correlations: the mean canonical cosine after a learned transform.

    Parameters that are not listed here are as for `MSM`.

    Parameters
    ----------
    m : int or "auto"
        "auto": a quarter of the median set's rank, up to 10, or 1 where that suits short sets.
    n_components : int
        Dimensions kept before learning.
    n_iterations : int
        Rounds of aligning the subspaces and solving for the transform.
    regularization : float
        This times the within-class scatter's mean eigenvalue is added to each.
    """

    method = "dcc"


class GDA(SubspaceClassifier):
    """Grassmann discriminant analysis: kernel LDA on the projection kernel, then the nearest set.

    Parameters that are not listed here are as for `MSM`.

    Parameters
    ----------
    weighting : "binary", "eigenvalue" or "singular"
        The last two give the kernel soft weights.
    regularization : float
        This times the total scatter's mean eigenvalue is added to the within-class scatter.
    """

    method = "gda"
