"""Telling a folder's frames from the masks and depth maps that go with them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from softspan._text import as_label
from softspan.loading.images import ImageFile
from softspan.loading.media import MediaFile
from softspan.loading.photographs import is_photograph

MASK_FOLDERS = {"mask", "masks", "maps"}

# "x_mask", "x.png.mask", ETH-80's "x-map", RGB-D's "x_maskcrop"; "mask_x", "mask7", "mask".
_MASK = re.compile(r"(?:[-_. ]|(?<=\d))(?:mask(?:crop)?|map)$|^mask(?:[-_. ]|(?=\d)|$)")
# "x_depth", RGB-D's "x_depthcrop", "depth_7", "depth"; and the same for the colour frame.
_TAG = r"(?:[-_. ]|(?<=\d)|^)(?:{0})$|^(?:{0})[-_. ]?(?=\d)"
_DEPTH = re.compile(_TAG.format("depth(?:crop)?"))
_COLOUR = re.compile(_TAG.format("rgb|colou?r"))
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
    beside: list[tuple[str, MediaFile]] = []
    for name, file in named:
        if _DEPTH.search(name) and _DEPTH.sub("", name) in names:
            depths[_DEPTH.sub("", name)] = file
        elif _is_mask(name, file, names):
            beside.append((_masked_name(name), file))
        else:
            frames.append((_DEPTH.sub("", name), file))
    if not frames and any("mask" in part.lower() for part in _class_and_set(files)):
        return [Source(file) for file in files]  # pictures of masks
    apart = [(_masked_name(_name(file.path)), file) for file in in_mask_folder]
    masks = dict(beside + apart)

    wanted = {key for name, _ in frames for key in _mask_keys(name)}
    # A folder of masks may hold spare ones, once a match has shown that it is such a folder.
    doubtful = beside if any(key in wanted for key, _ in apart) else beside + apart
    for key, file in doubtful:
        if key not in wanted:
            raise ValueError(
                f"{file.path}: is named or placed like a mask, but no frame has a matching name; "
                "rename it, or its folder, if it is a frame"
            )

    def mask_of(name: str) -> MediaFile | None:
        return next((masks[key] for key in _mask_keys(name) if key in masks), None)

    return [Source(file, mask_of(name), depths.get(name)) for name, file in frames]


def refuse_depth_among_frames(files: Sequence[MediaFile]) -> None:
    """One set's files are all depth maps, or none is."""
    kinds = {bool(_DEPTH.search(_name(file.path))): file for file in reversed(files)}
    if len(kinds) > 1:
        raise ValueError(
            f"{kinds[True].path}: is named like a depth map, and would be in one set with "
            f"'{kinds[False].path.name}', which is not; give each frame a depth map of the same "
            "name, or rename or remove the odd files"
        )


def _name(path: Path) -> str:
    return _bare(as_label(path.stem).casefold())


def _masked_name(name: str) -> str:
    return _bare(_MASK.sub("", name))


def _bare(name: str) -> str:
    return _COLOUR.sub("", _NO_PART_OF_NAME.sub("", name))


def _mask_keys(name: str) -> tuple[str, ...]:
    """Best first: "frame_7" takes "frame_7_mask", then "mask_7", then "mask"."""
    return name, re.sub(r"^\D*", "", name), ""


def _is_mask(name: str, file: MediaFile, names: set[str]) -> bool:
    if not _MASK.search(name):
        return False
    # "city_map.png" and "mask_on.mp4" are masks only beside a file that they could belong to.
    could_be = _masked_name(name) in names or (isinstance(file, ImageFile) and "mask" in name)
    return could_be and not is_photograph(file)


def _class_and_set(files: Sequence[MediaFile]) -> tuple[str, ...]:
    return files[0].path.absolute().parent.parts[-2:] if files else ()
