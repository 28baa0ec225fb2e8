"""The kernel of `KernelDensity`: add up Gaussians, newest sample first, until the sum is enough."""

import functools
import math
from typing import Any

import numpy as np

from .._base.jit import Index, fused_kernel, kernel, prefetch
from .tiles import Tiles

LANES = 32
BATCH = 4  # samples that are added between two looks at the sums
AHEAD = 2  # batches that are fetched before they are needed
BATCH_BYTES = BATCH * 3 * LANES

# The library's `exp` does not vectorise, but powers of two are cheap: the float32 whose bits are
# the integer BITS_OF_ONE - x * OCTAVE is nearly 2 ** -x. So gaps are measured in the unit for which
# gap² is that x * OCTAVE: grey levels times SHARPNESS / sigma.
OCTAVE = 2**23
BITS_OF_ONE = 127 * OCTAVE
SHARPNESS = math.sqrt(OCTAVE * math.log2(math.e) / 2)
# 2 ** f, for f in [0, 1), is 1 + af + bf² + cf³ to within 0.009%.
A, B, C = map(np.float32, (0.6951166 / OCTAVE, 0.2276450 / OCTAVE**2, 0.0770672 / OCTAVE**3))


def batch_type(channels: int) -> np.dtype[np.void]:
    """A few consecutive samples of a tile."""
    return np.dtype([("colour", "u1", (BATCH, channels, LANES))])


def scale_type(channels: int) -> np.dtype[np.void]:
    """SHARPNESS / sigma for a tile."""
    return np.dtype([("scale", "f4", (channels, LANES))])


@functools.cache
def work_type(channels: int) -> np.dtype[np.void]:
    """What the kernel knows about the tile in hand."""
    rows = {"scaled": (channels, LANES), "exponent": (BATCH, LANES), "total": (LANES,)}
    return np.dtype([(name, "f4", shape) for name, shape in rows.items()])


@kernel
def density_kernel(
    first: int, tiles: Tiles, channels: Any, work: Tiles, out: Any, history: Any, needed: np.float32
) -> None:
    """Write the mask to `out`; if it holds floats, minus the sums, cut short at `needed`.

    In `history`, `peaks` is the exponent of a perfect match for a slot that holds a sample, and 0
    for one that does not. The frame is stored in `slot_to_fill`, unless that is negative.
    """
    samples, peaks, scales, newest, slot_to_fill = history
    batches, now = samples.shape[1], work[0]
    # The order of the batches, from the newest, and on round again as far as we fetch.
    ring = (newest // BATCH + np.arange(batches + AHEAD)) % batches
    for index in range(len(tiles)):
        tile, soon = Index(first + index), Index(first + min(index + 2, len(tiles) - 1))
        colour, width = tiles[index].colour, scales[tile if len(scales) > 1 else Index(0)]
        for i in range(LANES):
            now.total[i] = 0
            for c in range(len(channels)):
                now.scaled[c, i] = np.float32(colour[c, i]) * width.scale[c, i]

        for step in range(batches):
            prefetch(samples[tile, Index(ring[step + AHEAD])], BATCH_BYTES)
            if step < AHEAD:
                prefetch(samples[soon, Index(ring[step])], BATCH_BYTES)
            batch = samples[tile, Index(ring[step])]
            if not add_batch(batch, peaks, ring[step] * BATCH, width, now, needed):
                break

        # Not LANES: so short a loop of known length would be unrolled, and never vectorised.
        for i in range(out.shape[1] if out.itemsize == 1 else 0):
            out[index, i] = now.total[i] < needed  # eq. 20, times N
        for i in range(out.shape[1] if out.itemsize > 1 else 0):
            out[index, i] = -now.total[i]
        if slot_to_fill >= 0:
            stored = samples[tile, Index(slot_to_fill // BATCH)].colour
            for i in range(out.shape[1]):
                for c in range(len(channels)):
                    stored[Index(slot_to_fill % BATCH), c, i] = colour[c, i]


@fused_kernel
def add_batch(batch: Any, peaks: Any, slot: int, width: Any, now: Any, needed: np.float32) -> bool:
    """Add a few samples' kernels to each pixel's total. Is any total still short of `needed`?"""
    for i in range(LANES):
        for b in range(BATCH):
            exponent = peaks[Index(slot + b)]
            for c in range(len(now.scaled)):  # eq. 19: a product of bells is one sum of exponents
                gap = now.scaled[c, i] - np.float32(batch.colour[b, c, i]) * width.scale[c, i]
                exponent -= gap * gap  # −(x − X)² / 2σ²
            now.exponent[b, i] = exponent
    short = np.int32(0)
    for i in range(LANES):
        total = now.total[i]
        for b in range(BATCH):
            total += exp(now.exponent[b, i])  # eq. 18, times N
        now.total[i] = total
        short = np.int32(short | (total < needed))
    return short != 0


@fused_kernel
def exp(exponent: np.float32) -> np.float32:
    """e to a power that is given in the units above: whole octaves, times the part of one."""
    bits = np.int32(max(exponent, np.float32(0)))
    whole = np.int32(bits & -OCTAVE).view(np.float32)
    part = np.float32(np.int32(bits & (OCTAVE - 1)))
    return whole * (np.float32(1) + part * (A + part * (B + part * C)))
