"""An explorer's picture, drawn in layers so that scrubbing repaints only what moves."""

import functools
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image, ImageDraw, ImageFont

from ..._base import Array
from ..colours import ERROR_COLOURS, as_rgb
from ..style import GREY, INK, Axes, Figure

GAP = 8
WIDTH = 4 * 320 + 3 * GAP
DPI = 125
LINE = 26  # the height of a line of text


class Box(NamedTuple):
    """A place on the canvas, in pixels from its top left."""

    left: int
    top: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom


class Canvas:
    """Charts that matplotlib draws once, under the marks, images and words of each frame."""

    def __init__(self, height: int) -> None:
        self.height = height
        # Half a pixel over, as the size is rounded down.
        self.figure = Figure(((WIDTH + 0.5) / DPI, (height + 0.5) / DPI), DPI)
        self.figure.set_layout_engine("none")
        self._agg = FigureCanvasAgg(self.figure)
        self._bare = self._backdrop = None

    def axes(self, box: Box, **options: Any) -> Axes:
        across, down = box.width / WIDTH, box.height / self.height
        place = box.left / WIDTH, 1 - box.bottom / self.height, across, down
        return self.figure.add_axes(place, axes_class=Axes, **options)  # type: ignore[return-value]

    def plot(self, marks: Iterable[Artist]) -> None:
        """Put marks on the bare charts, where they stay until the next call."""
        self._draw(marks, on_bare=True)
        self._backdrop = self._agg.copy_from_bbox(self.figure.bbox)

    def paint(self, marks: Iterable[Artist] = ()) -> Image.Image:
        """The charts with these marks, which last for this picture alone."""
        self._draw(marks, on_bare=False)
        pixels: Any = self._agg.buffer_rgba()
        return Image.frombytes("RGB", (WIDTH, self.height), pixels, "raw", "RGBX")

    def _draw(self, marks: Iterable[Artist], on_bare: bool) -> None:
        marks = list(marks)
        for mark in marks:
            mark.set_animated(True)  # which keeps it out of the bare charts
        if self._bare is None:
            self._agg.draw()
            self._bare = self._backdrop = self._agg.copy_from_bbox(self.figure.bbox)
        self._agg.restore_region(self._bare if on_bare else self._backdrop)
        for mark in marks:
            self.figure.draw_artist(mark)
            mark.remove()


def tiles(
    count: int, columns: int, shape: Sequence[int], room: int, tallest: int, lines: int = 1
) -> list[Box]:
    """Places for images of this shape, centred in `room`, each under some lines of text."""
    cell = (room - GAP * (columns - 1)) // columns
    zoom = min(cell / shape[1], tallest / shape[0])
    width, height = max(round(shape[1] * zoom), 1), max(round(shape[0] * zoom), 1)
    pitch = min(cell, max(width, 300)) + GAP  # a narrow image still needs room for its title
    left = (room - pitch * (min(count, columns) - 1) - width) // 2
    above = lines * LINE + 4
    places = (divmod(index, columns) for index in range(count))
    return [Box(left + c * pitch, above + r * (above + height), width, height) for r, c in places]


def paste(picture: Image.Image, box: Box, image: Array, *titles: str, room: int = 290) -> None:
    """Put a frame or a mask in its place, under its titles."""
    shrinks = image.shape[1] > box.width
    blocky = box.width >= 2 * image.shape[1]
    how = Image.Resampling["BOX" if shrinks else "NEAREST" if blocky else "BILINEAR"]
    picture.paste(Image.fromarray(as_rgb(image)).resize((box.width, box.height), how), box[:2])
    for line, title in enumerate(titles):
        middle = box.left + box.width // 2, box.top - LINE * (len(titles) - line) + 11
        size, colour = (15, "#555a63") if line else (18, INK)
        write(picture, middle, title, size, colour, centred=True, room=max(box.width, room))


def write(
    picture: Image.Image,
    at: tuple[int, int],
    text: str,
    size: int = 16,
    colour: str = INK,
    centred: bool = False,
    room: int = WIDTH,
) -> int:
    """Write one line, from or around a point at half its height. Returns where it ends."""
    stencil = _stencil(text, size, room)
    left = at[0] - centred * stencil.width // 2
    picture.paste(colour, (left, at[1] - stencil.height // 2), stencil)
    return left + stencil.width


def error_key(picture: Image.Image, left: int, middle: int) -> None:
    pen = ImageDraw.Draw(picture)
    for label, colour in ERROR_COLOURS.items():
        pen.rectangle((left, middle - 7, left + 20, middle + 7), colour, GREY)
        left = write(picture, (left + 27, middle), label, 15) + 22


def captioned(picture: Image.Image, caption: Sequence[str]) -> Image.Image:
    """A copy with the caption written underneath."""
    size = max(picture.width // 76, 12)
    letters, pitch = int(1.85 * picture.width / size), size * 3 // 2
    lines = [line for paragraph in caption for line in textwrap.wrap(paragraph, letters)]
    page = Image.new("RGB", (picture.width, picture.height + pitch * len(lines) + GAP), "white")
    page.paste(picture)
    for index, line in enumerate(lines):
        write(page, (GAP, picture.height + pitch * index + size), line, size, room=picture.width)
    return page


@functools.lru_cache(512)
def _stencil(text: str, size: int, room: int) -> Image.Image:
    """Most words are the same on every frame, and setting them takes longer than the images."""
    text, font = " ".join(text.split())[:300], _font(size)
    while len(text) > 1 and font.getlength(text) > room:
        text = f"{text[:-2]}…"
    stencil = Image.new("L", (int(font.getlength(text)) + 2, size * 3 // 2))
    ImageDraw.Draw(stencil).text((0, stencil.height // 2), text, 255, font, "lm")
    return stencil


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(f"{mpl.get_data_path()}/fonts/ttf/DejaVuSans.ttf", size)
