"""How soon a stream's label follows a change of object, on COIL-20 turning 10 degrees a frame.

    SOFTSPAN_DATA=... python bench/following.py [METHOD...]

Twelve objects are taught from every other view, and the streams see the rest. Eight are strangers.
"""

import sys
from itertools import permutations
from typing import Any

import numpy as np

import public_data
import softspan
from markdown_table import print_header, print_row

KNOWN = 12


def measure(images: np.ndarray, method: str, follow: bool) -> tuple[float, list[int]]:
    """The per cent right on a steady object, and the frames until each change is followed."""
    sets = [arc for views in images[:KNOWN] for arc in np.split(views[::2], 4)]
    model = softspan.METHODS[method]().fit(sets, np.arange(KNOWN).repeat(4))
    model.calibrate(false_accept_rate=0.05)
    clips = images[:, 1::2]

    def labels(frames: np.ndarray) -> list[Any]:
        stream = model.stream(follow=follow)
        return [stream.push(frame).label for frame in frames]

    steady = np.mean([np.equal(labels(np.r_[clips[i], clips[i]])[30:], i) for i in range(KNOWN)])
    delays = []
    for first, second in list(permutations(range(len(images)), 2))[::3]:
        # What a stream that had seen only the second object would say after five frames.
        wanted = labels(clips[second, :5])[-1]
        found = labels(np.r_[clips[first, :30], clips[second]])[29:]
        if found[0] != wanted:
            delays.append(found.index(wanted) if wanted in found else len(found))
    return 100 * steady, delays


if __name__ == "__main__":
    images = public_data.coil20_images(public_data.data_folder())
    print_header(["method", "follow", "steady", "median delay", "within 5 frames"])
    for method in sys.argv[1:] or ("auto", "gcmsm"):
        for follow in (False, True):
            steady, delays = measure(images, method, follow)
            soon = 100 * np.mean(np.less_equal(delays, 5))
            print_row([method, str(follow), steady, int(np.median(delays)), soon])
