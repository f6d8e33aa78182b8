"""Users' names as labels, in order, and as harmless text."""

import re
import unicodedata

# Controls, line separators, the marks that reorder text, and lone surrogates.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def decoded(name: str) -> str:
    r"""A file name with each byte that is not UTF-8 spelled out, as in `caf\xe9`."""
    return re.sub(r"[\udc80-\udcff]", lambda byte: f"\\x{ord(byte[0]) & 0xFF:02x}", name)


def as_label(name: str) -> str:
    """The label that a name stands for. macOS and Linux store accents differently: NFC is both."""
    return unicodedata.normalize("NFC", decoded(name))


def escaped(text: str) -> str:
    return text.encode("unicode_escape").decode("ascii")


def printable(value: object) -> str:
    """One line that a terminal or a plot shows and does not obey."""
    return _UNPRINTABLE.sub(lambda found: escaped(found[0]), decoded(str(value)))


def natural_key(name: str) -> list[str | int]:
    """Sorts `frame2` before `Frame10`."""
    parts = re.split(r"(\d+)", as_label(name).casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]
