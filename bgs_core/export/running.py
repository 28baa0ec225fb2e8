"""Run a method over a clip, and keep its masks, an overlay and the scores."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import Any

import imageio.v3 as iio
import numpy as np

from .._base import Frame, Mask, PathLike, Score, check_free, shadows_are_foreground, whole_file
from ..display import colours
from ..evaluation.progress import progress_bar
from ..evaluation.scoring import score_frame
from ..footage.clip import Clip, original
from ..footage.empty_scene import estimate_background
from ..footage.priming import prime
from ..footage.reader_threads import batch_size
from ..footage.streams import Live, has_end
from ..methods import Adapter, Recipe, settings_of, title
from .boxes import Boxes
from .movie import SUFFIXES, Movie
from .tables import Row, folder_for, score_each, score_table, write_table
from .writer_thread import writer_thread

OUR_FILES = re.compile(r"bin[0-9]{6,}\.png|scores\.csv|settings\.json")
PNG_OPTIONS = {"compress_level": 1, "compress_type": zlib.Z_RLE}  # a mask is all runs


def run(
    model: Any,
    clip: Clip | Iterable[Frame],
    out: PathLike | None,
    *,
    overlay: PathLike | None = None,
    boxes: PathLike | None = None,
    primed: bool = False,
    shadows: str = "background",
    overwrite: bool = False,
    progress: bool = True,
) -> Score | None:
    """Stream a clip through a model, and write a mask a frame. Lesson 14; `bgs run`.

    What is finished stays if the run is interrupted or the input breaks.

    Parameters
    ----------
    model : any object with `apply(frame)`
    clip : a clip, a stream, or any iterable of frames
    out : path, or None for no masks
        The folder for bin000001.png and so on, settings.json and, given truth, scores.csv.
    overlay : path, optional
        A .mp4, .mov, .mkv or .gif of the frames with the foreground tinted.
    boxes : path, optional
        A text file of MOTChallenge detections, in the pixels of the footage before any scaling.
    primed : bool
        First show the model the empty scene, as `bgs.primed` does.
    shadows : "background" or "foreground"
        What shadows count as, in the truth and in OpenCV's masks.
    overwrite : bool
        Replace an earlier run, all of it. Other files in the folder are never touched.
    progress : bool
        Show a bar, if the wait is long.

    Returns
    -------
    Score, or None if nothing is labelled.
    """
    shadows_are_foreground(shadows)
    adapter, clip = Adapter(model, shadows), clip if isinstance(clip, Clip) else Live(clip)
    if not len(clip):
        raise ValueError(f"{clip.name} has no frames to run on")
    folder = None if out is None else Path(out).expanduser()
    earlier = _earlier_run(folder, clip, overwrite) if folder else []
    movie = None if overlay is None else Movie(Path(overlay).expanduser(), clip.fps)
    lines = None if boxes is None else Boxes(Path(boxes).expanduser(), original(clip).shape)
    if movie:
        check_free(movie.path, overwrite, clip.paths, SUFFIXES)
    if lines:
        check_free(lines.path, overwrite, clip.paths, suffixes=(".txt", ".csv"))
    if primed:
        prime(model, clip)
    settings = _settings(model, clip, shadows, primed or hasattr(model, "_bgs_primed"))

    # One encoder, emptied after each mask: opening it costs as much as using it.
    png: Any = iio.imopen("<bytes>", "w", plugin="pillow", extension=".png")

    def write(number: int, frame: Frame | None, mask: Mask) -> None:
        with ExitStack() as stack:
            if folder:
                folder.mkdir(parents=True, exist_ok=True)
                draft = stack.enter_context(whole_file(folder / f"bin{number:06d}.png"))
                draft.write_bytes(png.write(mask * np.uint8(255), **PNG_OPTIONS))
                png.request.get_file().truncate(png.request.get_file().seek(0))
            if movie and frame is not None:
                movie.add(colours.overlay(frame, mask))
            if lines:
                lines.add(number, mask)
            if folder and number == clip.numbers[0]:  # so a run that cannot start loses nothing
                _replace_run(folder, earlier, settings)

    total = Score()
    with (
        closing(movie) if movie else nullcontext(),
        closing(lines) if lines else nullcontext(),
        writer_thread(write, 3 * batch_size(clip.shape)) as add,
        progress_bar(clip.name, len(clip) if has_end(clip) else None, progress) as show,
    ):
        for position, (frame, truth) in enumerate(clip.labelled()):
            mask = adapter.apply(frame)
            add(clip.numbers[position], frame.copy() if movie else None, mask)  # it may be reused
            if truth is not None:
                total += score_frame(mask, truth, shadows)
            show(position + 1)
    if not total.positives + total.negatives:
        return None
    if folder:
        write_table(score_table([(clip, total)], settings["primed"]), folder / "scores.csv")
    return total


def run_all(
    method: Any,
    clips: Sequence[Clip],
    out: PathLike,
    *,
    primed: bool = False,
    shadows: str = "background",
    overwrite: bool = False,
    progress: bool = True,
) -> list[Row]:
    """`run` a new model on each clip, into out/category/clip. Gives the rows of out/scores.csv.

    `method` is a class, a function or a model, as in `compare`. If some clips fail, the others
    are finished, and then a ValueError lists the failures.
    """
    root, recipe = Path(out).expanduser(), Recipe(method)
    check_free(root / "scores.csv", overwrite)
    for clip in clips:
        _earlier_run(folder_for(clip, root), clip, overwrite)
    options: dict[str, Any] = {"shadows": shadows, "overwrite": overwrite, "progress": progress}

    def run_one(clip: Clip) -> Score | None:
        result = run(recipe.make(), clip, folder_for(clip, root), primed=primed, **options)
        (root / "scores.csv").unlink(missing_ok=True)  # it tells of the masks just replaced
        return result

    return score_each(clips, run_one, primed, root / "scores.csv")


@contextmanager
def empty_picture(clip: Clip, path: Path, overwrite: bool) -> Iterator[None]:
    """Find the empty scene now, and save it if the block goes well. `bgs run --background`."""
    check_free(path := path.expanduser(), overwrite, clip.paths, (".png", ".jpg", ".jpeg", ".bmp"))
    if path.parent.exists() and any(map(path.parent.samefile, clip.paths)):
        raise ValueError(f"{path.parent} is being read; write the picture to another folder")
    picture = estimate_background(clip)
    yield
    path.parent.mkdir(parents=True, exist_ok=True)
    with whole_file(path) as draft:
        iio.imwrite(draft, picture, plugin="pillow", extension=path.suffix.lower(), quality=95)


def _earlier_run(folder: Path, clip: Clip, overwrite: bool) -> list[Path]:
    """The files that an earlier run left. Raises if this run may not use the folder."""
    if not folder.exists():
        return []
    if not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file; give a folder for the masks")
    if any(folder.samefile(source) for source in clip.paths):
        raise ValueError(f"{folder} is being read; write the masks to another folder")
    earlier = sorted(path for path in folder.iterdir() if OUR_FILES.fullmatch(path.name))
    for path in earlier:
        check_free(path, overwrite)
    return earlier


def _replace_run(folder: Path, earlier: list[Path], settings: dict[str, Any]) -> None:
    text = json.dumps(settings, indent=2, ensure_ascii=False, default=str)
    with whole_file(folder / "settings.json") as draft:
        draft.write_text(text + "\n", encoding="utf-8", errors="replace")
        for path in earlier:
            path.unlink(missing_ok=True)


def _settings(model: Any, clip: Clip, shadows: str, primed: bool) -> dict[str, Any]:
    return {
        "method": title(model),
        "parameters": settings_of(model),
        "clip": clip.name,
        "frames": [clip.numbers[0], clip.numbers[-1] if has_end(clip) else None],
        "shape": clip.shape,
        "region_pixels": None if clip.region is None else int(clip.region.sum()),
        "primed": primed,
        "shadows": shadows,
        "version": version("bgs_core"),
    }
