"""Starting up, the automatic bandwidth, and whether a model slows with age."""

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import bgs_core as bgs
from bgs_core.methods import METHODS, title

from ..races import feed
from ..timing import Case

FIRST_MASK = """
import numpy as np, bgs_core as bgs
model = bgs.{}()
road = np.random.default_rng(0).integers(60, 120, (240, 320, 3), np.uint8)
for left in (320, 20, 60, 60, 60, 60):  # a block arrives and stops, so that every kernel runs
    frame = road.copy()
    frame[80:160, left : left + 80] = 250
    model.apply(frame)
"""


def first_mask(method: type, compiled: bool) -> None:
    with tempfile.TemporaryDirectory() as empty:
        variables = os.environ | ({} if compiled else {"NUMBA_CACHE_DIR": empty})
        command = [sys.executable, "-c", FIRST_MASK.format(method.__name__)]
        subprocess.run(command, env=variables, check=True)


def cases(footage: Path | None) -> Iterator[Case]:
    for method in METHODS.values():
        warm, cold = (functools.partial(first_mask, method, compiled) for compiled in (True, False))
        yield Case(f"Import and first masks: {title(method)}", warm, limit_ms=1500, repeats=3)
        name = f"Import, compile and first masks: {title(method)}"
        yield Case(name, cold, limit_ms=10_000, repeats=1, warm_up=False)

    clip = (
        bgs.open_clip(footage / "highway")[500:650] if footage else bgs.highway_scene("peak")[:150]
    )
    for copies in (1, 3):
        frames = [np.tile(frame, (copies, copies, 1)) for frame in clip]
        automatic, fixed = bgs.KernelDensity(bandwidth="auto"), bgs.KernelDensity()
        yield Case(
            f"Automatic bandwidth, a frame of {320 * copies}×{240 * copies}",
            functools.partial(feed, automatic, frames),
            functools.partial(feed, fixed, frames),
            "fixed bandwidth",
            units=len(frames),
            repeats=2,
        )

    # Black after white is the worst case for denormal numbers: every mean sinks towards zero.
    white, black = np.full((24, 32, 3), 255, np.uint8), [np.zeros((24, 32, 3), np.uint8)]
    young, old = ([method() for method in METHODS.values()] for _ in range(2))
    for model, age in [*((m, 200) for m in young), *((m, 100_000) for m in old)]:
        feed(model, [white] + black * age)
    yield Case(
        "All methods after 100,000 black frames of 32×24",
        lambda: [feed(model, black * 200) for model in old],
        lambda: [feed(model, black * 200) for model in young],
        "after 200",
        units=200,
    )
