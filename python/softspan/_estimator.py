"""The contract that every classifier keeps."""

import json
import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from inspect import Parameter, Signature
from operator import index
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, TypeVar

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from softspan import _core
from softspan._attributes import FittedAttributes
from softspan._columns import check_names, common_names
from softspan._features import ImageFeatures
from softspan._fitted import COLUMNS, LABEL_DTYPE, Fitted
from softspan._labels import core_label, core_labels
from softspan._match import Match, Stream, as_match
from softspan._options import options_json
from softspan._sets import Array, Layout, Sets, SetsLike
from softspan._tables import PARAMETERS
from softspan._threads import thread_count, training_threads

Progress: TypeAlias = Callable[[str, float], object]
Self = TypeVar("Self", bound="SetClassifier")


METHODS: dict[str, type["SetClassifier"]] = {}


def _constructor(defaults: dict[str, Any], positional: int) -> Callable[..., None]:
    """An `__init__` that keeps its arguments untouched, as scikit-learn requires."""
    kinds = [Parameter.POSITIONAL_OR_KEYWORD] * positional + [Parameter.KEYWORD_ONLY] * len(
        defaults
    )
    own = zip(defaults.items(), kinds, strict=False)
    signature = Signature(
        [
            Parameter("self", Parameter.POSITIONAL_OR_KEYWORD),
            *(Parameter(name, kind, default=value) for (name, value), kind in own),
        ]
    )

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        given = signature.bind(self, *args, **kwargs).arguments
        for name, value in defaults.items():
            setattr(self, name, given.get(name, value))

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    return __init__


