"""What is measured at each pixel, and at what size.

Images here are planes, uint8 (n, H, W), so that one instruction serves many pixels.
"""

import numpy as np
from numpy.typing import NDArray

from ..._base import Array, Frame, Mask
from ..._base.jit import Index, inlined, kernel, spread

# Brightness; two colour differences; two slopes of brightness; its mean over a small window.
LUMA, BLUE, RED, ACROSS, DOWN, BROAD = range(6)
ZERO = 128  # the differences and slopes are signed, and stored around this
GRAIN = 100_000  # pixels that are worth a thread


def shrunk(pixels: Frame, shape: tuple[int, ...], factor: int) -> Frame:
    """A flat frame as one plane a channel, each `factor` × `factor` block averaged."""
    height, width = shape[:2]
    channels = tuple(range(pixels.size // (height * width)))
    planes = np.empty((len(channels), -(-height // factor), -(-width // factor)), np.uint8)
    if factor == 1:
        split_kernel(pixels, channels, planes.reshape(len(channels), -1))
    else:
        rows, grain = pixels.reshape(height, -1), 1 + GRAIN // (factor * width)
        spread(shrink_kernel, planes.shape[1], grain, rows, channels, factor, planes)
    return planes


def enlarge(plane: Frame | Mask, factor: int, out: Frame | Mask) -> None:
    """Undo the shrinking of one plane, by repeating its pixels."""
    if factor == 1:
        out[:] = plane
        return
    wide = np.empty((len(plane), out.shape[1]), out.dtype)
    for k in range(factor):
        wide[:, k::factor] = plane[:, : len(range(k, out.shape[1], factor))]
    for k in range(factor):
        out[k::factor] = wide[: len(range(k, len(out), factor))]


def features_of(colours: Frame) -> Frame:
    """The six features. Grey has them all too: its colour differences are zero."""
    features = np.empty((6, *colours.shape[1:]), np.uint8)
    features_kernel(flat(colours), colours.shape[2], flat(features))
    features[BROAD] = window_mean(features[LUMA], 5)
    return features


def window_mean(image: Frame, size: int, most: int = 255) -> Frame:
    """The rounded mean of each window, with values capped at `most`. `size` is odd, up to 15."""
    means, scratch = np.empty_like(image), np.zeros((2, image.shape[1] + size), np.uint16)
    window_kernel(image, size, np.uint8(most), scratch, means)
    return means


def flat(planes: Array) -> Array:
    """A view with each plane as one long row."""
    return planes.reshape(len(planes), -1)


@inlined
def signed(value: np.uint8) -> np.float32:
    return np.float32(value) - np.float32(ZERO)


@kernel
def split_kernel(pixels: Frame, channels: tuple[int, ...], planes: Frame) -> None:
    n = len(channels)
    for i in range(planes.shape[1]):
        for c in range(n):
            planes[c, i] = pixels[n * i + c]


@kernel
def shrink_kernel(
    start: int, stop: int, rows: Frame, channels: tuple[int, ...], factor: int, planes: Frame
) -> None:
    """Sum down, then along. Blocks that hang over the border repeat its pixels."""
    n, (height, length), share = len(channels), rows.shape, np.float32(1 / (factor * factor))
    scratch = np.empty((2, length + 2 * n * factor), np.int32)
    for y in range(start, stop):
        for k in range(factor):
            row = min(y * factor + k, height - 1)
            for i in range(length):
                scratch[0, i] = (scratch[0, i] if k else 0) + rows[row, i]
        for i in range(length, scratch.shape[1]):
            scratch[0, i] = scratch[0, i - n]
        for k in range(factor):
            for i in range(length):
                scratch[1, i] = (scratch[1, i] if k else 0) + scratch[0, Index(i + n * k)]
        for x in range(planes.shape[2]):
            for c in range(n):
                total = np.float32(scratch[1, Index(n * factor * x + c)])
                planes[c, y, x] = np.uint8(total * share + np.float32(0.5))


@kernel
def features_kernel(colours: Frame, width: int, features: Frame) -> None:
    count = colours.shape[1]
    red, green, blue = colours[0], colours[len(colours) // 2], colours[-1]
    for i in range(count):
        features[LUMA, i] = (np.uint16(red[i]) + 2 * np.uint16(green[i]) + blue[i] + 2) >> 2
    luma = features[LUMA]
    for plane, colour in ((BLUE, blue), (RED, red)):
        for i in range(count):
            difference = np.int16(ZERO + np.int16(colour[i]) - np.int16(luma[i]))
            features[plane, i] = min(max(difference, np.int16(0)), np.int16(255))
    # Sobel's slopes, scaled to grey levels over two pixels. The border has none.
    for plane, step, side in ((ACROSS, 1, width), (DOWN, width, 1)):
        for i in range(count):
            features[plane, i] = ZERO
        for y in range(1, count // width - 1):
            for x in range(width - 2):
                at, total = y * width + x + 1, np.int16(4 * ZERO + 2)
                for offset, weight in ((-side, 1), (0, 2), (side, 1)):
                    ahead, behind = luma[Index(at + offset + step)], luma[Index(at + offset - step)]
                    total = np.int16(total + weight * (np.int16(ahead) - np.int16(behind)))
                slope = np.int16(total >> 2)
                features[plane, Index(at)] = min(max(slope, np.int16(0)), np.int16(255))


@kernel
def window_kernel(
    image: Frame, size: int, most: np.uint8, scratch: NDArray[np.uint16], means: Frame
) -> None:
    """Keep a running sum down each column, and add those along the row. The border repeats."""
    (height, width), radius, share = image.shape, size // 2, np.float32(1 / (size * size))
    columns, sums = scratch[0], scratch[1]
    for y in range(1 - size, height):
        entering, leaving = min(max(y + radius, 0), height - 1), max(y - radius - 1, 0)
        most_leaving = most if y > 0 else np.uint8(0)
        for x in range(width):
            change = min(image[entering, x], most) - min(image[leaving, x], most_leaving)
            columns[Index(radius + x)] += change
            sums[x] = 0
        if y < 0:
            continue
        for x in range(radius):
            columns[x], columns[radius + width + x] = columns[radius], columns[radius + width - 1]
        for k in range(0, size - 1, 2):
            for x in range(width):
                sums[x] += columns[Index(x + k)] + columns[Index(x + k + 1)]
        for x in range(width):
            total = np.uint16(sums[x] + columns[Index(x + size - 1)])
            means[y, x] = np.uint8(np.float32(total) * share + np.float32(0.5))
