"""Which files of a folder make up which set."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from softspan._text import as_label, natural_key
from softspan.loading import arrays, images, video
from softspan.loading.companions import MASK_FOLDERS, Source, pair_up
from softspan.loading.media import MediaFile

DECODERS: dict[str, type[MediaFile]] = {
    **dict.fromkeys(images.SUFFIXES, images.ImageFile),
    **dict.fromkeys(video.SUFFIXES, video.VideoFile),
    **dict.fromkeys(arrays.SUFFIXES, arrays.ArrayFile),
}
_SYSTEM_FOLDERS = {
    *("__MACOSX", "__pycache__", "@eaDir", "lost+found"),
    *("$RECYCLE.BIN", "System Volume Information"),
}
_NOTHING = "holds no images, videos or .npy files"
_MISPLACED_MASKS = "is named like a folder of masks; put each set's in SET/masks, or rename it"


@dataclass(frozen=True)
class SetFiles:
    path: Path
    sources: list[Source]


def find_labelled_sets(root: Path) -> tuple[list[SetFiles], list[str]]:
    """The sets of a folder of classes, and their labels."""
    files, classes = list_folder(root)
    if files:
        raise ValueError(
            f"{files[0].path}: belongs to no class; {root} should hold one folder for each class"
        )
    if not classes:
        raise ValueError(f"{root}: holds no class folders")
    _refuse_tree_of_masks(classes)
    found = [(one, as_label(folder.name)) for folder in classes for one in find_sets(folder)]
    return [one for one, _ in found], [label for _, label in found]


def find_sets(path: Path, any_depth: bool = False) -> list[SetFiles]:
    """The sets of one class: each folder, each video or other sequence, and the loose frames."""
    if not path.is_dir():
        return [find_one_set(path)]
    sources, folders = _frames_and_folders(path)
    sets, loose = [], []
    for source in sources:
        if source.file.is_sequence():
            sets.append(SetFiles(source.file.path, [source]))
        else:
            loose.append(source)
    if loose:
        _refuse_frames_beside_folders(loose, folders)
        return [SetFiles(path, loose), *sets]
    for folder in folders:
        if _is_masks_of_sibling(folder, folders):
            raise ValueError(f"{folder}: {_MISPLACED_MASKS}")
        sets += find_sets(folder, any_depth) if any_depth else [find_one_set(folder)]
    if not sets:
        raise ValueError(f"{path}: {_NOTHING}")
    return sorted(sets, key=lambda one: [_order(part) for part in one.path.parts])


def find_one_set(path: Path) -> SetFiles:
    """A file, or all the frames in a folder."""
    if not path.is_dir():
        return _set_of_file(path)
    sources, folders = _frames_and_folders(path)
    if sources:
        _refuse_frames_beside_folders(sources, folders)
        return SetFiles(path, sources)
    if folders:
        raise ValueError(
            f"{path}: should hold the frames of one set, but holds folders, such as "
            f"'{folders[0].name}'"
        )
    raise ValueError(f"{path}: {_NOTHING}")


def list_folder(folder: Path) -> tuple[list[MediaFile], list[Path]]:
    """Readable files and folders in natural order, without what systems leave lying about."""
    files, folders = [], []
    with os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: _order(entry.name)):
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            path = folder / entry.name
            if entry.is_dir():
                folders.append(path)
            elif decoder := DECODERS.get(path.suffix.lower()):
                files.append(decoder(path))
            elif entry.is_symlink() and not path.suffix:
                path.stat()  # a class or set on a disk that is not mounted must not vanish
    return files, folders


def _order(name: str) -> tuple[list[str | int], str]:
    stem, _, suffix = name.rpartition(".")
    return natural_key(stem if f".{suffix.lower()}" in DECODERS else name), as_label(name)


def _frames_and_folders(folder: Path) -> tuple[list[Source], list[Path]]:
    files, folders = list_folder(folder)
    if not files:
        return [], folders
    of_masks = [path for path in folders if path.name.lower() in MASK_FOLDERS]
    masks = [file for path in of_masks for file in list_folder(path)[0]]
    return pair_up(files, masks), [path for path in folders if path not in of_masks]


def _set_of_file(path: Path) -> SetFiles:
    path.stat()
    decoder = DECODERS.get(path.suffix.lower())
    if decoder is None:
        raise ValueError(f"{path}: is not named like an image, a video or a .npy file")
    return SetFiles(path, [Source(decoder(path))])


def with_companions(found: SetFiles) -> SetFiles:
    """A file that was named by itself, with the mask that lies beside it."""
    if found.path.is_dir() or found.sources[0].mask:
        return found
    beside = _frames_and_folders(found.path.parent)[0]
    sources = [source for source in beside if source.file.path == found.path]
    return SetFiles(found.path, sources or found.sources)


def _holds_media(folder: Path) -> bool:
    files, folders = list_folder(folder)
    return bool(files) or any(map(_holds_media, folders))


def _refuse_frames_beside_folders(sources: list[Source], folders: list[Path]) -> None:
    for folder in filter(_holds_media, folders):
        raise ValueError(
            f"{folder.parent}: is ambiguous: it holds both frames ('{sources[0].file.path.name}') "
            f"and a folder of frames ('{folder.name}'); give each set a folder of its own"
        )


def _is_masks_of_sibling(folder: Path, siblings: list[Path]) -> bool:
    name = folder.name.lower()
    others = {other.name.lower() for other in siblings} - {name}
    return bool(others) and (name in MASK_FOLDERS or re.sub(r"[-_ ]masks?$", "", name) in others)


def _refuse_tree_of_masks(classes: list[Path]) -> None:
    """A class may be called "masks", unless its folders repeat the other classes."""
    names = {folder.name for folder in classes}
    for folder in classes:
        if folder.name.lower() in MASK_FOLDERS:
            inside = {path.name for path in list_folder(folder)[1]}
            if inside & names or "images" in names:
                raise ValueError(f"{folder}: {_MISPLACED_MASKS}")
