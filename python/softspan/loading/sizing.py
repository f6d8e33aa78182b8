"""The sizes of files, and that at which frames are kept when no features are asked for."""

from collections import Counter
from collections.abc import Sequence

from softspan.loading.media import MediaFile
from softspan.loading.pixels import Size
from softspan.loading.unreadable import ask_readable
from softspan.loading.video import VideoFile

SMALL_PIXELS = 128 * 128
WORKING_SIZE = (64, 64)
# Past this many frames of video (120 MB at the working size) a quarter of that size is kept.
LONG_VIDEO_FRAMES = 10_000
LONG_VIDEO_SIZE = (32, 32)
_FILES_ASKED = 101


def _sizes(files: Sequence[MediaFile]) -> Counter[Size | None]:
    asked = min(len(files), _FILES_ASKED)
    sample = (files[i * len(files) // asked] for i in range(asked))
    return Counter(ask_readable(sample, lambda file: file.header().size))


def shorter_sides(files: Sequence[MediaFile]) -> list[int]:
    """Of an even sample of the files."""
    return [min(size) for size in _sizes(files).elements() if size]


def choose_size(files: Sequence[MediaFile], step: int) -> Size:
    """The size of most files if it is small, else a fixed one, on which two folders will agree."""
    sizes = _sizes(files)
    size, votes = sizes.most_common(1)[0] if sizes else (None, 0)
    if size is None or 2 * votes <= sizes.total() or size[0] * size[1] > SMALL_PIXELS:
        size = WORKING_SIZE
    videos = (file for file in files if isinstance(file, VideoFile))
    filmed = sum(ask_readable(videos, lambda video: video.header().frames)) // step
    if filmed > LONG_VIDEO_FRAMES and size[0] * size[1] > LONG_VIDEO_SIZE[0] * LONG_VIDEO_SIZE[1]:
        return LONG_VIDEO_SIZE
    return size
