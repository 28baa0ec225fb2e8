"""The highway experiment repeated over seeds: its scores and its verdicts, with their spread."""

import pandas as pd

from ..display.plots.charts import finished, mark, panel_grid
from ..display.style import Figure, looks, styled
from ..evaluation import best, cross_validate, interval
from . import highway, highway_claims


def run(seed: int) -> tuple[highway.Comparison, pd.DataFrame]:
    """The experiment on the scenes of one seed, and its findings."""
    study = highway.Comparison(scene.loaded() for scene in highway.scenes(seed))
    return study, highway_claims.measure(study, highway_claims.OF_SCENES).assign(seed=seed)


def scores(curves: pd.DataFrame) -> pd.DataFrame:
    """From `curves` with a `seed` column, a row for each method, scene and seed.

    `f_best` is at the best setting, and `f_held_out` at the one that is best on the other seeds.
    """
    parts = []
    for scene, rows in curves.groupby("clip", sort=False):
        by_seed = rows.assign(clip=rows.seed).drop(columns="seed")
        keys = ["method", "clip"]
        held_out = cross_validate(by_seed).set_index(keys).f_measure.rename("f_held_out")
        table = best(by_seed)[[*keys, "f_measure"]].join(held_out, keys)
        parts.append(
            table.rename(columns={"clip": "seed", "f_measure": "f_best"}).assign(clip=scene)
        )
    return pd.concat(parts, ignore_index=True)


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """Of `scores`, each method's two F-measures on each scene: "mean ± half its 95% interval"."""

    def in_words(values: pd.Series) -> str:
        mean, _, high = interval(values)
        return f"{mean:.3f} ± {high - mean:.3f}"

    groups = table.groupby(["clip", "method"], sort=False)
    return groups[["f_best", "f_held_out"]].agg(in_words).reset_index()


@styled
def spread(table: pd.DataFrame, column: str = "f_best") -> Figure:
    """A column of `scores`: a dot for each seed, and their mean with its 95% interval."""
    by_scene, style = dict(iter(table.groupby("clip", sort=False))), looks(table.method)
    fig, axes = panel_grid(list(by_scene), height=2.2)
    for ax, rows in zip(axes, by_scene.values(), strict=True):
        for place, (name, look) in enumerate(style.items()):
            mean, low, high = interval(values := rows[rows.method == name][column])
            ax.plot([low, high], [place] * 2, color=look.color)
            ax.plot(values, [place + 0.28] * len(values), ".", color=look.color, alpha=0.6)
            mark(ax, mean, place, look)
        ax.set_yticks(range(len(style)), style)
        ax.set(xlabel="F-measure", xlim=(0.4, 1), ylim=(len(style) - 0.4, -0.5))
    return finished(fig, key=False)
