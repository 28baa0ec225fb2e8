"""`compare` and `sweep`: methods, settings and clips in, one tidy table out."""

import itertools
import math
import os
import sys
import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numba
import numpy as np
import pandas as pd

from .. import footage
from .._base import COUNTS, PathLike, Score, shadows_are_foreground, source_digest
from ..footage.clip import Clip
from ..footage.saved_masks import Replay, with_replays
from ..methods import (
    Recipe,
    distinct,
    listed_methods,
    measurable,
    settings_of,
    title,
)
from .jobs import Failure, Job, Run
from .progress import progress_bar
from .results_file import KEY, ResultsFile
from .reuse import digest, identity
from .runner import run_jobs
from .summaries import MEASURED

RESERVED = {"method", "clip", "category", "shadows", "primed", "version", KEY, *MEASURED}
RUNS_AT_RISK = 16  # of one clip, finished together: what a killed study may have to repeat
RUNS_SENT = 8  # in a job for an executor; more would save decoding, but leave less to spread

Grid = Mapping[str, Any] | Sequence[Mapping[str, Any]]


def compare(methods: Any, clips: Any, **options: Any) -> pd.DataFrame:
    """Score several methods on several clips: a row for each method and clip.

    It is a `sweep` that varies nothing, and takes the same methods, clips and options.
    """
    return sweep(methods, {}, clips, **options)


