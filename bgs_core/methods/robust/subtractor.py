"""RobustSubtractor: the parts, in the order in which a frame meets them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from ... import cleaning
from ..._base import Frame, Mask, Parameter
from ..._base.jit import together
from ..contract import Method, PixelModel
from .camera import camera_shift, exposure_gain, moved, without_gain
from .consensus import distances_to, evidence_of, shapes_in
from .features import ZERO, enlarge, features_of, shrunk
from .memory import Memory
from .outlines import objects_in
from .shadows import Shadows, without_shadows
from .takeover import taken_over

YOUTH = 24  # frames that are all learnt from; after these, every second one is
MARGIN = 5  # side of the window round an object's pixels in which nothing is learnt


class View(NamedTuple):
    """A frame at the working size. All but `raw` are in the memory's light and place."""

    raw: Frame
    gain: float
    shift: tuple[int, int]
    colours: Frame
    now: Frame  # the features of `colours`
    distances: Frame
    evidence: Frame


@dataclass(kw_only=True, eq=False)
class RobustSubtractor(Method):
    """Sample consensus that copes with ghosts, shadows, water, shake and exposure. Lesson 13.

    It is deterministic, sees only past frames, and needs no empty scene to start from. The defaults
    are meant for all footage; most parameters are there so that a part can be switched off and
    studied. docs/robust.md describes the parts and their limits.

    Parameters
    ----------
    threshold : float
        Grey levels that a quiet, flat, dark pixel may move. Other pixels are allowed more.
    samples : int
        Past values kept for each pixel, of which two must be near.
    cues : int
        1 is brightness alone; 2 adds colour, 3 texture and 4 broad brightness.
    adaptation : float
        A pixel's tolerance grows by this many times its noise. 0 is off.
    flicker_limit : float
        Areas that flicker in more than this share of the frames are learnt even where they are
        foreground. 1 is off.
    smoothing : int
        Side of the window in which evidence is pooled and shapes are tidied; odd. 1 is off.
    soft_shadow : float
        The share of the light that a shadow without a sharp edge may take. 0 is off.
    shadow_texture : float
        A kind of darkening is a shadow once this share of the background's texture has been seen
        through it. 1 is off.
    ghost_frames : int
        Frames that part of a blob must be still before it is tested for being a ghost. With 0,
        nothing is taken over: only a blob that is plainly a ghost is dropped.
    patience : int
        Frames after which an object that has not moved at all becomes background.
    max_shake : float
        The largest shake that is undone, as a share of the frame's shorter side. 0 is off.
    max_gain : float
        The largest change of exposure that is undone, as a ratio. 1 is off.
    working_size : int
        Frames are shrunk by a whole factor until their shorter side is at most this. Raise it to
        find very small objects in large frames.
    """

    threshold: float = 10.0
    samples: int = 10
    cues: int = 4
    adaptation: float = 2.5
    flicker_limit: float = 0.33
    smoothing: int = 5
    soft_shadow: float = 0.4
    shadow_texture: float = 0.22
    ghost_frames: int = 2
    patience: int = 9000
    max_shake: float = 0.08
    max_gain: float = 4.0
    working_size: int = 400

    per_pixel: ClassVar = False
    parameters: ClassVar = {
        "threshold": Parameter(
            2.0, 40.0, "Grey levels that a quiet pixel may move", least=0.01, most=255
        ),
        "samples": Parameter(4, 32, "Values kept for each pixel", least=2, most=255),
        "cues": Parameter(1, 4, "Brightness, colour, texture, broad brightness", least=1, most=4),
        "adaptation": Parameter(0.0, 6.0, "Tolerance added for noise", least=0, most=100),
        "flicker_limit": Parameter(0.1, 1.0, "Flicker past which all is learnt", above=0, most=1),
        "smoothing": Parameter(1, 9, "Window that pools the evidence", odd=True, least=1, most=15),
        "soft_shadow": Parameter(0.0, 0.8, "Light that a soft shadow may take", least=0, most=1),
        "shadow_texture": Parameter(0.1, 1.0, "Texture that a hard shadow shows", above=0, most=1),
        "ghost_frames": Parameter(0, 30, "Still frames before a ghost test", least=0, most=60_000),
        "patience": Parameter(
            50, 20_000, "Frames that a still object is kept", log=True, least=1, most=60_000
        ),
        "max_shake": Parameter(0.0, 0.1, "Shake undone, in shorter sides", least=0, most=0.25),
        "max_gain": Parameter(1.0, 8.0, "Ratio of exposures that is undone", least=1, most=12),
        "working_size": Parameter(120, 1080, "Most pixels on the shorter side", least=16),
    }

    def _start(self, pixels: Frame) -> None:
        # Once glibc has freed a block this large, it keeps the memory of each frame's images, and
        # no longer hands it back to the system: see M_MMAP_THRESHOLD in mallopt(3).
        np.empty(16 * 2**20, np.uint8)
        self._factor = -(-min(pixels.shape[:2]) // self.working_size)
        self._start_from(shrunk(pixels.reshape(-1), pixels.shape, self._factor))

    def _start_from(self, colours: Frame) -> None:
        self._memory, self._shadows = Memory(colours, self.samples), Shadows()
        self._gain, self._seen = 1.0, 1

    def _step(self, pixels: Frame, mask: Mask, learn: bool) -> None:
        shape = self._started_shape()
        view = self._view(shrunk(pixels, shape, self._factor))
        changed, objects, find = self._decide(view)

        def answer() -> None:
            found = find()
            enlarge(moved(found, *view.shift, found), self._factor, mask.reshape(shape[:2]))

        # What is learnt does not depend on the answer, so a second core can do it meanwhile.
        if learn and self._may_learn_meanwhile():
            return together(answer, partial(self._learn, view, changed, objects))
        answer()
        if learn:
            self._learn(view, changed, objects)

    def _may_learn_meanwhile(self) -> bool:
        return self._factor > 1  # on a small frame, there is too little to gain

    def _view(self, raw: Frame) -> View:
        memory, usual = self._memory, self._memory.usual
        gain = exposure_gain(raw, memory.background, self.max_gain)
        colours = without_gain(raw, memory.background, gain)
        now = features_of(colours)
        down, across = camera_shift(now, usual, int(self.max_shake * min(raw.shape[1:])))
        now = moved(now, -down, -across, usual)
        colours = moved(colours, -down, -across, memory.background)
        distances = distances_to(memory.samples, usual, now)
        settings = self.threshold, self.adaptation, self.cues, self.soft_shadow
        evidence = evidence_of(distances, now, usual, memory.noise, *settings)
        return View(raw, gain, (down, across), colours, now, distances, evidence)

    def _decide(self, view: View) -> tuple[Mask, Mask, Callable[[], Mask]]:
        """What has changed; of that, the objects with their shadows; and how to get the mask."""
        changed = shapes_in(view.evidence, self.smoothing)
        if not changed.any():
            return changed, changed, lambda: changed
        now, usual = view.now, self._memory.usual
        objects = objects_in(changed, view.evidence, now, usual)
        kinds = self._shadows.show_through > self.shadow_texture
        return changed, objects, partial(without_shadows, objects, now, usual, kinds)

    def _learn(self, view: View, changed: Mask, objects: Mask) -> None:
        """Shadows are among the `objects` here: learnt, they would hide dark cars."""
        memory, now, held, seen = self._memory, view.now, changed, self._seen
        self._gain, self._seen = view.gain, seen + 1
        if seen >= YOUTH and seen % 2:
            return
        memory.watch(now, view.evidence, changed, 1 if seen <= YOUTH else 2)
        if changed.any():
            self._shadows.learn(objects, now, memory.usual)
            gone = changed & (memory.ages > self.patience)
            if self.ghost_frames:
                if (freed := taken_over(changed, memory, now, self.ghost_frames, seen)) is None:
                    return self._start_from(view.raw)
                gone |= freed
            if gone.any():
                objects = objects & ~gone
                memory.replace(cleaning.dilation(gone, MARGIN) & ~objects, view.colours, now)
            held = cleaning.dilation(objects, MARGIN) & ~memory.restless(self.flicker_limit)
        memory.learn(view.colours, now, view.distances, held)

    def _estimate(self) -> Frame:
        planes = self._memory.background
        planes = without_gain(planes, np.zeros_like(planes), 1 / self._gain)
        full = np.empty((len(planes), *self._started_shape()[:2]), np.uint8)
        for plane, out in zip(planes, full, strict=True):
            enlarge(plane, self._factor, out)
        return np.stack(list(full), axis=-1)

    def _describe(self, pixel: int) -> PixelModel:
        y, x = (at // self._factor for at in divmod(pixel, self._started_shape()[1]))
        luma, blue, red = (self._memory.samples[:, :3, y, x] - np.array([0.0, ZERO, ZERO])).T
        colours = np.stack([luma + red, luma - (red + blue) / 2, luma + blue], axis=-1)
        centres = np.clip(colours[:, : len(self._channels)] * self._gain, 0, 255)
        reach = self.threshold + self.adaptation * self._memory.noise[0, y, x]
        return PixelModel(centres, reach=np.full_like(centres, reach * self._gain))
