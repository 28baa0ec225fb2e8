"""What the model remembers of each pixel, and how it learns. Nothing here is random.

A *lesson* is a frame that is learnt from. Rates and periods here are counted in lessons.
"""

import numpy as np
from numpy.typing import NDArray

from ... import cleaning
from ..._base import Frame, Mask
from ..._base.jit import inlined, kernel, new_state
from .consensus import UNIT, Floats
from .features import ACROSS, BROAD, DOWN, LUMA, ZERO, features_of, flat, window_mean

Ages = NDArray[np.uint16]

AROUND = [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1)]
QUICK, SLOW = 2, 16  # lessons between new samples, in each half of the store
MEAN_RATE, NOISE_RATE, FLICKER_RATE = 0.06, 0.01, 0.05
JITTER_RATE, JITTER_SHARE = np.float32(0.08), np.float32(1.5)
FIRST_NOISE = np.array([0.1, 0.03, 0.1, 0.1], np.float32)  # of each cue, as a share of the slope
STIRRING = 0.6  # what foreground that will not keep still adds to flicker; a change of side adds 1
OLDEST = 65_000  # frames; ages stop here
TINY = np.float32(1e-3)  # a running mean that sank to 0 would pass through slow, denormal numbers


class Memory:
    """The state of a model, at the working size.

    Attributes
    ----------
    samples : uint8 (samples, 5, H, W)
        Past values of the features before `BROAD`.
    background : uint8 (channels, H, W)
        A running mean of the frames.
    usual : uint8 (6, H, W)
        The features of `background`.
    noise : float32 (4, H, W)
        The usual distance in each cue.
    ages : uint16 (H, W)
        Frames since the brightness last moved.
    spells : uint8 (H, W)
        Frames that the pixel has been foreground for, up to about 200.
    """

    def __init__(self, colours: Frame, samples: int) -> None:
        height, width = size = colours.shape[1:]
        self.samples = new_state((samples, BROAD, *size), np.uint8)
        self.background, self._mean = colours.copy(), colours + np.float32(0.5)
        self.usual = features_of(colours)
        self.ages, self._recent = np.zeros(size, np.uint16), np.zeros((3, *size), np.float32)
        self._recent[:2] = self.usual[LUMA]
        self.flicker, self._raised = np.zeros(size, np.float32), np.zeros(size, np.bool_)
        self.spells, self._lessons = np.zeros(size, np.uint8), 1

        # Until a pixel has a past, its neighbours stand in, and rough ground counts as noisy.
        self.samples[:] = self.usual[:BROAD]
        padded = np.pad(self.samples[0], ((0, 0), (1, 1), (1, 1)), "edge")
        for sample, (y, x) in zip(self.samples[1:-1], AROUND, strict=False):
            sample[:] = padded[:, 1 + y : 1 + y + height, 1 + x : 1 + x + width]
        slopes = np.abs(self.usual[[ACROSS, DOWN]] - np.int16(ZERO)).sum(axis=0)
        roughness = window_mean(slopes.clip(max=255).astype(np.uint8), 5)
        self.noise = 1 + FIRST_NOISE[:, None, None] * roughness

    def watch(self, now: Frame, evidence: Frame, changed: Mask, frames: int) -> None:
        """Note which pixels kept still over the last `frames` frames, and which flickered."""
        self.spells = (self.spells + np.uint8(frames) * (self.spells < 200)) * changed
        ages, rate = self.ages.ravel(), self._rate(FLICKER_RATE)
        age_kernel(now[LUMA].ravel(), flat(self._recent), self.noise[0].ravel(), ages, frames)
        stirring = np.float32(STIRRING * FLICKER_RATE / rate)  # never hurried: traffic stirs too
        images = evidence.ravel(), ages, self._raised.ravel(), self.flicker.ravel()
        flicker_kernel(*images, rate, stirring)

    def restless(self, limit: float) -> Mask:
        """The areas that flicker in more than `limit` of the lessons: water, or leaves."""
        flickering = self.flicker > limit
        return cleaning.median(flickering, 15) if flickering.any() else flickering

    def replace(self, where: Mask, colours: Frame, now: Frame) -> None:
        """Take these pixels as background at once. Some samples stay, in case that is wrong."""
        held = ~where.ravel()
        for sample in [*self.samples[::2], self.samples[-1]]:
            store_kernel(flat(now), held, flat(sample))
        mean_kernel(flat(colours), held, np.float32(1), flat(self._mean), flat(self.background))

    def learn(self, colours: Frame, now: Frame, distances: Frame, held: Mask) -> None:
        """Learn from a frame, but for the `held` pixels."""
        held = held.ravel()
        for slot in self._slots():
            store_kernel(flat(now), held, flat(self.samples[slot]))
        rate = self._rate(MEAN_RATE)
        mean_kernel(flat(colours), held, rate, flat(self._mean), flat(self.background))
        noise_kernel(flat(distances), held, self._rate(NOISE_RATE), flat(self.noise))
        self.usual = features_of(self.background)
        self._lessons += 1

    def _rate(self, settled: float) -> np.float32:
        """A young model takes the plain mean of what it has seen."""
        return np.float32(max(settled, 1 / (self._lessons + 2)))

    def _slots(self) -> list[int]:
        """The samples whose turn it is: each once at first, then the oldest of each half."""
        lesson, count, half = self._lessons, len(self.samples), len(self.samples) // 2
        if lesson < count:
            return [lesson]
        halves = (QUICK, 0, half), (SLOW, half, count - half)
        return [first + lesson // every % n for every, first, n in halves if lesson % every == 0]


@inlined
def either(condition: bool, yes: np.uint8, no: np.uint8) -> np.uint8:
    """`yes if condition else no`. Stored over `yes`, that becomes a branch, which is slow."""
    return np.uint8(no ^ (no ^ yes) & np.uint8(255 if condition else 0))


@kernel
def store_kernel(now: Frame, held: Mask, sample: Frame) -> None:
    for plane in range(len(sample)):
        for i in range(held.size):
            sample[plane, i] = either(held[i], sample[plane, i], now[plane, i])


@kernel
def mean_kernel(colours: Frame, held: Mask, rate: np.float32, mean: Floats, rounded: Frame) -> None:
    """The mean is kept half a grey level high, so that truncating it rounds."""
    for c in range(len(colours)):
        for i in range(held.size):
            target = np.float32(colours[c, i]) + np.float32(0.5)
            mean[c, i] += (np.float32(0) if held[i] else rate) * (target - mean[c, i])
            rounded[c, i] = np.uint8(mean[c, i])


@kernel
def noise_kernel(distances: Frame, held: Mask, rate: np.float32, noise: Floats) -> None:
    """A running mean of the distances, capped so that a missed object raises it little."""
    for cue in range(len(noise)):
        for i in range(held.size):
            cap = np.float32(3) * (noise[cue, i] + np.float32(1))
            target = min(np.float32(distances[cue, i]) + TINY, cap)
            noise[cue, i] += (np.float32(0) if held[i] else rate) * (target - noise[cue, i])


@kernel
def age_kernel(luma: Frame, recent: Floats, noise: Floats, ages: Ages, frames: int) -> None:
    """A pixel is at rest while it stays near its anchor, the value at which it came to rest.

    What is near depends on its jitter, the usual step from one lesson to the next. Unlike `noise`,
    that is learnt under the foreground too.
    """
    f, anchors, lasts, jitters = np.float32, recent[0], recent[1], recent[2]
    for i in range(ages.size):
        value, jitter = f(luma[i]), jitters[i]
        still = abs(value - anchors[i]) <= f(8) + f(2) * max(noise[i], JITTER_SHARE * jitter)
        ages[i] = (min(ages[i], np.uint16(OLDEST)) + np.uint16(frames)) * still
        anchors[i] += f(not still) * (value - anchors[i])
        step = min(abs(value - lasts[i]) + TINY, f(2) * (jitter + f(1)))
        lasts[i], jitters[i] = value, jitter + JITTER_RATE * (step - jitter)


@kernel
def flicker_kernel(
    evidence: Frame,
    ages: Ages,
    was_raised: Mask,
    flicker: Floats,
    rate: np.float32,
    stirring: np.float32,
) -> None:
    for i in range(evidence.size):
        raised = evidence[i] > UNIT
        stirred = stirring * np.float32(raised & (ages[i] == 0))
        flicker[i] += rate * (max(np.float32(raised != was_raised[i]), stirred, TINY) - flicker[i])
        was_raised[i] = raised
