"""The scene with nothing in it, from frames spread over a whole recording. Lesson 15."""

import math

import numpy as np

from .. import cleaning
from .._base import Array, Frame, Mask
from ..methods.robust.features import features_of, shrunk, window_mean
from ..methods.robust.learned import RULES, LearnedSubtractor
from ..methods.robust.outlines import survey
from .clip import Clip, check_clip, original

MOST_FRAMES, FEWEST_FRAMES, MOST_BYTES = 100, 15, 640 * 10**6
MOST_DECODED = 1500  # frames of a video, counting those on the way from a key frame
WORKING_SIZE = 300  # objects are looked for in frames whose shorter side is at most this
GAPS = 32, 20, 13  # grey levels; no single one gives every object a clean outline
FAINT = 8
CALM_WINDOW = 9


def estimate_background(clip: Clip) -> Frame:
    """The scene with nothing in it: uint8, shaped like a frame. Lesson 15.

    Each pixel is its median over those of up to 100 frames in which nothing covers it. A place
    that is never uncovered shows what stands there, or the median of its calmest frames.
    """
    return empty_scene(clip, earliest=MOST_FRAMES)


def empty_scene(clip: Clip, earliest: int) -> Frame:
    """As `estimate_background`, from only the `earliest` frames in which each pixel is clear."""
    frames = _spread_frames(clip)
    factor = -(-min(clip.shape[:2]) // WORKING_SIZE)
    small = np.array([np.dstack([*shrunk(x.ravel(), x.shape, factor)]) for x in frames])
    guess = median_where(small, _clear(small, small[-1]))
    for gap in GAPS:
        for frame in small:
            _uncover(guess, frame, gap)
    clear = _clear(small, guess)
    return median_where(frames, clear & (clear.cumsum(0, np.uint8) <= earliest), factor)


class WithShadows(LearnedSubtractor):
    """An empty scene has no room for an object's shadow either."""

    def decision(self, inputs: Array) -> Mask:
        return super().decision(inputs) | (inputs[RULES] >= 80)


def _clear(frames: Frame, start: Frame) -> Mask:
    """For each pixel, the frames with the least foreground round it: mostly, with none."""
    model = WithShadows()
    for _ in range(3):
        model.apply(start)
    backwards = [window_mean(model.apply(x) * np.uint8(255), CALM_WINDOW) for x in frames[::-1]]
    crowding = np.array(backwards[::-1])
    return crowding == crowding.min(axis=0)


def _uncover(guess: Frame, frame: Frame, gap: int) -> None:
    """Where the two differ and the outline is in the guess, an object stood: take the frame's."""
    pair = [np.ascontiguousarray(image.transpose(2, 0, 1)) for image in (frame, guess)]
    gaps = (np.maximum(*pair) - np.minimum(*pair)).max(axis=0)
    images = np.zeros(gaps.shape, np.uint16), features_of(pair[0]), features_of(pair[1])
    differs = cleaning.fill_holes(cleaning.closing(cleaning.median(gaps > gap, 3), 5))
    votes = survey(differs, differs, *images)
    stood = votes.for_ghost > np.maximum(3 * votes.for_object + 10, votes.voters / 4)
    if stood.any():
        # Dark legs against a bright floor look like that too, but they belong to a larger object.
        faintly = differs | cleaning.closing(cleaning.median(gaps > FAINT, 5), 3)
        whole = survey(faintly, faintly, *images)
        ghosts = whole.only(whole.for_ghost > whole.for_object, gaps.shape)
        place = cleaning.dilation(votes.only(stood, gaps.shape) & ghosts, 5)
        guess[place] = frame[place]


def median_where(frames: Frame, usable: Mask, factor: int = 1) -> Frame:
    """The lower median over time of the usable values. `usable` is `factor` times smaller."""
    rows = frames.reshape(*frames.shape[:2], -1)
    median = np.zeros(rows.shape[1:], np.uint8)
    for y, row in enumerate(median):
        if y % factor == 0:
            unusable = ~usable[:, y // factor] * np.uint8(255)
            unusable = unusable.repeat(factor * math.prod(frames.shape[3:]), 1)[:, : row.size]
            rank = ((unusable == 0).sum(axis=0, dtype=np.uint8) - 1) // 2
        values = rows[:, y] | unusable
        for bit in map(np.uint8, (128, 64, 32, 16, 8, 4, 2, 1)):  # far faster than a sort
            row += bit * ((values < row + bit).view(np.uint8).sum(axis=0, dtype=np.uint8) <= rank)
    return median.reshape(frames.shape[1:])


def _spread_frames(clip: Clip) -> Frame:
    """Frames from end to end. In a long video, they are those just after key frames."""
    check_clip(clip)
    costs = original(clip).steps_to(clip.numbers)
    cheap = np.flatnonzero(costs <= np.sort(costs)[:MOST_DECODED][-1])
    count = min(len(cheap), MOST_FRAMES, max(FEWEST_FRAMES, MOST_BYTES // math.prod(clip.shape)))
    frames = np.empty((count, *clip.shape), np.uint8)
    for index, place in enumerate(np.linspace(0, len(cheap) - 1, count).round().astype(int)):
        frames[index] = clip[cheap[place]]
    return frames
