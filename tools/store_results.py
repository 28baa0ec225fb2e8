"""Recompute the tables in data/results, and rewrite those in docs/ from them.

python tools/store_results.py --footage DIR           all of them
python tools/store_results.py NAME --footage DIR      one, or several
python tools/store_results.py                         only the pages, from the stored tables
"""

import argparse
import functools
import platform
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd

import bgs_core as bgs
from bgs_core import studies
from bgs_core._base import COUNTS, METRICS
from bgs_core.course import stored_result
from bgs_core.evaluation import best, summarise
from bgs_core.methods import METHODS
from bgs_core.methods.robust.learned import INPUTS
from bgs_core.studies.highway import labelled_clips

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "data" / "results"
PAGES = [ROOT / "docs" / f"{name}.md" for name in ("results", "robust", "learned")]
ROADS = ["highway", "traffic", "HighwayI"]
LABELLED = ["highway", "traffic", "office", "canoe", "HighwayI"]
HIDDEN = [
    ("rules", "shade"),
    ("tint", "colour cue"),
    ("agreement", "texture cue"),
    ("noise", "flicker", "unrest"),
    ("motion", "age"),
]
SPARE = [*METRICS[3:], "category", "ms_per_frame", "error"]  # the metrics follow from the counts


def clips(footage: Path, names: list[str]) -> list[bgs.Clip]:
    found = {clip.name: clip for clip in bgs.footage.open_clips(footage)}
    if missing := set(names) - found.keys():
        raise SystemExit(f"{footage} lacks the clips {', '.join(sorted(missing))}")
    return [found[name] for name in names]


def trimmed(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns=SPARE, errors="ignore")


def highway_sweeps(footage: Path) -> pd.DataFrame:
    return trimmed(studies.highway.Comparison(clips(footage, ROADS)).sweeps)


