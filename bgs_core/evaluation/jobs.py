"""Many models over one decoding of a clip, in bounded memory: to score them, or to time them."""

import gc
import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, repeat
from traceback import clear_frames
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from .._base import Frame, Labels, confined, is_scored
from ..footage.clip import Clip
from ..footage.priming import lead_in
from ..footage.saved_masks import for_clip
from ..methods import Adapter, Cleaned, is_opencv
from .counting import count_above
from .scoring import count_mask, nothing_to_score

# Of frames; two chunks are held at a time. Fresh memory is slow, so few runs get small chunks.
CHUNK_BYTES, CHUNK_BYTES_A_RUN = 24 * 2**20, 4 * 2**20
MODELS_BYTES = 512 * 2**20  # past this, further models wait for another decoding
UNKNOWN_BYTES_PER_PIXEL = 256  # assumed of a model that cannot be measured
WARM_FRAMES, TIMED_FRAMES = 100, 50

Chunk = list[tuple[Frame, Labels | None]]


class Failure(Exception):
    """What went wrong in one run, as text: the error itself may not survive being pickled."""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        clear_frames(error.__traceback__)  # or they would keep the model alive
        failure = cls(f"{type(error).__name__}: {error}")
        failure.__cause__ = error
        return failure


@dataclass(frozen=True, eq=False)
class Run:
    """One model's pass over a clip. With `thresholds`, it answers for each of them."""

    make: Callable[[], Any]
    thresholds: tuple[float, ...] = ()


