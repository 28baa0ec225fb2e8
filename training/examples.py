"""Examples to learn from: random clips, run through the real memory, mistakes and all."""

from collections.abc import Callable, Collection

import cv2
import numba
import numpy as np

import bgs_core as bgs
from bgs_core.methods.robust.camera import moved
from bgs_core.methods.robust.consensus import UNIT
from bgs_core.methods.robust.features import window_mean
from bgs_core.methods.robust.subtractor import View

from .clips import random_clip
from .paint import Dice, Image

KEPT = 10  # frames of each clip
BACKGROUND, GAP, FOREGROUND, UNKNOWN = range(4)  # a gap is background between two objects


class Recorder(bgs.LearnedSubtractor):
    """A model with no network. Given the frame's `covers`, it keeps what one would be shown."""

    covers: Image | None = None

    def _answer(self, view: View, rules: np.ndarray) -> Callable[[], np.ndarray]:
        if self.covers is not None:
            labels, (down, across) = _labels(self.covers), view.shift
            labels = moved(labels, -down, -across, np.full_like(labels, UNKNOWN))
            # An object that the memory has learnt leaves no trace. To ask for it teaches guessing.
            has_trace = bgs.cleaning.dilation(window_mean(view.evidence, 3) > 0.6 * UNIT, 13)
            labels[(labels == FOREGROUND) & ~has_trace] = UNKNOWN
            self.example = np.concatenate([self._inputs(view, rules), labels[None]])
        return lambda: rules == 3


def examples(seed: tuple[int, ...], without: Collection[str] = ()) -> np.ndarray:
    """A few frames of one clip: int8 (KEPT, inputs + 1, H, W). The last plane is the labels."""
    numba.set_num_threads(1)
    cv2.setNumThreads(1)
    dice, model, kept = Dice((*seed, 1)), Recorder(), [None] * KEPT
    blank, fade = dice.count(1, 30) * dice.chance(0.03), dice.count(5, 40) * dice.chance(0.03)
    for position, (frame, covers) in enumerate(random_clip(seed, without)):
        for _ in range(0 if position else blank):
            model.apply(np.full_like(frame, 128 * (blank % 2)))
        # Each frame may push out one that was kept, so that late frames are the likelier to stay.
        place = position - 1 if position <= KEPT else dice.count(0, position // 2)
        model.covers = covers if 0 <= place < KEPT else None
        model.apply(cv2.convertScaleAbs(frame, alpha=position / fade) if position < fade else frame)
        if model.covers is not None:
            kept[place] = model.example
    return np.array(kept)


def _labels(covers: np.ndarray) -> np.ndarray:
    covered = covers[..., 0] >= 0.5
    labels = bgs.cleaning.closing(covered, 7).astype(np.int8) + covered
    labels[covers[..., 1] > 0.5] = UNKNOWN
    return labels
