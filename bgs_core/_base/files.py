"""Files: writing them so that nothing is lost or left half written; the digest of our own."""

import functools
import hashlib
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parents[1]
PathLike = str | os.PathLike[str]


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Gives a hidden draft to write. It replaces `path` if the block ends without an error."""
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def check_free(
    path: Path, overwrite: bool, inputs: Iterable[Path] = (), suffixes: Sequence[str] = ()
) -> None:
    """Raise unless a file may be written here."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise ValueError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if path.exists() and any(map(path.samefile, inputs)):
        raise ValueError(f"{path} is being read; write to another file")
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the name of a file")
    if path.exists() and not overwrite:
        raise FileExistsError(
            f"{path} exists already; write elsewhere, or replace it with --overwrite "
            "(in Python, overwrite=True)"
        )


def csv_cell(value: Any) -> Any:
    """A value as it should stand in a CSV file: text stays text, and NaN is empty."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return "" if isinstance(value, float) and math.isnan(value) else value


@functools.cache
def source_digest() -> str:
    """Hex digits that change with any module, or any array of weights, in the package."""
    paths = sorted(path for suffix in ("py", "npz") for path in PACKAGE.rglob(f"*.{suffix}"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()[:16]
