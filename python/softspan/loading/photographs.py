"""Telling a colour photograph from a mask, by what it shows."""

import numpy as np

from softspan.loading.media import MediaFile
from softspan.loading.pixels import Array
from softspan.loading.unreadable import ask_readable

_DECODED_SIDE, _SAMPLED_SIDE = 256, 64
_LEAST_CHROMA, _LEAST_COLOURED_SHARE = 12, 0.02
_LEAST_FLAT_SHARE = 0.25
_GROUND_TOLERANCE = 24
_MOST_SHADING = 0.12  # of the contrast with the ground: the ripple that JPEG adds to flat paint


def is_photograph(file: MediaFile) -> bool:
    """Whether it has shaded colours. A mask is grey, or is painted in flat ones."""
    frame = next(ask_readable([file], _frame_unless_grey), None)
    if frame is None or frame.ndim < 3 or frame.shape[1] < 2:
        return False
    stride = max(min(frame.shape[:2]) // _SAMPLED_SIDE, 1)
    sample = np.nan_to_num(frame[::stride, ::stride].astype(np.float32))
    sample *= 255 / max(float(sample.max()), 1e-9)
    is_flat = (sample[:, 1:] == sample[:, :-1]).all(axis=2)
    is_coloured = np.ptp(sample[:, 1:], axis=2) > _LEAST_CHROMA
    if is_coloured.mean() < _LEAST_COLOURED_SHARE or is_flat[is_coloured].mean() > 0.5:
        return False
    return bool(is_flat.mean() < _LEAST_FLAT_SHARE) or _is_shaded(sample[:, 1:], is_flat)


def _frame_unless_grey(file: MediaFile) -> Array | None:
    return None if file.header().is_grey else file.first_frame(_DECODED_SIDE)


def _is_shaded(sample: Array, is_flat: Array) -> bool:
    """Whether what stands on a flat ground varies in brightness, away from its edge."""
    from scipy.ndimage import binary_erosion

    ground = np.median(sample[is_flat], axis=0)
    contrast = np.abs(sample - ground).max(axis=2)
    inside = binary_erosion(contrast > _GROUND_TOLERANCE, iterations=2)
    if not inside.any():
        return False
    low, high = np.percentile(sample[inside] @ [0.299, 0.587, 0.114], [20, 80])
    return bool(high - low > _MOST_SHADING * np.median(contrast[inside]))
