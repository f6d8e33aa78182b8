"""Telling a folder's frames from the masks and depth maps that go with them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from softspan._text import as_label
from softspan.loading.images import ImageFile
from softspan.loading.media import MediaFile

MASK_FOLDERS = {"mask", "masks", "maps"}

# "x_mask", "x.png.mask", ETH-80's "x-map", RGB-D's "x_maskcrop"; "mask_x", "mask7", "mask".
_MASK = re.compile(r"(?:[-_. ]|(?<=\d))(?:mask(?:crop)?|map)$|^mask(?:[-_. ]|(?=\d)|$)")
_DEPTH = re.compile(r"[-_. ]depth(?:crop)?$")
_NO_PART_OF_NAME = re.compile(r"(?:_crop|\.png|\.jpe?g)$")


@dataclass(frozen=True)
class Source:
    """A file of one or more frames."""

    file: MediaFile
    mask: MediaFile | None = None
    depth: MediaFile | None = None


def pair_up(files: Sequence[MediaFile], in_mask_folder: Sequence[MediaFile]) -> list[Source]:
    """The frames among one folder's files, in the same order, each with its companions."""
    named = [(_name(file.path), file) for file in files]
    names = {name for name, _ in named}
    frames: list[tuple[str, MediaFile]] = []
    depths: dict[str, MediaFile] = {}
    masks: dict[str, MediaFile] = {}
    for name, file in named:
        if _DEPTH.search(name) and _DEPTH.sub("", name) in names:
            depths[_DEPTH.sub("", name)] = file
        elif _is_mask(name, file, names):
            masks[_masked_name(name)] = file
        else:
            frames.append((_DEPTH.sub("", name), file))
    if not frames and any("mask" in part.lower() for part in _class_and_set(files)):
        return [Source(file) for file in files]  # pictures of masks
    masks |= {_masked_name(_name(file.path)): file for file in in_mask_folder}

    def mask_of(name: str) -> MediaFile | None:
        number = re.sub(r"^\D*", "", name)  # "mask_7" goes with "frame_7"
        return masks.get(name) or masks.get(number) or masks.get("")

    sources = [Source(file, mask_of(name), depths.get(name)) for name, file in frames]
    if masks and not any(source.mask for source in sources):
        raise ValueError(
            f"{next(iter(masks.values())).path}: is named or placed like a mask, but no frame has "
            "a matching name; rename it, or its folder, if it is a frame"
        )
    return sources


def _name(path: Path) -> str:
    return _NO_PART_OF_NAME.sub("", as_label(path.stem).casefold())


def _masked_name(name: str) -> str:
    return _NO_PART_OF_NAME.sub("", _MASK.sub("", name))


def _is_mask(name: str, file: MediaFile, names: set[str]) -> bool:
    if not _MASK.search(name):
        return False
    # "city_map.png" and "mask_on.mp4" are masks only beside a file that they could belong to.
    return _masked_name(name) in names or (isinstance(file, ImageFile) and "mask" in name)


def _class_and_set(files: Sequence[MediaFile]) -> tuple[str, ...]:
    return files[0].path.absolute().parent.parts[-2:] if files else ()
