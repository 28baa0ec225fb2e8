"""The highway study's experiment: five methods, each over a grid of settings. Lesson 09."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._base import MOVING, PathLike
from ..display import plots
from ..display.style import Figure
from ..evaluation import best, compare, cross_validate, summarise, sweep
from ..evaluation.jobs import TIMED_FRAMES, WARM_FRAMES
from ..footage import Clip, open_clips
from ..footage.clip import Pairs, View
from ..methods import (
    FrameDifference,
    KernelDensity,
    Method,
    MixtureOfGaussians,
    SigmaDelta,
    TemporalAverage,
    distinct,
    title,
)
from ..scenes import SCENES, highway_scene

METHODS: dict[str, type[Method]] = {
    title(method): method
    for method in (FrameDifference, TemporalAverage, SigmaDelta, MixtureOfGaussians, KernelDensity)
}
DIFFERENCE, AVERAGE, SIGMA_DELTA, MIXTURE, DENSITY = METHODS

# Every parameter is named, so that the results do not move with the library's defaults.
LEVELS = [4, 6, 8, 11, 14, 17, 20, 25, 30, 35, 40, 50, 60, 80, 110]
GRIDS: dict[str, dict[str, list[Any]]] = {
    DIFFERENCE: {"threshold": LEVELS},
    AVERAGE: {"learning_rate": [0.001, 0.003, 0.01, 0.03, 0.1], "threshold": LEVELS},
    SIGMA_DELTA: {"gain": [1, 2, 4], "min_variance": [4, 7, 10, 15, 20, 30, 45, 70]},
    MIXTURE: {
        "components": [3],
        "learning_rate": [0.004, 0.015, 0.05, 0.15, 0.3],
        "match_distance": [2.5],
        "initial_variance": [225],
        "min_variance": [9, 36, 100],
        "background_weight": [0.4, 0.75],
    },
    DENSITY: {
        "history": [100],
        "bandwidth": [6, 12, 20, "auto"],
        "threshold": [0.0001, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3],
    },
}

SCENE_SIZE, SCENE_LENGTH = (192, 144), 400
SETTLING = 100  # frames that are not scored: the kernel density's history
STRETCH = WARM_FRAMES + TIMED_FRAMES
CONVENTIONS = ("foreground", "background")


class Settled(View):
    """A clip whose opening frames are learnt from, but not scored."""

    def _read(self, positions: range, frames: bool, truths: bool) -> Pairs:
        pairs = self.source._read(positions, frames, truths)
        for position, (frame, truth) in zip(positions, pairs, strict=True):
            yield frame, None if position < SETTLING else truth


def scenes(seed: int = 0) -> list[Clip]:
    """The three synthetic scenes, which stand in for the study's footage."""
    whole = (highway_scene(name, seed, size=SCENE_SIZE, length=SCENE_LENGTH) for name in SCENES)
    return [Settled(scene, ("settled", SETTLING)) for scene in whole]


def labelled_clips(footage: PathLike) -> list[Clip]:
    """The clips with ground truth in a folder, a category/clip tree, or a clip's own folder."""
    clips = [clip for clip in open_clips(footage) if clip.has_truth]
    if not clips:
        raise ValueError(f"{footage} holds no clip with ground truth")
    return clips


