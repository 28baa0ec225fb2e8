"""A clip, a stream or a tree of clips from the words of a command line."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._base import Mask, PathLike
from ..footage.clip import Clip
from ..footage.opening import Unreadable, is_tree, open_clip, open_clips
from ..footage.streams import Live, is_live, open_stream


def choose_clips(
    source: PathLike,
    truth: Path | None,
    white_level: float | None,
    black_level: float | None,
    first: int | None,
    last: int | None,
    scale: float,
    grey: bool = False,
    region: Path | None = None,
    ignored: Sequence[str] = (),
    timeout: float | None = None,
) -> Clip | list[Clip]:
    """A live source is taken only with a `timeout`. Regions are in the pixels of the original."""

    def prepared(whole: Clip) -> Clip:
        clip = whole.numbered(first, last)
        clip = clip.within(region) if region else clip
        clip = clip.within(_outside(ignored, whole.shape)) if ignored else clip
        return clip.scaled(scale).grey() if grey else clip.scaled(scale)

    levels: dict[str, Any] = {"white_level": white_level, "black_level": black_level}
    if timeout is not None and is_live(source):
        if truth or white_level or black_level:
            raise ValueError("--truth, --white-level and --black-level are not for a live source")
        return prepared(Live(open_stream(source, timeout=timeout)))
    if not is_tree(source):
        return prepared(open_clip(source, truth=truth, **levels))
    if truth:
        raise ValueError(f"{source} holds several clips, and --truth is for one")
    return [x if isinstance(x, Unreadable) else prepared(x) for x in open_clips(source, **levels)]


def _outside(boxes: Sequence[str], shape: tuple[int, ...]) -> Mask:
    kept = np.ones(shape[:2], bool)
    for box in boxes:
        if not re.fullmatch(r"( *[0-9]+ *,){3} *[0-9]+ *", box):
            raise ValueError(f"--ignore takes X,Y,W,H in pixels, such as 0,0,120,20, not {box!r}")
        left, top, width, height = map(int, box.split(","))
        if not (part := kept[top : top + height, left : left + width]).size:
            raise ValueError(f"--ignore {box} covers nothing of the {shape[1]}x{shape[0]} frame")
        part[:] = False
    return kept
