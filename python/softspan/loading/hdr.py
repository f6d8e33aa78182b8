"""High-dynamic-range pictures (ITU-R BT.2100) in the range and colours of ordinary ones.

FFmpeg's scaler can do this too, but takes seconds to prepare for each file.
"""

from functools import cache

import numpy as np

from softspan.loading.pixels import Array, cast

PQ, HLG = 16, 18  # the transfer characteristics of ITU-T H.273
_WHITE_NITS = 203  # where HDR puts a white sheet of paper
_HLG_PEAK_NITS, _HLG_GAMMA = 1000, 1.2
_ORDINARY_GAMMA = 2.4
_KNEE = 0.75  # light above this share of white is compressed, so that highlights keep their detail
_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def to_ordinary_range(rgb: Array, transfer: int) -> Array:
    """uint16 HDR to uint8."""
    light = _light_of_codes(transfer)[rgb]
    if transfer == HLG:
        light *= (light @ _LUMINANCE)[..., None] ** (_HLG_GAMMA - 1) * _HLG_PEAK_NITS
    light = (light @ (_BT2020_TO_BT709.T / _WHITE_NITS)).clip(min=0)
    excess = (light - _KNEE).clip(min=0)
    light -= excess**2 / (excess + 1 - _KNEE)
    return cast(255 * light ** (1 / _ORDINARY_GAMMA), np.dtype(np.uint8))


@cache
def _light_of_codes(transfer: int) -> Array:
    """For PQ the light on the screen in nits; for HLG the light in the scene, up to 1."""
    code = np.linspace(0, 1, 2**16)
    if transfer == PQ:
        root = code ** (32 / 2523)
        ratio = (root - 107 / 128).clip(min=0) / (2413 / 128 - 2392 / 128 * root)
        light = 10_000 * ratio ** (8192 / 1305)
    else:
        upper = (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        light = np.where(code <= 0.5, code**2 / 3, upper)
    return np.asarray(light, np.float32)
