"""`open_clip`: from a path or an array to a clip."""

import errno
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._base import PathLike
from .clip import Clip, Pairs, View, original
from .depth import Levels
from .image_clip import ImageClip
from .image_files import IMAGE_SUFFIXES
from .image_series import Arrays, Files, ImageSeries, open_series
from .numbering import image_names, numbered_images, pair_masks
from .planes import read_roi
from .streams import Stream, is_live
from .truth import Labelled, read_scored


def open_clip(
    source: PathLike | Iterable[Any],
    *,
    truth: PathLike | Iterable[Any] | None = None,
    white_level: float | None = None,
    black_level: float | None = None,
    name: str | None = None,
    fps: float | None = None,
    category: str | None = None,
) -> Clip:
    """Open footage as a clip, which streams its frames. Lesson 14.

    Parameters
    ----------
    source : path, array, or list of frames
        A video, a folder of images, a changedetection.net folder, a TIFF stack, a GIF or a .npy
        file; or frames, (N, H, W, 3) RGB or (N, H, W) grey.
    truth : path, array, or list of masks, optional
        A folder of masks, perhaps for a few frames only. They pair with frames by the number in
        the file name; frames that have no file name count from 1. Or one mask a frame, in a
        stack, an array or a list; in a list, None stands for a frame without labels.
    white_level, black_level : float, optional
        The stored values that stand for white, such as 4095 for 12-bit data in 16-bit files, and
        for black, if that is not 0, as in thermal footage.
    name, fps : optional
        In place of the source's own.
    category : str, optional
        Scores are averaged within each category first.

    Raises
    ------
    ValueError, OSError
        With the file's name and the cause. Damage further in is raised when it is reached.
    """
    if fps is not None and not 0 < fps < math.inf:
        raise ValueError(f"fps must be above 0, not {fps}")
    region = scored = None
    levels = Levels(black_level, white_level)
    clip: Clip
    if isinstance(source, Clip):
        if levels != Levels():
            raise ValueError(
                "white_level and black_level are for files and arrays; a clip has 8 bits"
            )
        clip = View(source)
    elif isinstance(source, Stream):
        raise TypeError("A stream is no clip. Loop over it, or pass it to bgs.export.run.")
    elif not isinstance(source, str | os.PathLike):
        clip = ImageClip(Arrays(_series(source, "footage"), "the array"), "array", levels)
    elif (path := existing(source)).is_file():
        clip = _open_file(path, levels)
    elif frames := _child(path, "input"):
        clip = _open_folder(frames, path.name, levels)
        masks = _child(path, "groundtruth")
        if truth is None and masks and image_names(masks):
            truth = masks
        if file := _child(path, "ROI.bmp"):
            region = read_roi(file, clip.shape)
        if file := _child(path, "temporalROI.txt"):
            scored = read_scored(file)
    else:
        clip = _open_folder(path, path.name, levels)
    if truth is not None:
        clip = clip._in_region(Labelled(clip, *masks_for(truth, clip), region, scored))
    clip.name, clip.fps = name or clip.name, fps or clip.fps
    clip.category = category or clip.category
    return clip


def open_clips(root: PathLike, **levels: Any) -> list[Clip]:
    """Every changedetection.net folder at `root`, root/clip or root/category/clip.

    `white_level` and `black_level` are as in `open_clip`. A clip that will not open raises its
    error when it is read, so that it does not stop the others.
    """
    top = existing(root)
    clips = []
    for folder in clip_folders(top):
        try:
            clips.append(open_clip(folder, **levels))
        except (ValueError, OSError) as error:
            clips.append(Unreadable(folder.name, error))
        clips[-1].category = folder.parent.name if folder.parent.parent == top else None
    if not clips:
        raise ValueError(f"{top} holds no clip: no folder with an `input` folder in it")
    return clips


def is_tree(path: PathLike) -> bool:
    """Whether this is a folder of changedetection.net clips, rather than a clip."""
    folder = existing(path)
    return (
        folder.is_dir() and not image_names(folder) and clip_folders(folder) not in ([], [folder])
    )


