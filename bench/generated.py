"""Generated sets for tests and benchmarks."""

import numpy as np
from numpy.typing import NDArray


def make_sets(
    classes: int,
    sets: int,
    frames: int,
    features: int,
    seed: int = 0,
    noise: float = 0.3,
) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """(classes * sets, frames, features) and labels, with the classes taking turns.

    Like images, frames share a large mean and have a slowly decaying spectrum. Each class has its
    own directions, and each set its own variation of them.
    """
    rng = np.random.default_rng(seed)
    rank = max(1, min(12, features // 4))
    strengths = 3 / np.arange(1, rank + 1, dtype=np.float32) ** 0.7
    common = rng.standard_normal(features, np.float32)
    means = 2 * common + rng.standard_normal((classes, features), np.float32)
    axes = rng.standard_normal((classes, rank, features), np.float32)
    labels = np.arange(classes * sets) % classes
    data = rng.standard_normal((len(labels), frames, features), np.float32)
    for frames_of_set, label in zip(data, labels, strict=True):
        own = axes[label] + 0.5 * rng.standard_normal((rank, features), np.float32)
        frames_of_set *= noise
        frames_of_set += (
            means[label] + rng.standard_normal((frames, rank), np.float32) * strengths / 3 @ own
        )
    return data, labels
