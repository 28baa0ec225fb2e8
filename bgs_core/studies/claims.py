"""A paper's claims, each with a criterion, our figure and a computed verdict."""

import html
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

HOLDS, FAILS = "holds", "does not hold"


@dataclass(frozen=True)
class Claim:
    """What a paper says, what we take that to mean in numbers, and what we measured."""

    section: str
    claim: str
    criterion: str
    our_figure: str
    holds: bool


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    """Columns `section`, `claim`, `criterion`, `our_figure` and `verdict`."""
    table = pd.DataFrame(map(vars, claims))
    return table.assign(verdict=[HOLDS if holds else FAILS for holds in table.pop("holds")])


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
