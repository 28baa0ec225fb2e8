"""The images in one file, as arrays: upright, and with all the bits that were stored."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import imageio.v3 as iio
import numpy as np
from PIL import Image

from .._base import MAX_FRAME_PIXELS, Array, check_frame_size

Samples = Array  # (H, W), or (H, W, n) for grey and alpha, RGB, or RGB and alpha

# HEIC cannot be decoded, but is listed so that such a frame is an error and not a silent gap.
ANIMATIONS = {".gif", ".png", ".apng", ".webp", ".avif"}  # a JPEG's second picture is a preview
IMAGE_SUFFIXES = ANIMATIONS | {".jpg", ".jpeg", ".jpe", ".jfif", ".jp2", ".bmp", ".tga", ".heic"}
IMAGE_SUFFIXES |= {".tif", ".tiff", ".pbm", ".pgm", ".ppm", ".pnm"}
# The headers of 16-bit colour, of which Pillow keeps only the top 8 bits.
DEEP_COLOUR = {
    "png": re.compile(rb"\x89PNG.{20}\x10[\x02\x04\x06]", re.DOTALL),
    "ppm": re.compile(rb"P6(?:(?:\s|#.*\n)+\d+){2}(?:\s|#.*\n)+\d{4}"),
}
ORIENTATION = 274  # the number of its EXIF tag
PLAIN_MODES = {"L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16B", "I;16L"}


@contextmanager
def reading(path: Path, way_on: str = "Replace it, or move it out of the folder") -> Iterator[None]:
    """Turn the many ways in which a decoder fails into an error that names the file."""
    try:
        yield
    except (FileNotFoundError, PermissionError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, ValueError) and str(path) in str(error):
            raise
        if isinstance(error.__cause__ or error, Image.DecompressionBombError):
            raise ValueError(f"{path} is past the limit of {MAX_FRAME_PIXELS:,} pixels") from None
        raise ValueError(
            f"{path} is damaged, or of a kind that cannot be read. {way_on}."
        ) from error


class ImageFile:
    """An open file of one image or several, read through imageio."""

    def __init__(self, path: Path) -> None:
        self.path, self.earliest = path, 0  # the earliest page that it can still read
        self._file = path.open("rb")
        self._header = self._file.read(256)
        self._file.seek(0)
        self._images: Any = self._opened()

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    __del__ = close

    def fps(self) -> float | None:
        self.read(0)  # some formats tell only then
        duration = self._images.metadata(index=0).get("duration")
        return 1000 / duration if duration else None

    def pages(self) -> tuple[Sequence[int], bool]:
        """The pages that are frames, and whether the file ends where it should."""
        if self.path.suffix.lower() not in ANIMATIONS:
            return range(1), True
        if self._header[:3] == b"GIF" and self.path.read_bytes().rstrip(b"\0\r\n")[-2:] != b"\0;":
            count = 0
            with suppress(Exception):
                for _ in self._images.iter():
                    count += 1
            return range(count), False
        count = self._images.properties(index=...).n_images
        has_poster = count > 1 and self._images.metadata(index=0).get("default_image", False)
        return range(has_poster, count), True

    def read(self, page: int) -> Samples:
        """A page, as a viewer would show it."""
        self.earliest = page  # Pillow cannot rewind every animation
        height, width, *_ = self._images.properties(index=page).shape
        check_frame_size(height, width, self.path)
        about = self._images.metadata(index=page, exclude_applied=False)
        mode, is_clear = about["mode"], "transparency" in about
        if deep := [codec for codec, header in DEEP_COLOUR.items() if header.match(self._header)]:
            samples = self._through_ffmpeg(deep[0], "rgb48le")
        elif mode == "1" and self._header.startswith(b"BM"):
            # Pillow takes any black-and-white palette to mean 1 bit a pixel; `traffic` has 8.
            samples = self._through_ffmpeg("bmp", "rgb24")[..., 0]
        elif mode in PLAIN_MODES:
            samples = self._images.read(index=page)
        else:
            is_grey = mode == "1" or (mode == "P" and not is_coloured(about["palette"][None]))
            mode = "RGBA" if is_clear else "L" if is_grey else "RGB"
            samples = self._images.read(index=page, mode=mode)
        if mode.startswith("I;16") or (mode == "I" and self._header.startswith(b"P")):
            samples = samples.astype(np.uint16, copy=False)
        return upright(samples, about.get("Orientation", 1))

    def _opened(self) -> Any:
        return iio.imopen(self._file, "r", plugin="pillow")

    def _through_ffmpeg(self, codec: str, layout: str) -> Samples:
        import av

        decoder: Any = av.CodecContext.create(codec, "r")
        decoder.thread_count = 1
        (frame,) = decoder.decode(av.Packet(self.path.read_bytes()))
        is_grey = frame.format.name.startswith("ya")
        return frame.to_ndarray(format="gray16le" if is_grey else layout, threads=1)


class TiffFile(ImageFile):
    """Through tifffile. Pillow would drop bits, and count all the pages each time it read one."""

    def fps(self) -> None:
        return None

    def pages(self) -> tuple[Sequence[int], bool]:
        tiff = self._images
        if tiff.is_imagej or tiff.is_ome:
            axes = zip(tiff.series[0].axes, tiff.series[0].shape, strict=True)
            sizes = {axis: n for axis, n in axes if axis not in "YXS" and n > 1}
            if len(sizes) > 1:
                raise ValueError(
                    f"{self.path} is a hyperstack {sizes}; save one channel of one slice"
                )
        frames: list[int] = []
        with suppress(ValueError):  # a page that is partly there
            frames += (i for i in range(len(tiff.pages)) if not tiff.pages.get(i).is_reduced)
        self._file.seek(tiff.pages.next_page_offset)
        ends = self._file.read(tiff.tiff.offsetsize) == bytes(tiff.tiff.offsetsize)
        return frames, ends and (tiff.imagej_metadata or {}).get("images", 0) <= len(frames)

    def read(self, page: int) -> Samples:
        stored = self._images.pages.get(page)
        check_frame_size(stored.imagelength, stored.imagewidth, self.path)
        kind, bits = stored.photometric.name, stored.bitspersample
        if kind not in ("MINISBLACK", "MINISWHITE", "RGB") or bits < 8:
            mode = "L" if kind.startswith("MINIS") else "RGB"
            return iio.imread(self.path, plugin="pillow", index=page, mode=mode)
        samples = stored.asarray(maxworkers=1)
        samples = np.moveaxis(samples, 0, 2) if stored.axes == "SYX" else samples
        return upright(
            ~samples if kind == "MINISWHITE" else samples, stored.tags.valueof(ORIENTATION, 1)
        )

    def _opened(self) -> Any:
        import tifffile

        tifffile.logger().disabled = True  # it logs the damage that we raise
        return tifffile.TiffFile(self._file)


def open_image_file(path: Path) -> ImageFile:
    with path.open("rb") as file:
        return (TiffFile if file.read(2) in (b"II", b"MM") else ImageFile)(path)


def read_image(path: Path) -> Samples:
    """The samples of a file that holds one image."""
    with reading(path):
        if (samples := _plain_image(path)) is not None:
            return samples
        with closing(open_image_file(path)) as file:
            if len(file.pages()[0]) > 1:
                raise ValueError(f"{path} holds several frames; open it alone, not in a folder")
            return file.read(0)


def _plain_image(path: Path) -> Samples | None:
    """A file that needs no care, straight from Pillow: imageio doubles a small frame's cost."""
    data = path.read_bytes() if path.suffix.lower() in (".jpg", ".jpeg", ".png", ".bmp") else b""
    if not data or DEEP_COLOUR["png"].match(data):
        return None
    with Image.open(io.BytesIO(data)) as image:
        check_frame_size(image.height, image.width, path)
        if getattr(image, "is_animated", False) or image.has_transparency_data:
            return None
        if image.mode == "P" and not is_coloured(np.reshape(image.getpalette() or [], (1, -1, 3))):
            return upright(np.array(image.convert("L")), image.getexif().get(ORIENTATION, 1))
        is_plain = image.mode in ("L", "RGB")
        return upright(np.array(image), image.getexif().get(ORIENTATION, 1)) if is_plain else None


def upright(samples: Samples, orientation: int) -> Samples:
    """Follow an EXIF orientation. imageio's own `rotate` would mirror the colours of a palette."""
    if orientation == 1:
        return samples
    turns = {3: 2, 4: 2, 5: 3, 6: 3, 7: 1, 8: 1}.get(orientation, 0)
    return np.rot90(samples, turns)[:, :: -1 if orientation in (2, 4, 5, 7) else 1]


def without_alpha(samples: Samples) -> Samples:
    """(H, W) for grey, (H, W, 3) for colour."""
    if samples.ndim == 2:
        return samples
    return samples[..., 0] if samples.shape[2] < 3 else samples[..., :3]


def is_coloured(samples: Samples) -> bool:
    """Whether the first three channels of an image differ anywhere."""
    return samples.ndim == 3 and any((samples[..., c] != samples[..., 0]).any() for c in (1, 2))


def size_text(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}x{shape[0]}"
