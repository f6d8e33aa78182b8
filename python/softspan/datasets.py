"""Benchmark data sets, read from a local copy, and sets of scikit-learn's digits."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from softspan._text import natural_key
from softspan.loading.classes import find_labelled_sets
from softspan.loading.layout import SetFiles, find_sets
from softspan.loading.listing import list_folder
from softspan.loading.pixels import Array
from softspan.loading.reader import read_sets

if TYPE_CHECKING:
    from softspan import ImageFeatures

__all__ = ["Objects", "digit_sets", "load_eth80", "load_rgbd", "rgbd_trials"]

_ETH80_VIEW = re.compile(r"(?P<object>(?P<label>[a-z]+)\d+)-\d{3}-\d{3}")
_RGBD_TRIAL = re.compile(r"\**\s*trial\s+\d+\s*\**", re.IGNORECASE)
_RGBD_OBJECT = re.compile(r"[a-z_]+_\d+")


class Objects(NamedTuple):
    """One set for each object, with its category and its own name."""

    sets: list[Array]
    labels: NDArray[np.str_]
    names: NDArray[np.str_]


def digit_sets(frames: int = 10, random_state: int = 0) -> tuple[Array, NDArray[np.int64]]:
    """scikit-learn's 1,797 handwritten digits, dealt at random into sets that show one digit each.

    Returns uint8 images of shape (sets, frames, 8, 8), and each set's digit. No image is in two
    sets, but one writer's may be.
    """
    from sklearn.datasets import load_digits

    digits = load_digits()
    fewest = np.bincount(digits.target).min()
    if not 1 <= frames <= fewest:
        raise ValueError(f"frames must be from 1 to {fewest}, not {frames}")
    random = np.random.default_rng(random_state)
    dealt = []
    for digit in digits.target_names:
        shuffled = random.permutation(np.flatnonzero(digits.target == digit))
        dealt.append(shuffled[: len(shuffled) // frames * frames].reshape(-1, frames))
    members = np.concatenate(dealt)
    return np.rint(digits.images[members] * 255 / 16).astype(np.uint8), digits.target[members[:, 0]]


def load_eth80(
    path: str | os.PathLike[str],
    features: "ImageFeatures | None" = None,
    *,
    masks: bool = True,
    n_jobs: int | None = None,
) -> Objects:
    """ETH-80, laid out as `apple1/apple1-000-000.png` or as `1/1/apple1-000-000.png`.

    Categories and objects are named by the files. The other parameters are `load_folder`'s.
    """
    named = []
    for found in find_sets(Path(path).expanduser(), any_depth=True):
        first = found.sources[0].file.path
        view = _ETH80_VIEW.fullmatch(first.stem)
        if view is None:
            raise ValueError(f"{first}: is not named like a view of ETH-80 (apple1-000-000.png)")
        named.append((view["object"], view["label"], found))
    named.sort(key=lambda item: natural_key(item[0]))
    names, labels, objects = zip(*named, strict=True)
    sets = read_sets(objects, features, masks=masks, n_jobs=n_jobs)
    return Objects([one.frames for one in sets], np.array(labels), np.array(names))


def load_rgbd(
    path: str | os.PathLike[str],
    features: "ImageFeatures | None" = None,
    *,
    depth: bool | None = None,
    masks: bool = True,
    step: int = 1,
    n_jobs: int | None = None,
) -> Objects:
    """The RGB-D Object Dataset, laid out as `apple/apple_1/apple_1_1_1_crop.png`.

    `depth` chooses the depth maps over the colour frames; by default it follows the features. A
    frame that lacks the depth map or mask asked for is left out. The other parameters are
    `load_folder`'s.
    """
    root = Path(path).expanduser()
    if root / "rgbd-dataset" in list_folder(root)[1]:
        root /= "rgbd-dataset"
    if depth is None:
        depth = features is not None and features.kind == "depth"
    objects = find_labelled_sets(root, "usual")
    usable = [_usable_frames(found, depth, masks) for found in objects]
    sets = read_sets(usable, features, masks=masks, step=step, n_jobs=n_jobs)
    labels, names = [found.label for found in objects], [found.path.name for found in objects]
    return Objects([one.frames for one in sets], np.array(labels), np.array(names))


def _usable_frames(found: SetFiles, depth: bool, masks: bool) -> SetFiles:
    sources = []
    for source in found.sources:
        is_depth = "depth" in source.file.path.stem  # a depth map with no colour frame beside it
        file = source.file if is_depth == depth else source.depth
        if file and (source.mask or not masks):
            sources.append(replace(source, file=file, depth=None))
    if not sources:
        wanted = ("depth map" if depth else "colour frame") + (" with a mask" if masks else "")
        raise ValueError(f"{found.path}: holds no {wanted}")
    return SetFiles(found.path, sources)


def rgbd_trials(path: str | os.PathLike[str]) -> list[list[str]]:
    """The objects held out in each trial, from the data set's `testinstance_ids.txt`."""
    text = Path(path).expanduser().read_text(encoding="utf-8-sig", errors="replace")
    trials: list[list[str]] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if _RGBD_TRIAL.fullmatch(line):
            trials.append([])
        elif trials and _RGBD_OBJECT.fullmatch(line):
            trials[-1].append(line)
        elif line:
            raise ValueError(
                f"{path}, line {number}: expected '****** trial 1 ******' and then objects such "
                f"as 'apple_3', in UTF-8, but found {line[:40]!r}"
            )
    if not trials or not all(trials):
        raise ValueError(f"{path}: trial {trials.index([]) + 1 if trials else 1} lists no objects")
    return trials
