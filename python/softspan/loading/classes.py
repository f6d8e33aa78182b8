"""A folder of classes, and the folders that are easily taken for one."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Literal

from softspan._text import as_label
from softspan.loading.layout import MISPLACED_MASKS, SetFiles, find_sets, is_folder_of_masks
from softspan.loading.listing import list_folder
from softspan.loading.unreadable import warn

# As in "Training", "valid", "train2017", "seg_test", "TestSet" and "01_train_images".
_SPLIT = re.compile(
    r"(?P<before>.*[^a-z]|)"
    r"(?:(?P<training>train(?:ing|val)?|gallery)|(?P<test>test(?:ing)?|probe|query)"
    r"|val|valid|validate|validation|dev|eval|evaluation|hold-?out|pred)"
    r"(?:[-_. ]?(?:sets?|data(?:set)?|images?|imgs?|videos?|split|dir|folder))?"
    r"(?P<after>[^a-z].*|)"
)


def find_labelled_sets(
    root: Path, one_class: Literal["usual", "doubtful", "refused"] = "doubtful"
) -> list[SetFiles]:
    """The sets of a folder of classes, with their labels.

    `one_class` is how to take a lone folder of folders, which may only wrap the classes.
    """
    files, classes = list_folder(root, mention=True)
    inner = _unwrapped(root)
    _refuse_splits(inner)
    wrapped = f"if the classes are the folders in {inner}, give that folder"
    if files:
        hint = f"; {wrapped}" if len(classes) == 1 and inner != root else ""
        raise ValueError(
            f"{files[0].path}: belongs to no class; {root} should hold one folder for each class"
            + hint
        )
    if not classes:
        raise ValueError(f"{root}: holds no class folders")
    _refuse_tree_of_masks(classes)
    try:
        found = [
            replace(one, label=as_label(folder.name))
            for folder in classes
            for one in find_sets(folder)
        ]
    except ValueError as error:
        if inner == root:
            raise
        raise ValueError(f"{error}; {wrapped}") from error
    if inner != root and one_class == "refused":
        raise ValueError(f"{root}: holds one folder, so one class; {wrapped}")
    if inner != root and one_class == "doubtful":
        warn(f"{root} holds one folder, which is taken for the only class; {wrapped}")
    return found


def _unwrapped(root: Path) -> Path:
    """The first folder down that holds several folders and no frames, as in an unpacked zip."""
    folder, folders = root, list_folder(root)[1]
    while len(folders) == 1:
        folder = folders[0]
        files, folders = list_folder(folder)
        if files:
            return root
    return folder if folders else root


def _refuse_splits(root: Path) -> None:
    folders = list_folder(root)[1]
    names = {folder: _SPLIT.fullmatch(_words(folder.name)) for folder in folders}
    splits = {folder: name for folder, name in names.items() if name}
    # "train_station" and "test_tube" are classes: splits are named alike but for the one word.
    forms = {
        folder: re.sub(r"[\W\d_]", "", n["before"] + n["after"]) for folder, n in splits.items()
    }
    alike = Counter(forms.values())
    splits = {folder: name for folder, name in splits.items() if alike[forms[folder]] > 1}
    training = [folder for folder, name in splits.items() if name["training"]]
    others = [folder for folder in splits if folder not in training]
    inside = Counter(path.name for folder in splits for path in list_folder(folder)[1])
    repeat_classes = any(count > 1 for count in inside.values())
    # A "train" may be a vehicle, and "Val" and "Dev" may be people.
    if training and others:
        is_export = bool(inside) or 2 * len(splits) > len(folders)
    else:
        is_export = not training and repeat_classes and len(splits) == len(folders)
    if not is_export:
        return
    first = (training or others)[0]
    test = next((folder for folder in others if splits[folder]["test"]), others[-1])
    raise ValueError(
        f"{root}: holds the splits of a data set ({', '.join(folder.name for folder in splits)}), "
        f"not classes; give {first} instead, and {test} to 'softspan evaluate --test'"
    )


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()


def _refuse_tree_of_masks(classes: list[Path]) -> None:
    """A class may be called "masks", unless its folders repeat the other classes."""
    names = {folder.name for folder in classes}
    for folder in filter(is_folder_of_masks, classes):
        inside = {path.name for path in list_folder(folder)[1]}
        if inside & names or "images" in names:
            raise ValueError(f"{folder}: {MISPLACED_MASKS}")
