"""The running Gaussian: a mean and a variance for each pixel."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .._base import Array, Frame, Mask, Parameter
from .._base.jit import NEGLIGIBLE, Index, fused_kernel, inlined, new_state, spread
from .contract import Method, PixelModel
from .temporal_average import LEARNING_RATE

GRAIN = 150_000
VARIANCE = Parameter(1.0, 2500.0, log=True, above=0, most=1e9)
GAUSSIAN_PARAMETERS = {
    "learning_rate": LEARNING_RATE,
    "match_distance": Parameter(0.5, 6.0, "Standard deviations that count as a match", above=0),
    "initial_variance": replace(VARIANCE, meaning="Variance of a new Gaussian, in grey levels²"),
    "min_variance": replace(VARIANCE, high=900.0, meaning="Least variance, in grey levels²"),
}


@dataclass(kw_only=True, eq=False)
class SingleGaussian(Method):
    """Foreground is many standard deviations from the running mean. Lesson 06; after Wren et al.

    The channels share one variance, and squared distances are averaged over them.

    Parameters
    ----------
    learning_rate : float
        Weight of the newest frame, in (0, 1]. Alpha in lesson 06.
    match_distance : float
        A pixel is foreground beyond this many standard deviations.
    initial_variance, min_variance : float
        Where the variance starts, and the floor that it never lies below, in grey levels squared.
    """

    learning_rate: float = 0.002
    match_distance: float = 2.0
    initial_variance: float = 225.0
    min_variance: float = 100.0

    parameters: ClassVar = GAUSSIAN_PARAMETERS

    def _start(self, pixels: Frame) -> None:
        height, width, channels = pixels.shape
        self._state = new_state((channels + 1, height * width), np.float32)
        np.maximum(pixels.reshape(-1, channels).T, NEGLIGIBLE, out=self._state[:-1])
        self._state[-1] = max(self.initial_variance, self.min_variance)

    def _step(self, pixels: Frame, mask: Mask, learn: bool) -> None:
        settings = self.learning_rate if learn else 0, self.match_distance, self.min_variance
        arguments = pixels, self._channels, self._state, *map(np.float32, settings), mask
        spread(gaussian_kernel, mask.size, GRAIN, *arguments)

    def _estimate(self) -> Array:
        return np.stack(list(np.rint(self._state[:-1]).astype(np.uint8)), axis=-1)

    def _describe(self, pixel: int) -> PixelModel:
        centres = self._state[None, :-1, pixel].astype(float)
        sigmas = np.full_like(centres, np.sqrt(self._state[-1, pixel]))
        return PixelModel(centres, reach=self.match_distance * sigmas, sigmas=sigmas)


@inlined
def next_mean(mean: np.float32, gap: np.float32, rate: np.float32) -> np.float32:
    """(1 − rate) · mean + rate · value, where `gap` is value − mean."""
    return max(mean + rate * gap, NEGLIGIBLE)


@inlined
def next_variance(variance: Any, squared: Any, rate: np.float32, least: np.float32) -> np.float32:
    """(1 − rate) · variance + rate · squared, and no less than `least`."""
    return max(variance + rate * (squared - variance), least)


@fused_kernel
def gaussian_kernel(
    start: int,
    stop: int,
    pixels: Frame,
    channels: tuple[int, ...],
    state: NDArray[np.float32],
    learning_rate: np.float32,
    match_distance: np.float32,
    min_variance: np.float32,
    mask: Mask,
) -> None:
    """`state` has a row for each channel's mean, then one for the variance."""
    n = len(channels)
    keep = np.float32(1) - learning_rate
    for i in range(Index(start), Index(stop)):
        squared = np.float32(0)
        for c in range(n):
            gap = np.float32(pixels[Index(n * i + c)]) - state[c, i]
            squared += gap * gap
            state[c, i] = next_mean(state[c, i], gap, learning_rate)
        squared *= np.float32(1 / n)
        variance = state[n, i]
        mask[i] = squared > match_distance * match_distance * variance
        # The mean has moved, so the gap that is left is `keep` times the old one.
        state[n, i] = next_variance(variance, keep * keep * squared, learning_rate, min_variance)