def clip_folders(folder: Path, depth: int = 2) -> list[Path]:
    """The changedetection.net folders down to `depth` levels below `folder`."""
    if not folder.is_dir() or folder.name == "__MACOSX":
        return []
    if _child(folder, "input"):
        return [folder]
    children = sorted(folder.iterdir()) if depth else []
    visible = (child for child in children if not child.name.startswith("."))
    return [found for child in visible for found in clip_folders(child, depth - 1)]


def existing(path: PathLike) -> Path:
    """Absolute, so that the clip outlives a change of folder and FFmpeg sees no URL in it."""
    found = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 (links keep their names)
    if not os.fspath(path) or not (found.is_file() or found.is_dir()):
        if is_live(path):
            raise ValueError(f"{path} is live, and can be read only once: see bgs.open_stream")
        raise FileNotFoundError(errno.ENOENT, "No such file or folder", os.fspath(path))
    return found


def _child(folder: Path, name: str) -> Path | None:
    """In any case of letters, so that Linux finds what Windows and macOS would."""
    if (folder / name).exists():
        return folder / name
    others = (entry for entry in os.listdir(folder) if entry.lower() == name.lower())  # noqa: PTH208
    return next((folder / entry for entry in others), None)


def _open_file(path: Path, levels: Levels) -> Clip:
    if not path.stat().st_size:
        raise ValueError(f"{path} is empty")
    if path.suffix.lower() in IMAGE_SUFFIXES | {".npy"}:
        return ImageClip(open_series(path), path.stem, levels)
    from .video.video_clip import Video

    return Video(path, levels)


def _open_folder(folder: Path, name: str, levels: Levels) -> Clip:
    if not image_names(folder) and (inside := clip_folders(folder)):
        raise ValueError(f"{folder} holds clips, not frames; open one, such as {inside[0]}")
    names, numbers = numbered_images(folder)
    return ImageClip(Files(folder, names), name, levels, numbers)


def masks_for(truth: PathLike | Iterable[Any], clip: Clip) -> tuple[ImageSeries, dict[int, int]]:
    """The masks, and the index among them for each position that has one."""
    masks: ImageSeries
    given: Sequence[bool] | None = None
    if isinstance(truth, str | os.PathLike):
        path = existing(truth)
        if path.is_dir():
            whole = original(clip)  # so that a mask of a frame that was cut off is no stray
            names = whole.images.names if isinstance(whole, ImageClip) else ()
            paired = pair_masks(path, whole.numbers, names)
            positions = [p for p, number in enumerate(clip.numbers) if number in paired]
            masks = Files(path, [paired[clip.numbers[position]] for position in positions])
            return masks, {position: index for index, position in enumerate(positions)}
        masks = open_series(path)
    elif isinstance(truth, np.ndarray):
        masks = Arrays(truth, "the truth")
    else:
        listed = list(_series(truth, "truth"))
        given = [mask is not None for mask in listed]
        masks = Arrays([0 if mask is None else mask for mask in listed], "the truth")
    if len(masks) != len(clip):
        what = truth if isinstance(truth, str | os.PathLike) else "The truth"
        raise ValueError(f"{what} has {len(masks)} masks, but {clip.name} has {len(clip)} frames")
    return masks, {p: p for p in range(len(clip)) if given is None or given[p]}


def _series(given: Any, what: str) -> Iterable[Any]:
    if not isinstance(given, Iterable) or isinstance(given, Mapping | bytes | set):
        raise TypeError(
            f"Expected {what} as a path, an array or a list, got {type(given).__name__}"
        )
    return given


class Unreadable(Clip):
    """Stands in a tree for a clip that would not open, and raises its error when it is read."""

    numbers = (1,)

    def __init__(self, name: str, error: Exception) -> None:
        self.name, self._error = name, error

    def _read(self, positions: range, frames: bool, truths: bool) -> Pairs:
        raise self._error
