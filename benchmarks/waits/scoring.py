"""Scoring masks that are already in memory."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import bgs_core as bgs
from benchmarks.timing import Case
from bgs_core.evaluation import score_frames, score_objects


def cases(footage: Path | None) -> Iterator[Case]:
    for size, length in (((320, 240), 100), ((1012, 759), 10)):
        clip = bgs.highway_scene("peak", size=size, length=length).loaded()
        model = bgs.FrameDifference()
        masks = [model.apply(frame) for frame in clip]
        jobs = {
            "score": partial(bgs.score, masks, clip),
            "score, 0/255 masks": partial(bgs.score, [m * np.uint8(255) for m in masks], clip),
            "score_frames": partial(score_frames, masks, clip),
        }
        limit = 0.3 * size[0] * size[1] / (320 * 240)
        for name, job in jobs.items():
            yield Case(f"{name}, {size[0]}×{size[1]}", job, units=length, limit_ms=limit)
        job = partial(score_objects, masks, clip)
        yield Case(f"score_objects, {size[0]}×{size[1]}", job, units=length)
