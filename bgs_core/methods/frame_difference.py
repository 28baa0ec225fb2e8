"""Frame differencing: the background is the frame before."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .._base import Array, Frame, Parameter
from .._base.jit import kernel, new_state, spread
from .channels import distance
from .contract import PixelModel, ThresholdMethod

GRAIN = 600_000


@dataclass(kw_only=True, eq=False)
class FrameDifference(ThresholdMethod):
    """Foreground is whatever changed since the last frame. Lesson 03; eq. 1–2 of the highway study.

    Parameters
    ----------
    threshold : float
        A pixel is foreground when any channel moved by more than this many grey levels. T.
    """

    threshold: float = 15.0

    parameters: ClassVar = {
        "threshold": Parameter(0.0, 100.0, "Grey levels that a channel may move", least=0, most=255)
    }

    def _start(self, pixels: Frame) -> None:
        self._previous = new_state((pixels.size,), np.uint8)
        self._previous[:] = pixels.ravel()

    def _cuts(self, thresholds: Array) -> Array:
        return thresholds.astype(np.uint8)

    def _run(self, pixels: Frame, out: Array, learn: bool, cuts: Array | None) -> None:
        threshold = np.uint8(self.threshold) if cuts is None else None
        arguments = pixels, self._channels, self._previous, threshold, learn, out
        spread(difference_kernel, out.size, GRAIN, *arguments)

    def _estimate(self) -> Frame:
        return self._previous

    def _describe(self, pixel: int) -> PixelModel:
        centres = self._previous.reshape(-1, len(self._channels))[[pixel]].astype(float)
        return PixelModel(centres, reach=np.full_like(centres, self.threshold))


@kernel
def difference_kernel(
    start: int,
    stop: int,
    pixels: Frame,
    channels: tuple[int, ...],
    previous: Frame,
    threshold: np.uint8 | None,
    learn: bool,
    out: Array,
) -> None:
    """Write the mask of pixels start..stop to `out`; with no threshold, the differences."""
    n = len(channels)
    pixels, previous, out = pixels[n * start :], previous[n * start :], out[start:stop]
    for i in range(out.size):
        largest = np.uint8(0)
        for c in range(n):
            largest = max(largest, distance(pixels[n * i + c], previous[n * i + c]))  # eq. 1
        out[i] = largest if threshold is None else largest > threshold  # eq. 2
    if learn:
        for i in range(n * out.size):
            previous[i] = pixels[i]
