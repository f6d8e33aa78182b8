"""Still and multi-page images, through Pillow."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, TiffImagePlugin, UnidentifiedImageError

from softspan.loading.media import Frame, Header, MediaFile, Request, blaming
from softspan.loading.pixels import Array, over_black

_JPEG = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"}
# Pillow reads these only with a plug-in. They are listed so that they are never passed over.
_NEED_PLUGIN = {".heic", ".heif", ".hif", ".jxl"}
SUFFIXES = {
    *_JPEG,
    *_NEED_PLUGIN,
    *(".png", ".apng", ".gif", ".tif", ".tiff", ".bmp", ".webp", ".avif", ".jp2", ".tga"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".pfm"),
}


class ImageFile(MediaFile):
    def header(self) -> Header:
        with self._open() as image:
            width, height = image.size
            # Pillow turns a TIFF by itself.
            turned = image.format != "TIFF" and _orientation(image) in (5, 6, 7, 8)
            size = (width, height) if turned else (height, width)
            return Header(sum(1 for _ in _pages(image)), size)

    def frames(self, request: Request) -> Iterator[Frame]:
        with self._open() as image:
            if request.least_side:
                image.draft(None, (request.least_side, request.least_side))
            for page in islice(_pages(image), 0, None, request.step):
                yield Frame(image_values(page))

    def is_sequence(self) -> bool:
        if self.path.suffix.lower() in _JPEG:
            return False
        with self._open() as image:
            return len(list(islice(_pages(image), 2))) > 1

    @contextmanager
    def _open(self) -> Iterator[Image.Image]:
        with blaming(self.path):
            try:
                # Given a path, Pillow maps a raw TIFF into memory, and scrambles a turned one.
                with (
                    self.path.open("rb") as file,
                    Image.open(file, formats=_formats(len(Image.OPEN))) as image,
                ):
                    yield image
            except UnidentifiedImageError:
                if self.path.suffix.lower() in _NEED_PLUGIN:
                    raise ValueError("Pillow lacks this format; export it as JPEG") from None
                raise ValueError("it is damaged or is not an image") from None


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


def _orientation(image: Image.Image) -> object:
    # The base class's method, since a PNG's own would decode the pixels to look behind them.
    return Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)


def image_values(image: Image.Image) -> Array:
    """What a file of this image loads as: upright, grey or RGB, and black where transparent."""
    image.load()
    sixteen_bits = image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM")
    if _orientation(image) != 1:
        image = ImageOps.exif_transpose(image)
    if sixteen_bits:
        values = np.array(image, np.uint16)
        if "transparency" in image.info:  # one value is transparent
            values[values == image.info["transparency"]] = 0
        return values
    if image.mode in ("I", "F"):
        return np.asarray(image, np.float32)
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        return over_black(image.convert(mode + "A"))
    return np.asarray(image if image.mode == mode else image.convert(mode))
