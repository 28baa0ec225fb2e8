"""Objects and ghosts. An object's outline is an edge in the frame; a ghost's, in the background.

Each point of an outline compares a pixel inside with one outside, in the frame and again in the
background. It votes if one of the two contrasts is over twice the other.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from ... import cleaning
from ..._base import Frame, Mask
from ..._base.jit import Index, kernel
from ...cleaning.bits import pack
from ...cleaning.regions import Runs, painted, runs_kernel
from ..channels import distance
from .consensus import UNIT
from .features import BLUE, LUMA, RED, flat
from .memory import Ages

Numbers = NDArray[np.int64]

DEPTH = 4  # how far inside an outline a point looks, in pixels
NEAR, FAR = 3, 8  # and how far outside
FAINT = 6  # grey levels of contrast that mean nothing
STRONG, STRONG_PIXELS = 7 * UNIT // 4, 10  # an object holds at least this much of such evidence


class Survey(NamedTuple):
    """The regions of a mask. All but `runs` have one entry a region."""

    runs: Runs
    area: Numbers
    total: Numbers  # of the values that were surveyed
    perimeter: Numbers
    border: Numbers  # its pixels on the border of the picture
    voters: Numbers  # the outline points that have background outside them
    for_object: Numbers
    for_ghost: Numbers

    def only(self, chosen: Mask, shape: tuple[int, ...]) -> Mask:
        return painted(np.zeros(shape, np.bool_), self.runs, chosen)


def survey(regions: Mask, mask: Mask, values: Ages, now: Frame, usual: Frame) -> Survey:
    """Walk round the `regions`, which are part of `mask`, count the votes and add up `values`."""
    runs, count = runs_kernel(pack(regions, True), corners=True)
    sums = np.zeros((7, count), np.int64)
    survey_kernel(runs, regions.reshape(-1), mask.reshape(-1), values, flat(now), flat(usual), sums)
    return Survey(runs, *sums)


def objects_in(mask: Mask, evidence: Frame, now: Frame, usual: Frame) -> Mask:
    """The regions that hold some strong evidence, and are not plainly ghosts."""
    strong = cleaning.median(evidence > STRONG, 3).astype(np.uint16)
    found = survey(mask, mask, strong, now, usual)
    convincing = found.total >= min(STRONG_PIXELS, mask.size)
    return found.only(convincing & (3 * found.for_object >= found.for_ghost), mask.shape)


@register_jitable(error_model="numpy")
def contrast(a: Frame, i: int, b: Frame, j: int) -> int:
    total = np.int64(0)
    for plane in (LUMA, BLUE, RED):
        total += np.int64(distance(a[plane, i], b[plane, j]))
    return int(total)


@kernel
def survey_kernel(
    runs: Runs, inside: Mask, changed: Mask, values: Ages, now: Frame, usual: Frame, sums: Numbers
) -> None:
    height, width = values.shape
    area, total, perimeter, border, voters, for_object, for_ghost = range(7)
    for run in range(len(runs)):
        y, start, stop = np.int64(runs[run, 0]), np.int64(runs[run, 1]), np.int64(runs[run, 2])
        region = runs[run, 3]
        sums[area, region] += stop - start
        for x in range(start, stop):
            sums[total, region] += values[y, Index(x)]
        is_outermost = y == 0 or y == height - 1
        sums[border, region] += stop - start if is_outermost else (start == 0) + (stop == width)
        if not DEPTH <= y < height - DEPTH:
            continue
        for pixel in range(y * width + max(start, DEPTH), y * width + min(stop, width - DEPTH)):
            beside = inside[Index(pixel - 1)] & inside[Index(pixel + 1)]
            if beside & inside[Index(pixel - width)] & inside[Index(pixel + width)]:
                continue
            for step in (1, -1, width, -width):
                if inside[pixel + step]:
                    continue
                sums[perimeter, region] += 1
                outer = pixel + NEAR * step
                for _ in range(FAR - NEAR):  # a still region often has a trembling fringe
                    if changed[outer] and not inside[outer] and 0 <= outer + step < changed.size:
                        outer += step
                if changed[outer]:
                    continue
                inner, most = pixel, -1  # outlines are rough: go in to where the change is greatest
                for depth in range(DEPTH + 1):
                    deeper = pixel - depth * step
                    if not inside[deeper]:
                        break
                    change = contrast(now, deeper, usual, deeper)
                    if change > most:
                        inner, most = deeper, change
                in_frame = contrast(now, inner, now, outer)
                in_background = contrast(usual, inner, usual, outer)
                sums[voters, region] += 1
                sums[for_object, region] += in_frame > 2 * in_background + FAINT
                sums[for_ghost, region] += in_background > 2 * in_frame + FAINT
