"""Folders of images, videos and arrays as labelled sets. docs/loading.md gives the rules."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from softspan.loading.classes import find_labelled_sets
from softspan.loading.describing import Describer, Features
from softspan.loading.layout import find_one_set
from softspan.loading.pixels import Array
from softspan.loading.reader import read_sets
from softspan.loading.workers import Progress

__all__ = ["load_folder", "load_set"]


def load_folder(
    path: str | os.PathLike[str],
    features: "Features | None" = None,
    *,
    masks: bool = False,
    teaching: bool = True,
    step: int = 1,
    shape: tuple[int, ...] | None = None,
    skip_unreadable: bool = False,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> tuple[list[Array], NDArray[np.str_]]:
    """Read `path/class/set/frames`, `path/class/frames` or `path/class/video`.

    Parameters
    ----------
    path : the folder that holds one folder for each class.
    features : turns each frame into its vector as it is decoded. Without it the frames are images
        of one shape and type: as stored if they are small and alike, else 64 x 64. With a
        network's patches, a set is a few evenly spread frames however long it is.
    masks : black out each frame's background with its mask, which must then exist.
    teaching : give the rows that `fit` would take from the pictures: with quarter turns if the
        features ask for them, and for patches only a few frames that differ.
    step : keep every `step`-th frame of each set.
    shape : (height, width[, 1 or 3]) for the images, such as a model's `frame_shape_`.
    skip_unreadable : leave out files that cannot be read, with a warning, instead of raising.
    n_jobs : threads, by default one for each processor; or workers of joblib's configured backend.
    progress : called with the stage and the share of it that is done.

    Returns
    -------
    sets : arrays with one frame in each row, in natural order.
    labels : the name of each set's class folder.
    """
    found = find_labelled_sets(Path(path).expanduser())
    sets = read_sets(
        found,
        None if features is None else Describer(features, teaching),
        masks=masks,
        step=step,
        shape=shape,
        skip_unreadable=skip_unreadable,
        n_jobs=n_jobs,
        progress=progress,
    )
    return [one.frames for one in sets], np.array([one.files.label for one in sets])


def load_set(
    path: str | os.PathLike[str],
    features: "Features | None" = None,
    *,
    masks: bool = False,
    teaching: bool = False,
    step: int = 1,
    shape: tuple[int, ...] | None = None,
    skip_unreadable: bool = False,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Array:
    """Read a folder of frames, a video, an image or a .npy file as one set; see `load_folder`."""
    found = [find_one_set(Path(path).expanduser())]
    return read_sets(
        found,
        None if features is None else Describer(features, teaching),
        masks=masks,
        step=step,
        shape=shape,
        skip_unreadable=skip_unreadable,
        n_jobs=n_jobs,
        progress=progress,
    )[0].frames
