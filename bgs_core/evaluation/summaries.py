"""Averages over clips, and the best rows of the table that `compare` or `sweep` returns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._base import COUNTS, METRICS, Score, average
from .results_file import COSTS, KEY

if TYPE_CHECKING:
    from pandas import DataFrame

MEASURED = (*COUNTS, *METRICS, *COSTS, "error")


def mean_row(rows: Sequence[dict[Any, Any]]) -> dict[str, Any]:
    """The official averages of some clips' rows, and how many clips each had to leave out."""
    scores = [Score(*(row[name] for name in COUNTS)) for row in rows]
    categories = [x if isinstance(x := row.get("category"), str) else "" for row in rows]
    result = average(scores, categories)
    left_out = {f"{name}_left_out": count for name, count in result.left_out.items()}
    return result.means | {"clips": result.clips} | left_out


def summarise(table: "DataFrame") -> "DataFrame":
    """A row for each method and setting, with the metrics averaged over its clips.

    Where clips have categories, the mean is over the categories' means, as on changedetection.net.
    `clips` says how many there were, and `f_measure_left_out` and its like how many each mean had
    to leave out, because the run failed or the ratio had no denominator.
    """
    labels, rows = settings_in(table), []
    # As text, because a parameter's values may be lists, or NaN for another method's rows.
    for _, part in table.groupby([table[name].map(repr) for name in labels], sort=False):
        rows.append(
            {name: part[name].iloc[0] for name in labels}
            | mean_row(part.to_dict("records"))
            | {name: part[name].mean() for name in COSTS if name in part}
        )
    return type(table)(rows).astype(table.dtypes[labels].to_dict())


def settings_in(table: "DataFrame") -> list[str]:
    """The columns that tell one method or setting from another."""
    return [name for name in table if name not in {"clip", "category", "version", KEY, *MEASURED}]


def best(table: "DataFrame", metric: str = "f_measure") -> "DataFrame":
    """The best row for each method, clip and shadow convention.

    `best(summarise(table))` is the best single setting for all the clips. A setting whose mean
    left out a clip does not win against one that was scored on more.
    """
    errors = ("false_positive_rate", "false_negative_rate", "percent_wrong", "fp", "fn", *COSTS)
    ranked = table.reset_index(drop=True).dropna(subset=metric)
    ranked = ranked.sort_values(metric, ascending=metric in errors, kind="stable")
    if f"{metric}_left_out" in ranked:
        ranked = ranked.sort_values(f"{metric}_left_out", kind="stable")
    labels = [name for name in ("method", "clip", "shadows", "primed") if name in table]
    groups = table[labels].drop_duplicates()
    return groups.merge(ranked.drop_duplicates(labels))[list(table)]
