"""From the files of sets to their arrays."""

from collections.abc import Callable, Sequence
from itertools import chain
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from softspan._threads import thread_count
from softspan.loading import pixels
from softspan.loading.companions import Source, refuse_depth_among_frames
from softspan.loading.jobs import Job, Progress, run_jobs
from softspan.loading.layout import SetFiles, with_companions
from softspan.loading.media import MediaFile, Request, UnreadableFileError
from softspan.loading.pixels import Array
from softspan.loading.sizing import choose_size
from softspan.loading.unreadable import UnreadableFilesError, ask_readable, warn
from softspan.loading.video import VideoFile

if TYPE_CHECKING:
    from softspan import ImageFeatures

_OVERSAMPLING = 3  # decoders shrink coarsely, so they stop at this multiple of the final side
_FILES_IN_A_JOB = 16
_VIDEO_THREADS = 4  # at most: each holds decoded frames


class LoadedSet(NamedTuple):
    files: SetFiles
    frames: Array
    times: list[float] | None  # of a video's frames, in seconds
    sketches: Array | None  # of images, on request: a few grey pixels of each frame


def holds_vectors(found: Sequence[SetFiles]) -> bool:
    """Whether the sets are plain vectors, as opposed to images."""
    files, faults = {}, []
    for file in (source.file for one in found for source in one.sources):
        try:
            files[file.holds_vectors()] = file
        except UnreadableFileError as error:
            faults.append(str(error))
    if not files:
        raise UnreadableFilesError(faults, can_be_skipped=False)
    if len(files) > 1:
        raise ValueError(
            f"{files[True].path}: holds vectors, which cannot be compared with the images of "
            f"{files[False].path}"
        )
    return True in files


def read_sets(
    found: Sequence[SetFiles],
    features: "ImageFeatures | None" = None,
    *,
    masks: bool = False,
    step: int = 1,
    shape: tuple[int, ...] | None = None,
    skip_unreadable: bool = False,
    sketches: bool = False,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> list[LoadedSet]:
    """Decode the sets, less any that is skipped whole; `load_folder` explains the parameters."""
    _check_options(features, step, shape)
    depth = features is not None and features.kind == "depth"
    chosen = [_choose_files(one, masks, depth) for one in found]
    files = [source.file for sources in chosen for source in sources]
    threads = thread_count(-1 if n_jobs is None else n_jobs)
    vectors = holds_vectors(found)
    if vectors:
        reduce, side = _same_length(files, features), 0
    elif features is not None:
        reduce, side = (lambda frame: features.extract(frame[None])[0]), features.side
    else:
        size = (shape[0], shape[1]) if shape else choose_size(files, step)
        reduce, side = (lambda frame: pixels.resized(frame, size)), max(size)

    videos = sum(isinstance(file, VideoFile) for file in files)
    video_threads = min(max(threads // max(videos, 1), 1), _VIDEO_THREADS)
    request = Request(step, _OVERSAMPLING * side, video_threads)
    batch = min(_FILES_IN_A_JOB, max(len(files) // (8 * threads), 1))
    sketch = pixels.sketch if sketches and not vectors else None
    jobs = [
        [Job(files, request, reduce, sketch) for files in _batches(sources, batch, step)]
        for sources in chosen
    ]
    run_jobs(list(chain.from_iterable(jobs)), threads, progress)
    _report(found, jobs, skip_unreadable)

    stacks = [[stack for job in of_set for stack in job.take()] for of_set in jobs]
    if features is None and not vectors:
        _make_alike(stacks, shape)
    return [
        LoadedSet(
            one,
            _joined(parts),
            of_set[0].times if len(one.sources) == 1 else None,
            np.stack([frame for job in of_set for frame in job.sketches]) if sketch else None,
        )
        for one, parts, of_set in zip(found, stacks, jobs, strict=True)
        if parts
    ]


def _report(found: Sequence[SetFiles], jobs: list[list[Job]], skip_unreadable: bool) -> None:
    """In the caller's thread and the files' order, whatever the threads did."""
    every = list(chain.from_iterable(jobs))
    faults = list(dict.fromkeys(fault for job in every for fault in job.faults))
    any_read = any(job.stacks for job in every)
    if faults and not (skip_unreadable and any_read):
        raise UnreadableFilesError(faults, can_be_skipped=any_read)
    for fault in faults:
        warn(f"left out {fault}")
    for loss in (loss for job in every for loss in job.losses):
        warn(loss)
    read = zip(found, jobs, strict=True)
    labels = {one.label for one, of_set in read if any(job.stacks for job in of_set)}
    for one in (one for one in found if one.label not in labels):
        raise ValueError(f"{one.path}: no file of the class '{one.label}' can be read")


def _check_options(features: object, step: object, shape: tuple[int, ...] | None) -> None:
    if features is not None and not hasattr(features, "extract"):
        raise ValueError(f"features must be None or an ImageFeatures, not {features!r}")
    if not isinstance(step, Integral) or int(step) < 1:
        raise ValueError(f"step must be a positive integer, not {step!r}")
    if shape and features is not None:
        raise ValueError("give features or shape, not both")
    if shape and (len(shape) < 2 or tuple(shape[2:]) not in ((), (1,), (3,)) or min(shape) < 1):
        raise ValueError(f"shape must be (height, width) or (height, width, 1 or 3), not {shape}")


def _choose_files(found: SetFiles, masks: bool, depth: bool) -> list[Source]:
    sources = (with_companions(found) if masks else found).sources
    for source in sources:
        if masks and source.mask is None:
            raise ValueError(f"{source.file.path}: has no mask")
    chosen = [
        Source(
            source.depth if depth and source.depth else source.file, source.mask if masks else None
        )
        for source in sources
    ]
    refuse_depth_among_frames([source.file for source in chosen])
    return chosen


def _same_length(
    files: Sequence[MediaFile], features: "ImageFeatures | None"
) -> Callable[[Array], Array]:
    if features is not None:
        length, owner = features.length, "the image features give"
    else:
        length, path = next(ask_readable(files, lambda file: (len(file.first_frame()), file.path)))
        owner = f"those of {path} have"

    def check(vector: Array) -> Array:
        if len(vector) != length:
            raise ValueError(f"holds vectors of {len(vector)} values, but {owner} {length}")
        return vector if features is None else vector.astype(np.float32)

    return check


def _batches(sources: list[Source], length: int, step: int) -> list[list[Source]]:
    files = (source.file for source in sources)
    if step > 1 and not any(ask_readable(files, lambda file: file.is_sequence())):
        sources = sources[::step]
    return [sources[i : i + length] for i in range(0, len(sources), length)]


def _make_alike(stacks: list[list[Array]], shape: tuple[int, ...] | None) -> None:
    dtype = pixels.common_type(chain.from_iterable(stacks))
    colour = 3 in shape[2:] if shape else any(map(pixels.has_colour, chain.from_iterable(stacks)))
    for parts in stacks:
        parts[:] = [pixels.converted(part, dtype, colour) for part in parts]
        if shape and 1 in shape[2:]:
            parts[:] = [part[..., None] for part in parts]


def _joined(parts: list[Array]) -> Array:
    frames = parts[0] if len(parts) == 1 else np.concatenate(parts)
    parts.clear()  # freed set by set
    return frames
