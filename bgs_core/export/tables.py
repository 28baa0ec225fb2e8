"""Scores for one clip or a tree of them, as rows, as text and as CSV."""

import csv
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from .._base import COUNTS, METRICS, PathLike, Score, csv_cell, whole_file
from ..evaluation.progress import progress_bar
from ..evaluation.scoring import score
from ..evaluation.summaries import mean_row
from ..footage.clip import Clip
from ..footage.opening import existing
from ..footage.saved_masks import folder_for, open_masks

Row = dict[str, Any]

COLUMNS = ("category", "clip", "clips", *COUNTS, *METRICS, "left_out")
AVERAGE = "(average)"
HEADINGS = {  # changedetection.net's seven metrics, in its order
    "recall": "Recall",
    "specificity": "Specificity",
    "false_positive_rate": "FPR",
    "false_negative_rate": "FNR",
    "percent_wrong": "PWC",
    "precision": "Precision",
    "f_measure": "F-measure",
}


def score_folders(
    masks: PathLike,
    clips: Clip | Sequence[Clip],
    *,
    shadows: str = "background",
    progress: bool = True,
) -> list[Row]:
    """Score masks that any program saved, and return the rows of `score_table`. `bgs score`.

    Parameters
    ----------
    masks : path
        For one clip, its folder of masks. For a list, the root of the category/clip folders.
    clips : a clip, or a list from `open_clips`
    """
    root, is_one = existing(masks), isinstance(clips, Clip)

    def score_one(clip: Clip) -> Score:
        if not (folder := root if is_one else folder_for(clip, root)).exists():
            raise FileNotFoundError(f"There are no masks for {clip.name}: {folder} is missing")
        with progress_bar(clip.name, len(clip), progress) as show:
            saved = enumerate(open_masks(folder, clip))
            return score((show(position) or mask for position, mask in saved), clip, shadows)

    if isinstance(clips, Clip):
        return score_table([(clips, score_one(clips))], _was_primed(root))
    return score_each(clips, score_one, any(_was_primed(folder_for(x, root)) for x in clips))


def _was_primed(folder: Path) -> bool:
    """What `bgs run` noted beside its masks. Another program's settings may be anything."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        return json.loads((folder / "settings.json").read_bytes())["primed"] is True
    return False


class ClipsFailed(ValueError):
    """Some clips of a tree failed. `rows` is the table, in which they have no scores."""

    rows: list[Row]


def score_each(
    clips: Sequence[Clip],
    work: Callable[[Clip], Score | None],
    primed: bool,
    path: Path | None = None,
) -> list[Row]:
    """The table of what `work` gives for each clip, saved at `path`. No failure stops the rest."""
    results, failures = [], []
    for clip in clips:
        try:
            result = work(clip)
        except (ValueError, OSError) as error:
            result = Score()  # so that the averages say that they left it out
            failures.append(f"{folder_for(clip, Path())}: {error}")
        results += [(clip, result)] if result else []
    rows = score_table(results, primed) if len(results) > len(failures) else []
    if rows and path:
        write_table(rows, path)
    if failures:
        failed = ClipsFailed(
            "\n".join([f"{len(failures)} of {len(clips)} clips failed.", *failures])
        )
        failed.rows = rows
        raise failed
    return rows


def score_table(results: Sequence[tuple[Clip, Score]], primed: bool = False) -> list[Row]:
    """A row a clip; for several, then the average of each category, and of the categories."""
    rows = [
        {"category": clip.category, "clip": clip.name, "clips": 1, **result.as_dict()}
        for clip, result in results
    ]
    groups = {x["category"]: [y for y in rows if y["category"] == x["category"]] for x in rows}
    groups.pop(None, None)
    for category, members in [*groups.items(), (None, rows[:])] if len(rows) > 1 else ():
        mean = mean_row(members)
        counts = {metric: mean.pop(f"{metric}_left_out") for metric in METRICS}
        left_out = ", ".join(f"{count} from {metric}" for metric, count in counts.items() if count)
        rows.append({"category": category, "clip": AVERAGE, **mean, "left_out": left_out})
    return [row | {"primed": True} for row in rows] if primed else rows


def as_text(rows: Sequence[Row]) -> str:
    """The table for a terminal."""
    lines = [["Clip", *(count.upper() for count in COUNTS), *HEADINGS.values()]]
    notes = ["Primed: the models looked ahead, unlike published ones."] * ("primed" in rows[0])
    for row in rows:
        name = "/".join(filter(None, (row["category"], row["clip"])))
        counts = [str(row.get(count, "")) for count in COUNTS]
        lines.append([name, *counts, *(f"{row[metric]:.4f}" for metric in HEADINGS)])
        if row.get("left_out"):
            notes.append(f"{name} leaves out clips with no denominator: {row['left_out']}")
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    table = ("  ".join([name.ljust(first), *map(str.rjust, rest, widths)]) for name, *rest in lines)
    return "\n".join([*table, *notes])


def write_table(rows: Sequence[Row], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text: dict[str, Any] = {"encoding": "utf-8", "errors": "replace", "newline": ""}
    with whole_file(path) as draft, draft.open("w", **text) as file:
        writer = csv.DictWriter(file, [*COLUMNS, *["primed"] * ("primed" in rows[0])])
        writer.writeheader()
        writer.writerows({key: csv_cell(value) for key, value in row.items()} for row in rows)
