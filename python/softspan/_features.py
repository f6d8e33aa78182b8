"""Images into vectors, by the same code that a C++ program runs."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from softspan import _core
from softspan._options import options_json
from softspan._output import SetTransformer
from softspan._sets import Layout, SetsLike, as_images, map_sets
from softspan._tables import DEFAULT_EXTRACTOR, EXTRACTORS
from softspan._threads import thread_count


class Features(SetTransformer, BaseEstimator, ABC):
    """What a classifier takes as `features=`, alone or for Auto in a list."""

    @abstractmethod
    def _in_core(self, patches: bool = False) -> _core.Features: ...

    @property
    def side(self) -> int:
        """Of the square that a frame is brought to."""
        return self._in_core().side()

    @property
    def length(self) -> int:
        """Values in the vector of one frame."""
        return self._in_core().length()

    @property
    def shape(self) -> tuple[int, ...]:
        """How to lay that vector out: (side, side) if it is itself a picture, else (length,)."""
        return tuple(self._in_core().shape().tolist())

    def extract(self, images: Any, n_jobs: int | None = 1) -> NDArray[np.float32]:
        """(frames, length), from (frames, height, width[, channels]), a list or one image."""
        return self._in_core().extract(as_images(images, "the set"), thread_count(n_jobs))

    def fit(self, X: SetsLike | None = None, y: Any = None) -> "Features":
        """Check the parameters; there is nothing to learn."""
        self._in_core().length()
        return self

    def transform(self, X: SetsLike) -> Any:
        """Sets of images as sets of vectors."""
        features = self._in_core()

        def vectors(frames: Any) -> Any:
            is_done = getattr(frames, "ndim", None) == 2
            return frames if is_done else features.extract(frames, thread_count(None))

        return self._as_asked(map_sets(vectors, X, Layout(features=features)), X)

    @property
    def _n_features_out(self) -> int:
        return self.length

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


class ImageFeatures(Features):
    """Turns grey or RGB frames of any size into vectors; see docs/features.md.

    Pass it to a classifier as `features=`, and it is saved with the model and applied to streams.
    `Pictures` declares another pixel format, such as OpenCV's BGR.

    Parameters
    ----------
    kind : "pixels", "gradients" or "depth"
    size : int, optional
        Side of the square that a frame is averaged down to. Default: the kind's own.
    turns : bool
        Teach every frame in its four quarter turns.
    """

    def __init__(
        self, kind: str = DEFAULT_EXTRACTOR, size: int | None = None, turns: bool = False
    ) -> None:
        self.kind = kind
        self.size = size
        self.turns = turns

    def _in_core(self, patches: bool = False) -> _core.Features:
        if self.kind not in (kinds := [kind for kind in EXTRACTORS if kind != "network"]):
            raise ValueError(
                f"kind must be one of {', '.join(kinds)}, not {self.kind!r}; a network is a Network"
            )
        fields = {"kind": self.kind, "size": self.size, "turns": self.turns}
        return _core.Features(options_json(features=fields), None, [])


def core_features(features: Any) -> _core.Features:
    """With a network's patches."""
    if isinstance(features, list | tuple):
        parts = list(map(core_features, features))
        return _core.Features(options_json(features={"kind": "several"}), None, parts)
    if not isinstance(features, Features):
        raise ValueError(
            f"features must be an ImageFeatures, a Network or a list of them, not {features!r}"
        )
    return features._in_core(patches=True)


def has_patches(features: Any) -> bool:
    return features is not None and core_features(features).has_patches()


def describe(
    features: Any, pictures: Any, teaching: bool = False, n_jobs: int | None = 1
) -> NDArray[np.float32]:
    """Rows that a classifier with those features takes in place of the images, patches included.

    With `teaching`, those that training would take from the set.
    """
    in_core = core_features(features)
    call = in_core.teach if teaching else in_core.extract
    return call(as_images(pictures, "the set"), thread_count(n_jobs))
