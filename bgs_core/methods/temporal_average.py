"""Temporal averaging: the background is a running mean of the frames."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from .._base import Array, Frame, Parameter
from .._base.jit import NEGLIGIBLE, fused_kernel, new_state, spread
from .channels import BLOCK, merge_channels
from .contract import PixelModel, ThresholdMethod

GRAIN = 250_000
LEARNING_RATE = Parameter(0.001, 0.5, "Weight of the newest frame", log=True, above=0, most=1)


@dataclass(kw_only=True, eq=False)
class TemporalAverage(ThresholdMethod):
    """Foreground is far from the running mean. Lesson 04; eq. 3–5 of the highway study.

    Parameters
    ----------
    learning_rate : float
        Weight of the newest frame, in (0, 1]. Alpha in lesson 04.
    threshold : float
        A pixel is foreground when any channel is more than this many grey levels from its mean. T.
    """

    learning_rate: float = 0.01
    threshold: float = 40.0

    parameters: ClassVar = {
        "learning_rate": LEARNING_RATE,
        "threshold": Parameter(0.0, 100.0, "Grey levels allowed from the mean", least=0, most=255),
    }

    def _start(self, pixels: Frame) -> None:
        self._average = new_state((pixels.size,), np.float32)
        np.maximum(pixels.ravel(), NEGLIGIBLE, out=self._average)
        self._rate, self._faded = np.float32(self.learning_rate), 1.0
        self._cut = self._cuts(np.array(self.threshold))

    def _cuts(self, thresholds: Array) -> Array:
        return np.maximum(thresholds.astype(np.float32), NEGLIGIBLE)  # black must match black

    def _run(self, pixels: Frame, out: Array, learn: bool, cuts: Array | None) -> None:
        rate = self._rate if learn else np.float32(0)
        threshold = self._cut if cuts is None else None
        arguments = pixels, self._channels, self._average, rate, threshold, out
        spread(average_kernel, out.size, GRAIN, *arguments)
        self._faded *= 1 - self.learning_rate * learn
        if self._faded < 1e-20:  # lift what is sinking to black, now and then; see NEGLIGIBLE
            np.maximum(self._average, NEGLIGIBLE, out=self._average)
            self._faded = 1.0

    def _estimate(self) -> Array:
        return self._average

    def _describe(self, pixel: int) -> PixelModel:
        centres = self._average.reshape(-1, len(self._channels))[[pixel]].astype(float)
        return PixelModel(centres, reach=np.full_like(centres, self.threshold))


@fused_kernel
def average_kernel(
    start: int,
    stop: int,
    pixels: Frame,
    channels: tuple[int, ...],
    average: NDArray[np.float32],
    learning_rate: np.float32,
    threshold: np.float32 | None,
    out: Array,
) -> None:
    """Write the mask of pixels start..stop to `out`; with no threshold, the differences."""
    n = len(channels)
    verdicts = np.empty(n * BLOCK, out.dtype)
    for first in range(start, stop, BLOCK):
        block = out[first : min(first + BLOCK, stop)]
        values, means = pixels[n * first :], average[n * first :]
        for i in range(n * block.size):
            gap = np.float32(values[i]) - means[i]  # eq. 3
            verdicts[i] = abs(gap) if threshold is None else abs(gap) > threshold  # eq. 4
            means[i] += learning_rate * gap  # eq. 5
        merge_channels(verdicts, channels, block)
