"""A paper's claims as figures with limits, and the verdicts that they come to. Lessons 09 to 11."""

import html
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..evaluation.statistics import interval

HOLDS, FAILS, CLOSE, UNTESTED = "holds", "does not hold", "too close to call", "cannot be tested"
LEAST_DOUBT = 0.01  # no figure is trusted more closely, though a single run shows no spread

Finding = dict[str, Any]


def over(limit: float, what: str, values: Any) -> list[Finding]:
    """A condition: one number, or each of {name: number}, lies above a limit."""
    return _condition(f"{what} over {limit:g}", values, limit, 1)


def under(limit: float, what: str, values: Any) -> list[Finding]:
    return _condition(f"{what} under {limit:g}", values, limit, -1)


def claim(section: str, words: str, *conditions: list[Finding]) -> list[Finding]:
    """A claim holds if all its conditions do. A value of NaN means that it cannot be tested."""
    return [{"section": section, "claim": words} | part for parts in conditions for part in parts]


def as_table(claims: Iterable[list[Finding]]) -> pd.DataFrame:
    """A row for each figure. `margin` is how far it lies on the claim's side of its limit."""
    return pd.DataFrame([part for parts in claims for part in parts])


def verdicts(findings: pd.DataFrame, least_doubt: float = LEAST_DOUBT) -> pd.DataFrame:
    """A row for each claim, from the findings of one run or of several seeds.

    It holds if the 95% interval of every figure lies on the right side of its limit, and does not
    hold if that of any lies on the wrong side. Otherwise it is too close to call.
    """
    rows = []
    for (section, words), found in findings.groupby(["section", "claim"], sort=False):
        figures, lows, highs = [], [], []
        for (_, name), part in found.groupby(["criterion", "name"], sort=False, dropna=False):
            mean, _, high = interval(part.value)
            spread = f" ± {high - mean:.3f}" if high - mean >= 0.0005 else ""
            label = f"{name} " if isinstance(name, str) else ""
            figures.append(f"{label}{round(mean, 3) + 0:g}{spread}")
            doubt = np.fmax(high - mean, least_doubt)
            lows.append(part.margin.mean() - doubt)
            highs.append(part.margin.mean() + doubt)
        verdict = HOLDS if min(lows) > 0 else FAILS if min(highs) <= 0 else CLOSE
        if found.value.isna().any():
            figures, verdict = ["these clips are too few, too short or too empty"], UNTESTED
        criterion = "; ".join(found.criterion.unique())
        rows.append(
            (str(section).removesuffix(".0"), words, criterion, ", ".join(figures), verdict)
        )
    return pd.DataFrame(rows, columns=["section", "claim", "criterion", "our_figure", "verdict"])


def beside_real(synthetic: pd.DataFrame, real: pd.DataFrame) -> pd.DataFrame:
    """Verdicts with a column for those of the real clips. The ones that both share come first."""
    table = synthetic.assign(on_real_clips=synthetic.claim.map(real.set_index("claim").verdict))
    shared = (table.verdict == table.on_real_clips) & (table.verdict != CLOSE)
    order = np.lexsort((table.section, table.on_real_clips.isna(), ~shared))
    return table.iloc[order].fillna({"on_real_clips": ""}).reset_index(drop=True)


@dataclass(frozen=True)
class Verdicts:
    """Shows a table of claims in a notebook in full, where pandas would cut its sentences short."""

    table: pd.DataFrame

    def __repr__(self) -> str:
        counts = self.table.verdict.value_counts(sort=False)
        return "; ".join(f"{verdict}: {count}" for verdict, count in counts.items())

    def _repr_html_(self) -> str:
        def row(cells: Iterable[object], tag: str) -> str:
            texts = (html.escape(str(cell)).replace("$", "<span>$</span>") for cell in cells)
            texts = (f"<b>{text}</b>" if text == FAILS else text for text in texts)
            return "".join(f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts)

        head = row(self.table.columns.str.replace("_", " "), "th")
        body = "".join(f"<tr>{row(cells, 'td')}</tr>\n" for cells in self.table.to_numpy())
        return f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}</tbody>\n</table>"


def _condition(criterion: str, values: Any, limit: float, side: int) -> list[Finding]:
    named = values if isinstance(values, Mapping | pd.Series) else {None: values}
    return [
        {"criterion": criterion, "name": name, "value": x, "margin": side * (x - limit)}
        for name, x in named.items()
    ]
