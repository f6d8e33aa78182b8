"""TIFFs whose samples are the values themselves, through tifffile.

Pillow wraps, inverts, cuts or refuses many of those. It keeps the ones that need a colour table or
model: palette, bilevel, YCbCr and Lab.
"""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from softspan.loading.media import Findings, Header, Request
from softspan.loading.orientation import exif_matrix, upright, upright_size
from softspan.loading.pictures import refuse_enormous
from softspan.loading.pixels import Array, cast, pixel_type, white
from softspan.loading.transparency import alpha_scale, flattened

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _CMYK = 0, 1, 2, 5
_PREMULTIPLIED, _STRAIGHT = 1, 2
_MOST_BANDS = 6
_ODD_BANDS = "a page of {} bands is neither grey nor RGB; save the one or three that you need"


class Tiff:
    def __init__(self, file: IO[bytes]) -> None:
        from tifffile import TiffFile

        self._file = TiffFile(file)
        self._pages: Any = self._file.pages
        if not self._pages:
            raise ValueError("it is cut short or damaged: its list of pages is missing")

    def holds_plain_samples(self) -> bool:
        first = self._pages[0]
        if not isinstance(first.bitspersample, int) or first.bitspersample < 8:
            return False
        return first.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _CMYK)

    def header(self) -> Header:
        pages = self._shown_pages()
        size = (pages[0].imagelength, pages[0].imagewidth)
        return Header(len(pages), upright_size(size, _turn(pages[0])))

    def has_several_frames(self) -> bool:
        return len(self._shown_pages()) > 1

    def frames(self, request: Request, findings: Findings) -> Iterator[Array]:
        for page in self._shown_pages()[:: request.step]:
            yield upright(_values(page), _turn(page))
        if self._lacks_pages():
            read = len(self._pages)
            findings.loss = f"is cut short or damaged: any pages after the first {read} are lost"

    def _lacks_pages(self) -> bool:
        """tifffile only logs that the last page it reached points to a further one."""
        self._file.filehandle.seek(self._pages.next_page_offset)
        return any(self._file.filehandle.read(self._file.tiff.offsetsize))

    def _shown_pages(self) -> list[Any]:
        first, *others = self._pages
        return [first, *(page for page in others if not (page.is_reduced or page.is_mask))]


def _turn(page: Any) -> Array:
    return exif_matrix(page.tags.valueof("Orientation"))


def _values(page: Any) -> Array:
    samples = _samples(page)
    bands = samples.shape[2]
    alpha = next((kind for kind in page.extrasamples[:1] if kind), None)
    if page.photometric == _CMYK:
        light = 1 - samples[..., :4] / np.float32(white(samples.dtype))
        colours = cast(light[..., :3] * light[..., 3:] * white(samples.dtype), samples.dtype)
    elif page.photometric == _RGB or (bands == 3 and not alpha):  # as map software writes colour
        colours = samples[..., :3]
        if bands == 4 and not page.extrasamples:
            alpha = _STRAIGHT
    elif page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO) and bands == 1 + bool(alpha):
        colours = samples[..., :1]
    else:
        raise ValueError(_ODD_BANDS.format(bands))
    if page.photometric == _WHITE_IS_ZERO:
        colours = _lightest(page, colours) - colours
    if not alpha:
        return flattened(colours)
    cover = samples[..., [bands - max(len(page.extrasamples), 1)]]
    opaque = alpha_scale(cover, cover.dtype)
    if alpha == _PREMULTIPLIED:
        straight = colours * (opaque / np.where(cover > 0, cover, 1).astype(np.float32))
        colours = cast(straight.clip(max=max(opaque, colours.max())), colours.dtype)
    return flattened(np.dstack([colours, cover]), opaque)


def _samples(page: Any) -> Array:
    """(height, width, bands), whether the bands are stored apart or together."""
    refuse_enormous(page.imagelength, page.imagewidth)
    if page.dtype is None or page.dtype.kind == "c" or page.imagedepth > 1:
        raise ValueError("its samples are no real numbers, or make a volume")
    if page.samplesperpixel > _MOST_BANDS:
        raise ValueError(_ODD_BANDS.format(page.samplesperpixel))
    stored: Array = page.asarray(squeeze=False, maxworkers=1)
    samples = np.moveaxis(stored[:, 0], 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    return samples.astype(pixel_type(samples.dtype), copy=False)


def _lightest(page: Any, values: Array) -> Any:
    """Signed, 32-bit and floating-point samples have no white, so their greatest stands for it."""
    return 2**page.bitspersample - 1 if values.dtype.kind == "u" else max(values.max(), 1)
