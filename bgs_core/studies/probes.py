"""Small experiments on how a method behaves, for the claims that a score cannot settle.

Most use a strip of flat grey road, seen for long enough to be learnt, and one event on it.
"""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np

from .._base import Mask, Score
from ..evaluation import score_frame
from ..evaluation.counting import count_above
from ..footage.clip import Clip, original
from ..methods import Method, remade

ROAD, CAR = 100, 200  # grey levels
STRIP = 40  # pixels
REACH = 5  # pixels
PATIENCE = 3000  # frames


def fed(model: Method, levels: Iterable[int]) -> Method:
    """A new model like this one, which has seen a strip at each of these grey levels in turn."""
    model = remade(model)
    for level in levels:
        _show(model, level)
    return model


def car_found(model: Method, step: int) -> tuple[float, float]:
    """A plain car 10 pixels long moves by `step` between its first frame and its second.

    Returns the share of it that is then found, and the share of its former place that is flagged.
    """
    model = fed(model, [ROAD] * 300)
    for start in (0, step):
        frame = np.full((1, STRIP, 3), ROAD, np.uint8)
        frame[0, start : start + 10] = CAR
        mask = model.apply(frame)[0]
    return float(mask[step : step + 10].mean()), float(mask[:10].mean())


def flicker_flagged(model: Method) -> float:
    """The share of frames called foreground, of a pixel that has long swung between two colours."""
    swing = [ROAD - 60] * 3 + [ROAD + 80] * 3
    model = fed(model, swing * 200)
    return float(np.mean([_show(model, level).mean() for level in swing * 10]))


def frames_to_absorb(model: Method, level: int) -> int:
    """For how many frames a lasting change from the road to this level stays foreground."""
    return _frames_flagged(fed(model, [ROAD] * 300), level)


def ghost_frames(model: Method, stay: int) -> int:
    """For how many frames the road is foreground, after a car has stood on it for `stay`."""
    return _frames_flagged(fed(model, [ROAD] * 300 + [CAR] * stay), ROAD)


def drift(model: Method, level: int, frames: int) -> int:
    """How many grey levels the estimate has moved, after so many frames at another level."""
    return int(fed(model, [ROAD] * 300 + [level] * frames).background[0, 0, 0]) - ROAD


def around(model: Method, scene: Clip, names: list[str]) -> list[tuple[Score, float]]:
    """For a square round each landmark: its score, and the mean tolerance of its central pixel."""
    model, places = remade(model), [original(scene).landmarks[name] for name in names]  # type: ignore[attr-defined]
    scores, tolerances = [Score()] * len(places), []
    for frame, truth in scene.labelled():
        mask = model.apply(frame)
        if truth is not None:
            tolerances.append([np.mean(np.asarray(model.pixel_model(*x).reach)) for x in places])
            for index, place in enumerate(places):
                square = tuple(slice(max(0, x - REACH), x + REACH + 1) for x in place)
                scores[index] += score_frame(mask[square], truth[square], "foreground")
    return list(zip(scores, np.mean(tolerances, axis=0), strict=True))


def local_thresholds(model: Any, clip: Clip, levels: list[int]) -> tuple[float, float]:
    """The best F-measure with one threshold, and with one for each block of a 4 × 4 grid."""
    model = remade(model)
    rows, columns = (np.linspace(0, side, 5).astype(int) for side in clip.shape[:2])
    blocks = list(product(map(slice, rows, rows[1:]), map(slice, columns, columns[1:])))
    counts = np.zeros((len(blocks), len(levels), 4), np.int64)
    for frame, truth in clip.labelled():
        evidence, cuts = model.measure(frame, levels)
        if truth is not None:
            counts += [count_above(evidence[at], cuts, truth[at], True) for at in blocks]
    one = many = Score(*counts.sum(axis=0).T).f_measure.max()
    tp, fp, fn, _ = np.moveaxis(counts, -1, 0)
    for _ in range(5):  # Dinkelbach's iteration: F is a ratio, so blocks cannot be tuned alone
        choice = (2 * tp - many * (2 * tp + fp + fn)).argmax(axis=1)
        many = Score(*counts[range(len(blocks)), choice].sum(axis=0)).f_measure
    return one, many


def _show(model: Method, level: int) -> Mask:
    return model.apply(np.full((1, STRIP, 3), level, np.uint8))


def _frames_flagged(model: Method, level: int) -> int:
    return next((n for n in range(PATIENCE) if not _show(model, level).any()), PATIENCE)
