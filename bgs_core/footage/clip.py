"""What every clip can do, wherever its frames come from, and the clips that it gives of itself."""

import hashlib
import math
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any, overload

import numpy as np
from PIL import Image

from .._base import OUTSIDE, Array, Frame, Labels, Mask, PartFrame, PathLike, is_scored
from .planes import as_region

Pairs = Iterator[tuple[Any, Any]]  # (frame, truth); what was not asked for may be None


class Clip:
    """Frames in order, with their ground truth where there is some.

    Frames are uint8, (H, W, 3) RGB or (H, W) grey, and are the caller's to keep or change.
    Positions count from 0. A clip can be read many times, and from several threads at once.

    A subclass sets the attributes, and gives `_frame` and, if it has truth, `_truth`. Where a run
    of frames is cheaper than each alone, it gives `_frames` or `_read` instead. Positions reach
    these hooks checked, and never negative.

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

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Frame]:
        return (frame for frame, _ in self._read(range(len(self)), True, False))

    @overload
    def __getitem__(self, key: int) -> Frame: ...
    @overload
    def __getitem__(self, key: slice) -> "Clip": ...
    def __getitem__(self, key: int | slice) -> "Frame | Clip":
        if isinstance(key, slice):
            return Excerpt(self, range(len(self))[key])
        return next(self._read(self._only(key), True, False))[0]

    def __repr__(self) -> str:
        return f"<Clip {self.name!r}: {len(self)} frames>"

    def truth(self, position: int) -> Labels | None:
        """That frame's labels, uint8 (H, W), or None. Whatever is not to be scored is 85 or 170."""
        return next(self._read(self._only(position), False, True))[1]

    def truths(self) -> Iterator[Labels | None]:
        """Stream every frame's labels, without decoding the frames."""
        return (truth for _, truth in self._read(range(len(self)), False, True))

    def labelled(self) -> Iterator[tuple[Frame, Labels | None]]:
        """Stream (frame, truth) pairs: the fast way to get both."""
        return self._read(range(len(self)), True, True)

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
        view = View(self, ("scaled", size), partial(_averaged, size), partial(_sampled, size))
        return self if size == (old_width, old_height) else self._in_region(view)

    def grey(self) -> "Clip":
        """The clip in grey, with the weights of ITU-R BT.601."""
        return self._in_region(View(self, ("grey",), _grey))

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
        return _within(self, inside)

    def _in_region(self, view: "Clip") -> "Clip":
        if self.region is None:
            return view
        return _within(view, _sampled(view.shape[1::-1], self.region) > 0)

    def steps_to(self, numbers: Sequence[int]) -> Array:
        """How many other frames must be decoded to reach each of these."""
        return np.zeros(len(numbers), int)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The shape of every frame."""
        return self[0].shape

    @cached_property
    def has_truth(self) -> bool:
        """Whether any frame has labels that are scored."""
        return any(map(is_scored, self.truths()))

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

    def _read(self, positions: range, frames: bool, truths: bool) -> Pairs:
        """The frames, the truths or both."""
        found = self._frames(positions) if frames else repeat(None, len(positions))
        return zip(found, map(self._truth, positions) if truths else repeat(None), strict=False)

    def _frames(self, positions: range) -> Iterator[Frame]:
        return map(self._frame, positions)

    def _frame(self, position: int) -> Frame:
        raise NotImplementedError

    def _truth(self, position: int) -> Labels | None:
        return None

    def _identity(self) -> Iterable[object]:
        """What the digest is made of: arrays, and values with a stable repr, such as a recipe."""
        return chain.from_iterable(self.labelled())

    def _only(self, position: int) -> range:
        position, count = operator.index(position), len(self)
        if not -count <= position < count:
            raise IndexError(f"{self.name} has {count} frames, so no position {position}")
        return range(position % count, position % count + 1)


class View(Clip):
    """Another clip, with a function applied to each frame and truth. `recipe` names the change."""

    def __init__(
        self,
        source: Clip,
        recipe: tuple[object, ...] = (),
        frame: Callable[[Frame], Frame] = np.asanyarray,
        truth: Callable[[Labels], Labels] = np.asanyarray,
    ) -> None:
        self.source, self._recipe, self._changes = source, recipe, (frame, truth)
        self.name, self.fps, self.category = source.name, source.fps, source.category
        self.numbers, self.paths, self.region = source.numbers, source.paths, source.region

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return self._changes[0](np.zeros(self.source.shape, np.uint8)).shape

    def _read(self, positions: range, frames: bool, truths: bool) -> Pairs:
        changed, relabelled = self._changes
        for frame, truth in self.source._read(positions, frames, truths):
            yield changed(frame) if frames else None, None if truth is None else relabelled(truth)

    def _identity(self) -> Iterable[object]:
        return self.source.digest, *self._recipe


class Excerpt(View):
    """Some positions of a clip. Its frames keep their numbers."""

    def __init__(self, source: Clip, positions: range) -> None:
        super().__init__(source, (positions,))
        self.positions, self.numbers = positions, source.numbers[_as_slice(positions)]
        self.fps = source.fps and source.fps / abs(positions.step)

    def _read(self, positions: range, frames: bool, truths: bool) -> Pairs:
        return self.source._read(self.positions[_as_slice(positions)], frames, truths)


class Loaded(View):
    """A clip held in memory. It hands out copies, so that drawing on a frame spoils nothing."""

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

    def _read(self, positions: range, frames: bool, truths: bool) -> Pairs:
        for frame, truth in map(self._pairs.__getitem__, positions):
            yield frame.copy() if frames else None, copy(truth) if truths else None


def check_clip(clip: Any) -> None:
    if not isinstance(clip, Clip):
        raise TypeError(f"Expected a clip, got {type(clip).__name__}. Open it with bgs.open_clip.")
    if not len(clip):
        raise ValueError(f"The clip {clip.name!r} has no frames")


def original(clip: Clip) -> Clip:
    """The clip under all the views."""
    return original(clip.source) if isinstance(clip, View) else clip


def _averaged(size: tuple[int, int], frame: Frame) -> Frame:
    image = Image.fromarray(frame)
    step = image.width // size[0]
    if image.size == (size[0] * step, size[1] * step):
        return np.array(image.reduce(step))  # the same average, in half the time
    return np.array(image.resize(size, Image.Resampling.BOX))


def _sampled(size: Any, plane: Array) -> Array:
    return np.array(Image.fromarray(plane).resize(size, Image.Resampling.NEAREST))


def _grey(frame: Frame) -> Frame:
    return frame if frame.ndim == 2 else np.array(Image.fromarray(frame).convert("L"))


def _within(clip: Clip, region: Mask) -> Clip:
    kept = (np.broadcast_to(region.T, clip.shape[::-1]).T * np.uint8(255)).copy()
    view = View(clip, (region,), partial(_blacked_out, kept, region), partial(_unscored, region))
    view.region = region
    return view


def _blacked_out(kept: Frame, region: Mask, frame: Frame) -> Frame:
    part = (frame & kept).view(PartFrame)
    part.region = region
    return part


def _unscored(region: Mask, truth: Labels) -> Labels:
    return np.where(region, truth, np.uint8(OUTSIDE))


def _as_slice(positions: range) -> slice:
    """In a slice, a negative end would count from the back."""
    if not positions:
        return slice(0)
    return slice(positions.start, positions.stop if positions.stop >= 0 else None, positions.step)
