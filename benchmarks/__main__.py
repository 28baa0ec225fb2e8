"""Time the methods beside OpenCV, and all else that users wait for. Prints a table a part."""

import argparse
import importlib
import pkgutil
from pathlib import Path

import pandas as pd

from . import races, report, waits
from .peers import RACES

PARTS = ["methods", *(module.name for module in pkgutil.iter_modules(waits.__path__))]


def measure(part: str, peers: list[str], footage: Path | None) -> pd.DataFrame:
    if part == "methods":
        workloads = races.workloads(footage)
        results = [x for peer in peers for load in workloads for x in races.race(load, peer)]
        return report.race_table(results)
    cases = importlib.import_module(f"{waits.__name__}.{part}").cases(footage)
    return pd.DataFrame(map(report.wait_row, cases))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--peers", nargs="+", choices=RACES, default=list(RACES))
    parser.add_argument(
        "--footage",
        type=Path,
        help="a folder with the clips highway and HighwayI; without it, synthetic scenes",
    )
    parser.add_argument(
        "--store", action="store_true", help="replace the tables in benchmarks/results"
    )
    options = parser.parse_args()
    if options.store and options.peers != list(RACES):
        parser.error("--store needs all the peers")
    for part in options.only:
        table = measure(part, options.peers, options.footage)
        print(f"\n{part}\n{table.to_string(index=False)}", flush=True)
        if options.store:
            table.to_csv(Path(__file__).parent / "results" / f"{part}.csv", index=False)


if __name__ == "__main__":
    main()