@dataclass(eq=False)
class Job:
    """Some runs on one clip: to be scored under some shadow conventions or, with none, timed.

    A run's outcome is its Failure; or its milliseconds a frame; or its counts, as an array
    (thresholds, conventions, 4), and its bytes a pixel.
    """

    clip: Clip
    runs: list[Run]
    conventions: tuple[str, ...]
    primed: bool = False
    played: int = 0  # frames, summed over the runs
    stopped: bool = False

    @property
    def frames(self) -> int:
        """What `played` will come to."""
        longest = len(self.clip) if self.conventions else WARM_FRAMES + TIMED_FRAMES
        return min(len(self.clip), longest) * len(self.runs)

    def __call__(self, share_out: Callable[..., Iterable[Any]] = map) -> list[Any]:
        """The outcomes. `share_out` is a `map`, perhaps over threads, that gives models turns."""
        outcomes: dict[Run, Any] = {}
        while waiting := [run for run in self.runs if run not in outcomes]:
            try:
                self._decode_once(waiting, outcomes, share_out)
            except Exception as error:  # the clip's fault, so it would be the same for all
                outcomes = dict.fromkeys(waiting, Failure.of(error)) | outcomes
        return [outcomes[run] for run in self.runs]

    def _decode_once(self, runs: list[Run], outcomes: dict[Run, Any], share_out: Any) -> None:
        """Take as many of the runs as fit in memory through the clip, and note their outcomes."""
        models: dict[Run, Adapter] = {}
        sizes: list[float] = []
        totals: dict[Run, Any] = dict.fromkeys(runs, 0)
        seconds = dict.fromkeys(runs, 0.0)
        pixels = math.prod(self.clip.shape[:2])

        def turn(chunk: Chunk, first: bool, run: Run) -> None:
            began = time.thread_time()
            try:
                if first and sum(sizes) < MODELS_BYTES:
                    models[run] = Adapter(for_clip(run.make(), self.clip))
                if run in models and self.conventions:
                    totals[run] += self._count(models[run], np.array(run.thresholds), chunk)
                elif run in models:
                    totals[run] = self._time(models[run], chunk)  # the last chunk's stands
                if first and run in models:
                    size = model_bytes(models[run].model)
                    sizes.append(size if size > 0 else pixels * UNKNOWN_BYTES_PER_PIXEL)
            except Exception as error:
                models.pop(run, None)
                outcomes[run] = Failure.of(error)
            seconds[run] = time.thread_time() - began

        turns: Iterable[None] = ()
        try:
            for index, chunk in enumerate(self._chunks()):  # decodes while the turns are played
                list(turns)
                if index and not models:
                    return
                slowest_first = sorted(runs, key=lambda run: -seconds[run])  # so all end together
                turns = share_out(partial(turn, chunk, index == 0), slowest_first)
        finally:
            list(turns)
        for run, adapter in models.items():
            size = model_bytes(adapter.model) / pixels
            outcomes[run] = (totals[run], size) if self.conventions else totals[run]

    def _chunks(self) -> Iterator[Chunk]:
        clip, frame_bytes = self.clip, math.prod(self.clip.shape)
        size = max(1, min(CHUNK_BYTES, len(self.runs) * CHUNK_BYTES_A_RUN) // frame_bytes)
        if not clip.has_truth:
            raise nothing_to_score(clip)
        if self.conventions:
            yield from _in_lists(zip(lead_in(clip) if self.primed else (), repeat(None)), size)
            yield from _in_lists(
                ((x, y if is_scored(y) else None) for x, y in clip.labelled()), size
            )
            return
        warm = min(WARM_FRAMES, max(2, len(clip) * 2 // 3))  # two calls start it and compile it
        timed = min(TIMED_FRAMES, max(4, 2 * CHUNK_BYTES // frame_bytes))
        pairs = ((frame, None) for frame in clip[: warm + timed])
        yield from _in_lists(islice(pairs, warm), size)
        yield list(pairs)  # the stream has ended, so no reader is at work during the timing

    def _count(self, adapter: Adapter, thresholds: Any, chunk: Chunk) -> Any:
        counts = np.zeros((len(thresholds) or 1, len(self.conventions), 4), np.int64)
        cleaner = adapter.model if type(adapter.model) is Cleaned else None
        measuring = (cleaner or adapter).model if len(thresholds) else None
        for frame, truth in self._noted(chunk):
            if not measuring:
                masks = adapter.masks(frame, self.conventions)
            else:  # where nothing is scored, a threshold of 0 is the least work
                evidence, cuts = measuring.measure(frame, [0] if truth is None else thresholds)
            for index, shadows in enumerate(self.conventions if truth is not None else ()):
                if not measuring:
                    counts[:, index] += count_mask(masks[index], truth, shadows)
                elif not cleaner:
                    counts[:, index] += count_above(evidence, cuts, truth, shadows == "foreground")
                else:
                    cleaned = (cleaner.clean(confined(evidence > x, frame), frame) for x in cuts)
                    counts[:, index] += [count_mask(mask, truth, shadows)[0] for mask in cleaned]
        return counts

    def _time(self, adapter: Adapter, chunk: Chunk) -> float:
        seconds = 0.0
        for frame, _ in self._noted(chunk):
            given = adapter.own(frame)
            began = time.perf_counter()
            adapter.model.apply(given)
            seconds += time.perf_counter() - began
        return 1000 * seconds / len(chunk)

    def _noted(self, chunk: Chunk) -> Iterator[Any]:
        for pair in chunk:
            if self.stopped:
                raise KeyboardInterrupt
            yield pair
            self.played += 1


def model_bytes(model: Any) -> float:
    """Bytes in the NumPy arrays that a model holds; NaN if none, or if some state is hidden."""
    seen, waiting = set(), [model]
    viewed: dict[int, int] = {}
    while waiting:
        thing = waiting.pop()
        if id(thing) in seen or isinstance(thing, type | ModuleType | FunctionType):
            continue
        seen.add(id(thing))
        if is_opencv(thing):
            return math.nan
        if isinstance(thing, np.ndarray):
            owner = thing.base if isinstance(thing.base, np.ndarray) else thing
            viewed[id(owner)] = min(viewed.get(id(owner), 0) + thing.nbytes, owner.nbytes)
        else:
            waiting += gc.get_referents(thing)
    return sum(viewed.values()) or math.nan


def _in_lists(items: Iterator[Any], size: int) -> Iterator[Chunk]:
    return iter(lambda: list(islice(items, size)), [])
