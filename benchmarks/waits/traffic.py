"""From a recording to objects: the empty scene, priming, regions, boxes and streams."""

import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import bgs_core as bgs
from bgs_core.export import write_video

from ..timing import Case
from .commands import BGS, launch
from .reading import read_theirs, sample


def plain_median(path: Path) -> None:
    """The usual recipe: the median of 100 frames, each found by seeking."""
    capture, frames = cv2.VideoCapture(str(path)), []
    for position in np.linspace(0, capture.get(cv2.CAP_PROP_FRAME_COUNT) - 1, 100):
        capture.set(cv2.CAP_PROP_POS_FRAMES, int(position))
        frames.append(capture.read()[1])
    np.median(frames, axis=0)


def empty_scene(path: Path) -> None:
    bgs.estimate_background(bgs.open_clip(path))


def prime(path: Path) -> None:
    bgs.primed(bgs.LearnedSubtractor, bgs.open_clip(path))


def run(clip: bgs.Clip, **outputs: Any) -> None:
    bgs.export.run(bgs.SigmaDelta(), clip, None, overwrite=True, progress=False, **outputs)


def opencv_boxes(clip: bgs.Clip, path: Path) -> None:
    model = cv2.bgsegm.createBackgroundSubtractorCNT()
    with path.open("w") as file:
        for number, frame in enumerate(clip, 1):
            for x, y, w, h, _ in cv2.connectedComponentsWithStats(model.apply(frame))[2][1:]:
                file.write(f"{number},-1,{x + 1},{y + 1},{w},{h},1,-1,-1,-1\n")


def read_piped(path: Path) -> None:
    code = "import bgs_core as bgs\nfor frame in bgs.open_stream('-'): pass"
    subprocess.run([sys.executable, "-c", code], input=path.read_bytes(), check=True)


def cases(footage: Path | None) -> Iterator[Case]:
    for count, tiles in (300, (1, 1)), (3000, (1, 1)), (300, (3, 4)):
        size = f"{count:,} frames of {320 * tiles[1]}×{240 * tiles[0]}"
        with tempfile.TemporaryDirectory() as scratch:
            root, case = Path(scratch), partial(Case, repeats=2)
            video = write_video(sample(footage, count, *tiles), root / "a.mkv")
            jobs = partial(empty_scene, video), partial(plain_median, video)
            yield case(f"the empty scene, {size}", *jobs, "plain median", repeats=1)
            yield case(f"priming, {size}", partial(prime, video))
            job = partial(launch, BGS, "run", video, "--prime", "--ignore", "0,0,80,20")
            job = partial(job, "--boxes", root / "all.txt", "--overwrite")
            yield case(f"bgs run --prime --ignore --boxes, {size}", job, repeats=1, warm_up=False)

            case, clip = partial(case, units=count), bgs.open_clip(video)
            region = np.tri(*clip.shape[:2], dtype=bool)
            jobs = partial(deque, clip.within(region), 0), partial(deque, clip, 0)
            yield case(f"read within a region, a frame, {size}", *jobs, "without one")
            jobs = partial(read_piped, video), partial(read_theirs, video)
            yield case(f"read a pipe, with start-up, a frame, {size}", *jobs, "VideoCapture")
            clip, boxes = clip[:300].loaded(), root / "boxes.txt"
            jobs = partial(run, clip, boxes=boxes), partial(opencv_boxes, clip, boxes)
            yield case(f"Σ−Δ to boxes, a frame, {size}", *jobs, "CNT script", units=len(clip))