@functools.cache
def seed_run(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    study, findings = studies.seeds.run(seed)
    return study.curves.assign(seed=seed), findings


def seed_findings(_: Path) -> pd.DataFrame:
    """Seeds 0 to 4 are shown. A test holds 5 to 9 against them."""
    return pd.concat(seed_run(seed)[1] for seed in range(10))


def seed_scores(_: Path) -> pd.DataFrame:
    return studies.seeds.scores(pd.concat(seed_run(seed)[0] for seed in range(5)))


def defaults(footage: Path) -> pd.DataFrame:
    return trimmed(bgs.compare(list(METHODS.values()), clips(footage, LABELLED), timed=False))


def opencv(footage: Path) -> pd.DataFrame:
    import cv2

    creators = {
        "MOG2": cv2.createBackgroundSubtractorMOG2,
        "KNN": cv2.createBackgroundSubtractorKNN,
        "GSOC": cv2.bgsegm.createBackgroundSubtractorGSOC,
        "CNT": cv2.bgsegm.createBackgroundSubtractorCNT,
    }
    methods = {f"OpenCV {name}": create for name, create in creators.items()}
    with ThreadPoolExecutor(1) as thread:  # KNN draws on a generator that belongs to the thread
        table = bgs.compare(methods, clips(footage, LABELLED), timed=False, executor=thread)
    return trimmed(table)


def mixture_median(footage: Path) -> pd.DataFrame:
    """The first row is the default setting."""
    grid = {
        "learning_rate": [0.004, 0.015],
        "min_variance": [16, 36, 100],
        "background_weight": 0.5,
    }
    method = bgs.Cleaned(bgs.MixtureOfGaussians(), ["median:5"])
    return trimmed(bgs.sweep(method, [{}, grid], clips(footage, ["highway"]), timed=False))


def cleaning(footage: Path) -> pd.DataFrame:
    """The experiment that lesson 12 writes out."""
    lesson, names = ROOT / "notebooks" / "12_cleaning_and_shadows.ipynb", {}
    for cell in nbformat.read(lesson, as_version=4).cells:
        if "experiment" in cell.metadata.get("tags", ()):
            exec(cell.source, names)
    return trimmed(pd.concat(map(names["trials"], labelled_clips(footage))))


def robust_ablation(footage: Path) -> pd.DataFrame:
    """On the clips as they are, and on copies that start with objects in view or have no colour."""
    whole = clips(footage, LABELLED)
    hard = [studies.robust.late(clip) for clip in whole]
    copies = {"as it is": whole, "started late": hard, "late, grey": [x.grey() for x in hard]}
    tables = (
        studies.robust.ablation(chosen, timed=False).assign(copy=name)
        for name, chosen in copies.items()
    )
    return pd.concat(tables)[["copy", "without", "clip", *COUNTS, *METRICS[:3]]]


class Blinkered(bgs.LearnedSubtractor):
    hidden: tuple[str, ...] = ()

    def decision(self, inputs: np.ndarray) -> np.ndarray:
        inputs[[INPUTS.index(name) for name in self.hidden]] = 0
        return super().decision(inputs)


def learned_ablation(footage: Path) -> pd.DataFrame:
    """On copies that start with objects in view. Inputs are set to 0, with no new training."""
    models = {"nothing": bgs.LearnedSubtractor(), "the network": bgs.RobustSubtractor()}
    for part in "ghost removal", "shake", "hard shadows":
        models[part] = bgs.LearnedSubtractor(**studies.robust.WITHOUT[part])
    for names in HIDDEN:
        model = type("Blinkered", (Blinkered,), {"hidden": names})
        models[", ".join(f"`{name}`" for name in names)] = model
    late = [studies.robust.late(clip).loaded() for clip in clips(footage, LABELLED)]
    return bgs.compare(models, late, timed=False)[["method", "clip", *COUNTS, *METRICS[:3]]]


def primed(footage: Path) -> pd.DataFrame:
    whole = clips(footage, LABELLED)
    named = {clip.name: clip for clip in whole} | {"office[1500:]": whole[2][1500:]}
    methods = [bgs.LearnedSubtractor, bgs.MixtureOfGaussians, bgs.TemporalAverage]
    tables = (
        bgs.compare(methods, named, timed=False, primed=x).assign(primed=x) for x in (False, True)
    )
    return pd.concat(tables)[["method", "clip", "primed", *COUNTS, *METRICS[:3]]]


def objects(footage: Path) -> pd.DataFrame:
    import cv2

    clip, rows = clips(footage, ["highway"])[0].loaded(), []
    classic = bgs.SigmaDelta, bgs.MixtureOfGaussians, bgs.KernelDensity
    models = [bgs.Cleaned(method, ["median:5"]) for method in classic]
    models += [bgs.RobustSubtractor(), bgs.LearnedSubtractor()]
    named = {bgs.methods.title(model): model for model in models}
    for name, model in (
        named | {"OpenCV GSOC": cv2.bgsegm.createBackgroundSubtractorGSOC()}
    ).items():
        masks = list(map(bgs.methods.Adapter(model).apply, clip))
        counts = bgs.evaluation.score_objects(masks, clip, min_area=100)._asdict()
        rows.append({"method": name, "f_measure": bgs.score(masks, clip).f_measure} | counts)
    return pd.DataFrame(rows)


def robust_copies(footage: Path) -> pd.DataFrame:
    table = studies.robust.on_copies(clips(footage, LABELLED), timed=False)
    return table[["copy", "clip", *COUNTS, *METRICS[:3]]]


RESULTS: dict[str, Callable[[Path], pd.DataFrame]] = {
    "highway_sweeps": highway_sweeps,
    "seed_findings": seed_findings,
    "seed_scores": seed_scores,
    "defaults": defaults,
    "opencv": opencv,
    "mixture_median": mixture_median,
    "cleaning": cleaning,
    "robust_ablation": robust_ablation,
    "robust_copies": robust_copies,
    "primed": primed,
    "objects": objects,
    "learned_ablation": learned_ablation,
    "noise_scenes": lambda footage: studies.noise_scenes.scene_table(labelled_clips(footage)),
    "noise_methods": lambda footage: studies.noise_scenes.method_table(labelled_clips(footage)),
}


def store(name: str, footage: Path) -> None:
    """Write a table, and its line of provenance.csv."""
    table = RESULTS[name](footage)
    FOLDER.mkdir(parents=True, exist_ok=True)
    table.to_csv(FOLDER / f"{name}.csv", index=False, float_format="%.6g", lineterminator="\n")
    packages = ["bgs_core", "numpy", "numba", "pillow"]
    packages += ["opencv-contrib-python-headless"] * (name == "opencv")
    versions = [f"Python {platform.python_version()}", *(f"{x} {version(x)}" for x in packages)]
    path = FOLDER / "provenance.csv"
    known = (
        pd.read_csv(path)
        if path.exists()
        else pd.DataFrame(columns=["result", "command", "versions"])
    )
    known = known.set_index("result")
    known.loc[name] = f"python tools/store_results.py {name} --footage DIR", ", ".join(versions)
    known.sort_index().to_csv(path, lineterminator="\n")


def page_tables() -> dict[str, pd.DataFrame]:
    """The tables of the pages, by the name in their markers."""
    at_defaults = pd.concat([stored_result("defaults"), stored_result("opencv")])
    means = summarise(at_defaults).set_index("method")
    memory = means.bytes_per_pixel.map(lambda size: f"{size:.0f}", na_action="ignore")
    sweeps = stored_result("highway_sweeps")
    tables = {
        "defaults": by_clip(at_defaults, "f_measure").assign(
            **{"mean": means.f_measure, "bytes a pixel": memory}
        )
    }
    for name, rows in (("background", sweeps[sweeps.shadows == "background"]), ("study", sweeps)):
        settings = studies.highway.Comparison(stored=rows).settings
        pairs = settings.f_best.map("{:.3f}".format) + settings.f_for_all.map(" ({:.3f})".format)
        common = "`" + settings.groupby("method").setting_for_all.first() + "`"
        table = by_clip(settings.assign(pairs=pairs), "pairs")
        tables[f"best-{name}"] = table.assign(**{"one setting for all": common})
    median = stored_result("mixture_median")
    median = pd.concat([median[:1], best(median)]).assign(setting=["default", "best of seven"])
    shown = median.set_index("setting")[["precision", "recall", "f_measure"]]
    varied = ["learning_rate", "min_variance", "background_weight"]
    tables["median"] = shown.assign(**{x: median[x].map("{:g}".format).array for x in varied})
    claims = studies.highway_claims.rankings(studies.highway.Comparison(stored=sweeps))
    tables["claims"] = claims.set_index("section").rename(columns={"our_figure": "our figure"})
    for name, rows in ("learned_ablation", "method"), ("robust_copies", "copy"):
        table = stored_result(name).pivot_table("f_measure", rows, "clip", sort=False)
        tables[name] = table.assign(mean=table.mean(axis=1))
    tables["learned_ablation"].index.name = "without"
    return tables


def by_clip(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.pivot_table(column, "method", "clip", aggfunc="first", sort=False)


def markdown(table: pd.DataFrame) -> str:
    cells = table.reset_index().map(lambda x: f"{x:.3f}" if isinstance(x, float) else x, "ignore")
    rows = [cells.columns, ["---"] * cells.shape[1], *cells.fillna("").to_numpy()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def with_fresh_tables(page: str) -> str:
    """The page, with what stands between `<!-- table: NAME -->` and `<!-- end -->` replaced."""
    tables = page_tables()
    marked = re.compile(r"(<!-- table: (\S+) -->\n).*?(?=<!-- end -->)", re.DOTALL)
    return marked.sub(lambda found: f"{found[1]}\n{markdown(tables[found[2]])}\n", page)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(RESULTS))
    parser.add_argument("--footage", type=Path, metavar="DIR", help="a folder of labelled clips")
    given = parser.parse_args()
    if set(given.names) - RESULTS.keys() or (given.names and not given.footage):
        parser.error(f"give --footage, and names from: {', '.join(RESULTS)}")
    for name in (given.names or RESULTS) if given.footage else ():
        print(name, flush=True)
        store(name, given.footage)
    for page in PAGES:
        text = with_fresh_tables(page.read_text(encoding="utf-8"))
        page.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
