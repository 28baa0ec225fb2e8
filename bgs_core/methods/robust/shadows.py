"""Hard shadows, learnt from the scene: a shadow is a darkening that texture shows through.

A darkened pixel has a *kind*: how much light is left, and how the tint has moved. For each kind,
the frame's slopes are regressed on the background's. Under a shadow the road's cracks and markings
are still there, so the coefficient is well above 0; an object hides them, however dark it is.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from ... import cleaning
from ..._base import Array, Frame, Mask
from ..._base.jit import Index, kernel
from .consensus import UNIT, pooled
from .features import ACROSS, BLUE, DOWN, LUMA, RED, flat, signed

LIGHTS, TINTS, TINT_STEP = 16, 7, 5  # kinds: sixteenths of the light, and steps of grey levels
BRIGHTEST = 0.8  # lighter than this is a soft shadow, or none
PRIOR = 8  # pixels' worth of doubt, so that a few chance matches prove nothing
FADING = 0.99  # of the sums, at each lesson: the sun moves
LIT_VOTE = 5 * UNIT // 8  # against a shadow's 2 UNITs, so that shadow wins with about a quarter


class Shadows:
    """What has been learnt: the two sums of the regression, for each kind."""

    def __init__(self) -> None:
        self._sums = np.zeros((2, LIGHTS * TINTS * TINTS))
        self.show_through = np.zeros(LIGHTS * TINTS * TINTS)

    def learn(self, mask: Mask, now: Frame, usual: Frame) -> None:
        self._sums *= FADING
        self._sums += 1e-9  # or the sums would fade into denormal numbers, which are slow
        pixels = np.flatnonzero(mask)[::3].copy()  # a third is plenty
        regression_kernel(pixels, flat(now), flat(usual), self._sums)
        self.show_through = np.minimum(self._sums[0] / (self._sums[1] + PRIOR), 1)


def without_shadows(mask: Mask, now: Frame, usual: Frame, kinds: Mask) -> Mask:
    """The mask without the darkenings of these kinds."""
    if not kinds.any():
        return mask
    table = np.where(np.append(kinds, False), 2 * UNIT, LIT_VOTE)
    shade = pooled(by_kind(mask, now, usual, table, UNIT), 7) & mask
    if not shade.any():
        return mask
    # A shadow leaves its thin rim behind, and a windscreen can pass for shadow: so keep what
    # is thick, and all that it encloses.
    body = cleaning.opening(cleaning.fill_holes(mask & ~shade), 7)
    body = cleaning.fill_holes(cleaning.closing(body, 9))
    return mask & (body | ~cleaning.dilation(shade, 11))


def by_kind(mask: Mask, now: Frame, usual: Frame, table: Array, outside: int) -> Frame:
    """Each pixel's entry in a table of the kinds. The last is for a pixel that can be no shadow."""
    out, pixels = np.full(mask.shape, outside, np.uint8), np.flatnonzero(mask)
    kind_kernel(pixels, flat(now), flat(usual), table.astype(np.uint8), out.reshape(-1))
    return out


@register_jitable(error_model="numpy")
def darkening(now: Frame, usual: Frame, i: np.uint64) -> tuple[int, Any, Any, Any, Any]:
    """A pixel's kind (−1 if it has none), its two slopes, and the two that a shadow would give."""
    f = np.float32
    light = (f(now[LUMA, i]) + f(1)) / (f(usual[LUMA, i]) + f(1))
    kind = int(light * LIGHTS) if light < BRIGHTEST else -1
    for plane in (BLUE, RED):
        moved = signed(now[plane, i]) - light * signed(usual[plane, i])
        tint = moved * f(1 / TINT_STEP) + f(TINTS / 2)
        kind = kind * TINTS + int(tint) if kind >= 0 and 0 <= tint < TINTS else -1
    across, down = light * signed(usual[ACROSS, i]), light * signed(usual[DOWN, i])
    return kind, signed(now[ACROSS, i]), signed(now[DOWN, i]), across, down


@kernel
def regression_kernel(
    pixels: NDArray[np.intp], now: Frame, usual: Frame, sums: NDArray[np.float64]
) -> None:
    for pixel in pixels:
        kind, x, y, shaded_x, shaded_y = darkening(now, usual, Index(pixel))
        if kind >= 0:
            expected = shaded_x * shaded_x + shaded_y * shaded_y
            weight = 1 / (expected + x * x + y * y + 16)  # no one edge may outvote the rest
            sums[0, kind] += weight * (shaded_x * x + shaded_y * y)
            sums[1, kind] += weight * expected


@kernel
def kind_kernel(
    pixels: NDArray[np.intp], now: Frame, usual: Frame, table: Frame, out: Frame
) -> None:
    for pixel in pixels:
        kind, x, y, shaded_x, shaded_y = darkening(now, usual, Index(pixel))
        own_edge = abs(x - shaded_x) + abs(y - shaded_y) >= 8 + (abs(shaded_x) + abs(shaded_y)) / 2
        out[pixel] = table[-1 if own_edge else kind]
