"""Images that Pillow opens, and the libraries that decode some of them better."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageSequence, TiffImagePlugin, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile

from softspan.loading.media import Findings, Header, Request
from softspan.loading.orientation import UNTURNED, exif_matrix, upright, upright_size
from softspan.loading.pixels import Array, cast
from softspan.loading.png_chunks import late_tags, without_notes
from softspan.loading.transparency import flattened
from softspan.loading.unreadable import starts_with, why_no_image

JPEG_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"}
SUFFIXES = {
    *JPEG_SUFFIXES,
    *(".heic", ".heif", ".hif"),
    *(".png", ".apng", ".gif", ".tif", ".tiff", ".bmp", ".webp", ".avif", ".jp2", ".tga"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".pfm"),
    ".jxl",  # Pillow needs a plug-in for it. It is listed so that it is never passed over.
}
_HEIF = rb"....ftyp(he[iv][cxms]|mif1|msf1)"
_DEEP_PPM = rb"P[36](?:(?:\s|#[^\n]*\n)+\d+){2}(?:\s|#[^\n]*\n)+(?:[3-9]\d\d|\d{4})"


class Picture:
    def __init__(self, image: Image.Image, path: Path) -> None:
        self._image, self._path = image, path

    def header(self) -> Header:
        image = self._image
        # Pillow turns a TIFF by itself.
        turn = UNTURNED if image.format == "TIFF" else _turn(image)
        size = upright_size((image.height, image.width), turn)
        return Header(sum(1 for _ in _pages(image)), size, Image.getmodebase(image.mode) == "L")

    def has_several_frames(self) -> bool:
        return len(list(islice(_pages(self._image), 2))) > 1

    def frames(self, request: Request, findings: Findings) -> Iterator[Array]:
        image = self._image
        if (whole := _decoded_elsewhere(image, self._path)) is not None:
            yield from (upright(flattened(frame), _turn(image)) for frame in whole[:: request.step])
            return
        if request.least_side:
            image.draft(None, (request.least_side, request.least_side))
        yield from map(image_values, islice(_pages(image), 0, None, request.step))


@contextmanager
def open_picture(file: IO[bytes], path: Path) -> Iterator[Picture]:
    # Given a path, Pillow maps a raw TIFF into memory, and scrambles a turned one.
    try:
        image = Image.open(file, formats=_formats(len(Image.OPEN)))
    except UnidentifiedImageError:
        if not starts_with(path, _HEIF):
            raise ValueError(why_no_image(path)) from None
        # Not registered, which would change what the host program's Pillow opens.
        from pi_heif import HeifImageFile

        file.seek(0)
        image = HeifImageFile(file)
        refuse_enormous(image.height, image.width)
    with image:
        if isinstance(image, PngImageFile):
            image.info.update(late_tags(file))
        yield Picture(image, path)


def refuse_enormous(height: int, width: int) -> None:
    """Pillow's limit, for the images that it does not open."""
    if Image.MAX_IMAGE_PIXELS and height * width > (limit := 2 * Image.MAX_IMAGE_PIXELS):
        raise ValueError(f"its size ({height * width} pixels) exceeds limit of {limit} pixels")


@cache
def _formats(_plugins: int) -> list[str]:
    """Only the listed formats, whatever a file holds: some others run outside programs."""
    known = Image.registered_extensions()
    formats = {known[suffix] for suffix in SUFFIXES if known.get(suffix) in Image.OPEN}
    # TGA has no signature, so it is tried last.
    return sorted(formats, key=lambda name: (name == "TGA", name not in ("JPEG", "PNG"), name))


def _pages(image: Image.Image) -> Iterator[Image.Image]:
    # A phone's JPEG (MPO) holds previews and gain maps after the photograph.
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        yield image
        return
    for index, page in enumerate(ImageSequence.Iterator(image)):
        is_thumbnail = (
            isinstance(page, TiffImagePlugin.TiffImageFile)
            and page.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1
        )
        if index == 0 or not is_thumbnail:
            yield page


def _png_decoder(image: PngImageFile) -> Callable[[bytes], Array] | None:
    """Of imagecodecs, for the kinds of PNG that it reads better than Pillow."""
    import imagecodecs

    stored = str(image.tile[0].args) if image.tile else None
    is_keyed = "transparency" in image.info
    if stored in ("RGB;16B", "RGBA;16B", "LA;16B"):  # Pillow keeps 8 bits
        return imagecodecs.apng_decode if image.is_animated else imagecodecs.png_decode
    if image.is_animated:
        return None
    if is_keyed:  # before version 13, Pillow misses the transparent shade of these
        return imagecodecs.png_decode if stored in ("L;2", "L;4") else None
    return imagecodecs.spng_decode if stored in ("L", "RGB", "RGBA") else None  # in 2/3 of the time


def _decoded_elsewhere(image: Image.Image, path: Path) -> Array | None:
    """(frames, height, width, channels), if another library reads the file better than Pillow."""
    if isinstance(image, PngImageFile) and (decode := _png_decoder(image)):
        try:
            values = np.atleast_3d(decode(without_notes(path.read_bytes())))
        except (RuntimeError, UnicodeError) as error:  # libpng's own message may be garbled
            raise ValueError("the PNG is cut short or damaged") from error
    elif image.mode not in ("RGB", "RGBA", "LA"):
        return None
    elif image.format == "JPEG2000" and (bits := _jpeg2000_bits(path)) in range(9, 17):
        from imagecodecs import jpeg2k_decode

        values = jpeg2k_decode(path.read_bytes(), planar=False) << (16 - bits)  # as Pillow's grey
    elif image.format == "PPM" and starts_with(path, _DEEP_PPM):
        from netpbmfile import NetpbmFile

        with NetpbmFile(path) as ppm:
            values = cast(ppm.asarray() * np.float32(65535 / ppm.maxval), np.dtype(np.uint16))
    else:
        return None
    return np.reshape(values, (-1, *values.shape[-3:]))


def _jpeg2000_bits(path: Path) -> int:
    """Of the first channel, if it is unsigned. Pillow does not tell."""
    size_marker = re.search(rb"\xff\x4f\xff\x51.{38}(.)", path.read_bytes(), re.DOTALL)
    return size_marker[1][0] + 1 if size_marker else 0


def _turn(image: Image.Image) -> Array:
    try:
        # The base class's method, since a PNG's own would decode the pixels to look behind them.
        return exif_matrix(Image.Image.getexif(image).get(ExifTags.Base.Orientation))
    except Exception:  # of many kinds; viewers show such a photograph as it is stored
        return UNTURNED


def image_values(image: Image.Image) -> Array:
    """What a file of this image loads as: upright, grey or RGB, and with no transparency."""
    image.load()
    return upright(_stored_values(image), _turn(image))


def _stored_values(image: Image.Image) -> Array:
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        values = np.array(image, np.uint16)
        if "transparency" not in image.info:
            return values
        shown = values != image.info["transparency"]  # one value is transparent
        return flattened(np.dstack([values, shown * np.uint16(65535)]))
    if image.mode in ("I", "F"):
        return np.asarray(image, np.float32)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        return flattened(np.asarray(image.convert(mode + "A")))
    return np.asarray(image if image.mode == mode else image.convert(mode))