def sweep(
    method: Any,
    grid: Grid,
    clips: Any,
    *,
    shadows: str | Sequence[str] = "background",
    primed: bool = False,
    timed: bool = True,
    executor: Executor | None = None,
    results: PathLike | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Score a method at every combination of some parameter values. See docs/experiments.md.

    Parameters
    ----------
    method : class, function or model; a list of them; or {name: method}
        Each run gets a new model. One that is passed ready-made is only a pattern, and is not fed.
        A path stands for another program's saved masks.
    grid : {parameter: values}, or a list of such grids
        With {name: method}, it may be {name: grid}, to give each method its own. A row of an
        earlier table is a grid of that one setting.
    clips : Clip or path; a list of them; or {name: clip}
    shadows : "background", "foreground" or a list of both
        With both, each has its own rows, from the same runs.
    primed : bool
        Start each model as `bgs.primed` does. That looks ahead; a `primed` column says so.
    timed : bool
        Measure `ms_per_frame`, in a pass of its own over at most 150 frames, one model at a time.
    executor : concurrent.futures.Executor, optional
        Where to run. By default, threads on every core.
    results : path, optional
        A CSV file that receives rows as they finish. Rows that it already holds are not run again,
        for our methods, OpenCV's, and those that have a `version` attribute.
    progress : bool
        Show a bar if the wait is long.

    Returns
    -------
    DataFrame
        `method`, `clip`, the parameters, `shadows`, the counts and metrics of `Score`,
        `ms_per_frame`, `bytes_per_pixel` and `error`. A failed run gives a warning, and a row with
        its error and no counts; if every run fails, the first error is raised.
    """
    conventions = (shadows,) if isinstance(shadows, str) else tuple(dict.fromkeys(shadows))
    for convention in conventions or ("",):
        shadows_are_foreground(convention)
    named_clips = _named_clips(clips)
    trials = [
        Trial(*setting, name, clip, primed and not isinstance(setting[1], Replay))
        for setting in _settings(with_replays(method), grid)
        for name, clip in named_clips
    ]
    if not trials:
        raise ValueError("There is nothing to run: expected at least one method, setting and clip")
    columns = [*_labels(trials), *["primed"] * bool(primed), *MEASURED]
    file = None if results is None else ResultsFile(results, [*columns[:-1], "version"])
    if file:
        _resume(trials, file, conventions)
    size = RUNS_AT_RISK if file else len(trials)
    written = {"version": version("bgs_core")}

    def save(trial: Trial) -> None:
        for shadows in trial.scores if file else ():
            file.add(trial.keys[shadows], trial.row(shadows) | written)  # type: ignore[union-attr]

    # Timing comes first, so that a row is whole when it is written.
    untimed = [t for t in trials if timed and math.isnan(t.ms_per_frame) and len(t.clip) > 2]
    untimed = [trial for trial in untimed if not isinstance(trial.method, Replay)]
    with closing(_outcomes(untimed, (), size, executor, progress)) as outcomes:
        for trial, _, milliseconds in outcomes:
            trial.ms_per_frame = milliseconds
            save(trial)
    unscored = [trial for trial in trials if len(trial.scores) < len(conventions)]
    with closing(_outcomes(unscored, conventions, size, executor, progress)) as outcomes:
        for trial, index, (counts, trial.bytes_per_pixel) in outcomes:
            scores = itertools.starmap(Score, counts[index].tolist())
            trial.scores = dict(zip(conventions, scores, strict=True))
            save(trial)
    _report_failures(trials)
    table = pd.DataFrame([t.row(x) for t in trials for x in conventions], columns=columns)
    for name in {name for trial in trials for name in trial.values}:
        given = [trial.values[name] for trial in trials if name in trial.values]
        if len(given) < len(trials) and all(np.dtype(type(x)).kind in "iu" for x in given):
            table[_column(name)] = table[_column(name)].astype("Int64")  # or gaps make them floats
    return table


@dataclass(eq=False)
class Trial:
    """One method, at one setting, on one clip; and what is known of it so far."""

    name: str
    method: Any
    recipe: Any  # a Recipe, or None if no model could be made
    values: dict[str, Any]
    failure: Failure | None
    clip_name: str
    clip: Clip
    primed: bool
    scores: dict[str, Score] = field(default_factory=dict)  # by shadow convention
    keys: dict[str, str] = field(default_factory=dict)  # in the results file, likewise
    ms_per_frame: float = math.nan
    bytes_per_pixel: float = math.nan

    @property
    def example(self) -> Any:
        return self.recipe and self.recipe.example

    @property
    def family(self) -> tuple[object, float]:
        """What it shares with the trials that one model can answer for, and its own threshold."""
        if not (model := measurable(self.example)):
            return self, 0
        others = settings_of(self.example)
        threshold = others.pop(model.threshold_name)
        return (self.clip_name, title(self.example), *others.items()), threshold

    def row(self, shadows: str) -> dict[str, Any]:
        return {
            "method": self.name,
            "clip": self.clip_name,
            "category": self.clip.category,
            **{_column(name): value for name, value in self.values.items()},
            "shadows": shadows,
            "primed": self.primed,
            **(self.scores[shadows].as_dict() if shadows in self.scores else {}),
            "ms_per_frame": self.ms_per_frame,
            "bytes_per_pixel": self.bytes_per_pixel,
            "error": str(self.failure or ""),
        }


def _resume(trials: list[Trial], file: ResultsFile, conventions: Sequence[str]) -> None:
    """Give each trial its keys, and what the file holds for them if that can be trusted."""
    unknown = {}
    for trial in (trial for trial in trials if not trial.failure):
        try:
            names = trial.name, trial.clip_name, trial.clip.digest, source_digest(), trial.primed
        except (OSError, ValueError) as error:
            trial.failure = Failure.of(error)
            continue
        known = identity(trial.recipe.make(), trial.method, trial.clip)
        model = known and digest(known, trial.values | settings_of(trial.example))
        for shadows in conventions:
            trial.keys[shadows] = key = str(digest(model or repr(trial.values), names, shadows))
            if stored := model and file.recall(key):
                trial.scores[shadows] = Score(*(int(stored[name]) for name in COUNTS))
                trial.ms_per_frame = stored["ms_per_frame"]
                trial.bytes_per_pixel = stored["bytes_per_pixel"]
            elif not model and file.recall(key):
                unknown[trial.name] = True
    if unknown:
        print(
            f"Running {', '.join(unknown)} again: nothing tells whether the code has changed. To "
            "reuse stored rows, give the model a `version` attribute, and change it with the code.",
            file=sys.stderr,
        )


def _outcomes(
    trials: list[Trial],
    conventions: tuple[str, ...],
    size: int,
    executor: Executor | None,
    progress: bool,
) -> Generator[tuple[Trial, int, Any]]:
    """Each trial that succeeds, its place in its run, and the run's outcome, as they come.

    The trials are served by the fewest runs, in jobs of at most `size`. Failures are noted on them.
    """
    families: dict[object, list[Trial]] = {}
    for trial in (trial for trial in trials if not trial.failure):
        families.setdefault(trial.family[0], []).append(trial)
    served: dict[Run, list[Trial]] = {}
    by_clip: dict[tuple[Clip, bool], list[Run]] = {}
    for family in families.values():
        family.sort(key=lambda trial: trial.family[1])
        thresholds = [trial.family[1] for trial in family] if family[1:] else []
        middle = family[len(family) // 2]
        served[run := Run(middle.recipe.make, tuple(thresholds))] = family
        by_clip.setdefault((middle.clip, middle.primed), []).append(run)
    if executor:
        size = min(RUNS_SENT, 1 + len(served) // (2 * numba.get_num_threads()))
    jobs = [
        Job(clip, runs[start : start + size], conventions, primed)
        for (clip, primed), runs in by_clip.items()
        for start in range(0, len(runs), size)
    ]
    label, frames = "Scoring" if conventions else "Timing", sum(job.frames for job in jobs)
    with (
        progress_bar(label, frames, progress) as show,
        closing(run_jobs(jobs, executor, show)) as outcomes,
    ):
        for run, outcome in outcomes:
            for index, trial in enumerate(served[run]):
                if isinstance(outcome, Failure):
                    trial.failure = outcome
                else:
                    yield trial, index, outcome


def _settings(methods: Any, grid: Grid) -> Iterator[tuple[str, Any, Any, Any, Any]]:
    """The first fields of a Trial, for each method and setting."""
    names, methods = listed_methods(methods)
    if names and isinstance(grid, Mapping) and grid.keys() == set(names):
        grids = [list(_combinations(grid[name])) for name in names]
    else:
        grids = [list(_combinations(grid))] * len(methods)
    groups = [[_tried(x, given) for given in own] for x, own in zip(methods, grids, strict=True)]
    titles = (
        next((recipe.name for recipe, _, _ in group if recipe), title(method))
        for method, group in zip(methods, groups, strict=True)
    )
    for name, method, group in zip(names or distinct(titles), methods, groups, strict=True):
        yield from ((name, method, *setting) for setting in group)


def _tried(method: Any, given: dict[str, Any]) -> tuple[Recipe | None, dict[str, Any], Any]:
    try:
        recipe = Recipe(method, **given)
    except Exception as error:
        return None, given, Failure.of(error)
    return recipe, recipe.settings, None


def _combinations(grid: Grid) -> Iterator[dict[str, Any]]:
    for part in [grid] if isinstance(grid, Mapping | pd.Series) else grid:
        if isinstance(part, pd.Series):
            kept = part.dropna().drop([*RESERVED, "clips"], errors="ignore").items()
            part = {str(n).removeprefix("parameter_"): [x] for n, x in kept if "_left_out" not in n}
        if not isinstance(part, Mapping):
            raise TypeError(f"Expected a grid such as {{'threshold': [10, 20]}}, got {grid!r}")
        axes = [
            x if isinstance(x, Iterable) and not isinstance(x, str) else [x] for x in part.values()
        ]
        yield from (dict(zip(part, values, strict=True)) for values in itertools.product(*axes))


def _named_clips(clips: Any) -> list[tuple[str, Clip]]:
    if isinstance(clips, Clip | str | os.PathLike):
        clips = [clips]
    given = clips.values() if isinstance(clips, Mapping) else clips
    opened = [clip if isinstance(clip, Clip) else footage.open_clip(clip) for clip in given]
    names = map(str, clips) if isinstance(clips, Mapping) else (clip.name for clip in opened)
    return list(zip(distinct(names), opened, strict=True))


def _labels(trials: list[Trial]) -> list[str]:
    """The columns that say which trial a row is."""
    category = ["category"] if any(trial.clip.category for trial in trials) else []
    names = dict.fromkeys(_column(name) for trial in trials for name in trial.values)
    return ["method", "clip", *category, *names, "shadows"]


def _column(parameter: str) -> str:
    return f"parameter_{parameter}" if parameter in RESERVED else parameter


def _report_failures(trials: list[Trial]) -> None:
    failed = [(trial, trial.failure) for trial in trials if trial.failure]
    if not failed:
        return
    trial, failure = failed[0]
    where = f"{trial.name} on {trial.clip_name}"
    if not any(trial.scores for trial in trials):
        error = failure.__cause__ or failure
        error.add_note(f"While running {where}.")
        raise error
    warnings.warn(
        f"{len(failed)} of {len(trials)} runs failed; see the `error` column. "
        f"The first was {where}: {failure}",
        RuntimeWarning,
        stacklevel=3,
    )
