"""The noise bound held against labelled clips: its claims, and real methods. Lesson 11."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..bound import RULES, Roc, estimate_scene
from ..display.bound_plots import MEASURED, SIMULATED
from ..evaluation import sweep
from ..footage import Clip
from ..methods import Cleaned, KernelDensity, TemporalAverage, distinct
from ..scenes import SCENES, highway_scene
from .claims import as_table, claim, over, under, verdicts

SMALL = 0.04  # in F: what 0.02 in balanced accuracy comes to when unbiased
SAMPLES = 200_000
RECALLS = np.r_[0.001, np.linspace(0.02, 1, 50)]
LEVELS = [10, 15, 20, 25, 30, 35, 40, 50, 60, 80, 110, 150]
DENSITIES = [1e-5, 1e-4, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5]


def small_scenes() -> list[Clip]:
    """The three synthetic scenes, small enough to survey in seconds."""
    return [highway_scene(name, size=(128, 96), length=300).loaded() for name in SCENES]


def scene_table(clips: Iterable[Clip]) -> pd.DataFrame:
    """A row a clip: its conditions, and the best F-measure of each rule on its real pixels.

    `noise_correlation` is between the noise in red and in blue; the paper takes it to be 0.
    `grey` and `V1` to `V4` compare with the mean background, which takes the truth to know;
    `grey` is V1 on the clip's luminance. The last two columns are a method that has to learn it.
    """
    rows = []
    for clip in clips:
        scene, grey = estimate_scene(clip), clip.grey()
        found = ("input_noise", "shadow_share", "shadow_drop", "prior")
        row = {"clip": clip.name} | {name: getattr(scene, name) for name in found}
        strays = scene.static[:, 0] - scene.static[:, 1]
        row["noise_correlation"] = _correlation(strays[:, 0], strays[:, -1])
        row["grey"] = _best_f(estimate_scene(grey).measured("V1"))
        row |= {rule: _best_f(scene.measured(rule)) for rule in RULES}
        for name, frames in ("average_grey", grey), ("average_colour", clip):
            row[name] = _sweep({name: (TemporalAverage, LEVELS)}, frames).f_measure.max()
        rows.append(row)
    return pd.DataFrame(rows)


def method_table(clips: Iterable[Clip]) -> pd.DataFrame:
    """Precision–recall curves for each clip: its bound, and four methods over their thresholds.

    The simulated bound and the mean background each take the best of the four rules at every
    recall. Each method is at its defaults but for the threshold.
    """
    methods: dict[str, tuple[Any, list[Any]]] = {
        "Temporal average": (TemporalAverage, LEVELS),
        "Temporal average + median": (Cleaned(TemporalAverage(), "median:5"), LEVELS[1:10:2]),
        "Kernel density": (KernelDensity, DENSITIES),
        "Kernel density + median": (Cleaned(KernelDensity(), "median:5"), DENSITIES[2:9:2]),
    }
    parts = []
    for clip in clips:
        scene = estimate_scene(clip)
        parts += [
            _envelope([scene.bound(rule, samples=SAMPLES) for rule in RULES], clip, SIMULATED),
            _envelope([scene.measured(rule) for rule in RULES], clip, MEASURED),
            _sweep(methods, clip),
        ]
    columns = ["clip", "method", "threshold", "recall", "precision", "f_measure"]
    return pd.concat(parts, ignore_index=True)[columns]


def claims(scenes: pd.DataFrame) -> pd.DataFrame:
    """That colour beats grey and that the rule hardly matters, judged on a `scene_table`."""
    f = scenes.set_axis(distinct(scenes["clip"]))
    best, worst = f[["V2", "V3", "V4"]].max(axis=1), f[["V2", "V3", "V4"]].min(axis=1)
    gains = {
        "The best colour rule beats luminance": best - f.grey,
        "Every colour rule beats luminance": worst - f.grey,
        "The temporal average does better in colour": f.average_colour - f.average_grey,
    }
    found = [claim("4", words, over(0, "gain in F", gain)) for words, gain in gains.items()]
    spread = under(SMALL, "gap in F among V2, V3 and V4", best - worst)
    return verdicts(as_table([*found, claim("4", "The rule hardly matters", spread)]), 0)


def _correlation(a: Any, b: Any) -> float:
    return float(np.corrcoef(a, b)[0, 1]) if a.std() and b.std() else np.nan


def _sweep(methods: dict[str, tuple[Any, list[Any]]], clip: Clip) -> pd.DataFrame:
    """Each of {name: (method, its thresholds)}, on one decoding of the clip."""
    grids = {name: {"threshold": thresholds} for name, (_, thresholds) in methods.items()}
    named = {name: method for name, (method, _) in methods.items()}
    return sweep(named, grids, clip, timed=False, progress=False)


def _best_f(roc: Roc) -> float:
    return float(roc.scores().f_measure.max())


def _envelope(curves: list[Roc], clip: Clip, name: str) -> pd.DataFrame:
    """The fewest false alarms that any of the curves raises, at each of `RECALLS`."""
    tnr = np.stack([roc.at(RECALLS).tnr for roc in curves]).max(axis=0)
    points = Roc(tnr, RECALLS, prior=curves[0].prior).scores()
    return pd.DataFrame(points.as_dict()).assign(clip=clip.name, method=name)
