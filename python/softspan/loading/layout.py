"""Which files of a folder make up which set."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from softspan.loading.companions import MASK_FOLDERS, Source, pair_up
from softspan.loading.listing import DECODERS, list_folder, order, sound_advice
from softspan.loading.photographs import is_photograph
from softspan.loading.unreadable import ask_readable

MISPLACED_MASKS = "is named like a folder of masks; put each set's in SET/masks, or rename it"


@dataclass(frozen=True)
class SetFiles:
    path: Path
    sources: list[Source]
    label: str = ""


def find_sets(path: Path, any_depth: bool = False) -> list[SetFiles]:
    """The sets of one class: each folder, each video or other sequence, and the loose frames."""
    if not path.is_dir():
        return [find_one_set(path)]
    sources, folders = _frames_and_folders(path)
    sets, loose = [], []
    for source in sources:
        # Beside folders, a file that cannot say is a set: it is then named for what is wrong.
        if next(ask_readable([source.file], lambda file: file.is_sequence()), bool(folders)):
            sets.append(SetFiles(source.file.path, [source]))
        else:
            loose.append(source)
    if loose:
        _refuse_frames_beside_folders(loose, folders)
        return [SetFiles(path, loose), *sets]
    for folder in folders:
        if _is_masks_of_sibling(folder, folders):
            raise ValueError(f"{folder}: {MISPLACED_MASKS}")
        sets += find_sets(folder, any_depth) if any_depth else [find_one_set(folder)]
    if not sets:
        raise _holds_nothing(path)
    return sorted(sets, key=lambda one: [order(part) for part in one.path.parts])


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
    raise _holds_nothing(path)


def _holds_nothing(folder: Path) -> ValueError:
    advice = next(filter(None, map(sound_advice, sorted(folder.iterdir()))), "")
    return ValueError(f"{folder}: holds no images, videos or .npy files{advice}")


def _frames_and_folders(folder: Path, mention: bool = True) -> tuple[list[Source], list[Path]]:
    files, folders = list_folder(folder, mention)
    if not files:
        return [], folders
    of_masks = [path for path in folders if is_folder_of_masks(path)]
    masks = [file for path in of_masks for file in list_folder(path)[0]]
    return pair_up(files, masks), [path for path in folders if path not in of_masks]


def _set_of_file(path: Path) -> SetFiles:
    path.stat()
    decoder = DECODERS.get(path.suffix.lower())
    if decoder is None:
        raise ValueError(
            f"{path}: is not named like an image, a video or a .npy file{sound_advice(path)}"
        )
    return SetFiles(path, [Source(decoder(path))])


def with_companions(found: SetFiles) -> SetFiles:
    """A file that was named by itself, with the mask that lies beside it."""
    if found.path.is_dir() or found.sources[0].mask:
        return found
    beside = _frames_and_folders(found.path.parent, mention=False)[0]
    sources = [source for source in beside if source.file.path == found.path]
    return replace(found, sources=sources or found.sources)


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
    is_named_so = name in MASK_FOLDERS or re.sub(r"[-_ ]masks?$", "", name) in others
    return bool(others) and is_named_so and not _shows_photographs(folder)


def is_folder_of_masks(folder: Path) -> bool:
    return folder.name.lower() in MASK_FOLDERS and not _shows_photographs(folder)


def _shows_photographs(folder: Path) -> bool:
    files, folders = list_folder(folder)
    return is_photograph(files[0]) if files else any(map(_shows_photographs, folders[:1]))
