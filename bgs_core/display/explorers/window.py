"""The stretch of a clip that an explorer shows, and what a model makes of it."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._base import Frame, Labels, Mask, Score, is_scored
from ...evaluation import score_frame
from ...footage import Clip
from ...methods import Recipe

Pair = tuple[Frame, Labels | None]

USUAL_PIXELS = 320 * 240
MAX_WINDOW_PIXELS = 2**27  # at 7 bytes each (frame, truth and background), under 1 GiB
KEPT_WARM_UP_PIXELS = 2**24  # a longer warm-up is read from the clip again for each run


def reduced(clip: Clip, scale: float | None) -> Clip:
    """The clip at this scale; by default, at about 320x240."""
    if scale is None:
        excess = math.prod(clip.shape[:2]) / USUAL_PIXELS
        scale = 1.0 if excess < 1.35 else excess**-0.5
    return clip.scaled(scale)


class Window:
    """Some frames of a clip, held in memory, and the warm-up that a model sees before them."""

    def __init__(self, clip: Clip, frames: int) -> None:
        self.clip, self._pixels = clip, math.prod(clip.shape[:2])
        if frames * self._pixels > MAX_WINDOW_PIXELS:
            raise ValueError(
                f"At this size a window holds at most {MAX_WINDOW_PIXELS // self._pixels} frames, "
                f"not {frames}. Ask for fewer frames, or a smaller scale."
            )
        self.positions = self.warm_up = range(0)
        self._pairs: dict[int, Pair] = {}

    def __getitem__(self, position: int) -> Pair:
        return self._pairs[position]

    def move(self, positions: range, warm_up: int) -> None:
        """Read only the frames that are not held already."""
        before = range(max(positions.start - warm_up, 0), positions.start)
        fits = len(before) * self._pixels <= KEPT_WARM_UP_PIXELS
        wanted = range(before.start if fits else positions.start, positions.stop)
        self._pairs = {i: pair for i, pair in self._pairs.items() if i in wanted}
        if missing := [i for i in wanted if i not in self._pairs]:
            pairs = self.clip[missing[0] : missing[-1] + 1].labelled()
            for position, (frame, truth) in enumerate(pairs, missing[0]):
                self._pairs[position] = frame, truth if is_scored(truth) else None
        self.positions, self.warm_up = positions, before

    def empty(self) -> None:
        self._pairs.clear()

    def earlier_frames(self) -> Iterator[Frame]:
        if self.warm_up and self.warm_up.start not in self._pairs:
            return iter(self.clip[self.warm_up.start : self.warm_up.stop])
        return (self._pairs[position][0] for position in self.warm_up)

    def pairs(self) -> Iterator[Pair]:
        return (self._pairs[position] for position in self.positions)

    @property
    def has_truth(self) -> bool:
        return any(truth is not None for _, truth in self.pairs())


class Playback:
    """A new model's answers over a window, after its warm-up, by position in the clip.

    With `backgrounds`, the one that each frame is compared with is kept too.
    """

    def __init__(
        self,
        recipe: Recipe,
        settings: dict[str, Any],
        window: Window,
        shadows: str,
        backgrounds: bool = False,
    ) -> None:
        self._shape = window.clip.shape[:2]
        self.scores: dict[int, Score] = {}
        self.shares: list[float] = []
        self.backgrounds: dict[int, Frame] = {}
        self._packed_masks = {}
        adapter = recipe.start(shadows, **settings)
        for frame in window.earlier_frames():
            adapter.apply(frame)
        for position, (frame, truth) in zip(window.positions, window.pairs(), strict=True):
            if backgrounds and (background := adapter.background()) is not None:
                self.backgrounds[position] = background
            mask = adapter.apply(frame)
            self._packed_masks[position] = np.packbits(mask)
            self.shares.append(np.count_nonzero(mask) / mask.size)
            if truth is not None:
                self.scores[position] = score_frame(mask, truth, shadows)
        self.total = sum(self.scores.values(), Score())

    def mask(self, position: int) -> Mask:
        bits = np.unpackbits(self._packed_masks[position], count=math.prod(self._shape))
        return bits.view(bool).reshape(self._shape)
