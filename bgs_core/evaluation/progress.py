"""A progress bar that appears in a terminal or a notebook, if the wait is long, and then goes."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

DELAY = 1.0  # seconds


@contextmanager
def progress_bar(label: str, frames: int | None, shown: bool) -> Iterator[Callable[[int], Any]]:
    """Gives a function to call with the number of frames done so far."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    line = _CellLine() if hasattr(shell, "kernel") else None
    watched = shown and bool(line or (sys.stderr and sys.stderr.isatty()))  # a log is not
    options: dict[str, Any] = {
        "delay": DELAY,
        "leave": False,
        "disable": not watched,
        "smoothing": 0,
    }
    try:
        with tqdm(desc=label, total=frames, unit=" frames", file=line, **options) as bar:

            def show(done: int) -> None:
                bar.update(done - bar.n)

            yield show
    finally:
        if line and line.handle:
            line.handle.update({"text/plain": ""}, raw=True)


class _CellLine:
    """One line under a notebook's cell. Text on stderr, or a widget, would be saved with it."""

    encoding = "utf-8"
    handle: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        if not text.strip():
            return
        bundle = {"text/plain": text.strip()}
        if self.handle:
            self.handle.update(bundle, raw=True)
        else:
            self.handle = display(bundle, raw=True, display_id=True)
