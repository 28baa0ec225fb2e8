"""Random trials for each exercise, by its function's name. A trial gives the numbers to compare."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from ..._base import LABELS
from ...footage import open_clip
from ...methods import TemporalAverage
from ..hints import Answer, numbers_from


def frames(rng: Generator, count: int) -> Any:
    """Colours in steps of 10, of which many last, so that ties and long runs occur."""
    size = count, *rng.integers(2, 6, 2), 3
    changes = 10 * rng.integers(-6, 7, size) * (rng.random(size) < 0.2)
    return (10 * rng.integers(26, size=size[1:]) + changes.cumsum(0)).clip(0, 255).astype(np.uint8)


def levels(rng: Generator, *shape: int) -> Any:
    return rng.integers(90, 140, (rng.integers(2, 9), *shape), np.uint8)


def masks_and_average(step: Answer, clip: Any, rate: float, threshold: float) -> Any:
    average = clip[0].astype(np.float32)
    masks = [numbers_from(step(x, average, rate, threshold), x.shape[:2]) for x in clip[1:]]
    return np.r_[np.ravel(masks), average.ravel()]


def _fit(fit: Answer, rng: Generator) -> Any:
    clear = rng.random((clip := frames(rng, 7)).shape[:3]) < 0.6
    clear[rng.integers(7)] = True
    return np.concatenate(list(map(np.ravel, fit(clip, clear))))


def _fair_score(fair_score: Answer, rng: Generator) -> Any:
    pair = frames(rng, 8), frames(rng, 8)
    clips = [open_clip(x, truth=[*(abs(x - 1.0 * x[0]) > 40).any(axis=-1)]) for x in pair]
    return fair_score(TemporalAverage, {"threshold": [15, 45, 75], "learning_rate": [0.4]}, *clips)


def _best_time(best_time: Answer, rng: Generator) -> Any:
    done: list[float] = []
    least = best_time(
        lambda: done.append(rng.random()), int(rng.integers(1, 6)), lambda: 9 + sum(done)
    )
    return least, len(done)


def _step(step: Answer, rng: Generator) -> Any:
    return masks_and_average(step, frames(rng, 3), 0.25, 10.0 * rng.integers(4))


TRIALS: dict[str, Callable[[Answer, Generator], Any]] = {
    "distance": lambda f, r: f(*frames(r, 9)[::8]),
    "count": lambda f, r: f(
        r.random((6, 7)) < 0.4,
        r.choice(np.array(LABELS, np.uint8), (6, 7)),
        str(r.choice(["background", "foreground"])),
    ),
    "clip_f_measure": lambda f, r: f(list(map(tuple, levels(r, 4).tolist()))),
    "window_mask": lambda f, r: f(frames(r, int(2 * r.integers(1, 5) + 1)), int(r.integers(9, 41))),
    "ghost_frames": lambda f, r: f(*r.integers([30, 1, 5], 150).tolist(), r.uniform(0.005, 0.2)),
    "SelectiveAverage": lambda f, r: list(
        map(f(0.25, 20, int(r.integers(1, 5))).apply, frames(r, 20))
    ),
    "fit": _fit,
    "blind_band": lambda f, r: f(*r.integers(256, size=2).tolist(), r.random(), r.uniform(1, 3)),
    "background_components": lambda f, r: f(r.dirichlet([1] * 5), r.uniform(2, 30, 5), r.random()),
    "density": lambda f, r: f(levels(r, 3), levels(r, 3), r.uniform(5, 30)),
    "frames_flagged": lambda f, r: f(int(r.integers(1, 200)), r.uniform(0.001, 1)),
    "held_out_score": lambda f, r: f(levels(r), r.uniform(5, 30)),
    "fair_score": _fair_score,
    "paired_gap": lambda f, r: f(*r.random((2, r.integers(2, 9)))),
    "miss_rate": lambda f, r: f(r.random(), int(r.integers(1, 4))),
    "area_under_curve": lambda f, r: f(levels(r).astype(int) // 9, levels(r).astype(int) // 8),
    "f_measure": lambda f, r: f(*r.random((2, 5)), r.random()),
    "best_time": _best_time,
    "numpy_step": _step,
    "loop_step": _step,
    "flat_step": _step,
    "FastAverage": lambda f, r: list(map(f(0.25, 10.0 * r.integers(4)).apply, frames(r, 4))),
}
