"""Still and multi-page images, each given to the library that reads its format exactly."""

from collections.abc import Iterator
from contextlib import contextmanager

from softspan.loading import tiff
from softspan.loading.media import Findings, Header, MediaFile, Request, blaming
from softspan.loading.pictures import JPEG_SUFFIXES, SUFFIXES, Picture, image_values, open_picture
from softspan.loading.pixels import Array

__all__ = ["SUFFIXES", "ImageFile", "image_values"]


class ImageFile(MediaFile):
    def header(self) -> Header:
        with self._open() as image:
            return image.header()

    def frames(self, request: Request, findings: Findings) -> Iterator[Array]:
        with self._open() as image:
            yield from image.frames(request, findings)

    def is_sequence(self) -> bool:
        if self.path.suffix.lower() in JPEG_SUFFIXES:
            return False
        with self._open() as image:
            return image.has_several_frames()

    @contextmanager
    def _open(self) -> Iterator[Picture | tiff.Tiff]:
        with blaming(self.path), self.path.open("rb") as file:
            is_tiff = file.peek().startswith(tiff.SIGNATURES)
            if is_tiff and (pages := tiff.Tiff(file)).holds_plain_samples():
                yield pages
            else:
                with open_picture(file, self.path) as picture:
                    yield picture
