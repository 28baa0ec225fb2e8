"""Rewrite the measured tables in docs/ from those in data/results and benchmarks/results."""

import functools
import re
from pathlib import Path

import pandas as pd

from bgs_core.course import stored_result
from bgs_core.evaluation import best, summarise
from bgs_core.studies import highway, highway_claims, seeds
from bgs_core.studies.claims import beside_real, verdicts

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted(ROOT.glob("docs/*.md"))
TIMINGS = ROOT / "benchmarks" / "results"
SIZES = ["320×240", "1280×720", "1920×1080"]
JOBS = [
    "Import and first masks: Learned subtractor",
    "Import, compile and first masks: Learned subtractor",
    "read JPEG folder, 1280x720",
    "read H.264 video, 1280x720",
    "median:5, 320x240",
    "score, 320×240",
    "score_objects, 320×240",
    "sweep, 30 thresholds, KernelDensity, 1200 frames",
    "the empty scene, 3,000 frames of 320×240",
    "the empty scene, 300 frames of 1280×720",
    "priming, 300 frames of 1280×720",
    "Σ−Δ to boxes, a frame, 300 frames of 1280×720",
    "read a pipe, with start-up, a frame, 3,000 frames of 320×240",
    "bgs run adaptive-mixture, 170 JPEGs at 320x240",
    "bgs run adaptive-mixture, 1,700 JPEGs at 320x240",
    "bgs run learned, 1,700 JPEGs at 320x240",
    "bgs reproduce",
    "run 09_highway_comparison",
]


def pivot(table: pd.DataFrame, cells: str, rows: str = "method", by: str = "clip") -> pd.DataFrame:
    return table.pivot_table(cells, rows, by, aggfunc="first", sort=False)


def pairs(first: pd.Series, second: pd.Series) -> pd.Series:
    return first.map("{:.3f}".format) + second.map(" ({:.3f})".format).array


def accuracy_tables() -> dict[str, pd.DataFrame]:
    at_defaults = pd.concat([stored_result("defaults"), stored_result("opencv")])
    means = summarise(at_defaults).set_index("method")
    memory = means.bytes_per_pixel.map(lambda size: f"{size:.0f}", na_action="ignore")
    tables = {
        "defaults": pivot(at_defaults, "f_measure").assign(
            **{"mean": means.f_measure, "bytes a pixel": memory}
        ),
        "objects": stored_result("objects").set_index("method"),
    }
    blind, primed = (rows for _, rows in stored_result("primed").groupby("primed"))
    tables["primed"] = pivot(blind.assign(f=pairs(blind.f_measure, primed.f_measure)), "f")
    median = stored_result("mixture_median")
    median = pd.concat([median[:1], best(median)])
    setting = "`learning_rate={0.learning_rate:g}, min_variance={0.min_variance:g}`"
    tables["median"] = median.set_index(median.apply(setting.format, axis=1).rename("setting"))[
        ["precision", "recall", "f_measure"]
    ]
    for name, rows in ("learned_ablation", "method"), ("robust_copies", "copy"):
        table = pivot(stored_result(name), "f_measure", rows)
        tables[name] = table.assign(mean=table.mean(axis=1))
    tables["learned_ablation"].index.name = "without"
    tables["robust_hard"] = pivot(stored_result("robust_hard"), "f_measure")
    return tables


def paper_tables() -> dict[str, pd.DataFrame]:
    sweeps, tables = stored_result("highway_sweeps"), {}
    for name, rows in ("background", sweeps[sweeps.shadows == "background"]), ("study", sweeps):
        settings = highway.Comparison(stored=rows).settings
        table = pivot(settings.assign(f=pairs(settings.f_best, settings.f_held_out)), "f")
        common = "`" + settings.groupby("method").setting_for_all.first() + "`"
        tables[f"best-{name}"] = table.assign(**{"one setting for all": common})
    tables["seeds"] = pivot(seeds.summary(stored_result("seed_scores")), "f_held_out")
    real = highway_claims.measure(highway.Comparison(stored=sweeps), [highway_claims.rankings])
    synthetic = stored_result("seed_findings").query("group == 'rankings' and seed < 5")
    claims = beside_real(verdicts(synthetic), verdicts(real))
    names = {"on_real_clips": "real clips", "verdict": "synthetic scenes"}
    tables["claims"] = claims.set_index("claim")[list(names)].rename(columns=names)
    bound = stored_result("noise_bound")
    cases = ["input_noise", "model_noise", "shadow_share"]
    bound = bound.assign(cells=pairs(bound.auc, bound.balanced_accuracy))
    bound[cases] = bound[cases].map("{:g}".format)
    tables["noise_bound"] = bound.pivot_table("cells", cases, "rule", aggfunc="first", sort=False)
    return tables


def speed_tables() -> dict[str, pd.DataFrame]:
    parts = {path.stem: pd.read_csv(path, dtype=str) for path in TIMINGS.glob("*.csv")}
    races = parts.pop("methods")
    races["median"] = races["times faster"].str.split().str[0]
    one, two = (pivot(rows, "median", by="workload") for _, rows in races.groupby("threads"))
    ratios = one + " (" + two + ")"
    ratios.insert(0, "peer", races.groupby("method").peer.first())
    return {
        "ratios": ratios,
        "times": pivot(races[races.threads == "1"], "ms", by="workload")[SIZES],
        "waits": pd.concat(parts.values())
        .set_index("job")
        .loc[JOBS, ["ms", "peer", "times faster"]],
    }


@functools.cache
def page_tables() -> dict[str, pd.DataFrame]:
    """The tables of the pages, by the name in their markers."""
    return accuracy_tables() | paper_tables() | speed_tables()


def markdown(table: pd.DataFrame) -> str:
    cells = table.reset_index().map(lambda x: f"{x:.3f}" if isinstance(x, float) else x, "ignore")
    rows = [cells.columns, ["---"] * cells.shape[1], *cells.fillna("").to_numpy()]
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)


def with_fresh_tables(page: str) -> str:
    """The page, with what stands between `<!-- table: NAME -->` and `<!-- end -->` replaced."""
    marked = re.compile(r"(<!-- table: (\S+) -->\n).*?(?=<!-- end -->)", re.DOTALL)
    return marked.sub(lambda found: f"{found[1]}\n{markdown(page_tables()[found[2]])}\n", page)


if __name__ == "__main__":
    for path in PAGES:
        text = with_fresh_tables(path.read_text(encoding="utf-8"))
        path.write_text(text, encoding="utf-8", newline="\n")
