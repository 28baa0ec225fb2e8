"""Turning a wrong answer into a hint. A check knows the results of the usual mistakes."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Answer = Callable[..., Any]


class Hint(Exception):
    """An answer is not right yet. The message is for the student."""


@contextmanager
def reporting_errors(case: str) -> Iterator[None]:
    """Turn any error in a student's code into a hint that quotes the line."""
    try:
        yield
    except Hint:
        raise
    except Exception as error:
        steps = traceback.extract_tb(error.__traceback__)
        theirs = [step.line for step in steps if Path(step.filename).stem.isdigit()]  # a cell
        line = f"\n    {theirs[-1]}" if theirs else ""
        raise Hint(f"{case}, your code raised {type(error).__name__}: {error}{line}") from error


def numbers_from(result: Any, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """What a student's function returned, as an array of the shape that was asked for."""
    if result is None or result is ...:
        raise Hint("your function returns nothing yet. Replace the `...`, and end with `return`.")
    wanted = f"shape {shape}" if shape else "one number"
    try:
        values = np.asarray(result, float)
    except (TypeError, ValueError):
        raise Hint(f"a {type(result).__name__} came back where {wanted} was expected.") from None
    if values.shape != shape:
        got = f"shape {values.shape}" if values.shape else "one number"
        raise Hint(f"{got} came back where {wanted} was expected. Look at your axes.")
    return values


def expect(
    case: str,
    answer: Answer,
    arguments: Iterable[Any],
    right: Any,
    slips: Mapping[str, Any] | None = None,
    tolerance: float = 1e-3,
) -> None:
    """Raise a hint unless `answer(*arguments)` gives `right`, to a relative tolerance.

    `case` describes the arguments. `slips` maps a likely cause to the result that it leads to,
    or to a set of such results, or to `...` for whatever no earlier cause explains.
    """
    with reporting_errors(case):
        result = answer(*arguments)
    values = numbers_from(result, np.shape(right))

    def equals(other: Any) -> bool:
        if isinstance(other, set):
            return any(map(equals, other))
        return other is ... or np.allclose(values, other, tolerance, 1e-9, equal_nan=True)

    if not equals(right):
        cause = next((f": {why}" for why, wrong in (slips or {}).items() if equals(wrong)), ".")
        is_mask = np.asarray(right).dtype == bool and np.isin(values, (0, 1)).all()
        if values.size > 12:  # show where they differ
            wrong = ~np.isclose(values, right, tolerance, 1e-9, equal_nan=True)
            values, right = values[wrong][:3], np.asarray(right)[wrong][:3]
        got = values.astype(bool) if is_mask else values
        raise Hint(f"{case}, {_shown(got)} where {_shown(right)} was expected{cause}")


def sweep_table(table: Any, **least_values: int) -> None:
    """Raise a hint unless a sweep of one clip tried at least so many values of each parameter."""
    if "f_measure" not in getattr(table, "columns", ()):
        raise Hint("the results should be the table that `bgs.sweep` returns.")
    if table["clip"].nunique() > 1:
        raise Hint("sweep one clip only.")
    for name, least in least_values.items():
        if (tried := table[name].nunique() if name in table else 0) < least:
            raise Hint(f"try at least {least} values of `{name}`; your table has {tried}.")


def one_pixel(*values: Any) -> NDArray[np.uint8]:
    """Colour frames of one pixel, (T, 1, 1, 3), from grey levels or (R, G, B) triples."""
    return np.array([np.broadcast_to(value, (1, 1, 3)) for value in values], np.uint8)


def times_flagged(model: Any, frames: NDArray[np.uint8]) -> int:
    """How many pixels a model calls foreground, over all the frames."""
    return sum(int(model.apply(frame).sum()) for frame in frames)


def _shown(values: Any) -> str:
    flat = np.ravel(values)
    words = [str(x) if flat.dtype == bool else f"{x:.4g}" for x in flat[:12]]
    return words[0] if flat.size == 1 else f"({', '.join(words + ['…'] * (flat.size > 12))})"
