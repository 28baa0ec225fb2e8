"""The benchmark's figures as tables: a row for each race, or for each wait."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .races import Result
from .timing import Case, in_turns


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.2g}" if value < 1 else f"{value:.3g}"


def with_range(values: Any) -> str:
    """The median over the rounds, then the lowest and highest."""
    spread = f" ({figure(values.min())}–{figure(values.max())})" if len(values) > 1 else ""
    return figure(np.median(values)) + spread


def race_table(results: Iterable[Result]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "method": result.method,
            "peer": result.peer,
            "workload": result.workload,
            "threads": result.threads,
            "times faster": with_range(result.theirs / result.ours),
            "ms": figure(np.median(result.ours)),
            "ms to copy the state": figure(copy_ms(result.state_bytes)),
            "target": f"{result.target}×",
            "missed": np.median(result.theirs / result.ours) < result.target,
        }
        for result in results
    )


def copy_ms(size: int) -> float:
    source, destination = np.ones((2, size), np.uint8)
    return float(np.median(in_turns([functools.partial(np.copyto, destination, source)], 7)))


def wait_row(case: Case) -> dict[str, Any]:
    jobs = [case.ours] if case.peer is None else [case.ours, case.peer]
    ours, *theirs = in_turns(jobs, case.repeats, case.warm_up).T / case.units
    targets = [f"under {figure(case.limit_ms)} ms"] if case.limit_ms else []
    targets += [f"{case.least_ratio:.2g}×"] if case.least_ratio else []
    slow = case.limit_ms and np.median(ours) > case.limit_ms
    behind = case.least_ratio and np.median(theirs[0] / ours) < case.least_ratio
    return {
        "job": case.name,
        "ms": with_range(ours),
        "peer": case.peer_name,
        "times faster": with_range(theirs[0] / ours) if theirs else "",
        "target": ", ".join(targets),
        "missed": bool(slow or behind),
    }