class SetClassifier(FittedAttributes, ClassifierMixin, BaseEstimator):
    """A classifier of sets.

    A set is an array with one frame a row. `X` is a list of sets of any lengths or one array
    (sets, frames, ...); each row of a 2-D array is a set of one frame. `y` has one integer or
    string for each set. A call that fails leaves a fitted model as it was.
    """

    method: ClassVar[str]
    _positional: ClassVar[int] = 1  # parameters that need no keyword
    features: ImageFeatures | None
    n_jobs: int | None

    if TYPE_CHECKING:

        def __init__(self, *args: Any, **parameters: Any) -> None: ...

    def __init_subclass__(cls, **kwargs: Any) -> None:
        """A class that names a method takes its parameters and defaults from the core's table."""
        if "method" in vars(cls) and "__init__" not in vars(cls):
            defaults = {**PARAMETERS[cls.method], "features": None, "n_jobs": None}
            cls.__init__ = _constructor(defaults, cls._positional)  # type: ignore[method-assign]
            METHODS.setdefault(cls.method, cls)
        super().__init_subclass__(**kwargs)

    def fit(
        self: Self,
        X: SetsLike,
        y: ArrayLike,
        progress: Progress | None = None,
        notes: dict[str, str] | None = None,
    ) -> Self:
        """Train. A long fit calls `progress(stage, share done)` about ten times a second."""
        parameters = self.get_params(deep=False)
        del parameters["n_jobs"]
        if parameters.get("random_state", 0) is None:
            del parameters["random_state"]
        features = None if self.features is None else options_json(features=self.features)
        if isinstance(weights := parameters.get("class_weight"), Mapping):
            parameters["class_weight"] = [[core_label(k), value] for k, value in weights.items()]
        X = list(X) if isinstance(X, Iterator) else X
        sets = Layout(features=features).many(X)
        labels, dtype = core_labels(y)
        notes = {**(notes or {}), LABEL_DTYPE: dtype}
        if columns := common_names(X):
            notes[COLUMNS] = json.dumps(columns)
        options = options_json(method=self.method, notes=notes, **parameters)
        with training_threads(self.n_jobs) as threads:
            self._fitted = Fitted(_core.Model.train(sets, labels, options, (threads, progress)))
        return self

    def partial_fit(
        self: Self,
        X: SetsLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Add sets or classes, as if fitted on all the sets at once. Drops any calibration.

        The parameters stay those of the first fit. `classes` is only for scikit-learn: new
        ones may come at any time.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, progress)
        sets = self._sets(self._state, X)
        labels, _ = core_labels(y)
        return self._update(lambda model, threads: model.enrol(sets, labels, (threads, progress)))

    def forget(self: Self, label: Any) -> Self:
        """Remove a class, as if it had never been fitted. Drops any calibration."""
        return self._update(lambda model, threads: model.forget(core_label(label), threads))

    def calibrate(
        self: Self, X: SetsLike, y: ArrayLike, false_accept_rate: float | None = 0.01
    ) -> Self:
        """Fit a threshold for strangers, and class probabilities, to held-out sets.

        A label that the model does not know marks a stranger. If there is none, classes are left
        out of the model in turn. It takes 1 / false_accept_rate - 1 such sets at least.
        With a rate of None only the probabilities are fitted, which any number of classes allows.
        """
        sets = self._sets(self._state, X)
        labels, _ = core_labels(y)
        rate = None if false_accept_rate is None else float(false_accept_rate)
        return self._update(
            lambda model, threads: model.calibrate(sets, labels, rate, threads), warn=False
        )

    def predict(self, X: SetsLike) -> Array:
        """The best label of each set, stranger or not."""
        state = self._state
        return state.classes[self._query(state, state.model.predict, X)]

    def decision_function(self, X: SetsLike) -> Array:
        """(sets, classes); for two classes, as in scikit-learn, the second less the first."""
        state = self._state
        scores = self._query(state, state.model.class_scores, X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    @property
    def predict_proba(self) -> Callable[[SetsLike], Array]:
        """`predict_proba(X)` gives (sets, classes).

        It exists for `Auto`, with `probability=True`, and once a model is calibrated.
        """
        if getattr(self, "probability", True) is False and not self._state.summary.probabilities:
            raise NotFittedError("predict_proba needs probability=True, or a call of calibrate")

        def predict_proba(X: SetsLike) -> Array:
            state = self._state
            return self._query(state, state.model.probabilities, X)

        return predict_proba

    def compare(self, first: SetsLike, second: SetsLike) -> float:
        """For verification: how alike two sets are in the learned space, of known classes or not.

        Symmetric; at most 1, and 1 for a set with itself, except for PSS's and PKSS's likelihoods.
        """
        state = self._state
        check_names([first, second], state.columns, type(self).__name__)
        sets = state.layout.numbered(first, 0), state.layout.numbered(second, 1)
        return state.model.compare(*sets, thread_count(self.n_jobs))

    def similarity(self, X: SetsLike) -> Array:
        """(sets, training sets), in training order. Higher is more alike."""
        state = self._state
        return self._query(state, state.model.similarity, X)

    def kneighbors(self, X: SetsLike, n_neighbors: int | None = None) -> tuple[Array, Array]:
        """The similarities and indices of each set's nearest training sets, best first."""
        state = self._state
        count = state.chosen.get("n_neighbors", 1) if n_neighbors is None else n_neighbors
        return state.model.neighbors(self._sets(state, X), index(count), thread_count(self.n_jobs))

    def classify(self, frames: SetsLike) -> Match:
        """The match of one set. Once calibrated, a stranger's label is None."""
        return self.top(frames, 1)[0]

    def top(self, frames: SetsLike, k: int = 5) -> list[Match]:
        """One set's best `k` classes, best first."""
        state = self._state
        check_names([frames], state.columns, type(self).__name__)
        found = state.model.top(state.layout.one(frames), index(k), thread_count(self.n_jobs))
        return [as_match(match, state.labels) for match in found]

    def stream(self, window: int = 30) -> Stream:
        """A stream whose `push(frame)` classifies the last `window` frames."""
        state = self._state
        return Stream(state.model.stream(index(window)), state.labels, state.columns)

    def save(self, path: str | PathLike[str], training_state: bool = True) -> None:
        """Replace the file whole or not at all. Without the training state it only classifies."""
        self._state.model.save(path, training_state)

    def _sets(self, state: Fitted, X: SetsLike) -> Sets:
        X = list(X) if isinstance(X, Iterator) else X
        check_names(X, state.columns, type(self).__name__)
        sets = state.layout.many(X)
        if not isinstance(sets, list) and sets.shape[1] == 1 and state.layout.frame_shape:
            given, known = math.prod(sets.shape[2:]), state.summary.features
            if given != known:  # in the words that scikit-learn's users know
                raise ValueError(
                    f"set 0: X has {given} features, but {type(self).__name__} is expecting "
                    f"{known} features as input"
                )
        return sets

    def _query(self, state: Fitted, call: Callable[[Sets, int], Array], X: SetsLike) -> Array:
        return call(self._sets(state, X), thread_count(self.n_jobs))

    def _update(
        self: Self, change: Callable[[_core.Model, int], _core.Model], warn: bool = True
    ) -> Self:
        while True:
            old = self._state
            with training_threads(self.n_jobs) as threads:
                new = Fitted(change(old.model, threads))
            if warn and old.summary.false_accept_rate and not new.summary.false_accept_rate:
                warnings.warn(
                    "the calibration no longer fits the model and was dropped: "
                    "strangers are accepted until you calibrate again",
                    stacklevel=3,
                )
            if self._fitted is old:  # else another thread changed it meanwhile: redo on top
                self._fitted = new
                return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags
