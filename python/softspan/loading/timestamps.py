"""When a player shows each frame, whatever the file's timestamps do."""

import math
from collections.abc import Sequence

_REORDERED_FRAMES = 16  # the most by which H.264 may store a frame out of turn
_BROADCAST_JUMP_SECONDS = 10


def playing_times(stamps: Sequence[float | None], interval: float, may_jump: bool) -> list[float]:
    """Seconds from the first frame, never falling. `may_jump`: the clock may also leap ahead."""
    longest_step = _BROADCAST_JUMP_SECONDS if may_jump else math.inf
    runs: list[list[float]] = []
    last = 0.0
    for stamp in stamps:
        time = last + interval if stamp is None else stamp
        goes_on = -(_REORDERED_FRAMES + 0.5) * interval < time - last < longest_step
        if not runs or not goes_on or time <= runs[-1][0]:
            runs.append([])
        runs[-1].append(time)
        last = time
    times: list[float] = []
    for run in runs:
        shift = (times[-1] + interval if times else 0) - run[0]
        # Frames leave the decoder in order, but AVI stamps them in the order of storage.
        times += (time + shift for time in sorted(run))
    return times
