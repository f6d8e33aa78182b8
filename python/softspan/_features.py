"""Images into vectors, by the same code that a C++ program runs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from softspan import _core
from softspan._options import options_json
from softspan._output import SetTransformer
from softspan._sets import Layout, SetsLike, image_features, map_sets
from softspan._tables import DEFAULT_EXTRACTOR
from softspan._threads import thread_count


class ImageFeatures(SetTransformer, BaseEstimator):
    """Turns grey or RGB frames of any size into vectors; see docs/features.md.

    Pass it to a classifier as `features=`, and it is saved with the model and applied to streams.
    For OpenCV's BGR frames pass the view `frame[..., ::-1]`, which copies nothing.

    Parameters
    ----------
    kind : "pixels", "gradients" or "depth"
    size : int, optional
        Side of the square that a frame is averaged down to. Default: the kind's own.
    """

    def __init__(self, kind: str = DEFAULT_EXTRACTOR, size: int | None = None) -> None:
        self.kind = kind
        self.size = size

    @property
    def side(self) -> int:
        """`size`, or the kind's default."""
        return _core.feature_sizes(self._options())[0]

    @property
    def length(self) -> int:
        """Values in the vector of one frame."""
        return _core.feature_sizes(self._options())[1]

    @property
    def shape(self) -> tuple[int, ...]:
        """How to lay that vector out: (side, side) if it is itself a picture, else (length,)."""
        return tuple(_core.feature_sizes(self._options())[2].tolist())

    def extract(self, images: Any, n_jobs: int | None = 1) -> NDArray[np.float32]:
        """(frames, length), from (frames, height, width[, channels]), a list or one image."""
        return image_features(images, self._options(), thread_count(n_jobs), "the set")

    def fit(self, X: SetsLike | None = None, y: Any = None) -> "ImageFeatures":
        """Check the parameters; there is nothing to learn."""
        _core.feature_sizes(self._options())
        return self

    def transform(self, X: SetsLike) -> Any:
        """Sets of images as sets of vectors."""
        sets = map_sets(
            lambda frames: frames if frames.ndim == 2 else self.extract(frames, None),
            X,
            Layout(features=self._options()),
        )
        return self._as_asked(sets, X)

    @property
    def _n_features_out(self) -> int:
        return self.length

    def _options(self) -> str:
        return options_json(features={"kind": self.kind, "size": self.size})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags
