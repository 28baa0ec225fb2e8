"""`bgs reproduce`: the figures and tables of both papers, written into a folder."""

import hashlib
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import pandas as pd

from .._base import Parameter, PathLike, csv_cell, whole_file
from ..course import stored_result
from . import highway, highway_claims, noise
from . import seeds as by_seed
from .claims import beside_real, verdicts

RECEIPT = ".bgs-reproduce"  # the checksum and name of each file that we wrote


def reproduce(out: PathLike, footage: PathLike | None = None, seeds: int = 5) -> list[Path]:
    """Rerun the highway study and the noise bound; return the PNG and CSV files written.

    Parameters
    ----------
    out : folder
        An earlier run's files are replaced. Any other file, or one that has been edited since, is
        kept, and ours goes beside it with a number in its name.
    footage : folder, optional
        Labelled clips, on which the highway study is run as well as on the synthetic scenes.
        The bounds for particular scenes are then those of these clips.
    seeds : int
        How many times the synthetic scenes are drawn, each time with other traffic and weather.
    """
    count = int(Parameter(2, 20, least=2, most=1000).checked("seeds", seeds))
    clips = None if footage is None else highway.labelled_clips(footage)
    folder = Path(out).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RECEIPT).touch()  # a folder that cannot be written to fails now, not after the work
    # The bound keeps only one core busy, so it runs beside the sweeps, but not beside the timing.
    # Unlike an executor's, this pool's thread does not hold up an interrupt.
    with ThreadPool(1) as pool:
        bound = pool.apply_async(lambda: _publish(noise.results(footage).items(), folder))
        real = highway.Comparison(clips) if clips else None
        on_real = real or highway.Comparison(stored=stored_result("highway_sweeps"))
        _ = on_real.sweeps
        sweeps, curves, found = (list[pd.DataFrame]() for _ in range(3))
        for seed in reversed(range(count)):
            study, findings = by_seed.run(seed)
            for tables, table in (sweeps, study.sweeps), (curves, study.curves), (found, findings):
                tables.insert(0, table.assign(seed=seed))
            if seed:  # only seed 0's frames are kept, for the pictures
                del study
        written = bound.get()
    groups = highway_claims.OF_ANY_CLIPS if real else [highway_claims.rankings]
    real_claims = verdicts(highway_claims.measure(on_real, groups))
    claims = verdicts(pd.concat([*found, highway_claims.measure(study, [highway_claims.costs])]))
    scores = by_seed.scores(pd.concat(curves))
    results = {
        "sweeps.csv": pd.concat(sweeps),
        "claims.csv": beside_real(claims, real_claims).assign(shadows=study.conventions),
        "seeds.csv": scores,
        "intervals.csv": by_seed.summary(scores),
        "spread.png": by_seed.spread(scores),
    }
    written += _publish(_highway_results(study, "synthetic", results), folder)
    if real:
        results = {
            "sweeps.csv": real.sweeps,
            "claims.csv": real_claims.assign(shadows=real.conventions),
        }
        written += _publish(_highway_results(real, "real", results), folder)
    return written


def _highway_results(
    study: highway.Comparison, kind: str, others: dict[str, Any]
) -> Iterator[tuple[str, Any]]:
    as_background = highway.best_settings(study.sweeps[study.sweeps.shadows == "background"])
    yield from ((f"{kind}_{name}", result) for name, result in others.items())
    yield f"{kind}_best_settings.csv", study.settings
    yield f"{kind}_best_settings_shadows_as_background.csv", as_background
    yield f"{kind}_costs.csv", study.costs.assign(shadows=study.conventions)
    yield f"{kind}_figure_1.png", study.figure_1()
    yield f"{kind}_figure_2.png", study.figure_2()
    yield f"{kind}_accuracy_against_cost.png", study.accuracy_against_cost()
    for number, clip in enumerate(study.clips, 1):
        name = re.sub("[^A-Za-z0-9]+", "_", clip.name)
        yield f"{kind}_masks_{number}_{name}.png", study.masks(clip)


def _publish(results: Iterable[tuple[str, Any]], folder: Path) -> list[Path]:
    """Save each table and figure whole, under its name or else, to destroy nothing, beside it."""
    written, ours = [], (folder / RECEIPT).read_text(encoding="utf-8").splitlines()
    for name, result in results:
        first = folder / name
        others = (first.with_stem(f"{first.stem}-{number}") for number in itertools.count(2))
        places = itertools.chain([first], others)
        place = next(x for x in places if not os.path.lexists(x) or _entry(x, x.name) in ours)
        with whole_file(place) as draft, (folder / RECEIPT).open("a", encoding="utf-8") as receipt:
            if isinstance(result, pd.DataFrame):
                result.map(csv_cell).to_csv(draft, index=False)
            else:
                result.savefig(draft, dpi=130)
            receipt.write(f"\n{_entry(draft, place.name)}\n")  # first, so that none goes unlisted
        written.append(place)
    return written


def _entry(path: Path, name: str) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    return f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {name}"