class Comparison:
    """The experiment on some clips. Each table is computed when it is first asked for.

    Scores follow the study, with shadows as foreground, except on a clip that does not label its
    shadows: there they can only be background. The `shadows` column always says which.

    Parameters
    ----------
    clips : list of Clip
    stored : DataFrame, optional
        The `sweeps` of an earlier run. `curves`, `settings` and `figure_2` then need no clips.
    """

    def __init__(self, clips: Iterable[Clip] = (), stored: pd.DataFrame | None = None) -> None:
        self.clips = list(clips)
        names = distinct(clip.name for clip in self.clips)
        for index, name in enumerate(names):
            if name != self.clips[index].name:  # two categories may hold clips of one name
                self.clips[index] = View(self.clips[index])
                self.clips[index].name = name
        if stored is not None:
            self.sweeps = stored

    @cached_property
    def sweeps(self) -> pd.DataFrame:
        """Every setting on every clip, under each shadow convention that its labels allow."""
        table = sweep(METHODS, GRIDS, self.clips, shadows=CONVENTIONS, timed=False)
        table = table[table.error == ""].drop(columns=["ms_per_frame", "bytes_per_pixel", "error"])
        self.clips = [clip for clip in self.clips if clip.name in set(table["clip"])]
        has_shadows = (table.tp + table.fn).groupby(table["clip"]).transform("nunique") > 1
        return table[has_shadows | (table.shadows == "background")].reset_index(drop=True)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The rows of `sweeps` in the study's convention, or as near as the labels allow."""
        as_foreground = self.sweeps.shadows == "foreground"
        possible = as_foreground.groupby(self.sweeps["clip"]).transform("any")
        return self.sweeps[as_foreground == possible]

    @cached_property
    def settings(self) -> pd.DataFrame:
        """The best setting for each clip, beside the one that is best over all of them."""
        return best_settings(self.curves)

    @cached_property
    def models(self) -> dict[str, Method]:
        """Each method at its one setting for all the clips."""
        return {row.method: _model(row) for _, row in _best_for_all(self.curves).iterrows()}

    @cached_property
    def costs(self) -> pd.DataFrame:
        """The mean F-measure, time and memory of `models`. Times are this machine's."""
        # Only a stretch is timed, so only a stretch need be run.
        starts = {clip: max(0, busy + 1 - STRETCH) for clip, busy in self._busy.items()}
        stretches = [clip[start : start + STRETCH] for clip, start in starts.items()]
        timed = compare(self.models, stretches).groupby("method", sort=False)
        accuracy = self.settings.groupby("method", sort=False).f_for_all.mean().rename("f_measure")
        return timed[["ms_per_frame", "bytes_per_pixel"]].mean().join(accuracy).reset_index()

    @property
    def conventions(self) -> str:
        """In words, what shadows count as in `curves`."""
        clips = self.curves.groupby("shadows", sort=False)["clip"].unique()
        if len(clips) == 1:
            return clips.index[0]
        return f"foreground, but background in {', '.join(clips['background'])}"

    @cached_property
    def _busy(self) -> dict[Clip, int]:
        return {clip: _busy_position(clip) for clip in self.clips}

    def f_measures(self, column: str = "f_best") -> pd.DataFrame:
        """One column of `settings`, with a row for each method and a column for each clip."""
        table = self.settings.pivot_table(column, "method", "clip", sort=False)
        return table.rename_axis(index=None, columns=None)

    def figure_1(self) -> Figure:
        """A frame of each clip, with its truth; of the first five, where there are more."""
        clips = self.clips[:5]
        return plots.frames_and_truth(clips, [self._busy[clip] for clip in clips])

    def figure_2(self) -> Figure:
        """Precision against recall over each method's grid, a panel for each clip."""
        names = self.curves["clip"] + "\nshadows as " + self.curves.shadows
        return plots.precision_recall(self.curves.assign(clip=names))

    def masks(self, clip: Clip) -> Figure:
        """Each method's errors on one frame, at its best setting for that clip."""
        rows = best(self.curves[self.curves["clip"] == clip.name])
        models = {row.method: _model(row) for _, row in rows.iterrows()}
        shadows = rows.shadows.iloc[0]
        options: dict[str, Any] = {"columns": 3, "title": f"{clip.name}, shadows as {shadows}"}
        return plots.masks_at(models, clip, self._busy[clip], shadows=shadows, **options)

    def accuracy_against_cost(self) -> Figure:
        """Mean F-measure against time and memory, at each method's one setting for all."""
        return plots.accuracy_against_cost(self.costs, title=f"shadows as {self.conventions}")


def best_settings(curves: pd.DataFrame) -> pd.DataFrame:
    """A row for each method and clip, from sweeps with one shadow convention a clip."""
    curves = curves.assign(setting=curves.apply(_described, axis=1))
    chosen = _best_for_all(curves)[["method", "setting"]]
    keys, columns = ["method", "clip", "shadows"], ["f_measure", "precision", "recall", "setting"]
    names = {"f_measure": "f"}
    each = best(curves).set_index(keys)[columns].rename(columns=names).add_suffix("_best")
    for_all = curves.merge(chosen).set_index(keys)[columns].rename(columns=names)
    table = each.join(for_all.add_suffix("_for_all")).assign(f_held_out=math.nan)
    if curves["clip"].nunique() > 1:  # at the setting that is best on the other clips
        held_out = cross_validate(curves.drop(columns="shadows")).set_index(keys[:2]).f_measure
        table["f_held_out"] = held_out.reindex(table.index.droplevel("shadows")).array
    return table.reset_index()


def _busy_position(clip: Clip) -> int:
    """Of some 20 frames spread over the clip, the one with the most foreground."""
    for step in (max(1, len(clip) // 20), 1):
        truths = ((position, clip.truth(position)) for position in range(0, len(clip), step))
        areas = {i: np.count_nonzero(truth == MOVING) for i, truth in truths if truth is not None}
        if any(areas.values()):
            break
    return max(areas, key=areas.__getitem__)


def _best_for_all(curves: pd.DataFrame) -> pd.DataFrame:
    return best(summarise(curves.drop(columns="shadows")))


def _values(row: pd.Series) -> dict[str, Any]:
    """A row's parameters. Read from a file, a column that holds "auto" is all text."""
    return {
        name: row[name] if row[name] == "auto" else float(row[name]) for name in GRIDS[row.method]
    }


def _model(row: pd.Series) -> Method:
    return METHODS[row.method](**_values(row))


def _described(row: pd.Series) -> str:
    varied = {name: x for name, x in _values(row).items() if len(GRIDS[row.method][name]) > 1}
    return ", ".join(f"{name}={str(x).removesuffix('.0')}" for name, x in varied.items())
