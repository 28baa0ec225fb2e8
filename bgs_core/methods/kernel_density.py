"""Kernel density: the background is a blurred histogram of each pixel's recent colours."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .._base import Array, Frame, Parameter
from .._base.jit import kernel, new_state, spread
from . import density_kernel as density
from .contract import PixelModel, ThresholdMethod
from .density_kernel import BATCH, BITS_OF_ONE, LANES, SHARPNESS
from .tiles import Tiling

GRAIN = 500
MIN_BANDWIDTH = 4.0
EMPTY = 255  # fills the unused end of a sorted list
NARROWEST = 0.05  # colours are whole numbers, so every narrower kernel acts as this one does


@dataclass(kw_only=True, eq=False)
class KernelDensity(ThresholdMethod):
    """Foreground is a colour that the pixel's recent past makes unlikely.

    Lesson 08; eq. 18–20 of the highway study. `background` is the median of seven samples,
    spread evenly over the history.

    Parameters
    ----------
    history : int
        How many earlier frames are kept. N in lesson 08.
    bandwidth : float or "auto"
        The kernel's standard deviation, in grey levels. Sigma. "auto" estimates it for each pixel
        and channel from the median change between consecutive samples, with a floor of
        `MIN_BANDWIDTH`; that doubles the memory.
    threshold : float
        A pixel is foreground below this density, as a share of the kernel's peak. T.
    """

    history: int = 100
    bandwidth: float | str = 10.0
    threshold: float = 0.05

    parameters: ClassVar = {
        "history": Parameter(1, 200, "Earlier frames that are kept", least=1),
        "bandwidth": Parameter(1.0, 40.0, "Kernel width, in grey levels", above=0, words=("auto",)),
        "threshold": Parameter(1e-4, 0.5, "Least density of background", log=True, least=0, most=1),
    }

    def _start(self, pixels: Frame) -> None:
        self._tiling, channels = Tiling(pixels.shape, LANES), pixels.shape[2]
        tiles, batches = self._tiling.tiles, -(-self.history // BATCH)
        automatic = self.bandwidth == "auto"
        if automatic:  # the changes between consecutive samples, sorted
            shape = tiles, self.history, channels * LANES
            self._changes = new_state(shape, np.uint8, beside=math.prod(shape))
            self._changes[:] = EMPTY
        self._samples = new_state((tiles, batches), density.batch_type(channels))
        self._scales = new_state((tiles if automatic else 1,), density.scale_type(channels))
        sigma = MIN_BANDWIDTH if automatic else max(float(self.bandwidth), NARROWEST)
        self._scales["scale"] = SHARPNESS / sigma
        self._peaks = np.zeros(batches * BATCH, np.float32)
        self._seen = 1
        self._sample(0)[:] = self._tiling.split(pixels.ravel())["colour"]
        self._peaks[self._slot(0)] = BITS_OF_ONE

    @property
    def _count(self) -> int:
        return min(self._seen, self.history)

    def _slot(self, age: int) -> int:
        """The ring is filled backwards, so that the kernel reads forwards, from new to old."""
        return (age - self._seen) % self.history

    def _sample(self, age: int) -> Frame:
        """A stored frame, as (tiles, channels, lanes). The newest has age 0."""
        batch, place = divmod(self._slot(age), BATCH)
        return self._samples["colour"][:, batch, place]

    def _cuts(self, thresholds: Array) -> Array:
        """Less density is more evidence, so both have a minus sign."""
        return -np.array([self._needed(threshold) for threshold in thresholds])

    def _needed(self, threshold: float) -> np.float32:
        """The sum of eq. 19 that makes a pixel background. It must not round to nothing."""
        return np.float32(threshold and max(threshold * self._count, 1e-37))

    def _run(self, pixels: Frame, out: Array, learn: bool, cuts: Array | None) -> None:
        needed = self._needed(self.threshold) if cuts is None else -cuts.min()
        newest, slot_to_fill = self._slot(0), self._slot(-1) if learn else -1
        adapts = learn and self.bandwidth == "auto" and self.history > 1
        leaving = self._change(self.history - 2) if adapts else None
        history = self._samples, self._peaks, self._scales, newest, slot_to_fill
        self._tiling.run(density.density_kernel, pixels, out, density.work_type, history, needed)
        if learn:
            self._peaks[slot_to_fill] = BITS_OF_ONE
            self._seen += 1
        if leaving is not None:
            self._adapt_bandwidth(leaving, self._change(0))

    def _change(self, age: int) -> Frame:
        """The absolute difference between a sample and the one before, as (tiles, lanes)."""
        if age + 1 >= self._count:
            return np.full(self._changes[:, 0].shape, EMPTY, np.uint8)
        pair = self._sample(age).copy(), self._sample(age + 1).copy()
        return (np.maximum(*pair) - np.minimum(*pair)).reshape(self._tiling.tiles, -1)

    def _adapt_bandwidth(self, leaving: Frame, entering: Frame) -> None:
        def run(start: int, stop: int) -> None:
            exchange_sorted(self._changes[start:stop], leaving[start:stop], entering[start:stop])

        spread(run, self._tiling.tiles, GRAIN)
        changes = self._count - 1
        middle = self._changes[:, (changes - 1) // 2], self._changes[:, changes // 2]
        sigmas = np.add(*middle, dtype=np.float32) / np.float32(2 * 0.68 * math.sqrt(2))
        scales = self._scales["scale"]
        np.divide(SHARPNESS, sigmas.clip(MIN_BANDWIDTH, np.inf).reshape(scales.shape), out=scales)

    def _estimate(self) -> Frame:
        ages = np.linspace(0, self._count - 1, 7).round().astype(int)
        return self._tiling.join(median_of_few([self._sample(age).copy() for age in ages]))

    def _describe(self, pixel: int) -> PixelModel:
        tile, lane = self._tiling.locate(pixel)
        stored = self._samples["colour"][tile, ..., lane].reshape(-1, len(self._channels))
        centres = stored[[self._slot(age) for age in reversed(range(self._count))]].astype(float)
        sigmas = SHARPNESS / self._scales["scale"][tile % len(self._scales), :, lane]
        return PixelModel(centres, sigmas=sigmas * np.ones_like(centres))


@kernel
def exchange_sorted(lists: Frame, leaving: Frame, entering: Frame) -> None:
    """In each rising list, take one value out and put one in.

    `lists` is (tiles, places, lanes); the others are (tiles, lanes). The last place stays EMPTY.
    To make a list longer, take EMPTY out.
    """
    tiles, places, lanes = lists.shape
    below = np.empty(lanes, np.uint8)
    for tile in range(tiles):
        below[:] = 0
        for place in range(places - 1):
            for i in range(lanes):
                here, above = lists[tile, place, i], lists[tile, place + 1, i]
                closed_up = here if here < leaving[tile, i] else above
                lists[tile, place, i] = max(below[i], min(closed_up, entering[tile, i]))
                below[i] = closed_up


def median_of_few(values: list[Frame]) -> Frame:
    """The median of a few arrays, element by element; of two middle values, the upper."""
    lowest: list[Frame] = []
    for value in values:
        for place, held in enumerate(lowest):
            lowest[place], value = np.minimum(held, value), np.maximum(held, value)
        if len(lowest) <= len(values) // 2:
            lowest.append(value)
    return lowest[-1]
