"""From stored samples to evidence: how far a pixel is from its past, against what is usual there.

There are four cues. Brightness, colour and texture are measured from the samples. Broad brightness
is measured from the mean, and only on noisy ground: waves take every value, but not all at once.
"""

import numpy as np
from numpy.typing import NDArray

from ... import cleaning
from ..._base import Frame, Mask
from ..._base.jit import inlined, kernel
from ..channels import distance
from .features import ACROSS, BLUE, BROAD, DOWN, LUMA, RED, flat, signed, window_mean

Floats = NDArray[np.float32]

CUES = (LUMA, LUMA), (BLUE, RED), (ACROSS, DOWN)  # the features of the first three
UNIT = 64  # evidence is stored in bytes; this much is the line between the two answers
BLOCK = 8192  # pixels at a time, to stay in the cache
# Besides the threshold and the noise, a cue's tolerance takes a share of...
BRIGHTNESS_SHARE = np.float32(0.04)  # the background's brightness, since light varies by ratios
SLOPE_SHARE = np.float32(0.2)  # the background's slope, since edges tremble
CHANGE_SHARE = np.float32(0.05)  # the change in brightness, since no shadow is quite grey
DOUBT = np.float32(0.7)  # the evidence of what may be a soft shadow: not enough by itself
NOISY = np.float32(4)  # grey levels of noise in brightness, past which the broad cue counts


def distances_to(samples: Frame, usual: Frame, now: Frame) -> Frame:
    """Each cue's distance. Among the samples it is to the second nearest: two must agree."""
    distances = np.empty((4, *now.shape[1:]), np.uint8)
    planes, nearest = samples.reshape(*samples.shape[:2], -1), np.empty(BLOCK, np.uint8)
    distance_kernel(planes, flat(usual), flat(now), nearest, flat(distances))
    return distances


def evidence_of(
    distances: Frame,
    now: Frame,
    usual: Frame,
    noise: Floats,
    threshold: float,
    adaptation: float,
    cues: int,
    soft_shadow: float,
) -> Frame:
    """Each cue's distance over its tolerance, added in quadrature: in `UNIT`s, up to 255.

    `now` and `usual` are the features of the frame and of the background.
    """
    evidence = np.empty(now.shape[1:], np.uint8)
    used = cues > 1, cues > 2, cues > 3
    settings = np.array([threshold, adaptation, 1 - soft_shadow, *used], np.float32)
    planes = flat(distances), flat(now), flat(usual), flat(noise)
    evidence_kernel(*planes, settings, evidence.reshape(-1))
    return evidence


def shapes_in(evidence: Frame, size: int) -> Mask:
    """Pool the evidence over windows of `size` pixels a side, and make solid shapes of it."""
    mask = pooled(evidence, size)
    if size == 1 or not mask.any():
        return mask
    filled = cleaning.fill_holes(cleaning.closing(mask, size + 2))
    # Slopes reach one pixel past an object's edge; the erosion takes that back.
    return cleaning.median(cleaning.erosion(filled, 3), size)


def pooled(evidence: Frame, size: int) -> Mask:
    """Where the window's mean evidence is over one `UNIT`. No pixel counts for more than two."""
    return window_mean(evidence, size, most=2 * UNIT) > UNIT


@inlined
def both(first: np.uint8, second: np.uint8) -> np.uint8:
    """Their sum, up to 255."""
    return np.uint8(first + min(second, np.uint8(255 - first)))


@kernel
def distance_kernel(
    samples: Frame, usual: Frame, now: Frame, nearest: Frame, distances: Frame
) -> None:
    for i in range(now.shape[1]):
        distances[3, i] = distance(now[BROAD, i], usual[BROAD, i])
    for start in range(0, now.shape[1], BLOCK):
        for cue, (p, q) in enumerate(CUES):
            now_p, now_q = now[p, start:], now[q, start:]
            second = distances[cue, start : start + BLOCK]
            for i in range(second.size):
                nearest[i] = second[i] = 255
            for k in range(len(samples)):
                then_p, then_q = samples[k, p, start:], samples[k, q, start:]
                for i in range(second.size):
                    total = distance(now_p[i], then_p[i])
                    if p != q:
                        total = both(total, distance(now_q[i], then_q[i]))
                    second[i] = min(second[i], max(nearest[i], total))
                    nearest[i] = min(nearest[i], total)


@kernel
def evidence_kernel(
    distances: Frame, now: Frame, usual: Frame, noise: Floats, settings: Floats, out: Frame
) -> None:
    f = np.float32
    threshold, adaptation, darkest = settings[0], settings[1], settings[2]
    use_colour, use_texture, use_broad = settings[3], settings[4], settings[5]
    for i in range(out.size):
        luma, usual_luma = f(now[LUMA, i]), f(usual[LUMA, i])
        across, down = signed(usual[ACROSS, i]), signed(usual[DOWN, i])
        slope = abs(across) + abs(down)
        # A shadow scales all the features alike. Each cue is measured from the samples and from
        # the background in this much light, and takes the nearer.
        light = min(max((luma + f(4)) / (usual_luma + f(4)), darkest), f(1))

        tolerance = threshold + adaptation * noise[0, i] + SLOPE_SHARE * slope
        tolerance += BRIGHTNESS_SHARE * usual_luma
        shaded = max(DOUBT * tolerance, abs(luma - light * usual_luma))
        brightness = min(f(distances[0, i]), shaded) / tolerance

        tolerance = threshold + adaptation * noise[1, i] + CHANGE_SHARE * abs(luma - usual_luma)
        shaded = abs(signed(now[BLUE, i]) - light * signed(usual[BLUE, i]))
        shaded += abs(signed(now[RED, i]) - light * signed(usual[RED, i]))
        colour = use_colour * min(f(distances[1, i]), shaded) / tolerance

        tolerance = threshold + adaptation * noise[2, i] + SLOPE_SHARE * slope
        shaded = abs(signed(now[ACROSS, i]) - light * across)
        shaded += abs(signed(now[DOWN, i]) - light * down)
        texture = use_texture * min(f(distances[2, i]), shaded) / tolerance

        total = np.sqrt(brightness * brightness + colour * colour + texture * texture)
        broad = use_broad * f(distances[3, i]) / (f(1.5) * threshold + adaptation * noise[3, i])
        total = max(total, broad * f(noise[0, i] > NOISY))
        out[i] = np.uint8(min(total * f(UNIT), f(255)))
