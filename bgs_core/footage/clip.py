"""What every clip can do, wherever its frames come from, and the clips that it gives of itself."""

import hashlib
import math
import operator
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, overload

import numpy as np
from PIL import Image

from .._base import OUTSIDE, Array, Frame, Labels, Mask, PartFrame, PathLike
from .planes import as_region


class Clip(ABC):
    """Frames in order, with their ground truth where there is some.

    Frames are uint8, (H, W, 3) RGB or (H, W) grey, and are the caller's to keep or change.
    Positions count from 0. A clip can be read many times, and from several threads at once.

    A subclass sets the attributes and gives `__len__`, `_frame` and, if it has truth, `_truth`.
    Where a run of frames is cheaper than each alone, it overrides `_frames`, `_truths` or
    `_labelled`. Positions reach these hooks checked, and never negative.

    Attributes
    ----------
    name : str
    fps : float or None
        Frames a second; None where the source does not say, as in a folder of images.
    numbers : sequence of int
        Each frame's number, as in file names. Masks pair with frames by these.
    category : str or None
        The clip's category, if it was found in a category/clip tree.
    paths : tuple of Path
        The files, or folders of images, that it reads.
    region : bool array (H, W), or None
        Set by `within`.
    """

    name: str
    fps: float | None = None
    numbers: Sequence[int]
    category: str | None = None
    paths: tuple[Path, ...] = ()
    region: Mask | None = None

    @abstractmethod
    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Frame]:
        return self._frames(range(len(self)))

    @overload
    def __getitem__(self, key: int) -> Frame: ...
    @overload
    def __getitem__(self, key: slice) -> "Clip": ...
    def __getitem__(self, key: int | slice) -> "Frame | Clip":
        if isinstance(key, slice):
            return Excerpt(self, range(len(self))[key])
        return self._frame(self._checked(key))

    def __repr__(self) -> str:
        return f"<Clip {self.name!r}: {len(self)} frames>"

    def truth(self, position: int) -> Labels | None:
        """That frame's labels, uint8 (H, W), or None. Whatever is not to be scored is 85 or 170."""
        return self._truth(self._checked(position))

    def truths(self) -> Iterator[Labels | None]:
        """Stream every frame's labels, without decoding the frames."""
        return self._truths(range(len(self)))

    def labelled(self) -> Iterator[tuple[Frame, Labels | None]]:
        """Stream (frame, truth) pairs: the fast way to get both."""
        return self._labelled(range(len(self)))

    def numbered(self, first: int | None = None, last: int | None = None) -> "Clip":
        """The frames from one number to another, both included, as in file names."""
        numbers = self.numbers
        low, high = -math.inf if first is None else first, math.inf if last is None else last
        inside = [position for position, number in enumerate(numbers) if low <= number <= high]
        if not inside:
            ends = f"frames {numbers[0]} to {numbers[-1]}" if numbers else "no frames"
            raise ValueError(f"{self.name} has {ends}; none lies in the range asked for")
        return self if len(inside) == len(self) else self[inside[0] : inside[-1] + 1]

    def scaled(self, factor: float | None = None, *, width: int | None = None) -> "Clip":
        """The clip scaled down by a factor in (0, 1], or to at most `width` pixels across.

        Frames are averaged over each new pixel; labels are taken from its centre.
        """
        if (factor is None) == (width is None):
            raise TypeError("Give either a factor, as in scaled(0.5), or scaled(width=320)")
        if width is not None and not width >= 1:
            raise ValueError(f"The width must be at least 1 pixel, not {width}")
        old_height, old_width = self.shape[:2]
        if factor is None:
            factor = min(1, (width or old_width) / old_width)
        if not 0 < factor <= 1:
            raise ValueError(f"The scale must be above 0 and at most 1, not {factor}")
        size = max(1, round(old_width * factor)), max(1, round(old_height * factor))
        return self if size == (old_width, old_height) else self._in_region(Scaled(self, *size))

    def grey(self) -> "Clip":
        """The clip in grey, with the weights of ITU-R BT.601."""
        return self._in_region(Grey(self))

    def loaded(self) -> "Clip":
        """The same clip, decoded once and held in memory."""
        return self._in_region(Loaded(self))

    def within(self, region: PathLike | Array) -> "Clip":
        """The clip with all outside a region black, never foreground and not scored. Lesson 17.

        `region` is a bool array (H, W), or the path of a picture that is white on black.
        """
        inside = as_region(region, self.shape)
        if not (inside := inside if self.region is None else inside & self.region).any():
            where = region if isinstance(region, str | os.PathLike) else "The region"
            raise ValueError(f"{where} is empty: it leaves nothing of {self.name} to look at")
        return Within(self, inside)

    def _in_region(self, view: "Clip") -> "Clip":
        if self.region is None:
            return view
        resized = Image.fromarray(self.region).resize(view.shape[1::-1], Image.Resampling.NEAREST)  # type: ignore[arg-type]
        return Within(view, np.array(resized) > 0)

    def steps_to(self, numbers: Sequence[int]) -> Array:
        """How many other frames must be decoded to reach each of these."""
        return np.zeros(len(numbers), int)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The shape of every frame."""
        return self[0].shape

    @cached_property
    def has_truth(self) -> bool:
        """Whether any frame has labels, and lies inside the temporal ROI."""
        return self._any_truth(range(len(self)))

    @cached_property
    def digest(self) -> str:
        """A SHA-256 in hex that changes with the frames or the truth, but not with their path."""
        digest = hashlib.sha256()
        for part in self._identity():
            if isinstance(part, np.ndarray):
                digest.update(repr(part.shape).encode())
                digest.update(np.ascontiguousarray(part).data)
            else:
                digest.update(f"{part!r};".encode())
        return digest.hexdigest()

    @abstractmethod
    def _frame(self, position: int) -> Frame: ...

    def _truth(self, position: int) -> Labels | None:
        return None

    def _frames(self, positions: range) -> Iterator[Frame]:
        return map(self._frame, positions)

    def _truths(self, positions: range) -> Iterator[Labels | None]:
        return map(self._truth, positions)

    def _labelled(self, positions: range) -> Iterator[tuple[Frame, Labels | None]]:
        return zip(self._frames(positions), self._truths(positions), strict=True)

    def _any_truth(self, positions: range) -> bool:
        return any(self._truth(position) is not None for position in positions)

    def _identity(self) -> Iterable[object]:
        """What the digest is made of: arrays, and values with a stable repr, such as a recipe."""
        for pair in self.labelled():
            yield from pair

    def _checked(self, position: int) -> int:
        position, count = operator.index(position), len(self)
        if not -count <= position < count:
            raise IndexError(f"{self.name} has {count} frames, so no position {position}")
        return position % count


class View(Clip):
    """Another clip, seen through the three hooks that a subclass may change."""

    def __init__(self, source: Clip) -> None:
        self.source = source
        self.name, self.fps, self.category = source.name, source.fps, source.category
        self.numbers, self.paths, self.region = source.numbers, source.paths, source.region

    def _in_source(self, positions: range) -> range:
        return positions

    def _changed_frame(self, frame: Frame) -> Frame:
        return frame

    def _changed_truth(self, truth: Labels | None) -> Labels | None:
        return truth

    def __len__(self) -> int:
        return len(self.numbers)

    def _frame(self, position: int) -> Frame:
        (there,) = self._in_source(range(position, position + 1))
        return self._changed_frame(self.source._frame(there))

    def _truth(self, position: int) -> Labels | None:
        (there,) = self._in_source(range(position, position + 1))
        return self._changed_truth(self.source._truth(there))

    def _frames(self, positions: range) -> Iterator[Frame]:
        return map(self._changed_frame, self.source._frames(self._in_source(positions)))

    def _truths(self, positions: range) -> Iterator[Labels | None]:
        return map(self._changed_truth, self.source._truths(self._in_source(positions)))

    def _labelled(self, positions: range) -> Iterator[tuple[Frame, Labels | None]]:
        for frame, truth in self.source._labelled(self._in_source(positions)):
            yield self._changed_frame(frame), self._changed_truth(truth)

    def _any_truth(self, positions: range) -> bool:
        return self.source._any_truth(self._in_source(positions))

    def _identity(self) -> Iterable[object]:
        return [self.source.digest]


class Excerpt(View):
    """Some positions of a clip. Its frames keep their numbers."""

    def __init__(self, source: Clip, positions: range) -> None:
        super().__init__(source)
        self.positions = positions
        self.numbers = source.numbers[_as_slice(positions)]
        self.fps = source.fps and source.fps / abs(positions.step)

    def _in_source(self, positions: range) -> range:
        return self.positions[_as_slice(positions)]

    def _identity(self) -> Iterable[object]:
        return self.source.digest, self.positions


class Scaled(View):
    def __init__(self, source: Clip, width: int, height: int) -> None:
        super().__init__(source)
        self.size = width, height

    def _changed_frame(self, frame: Frame) -> Frame:
        image = Image.fromarray(frame)
        step = image.width // self.size[0]
        if image.size == (self.size[0] * step, self.size[1] * step):
            return np.array(image.reduce(step))  # the same average, in half the time
        return np.array(image.resize(self.size, Image.Resampling.BOX))

    def _changed_truth(self, truth: Labels | None) -> Labels | None:
        if truth is None:
            return None
        return np.array(Image.fromarray(truth).resize(self.size, Image.Resampling.NEAREST))

    def _identity(self) -> Iterable[object]:
        return self.source.digest, "scaled", self.size


class Grey(View):
    def _changed_frame(self, frame: Frame) -> Frame:
        return frame if frame.ndim == 2 else np.array(Image.fromarray(frame).convert("L"))

    def _identity(self) -> Iterable[object]:
        return self.source.digest, "grey"


class Within(View):
    def __init__(self, source: Clip, region: Mask) -> None:
        super().__init__(source)
        self.region = region
        self._kept = (np.broadcast_to(region.T, source.shape[::-1]).T * np.uint8(255)).copy()

    def _changed_frame(self, frame: Frame) -> Frame:
        part = (frame & self._kept).view(PartFrame)
        part.region = self.region
        return part

    def _changed_truth(self, truth: Labels | None) -> Labels | None:
        return None if truth is None else np.where(self.region, truth, np.uint8(OUTSIDE))  # type: ignore[arg-type]

    def _identity(self) -> Iterable[object]:
        return self.source.digest, self.region


class Loaded(View):
    """A clip held in memory. It hands out copies, so that drawing on a frame spoils nothing."""

    _frames, _truths, _labelled = Clip._frames, Clip._truths, Clip._labelled

    def __init__(self, source: Clip) -> None:
        super().__init__(source)
        self._pairs = list(source.labelled())

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel as the source's path or recipe, and load again on arrival."""
        return Loaded, (self.source,), {"name": self.name, "fps": self.fps}

    def loaded(self) -> Clip:
        return self

    @property
    def digest(self) -> str:
        return self.source.digest

    def _frame(self, position: int) -> Frame:
        return self._pairs[position][0].copy()

    def _truth(self, position: int) -> Labels | None:
        truth = self._pairs[position][1]
        return None if truth is None else truth.copy()


def original(clip: Clip) -> Clip:
    """The clip under all the views."""
    return original(clip.source) if isinstance(clip, View) else clip


def _as_slice(positions: range) -> slice:
    """In a slice, a negative end would count from the back."""
    if not positions:
        return slice(0)
    return slice(positions.start, positions.stop if positions.stop >= 0 else None, positions.step)
