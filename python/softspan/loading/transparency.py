"""What is put behind the transparent parts of a frame."""

from typing import Any

import numpy as np
from PIL import Image

from softspan.loading.pixels import Array, cast, white

_BLACK = 36 / 255  # takes in the near-blacks of icon sets and of converted print colours
_OUTLINE_SHARE = 1 / 3


def flattened(frame: Array, opaque: float | None = None) -> Array:
    """A frame (height, width, 1 to 4) as grey or RGB, on black unless that would hide it."""
    if frame.shape[2] in (2, 4):
        opaque = opaque or white(frame.dtype)
        alpha = np.ascontiguousarray(frame[..., -1])
        if alpha.min() >= opaque:
            frame = frame[..., :-1]
        elif _is_drawn_in_black(frame[..., :-1], alpha, opaque):
            frame = _on_black(frame, opaque) + (opaque - alpha[..., None])
        else:
            frame = _on_black(frame, opaque)
    return frame[..., 0] if frame.shape[2] == 1 else frame


def _on_black(frame: Array, opaque: float) -> Array:
    if frame.dtype == np.uint8:  # without a copy in floats, four times the size
        image = Image.fromarray(frame)
        return np.asarray(image.convert(image.mode.replace("A", "a")))[..., :-1]
    return cast(frame[..., :-1] * (frame[..., -1:] / np.float32(opaque)), frame.dtype)


def _is_drawn_in_black(colours: Array, alpha: Array, opaque: float) -> bool:
    """Whether much of the outline is one flat black, which a dark photograph's is not."""
    around = np.pad(alpha, 1, mode="edge")
    least_beside = np.minimum(
        np.minimum(around[:-2, 1:-1], around[2:, 1:-1]),
        np.minimum(around[1:-1, :-2], around[1:-1, 2:]),
    )
    outline = np.nonzero(alpha > least_beside)
    cover = alpha[outline].astype(np.float64)
    # Weighted by cover twice: a cut-out's faint fringe is often black under any object.
    weights = (cover - least_beside[outline]) * cover
    levels = colours[outline].max(axis=1)
    # A sensor's readings may fill only the low end of 16 bits.
    dark = levels <= (_BLACK * opaque if opaque <= 255 else 0)
    shades = np.unique(levels[dark], return_inverse=True)[1]
    return bool(dark.any()) and bool(
        np.bincount(shades, weights[dark]).max() > _OUTLINE_SHARE * weights.sum()
    )


def alpha_scale(alpha: Array, dtype: np.dtype[Any]) -> float:
    """Other types than uint8 and uint16 have no white, so the values tell which scale is in use."""
    if dtype.kind == "u":
        return white(dtype)
    peak = float(alpha.max())
    return next((scale for scale in (1, 255, 65535) if peak < 2 * scale), peak)
