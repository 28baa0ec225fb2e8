"""A fair comparison: settings chosen on other clips, and a gap with its interval. Lesson 14."""

import math
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from .summaries import best, settings_in, summarise

FEWEST_CLIPS = 6  # with fewer, no outcome of a two-sided Wilcoxon test is below 0.05


class Gap(NamedTuple):
    """How far one method is ahead of another.

    Attributes
    ----------
    difference, low, high : float
        The mean over the clips, and its 95% interval, from Student's t.
    p_value : float
        Of Wilcoxon's signed-rank test, two-sided.
    clips : int
    """

    difference: float
    low: float
    high: float
    p_value: float
    clips: int


def interval(values: ArrayLike) -> tuple[float, float, float]:
    """The mean, and the ends of its 95% interval by Student's t: NaN for a single value."""
    sample = np.asarray(values, float)
    mean = float(sample.mean())
    half = stats.t.ppf(0.975, sample.size - 1) * stats.sem(sample) if sample.size > 1 else math.nan
    return mean, float(mean - half), float(mean + half)


def cross_validate(table: pd.DataFrame, metric: str = "f_measure") -> pd.DataFrame:
    """From a sweep, each method's row on each clip, at the setting that is best on the others."""
    if (count := table["clip"].nunique()) < 2:
        raise ValueError(f"Choosing on other clips needs at least 2 clips; the table has {count}")
    table, chosen = table.reset_index(drop=True), []
    labels = settings_in(table)
    for clip in table["clip"].unique():
        here = table["clip"] == clip
        winners = best(summarise(table[~here]), metric)
        keys = {_key(row) for row in winners[labels].to_numpy(object)}
        chosen += [i for i in table.index[here] if _key(table.loc[i, labels]) in keys]
    rows = table.loc[chosen].groupby("method", sort=False)
    return pd.concat([part for _, part in rows], ignore_index=True)


def paired(table: pd.DataFrame, a: str, b: str, metric: str = "f_measure") -> Gap:
    """Method `a` minus method `b`, clip by clip. Each must have one row a clip.

    `compare` and `cross_validate` give such tables. With under six clips, it warns.
    """
    scores = []
    for name in a, b:
        rows = table[table.method == name].set_index("clip")[metric].astype(float)
        if rows.empty:
            known = ", ".join(map(repr, table.method.unique()))
            raise ValueError(f"The table has no method {name!r}; it has {known}")
        if rows.index.has_duplicates:
            raise ValueError(
                f"{name} has several rows for one clip. Keep one shadow convention, and choose a "
                "setting with cross_validate(table)."
            )
        scores.append(rows)
    gaps = (scores[0] - scores[1]).round(12)  # or rounding errors would break ties
    if len(lacking := gaps.index[gaps.isna()]):
        names = ", ".join(map(str, lacking))
        warnings.warn(f"Left out, for want of both scores: {names}", stacklevel=2)
    if len(gaps := gaps.dropna()) < 2:
        raise ValueError(f"Too few clips: an interval needs at least 2, not {len(gaps)}")
    if len(gaps) < FEWEST_CLIPS:
        warnings.warn(
            f"Too few clips for a test: p cannot fall below 0.05 with {len(gaps)}, only with "
            f"{FEWEST_CLIPS} or more.",
            stacklevel=2,
        )
    return Gap(
        *interval(gaps), float(stats.wilcoxon(gaps).pvalue) if gaps.any() else 1.0, len(gaps)
    )


def _key(values: ArrayLike) -> str:
    """Equal for equal settings, whatever their columns' types have made of them."""
    return str([None if pd.isna(x) is True else str(x).removesuffix(".0") for x in values])  # type: ignore[union-attr]
