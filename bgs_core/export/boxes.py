"""Blobs as MOTChallenge detections, which existing trackers read."""

from pathlib import Path
from typing import TextIO

from .._base import Mask
from ..cleaning import blobs


class Boxes:
    """Lines of: frame, id, left, top, width, height, confidence, x, y, z.

    The file is made with the first mask. `shape` is that of the footage before it was scaled.
    """

    def __init__(self, path: Path, shape: tuple[int, ...]) -> None:
        self.path, self._shape = path, shape
        self._file: TextIO | None = None

    def add(self, number: int, mask: Mask) -> None:
        if self._file is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("w", encoding="ascii", newline="\n")
        down, across = (whole / part for whole, part in zip(self._shape, mask.shape, strict=False))
        self._file.writelines(
            f"{number},-1,{left * across + 1:g},{top * down + 1:g},"
            f"{width * across:g},{height * down:g},1,-1,-1,-1\n"
            for top, left, height, width, *_ in blobs(mask).tolist()
        )
        self._file.flush()  # a tracker may be reading along

    def close(self) -> None:
        if self._file:
            self._file.close()
