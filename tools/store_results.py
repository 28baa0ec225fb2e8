"""Recompute the tables in data/results: those named, or all. Then run page_tables.py."""

import argparse
import functools
import platform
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
from bgs_core.methods import METHODS
from bgs_core.methods.robust.learned import INPUTS
from bgs_core.studies.highway import labelled_clips

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "data" / "results"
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


def robust_hard(footage: Path) -> pd.DataFrame:
    hard = {"office[1500:]": clips(footage, ["office"])[0][1500:]}
    hard |= {f"synthetic {name}": bgs.highway_scene(name) for name in bgs.scenes.SCENES}
    return trimmed(bgs.compare([bgs.RobustSubtractor], hard, timed=False))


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
    "robust_hard": robust_hard,
    "primed": primed,
    "objects": objects,
    "learned_ablation": learned_ablation,
    "noise_bound": lambda _: studies.noise.bound_table([*bgs.bound.RULES, "optimal"]),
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(RESULTS))
    parser.add_argument(
        "--footage", type=Path, metavar="DIR", required=True, help="a folder of labelled clips"
    )
    given = parser.parse_args()
    if set(given.names) - RESULTS.keys():
        parser.error(f"give names from: {', '.join(RESULTS)}")
    for name in given.names or RESULTS:
        print(name, flush=True)
        store(name, given.footage)


if __name__ == "__main__":
    main()
