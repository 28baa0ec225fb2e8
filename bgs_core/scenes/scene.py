"""A scene as a clip: its options, and the order in which a frame is drawn."""

import functools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._base import Array, Frame, Labels, Parameter
from ..footage.clip import Clip, Pairs
from ..footage.reader_threads import map_ahead
from . import raster, traffic, weather
from .camera import Camera
from .raster import Canvas
from .settings import SETTINGS
from .stage import FRONT, Stage, stage_for
from .vehicles import LENGTHS, fleet

SCENES = tuple(SETTINGS)
MAX_PIXELS = 4096 * 2160
LIGHT_STEP = 1.3
SHAKE_LIMIT = 3  # standard deviations
CLOUD_DRIFT = 0.0012  # radians a second
FINE_SCALE = 10.0  # samples a metre; a vehicle seen smaller is drawn with few faces
WET_RANGE = 220.0  # metres; past this, reflections and spray are lost in the haze

_SIDE = Parameter(0, 1, least=16, most=4096)
_EVENTS = dict.fromkeys(
    ["stop_at", "stop_for", "start_at", "light_step_at"], Parameter(0, 1, least=0, most=10**9)
) | {"light_step": Parameter(0.0, 1.0, above=0, most=10)}
_ALLOWED = {
    "seed": Parameter(0, 1, least=0),
    "length": Parameter(0, 1, least=1, most=10**9),
    "noise": Parameter(0.0, 1.0, least=0, most=100),
    "shake": Parameter(0.0, 1.0, least=0, most=20),
    "cloud": Parameter(0.0, 1.0, least=0, most=0.5),
    "traffic": Parameter(0.0, 1.0, least=0, most=1),
    **_EVENTS,
}


def highway_scene(
    name: str,
    seed: int = 0,
    *,
    size: tuple[int, int] = (320, 240),
    length: int = 600,
    noise: float | None = None,
    shake: float = 0.0,
    cloud: float | None = None,
    traffic: float = 1.0,
    stop_at: int | None = None,
    stop_for: int | None = None,
    start_at: int | None = None,
    light_step_at: int | None = None,
    light_step: float | None = None,
) -> "HighwayScene":
    """A synthetic road scene with exact labels, after section 3 of the highway study. Lesson 01.

    Parameters
    ----------
    name : {"overhead", "peak", "low_contrast"}
    seed : int
        Chooses the traffic, wind, cloud, shake and noise. The road stays the same.
    size : (int, int)
        Width and height in pixels.
    length : int
        Frames. A longer scene begins with the same ones.
    noise : float, optional
        Standard deviation of the sensor's noise in grey levels. Each scene has its own default.
    shake : float
        Standard deviation of the camera's shake in pixels, across and down.
    cloud : float, optional
        The share of the light that a passing cloud takes. By default only "peak" has any.
    traffic : float
        The share of the passing vehicles that is kept; 0 empties the road.
    stop_at, stop_for : int, optional
        A red car comes to rest on the hard shoulder at frame `stop_at`. It stays for `stop_for`
        frames, or for good.
    start_at : int, optional
        A white car stands on the hard shoulder from the first frame, and drives off at this one.
    light_step_at : int, optional
        From this frame on, the picture is `light_step` times as bright.
    light_step : float, optional
        1.3 by default.

    Returns
    -------
    HighwayScene
        A clip of RGB frames that also has a `background` and `landmarks`.
    """
    if name not in SCENES:
        raise ValueError(f"There is no scene called {name!r}; choose from {', '.join(SCENES)}")
    noise = SETTINGS[name].noise if noise is None else noise
    cloud = SETTINGS[name].cloud if cloud is None else cloud
    given = {key: value for key, value in locals().items() if key in _ALLOWED}
    options = {
        key: _ALLOWED[key].checked(key, value)
        for key, value in given.items()
        if value is not None or key not in _EVENTS
    }
    if stop_for is not None:
        if stop_at is None:
            raise ValueError("stop_for needs stop_at, the frame at which the car comes to rest")
        if start_at is not None and stop_at + stop_for < start_at:
            raise ValueError(
                f"The car that leaves at frame {stop_at + stop_for} would hit the one that is "
                f"parked until frame {start_at}; raise stop_for or lower start_at"
            )
    if light_step_at is None and light_step is not None:
        raise ValueError("light_step needs light_step_at, the frame at which the light changes")
    return HighwayScene(name, {"size": _checked_size(size), **options})


class HighwayScene(Clip):
    """What `highway_scene` returns. Each frame is drawn when it is asked for.

    Attributes
    ----------
    options : dict
        `highway_scene(scene.name, **scene.options)` gives the same scene.
    """

    fps: float

    def __init__(self, name: str, options: dict[str, Any]) -> None:
        self.name, self.options = name, options
        self._kind = name  # a user may rename the clip
        self.fps = SETTINGS[name].fps
        self.numbers = range(options["length"])
        self.shape = (*options["size"][::-1], 3)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_stage"}

    @property
    def background(self) -> Frame:
        """The empty road in the opening light, with no noise, wind or shake."""
        stage = self._stage
        canvas = stage.fresh(0.0)
        if stage.tree:
            raster.draw_leaves(canvas, stage.camera.view, stage.camera.focal, *stage.tree[:2])
        gains = np.ones(stage.camera.height)
        return stage.camera.expose(canvas.colour, np.zeros(2), gains, 0, np.random.default_rng(0))

    @property
    def landmarks(self) -> dict[str, tuple[int, int]]:
        """Pixels worth watching, by name, as (row, column)."""
        setting = SETTINGS[self._kind]
        camera = Camera(setting.mount, self.options["size"], 0)
        return {name: camera.pixel(point) for name, point in setting.places.items()}

    def crossings(self, row: int) -> Array:
        """The true count: each vehicle whose centre, on the ground, passes this row of the picture.

        It is a structured array of the `frame`, the `column` and the `lane`. Lanes count from 0,
        from left to right; the hard shoulder is none.
        """
        setting, options, found = SETTINGS[self._kind], self.options, []
        camera = Camera(setting.mount, options["size"], 0)
        middles, was_past = np.sort([lane.x for lane in setting.lanes]), dict[float, bool]()
        for position in range(len(self)):
            time = position / self.fps
            placed = traffic.flowing(setting, options["seed"], options["traffic"], time)
            columns, rows, depths = camera.project(placed[:, 1], placed[:, 2], 0.0)
            for i in np.flatnonzero((depths > 2) & (columns >= 0) & (columns < camera.columns)):
                is_past, identity = rows[i] > 2 * row + 0.5, placed[i, 7]
                if was_past.get(identity, is_past) != is_past:
                    found.append((position, columns[i] // 2, abs(middles - placed[i, 1]).argmin()))
                was_past[identity] = is_past
        return np.array(found, [(name, int) for name in ("frame", "column", "lane")])

    @functools.cached_property
    def _stage(self) -> Stage:
        margin = 1 + math.ceil(SHAKE_LIMIT * self.options["shake"])
        return stage_for(self._kind, self.options["size"], margin)

    def _read(self, positions: range, frames: bool, truths: bool) -> Pairs:
        camera = self._stage.camera  # built here once, and not by each thread

        def pair(position: int) -> tuple[Frame | None, Labels | None]:
            canvas = self._drawn(position, weathered=frames)
            truth = camera.label(canvas.content, self._shift(position)) if truths else None
            return self._exposed(canvas, position) if frames else None, truth

        return map_ahead(pair, positions, self.shape)

    def _identity(self) -> Iterable[object]:
        """The recipe, and one frame in case a later release draws it differently."""
        return self._kind, sorted(self.options.items()), self[-1]

    def _vehicles(self, position: int) -> Array:
        setting, options, time = SETTINGS[self._kind], self.options, position / self.fps
        rows = [traffic.flowing(setting, options["seed"], options["traffic"], time)]
        parked = functools.partial(traffic.on_shoulder, time=time)
        if "stop_at" in options:
            arrives = options["stop_at"] / self.fps
            leaves = arrives + options.get("stop_for", math.inf) / self.fps
            rows += [parked(setting.places["stop"], traffic.STOPPING_CAR, arrives, leaves)]
        if "start_at" in options:
            leaves = options["start_at"] / self.fps
            rows += [parked(setting.places["start"], traffic.STARTING_CAR, -math.inf, leaves)]
        return np.concatenate(rows)

    def _drawn(self, position: int, weathered: bool) -> Canvas:
        """The canvas; unless `weathered`, without the tree and the wet, which change no label."""
        stage, seed, time = self._stage, self.options["seed"], position / self.fps
        setting, camera, light = stage.setting, stage.camera, stage.setting.light
        canvas = stage.fresh(CLOUD_DRIFT * time)
        placed = self._vehicles(position)
        placed = placed[camera.sees(placed[:, 1], placed[:, 2], reach=12.0)]
        placed = placed[placed[:, 2].argsort()]  # the nearest first, so that less is drawn over
        close = slice(np.searchsorted(placed[:, 2], WET_RANGE))
        rough = placed.copy()
        rough[:, 0] += len(LENGTHS)
        models = np.where(placed[:, 2:3] * FINE_SCALE < camera.focal, placed, rough)
        if setting.wet and weathered:
            stage.reflect(canvas, fleet(), rough[close])
        raster.draw_meshes(
            canvas, camera.view, camera.eye, light, fleet(), models, FRONT, raster.VEHICLE
        )
        sunshine = 1 - 2 * self.options["cloud"] * float(weather.cloud_cover(seed, np.array(time)))
        raster.cast_shadows(canvas, camera.view, light, stage.shadows, placed, sunshine)
        if stage.tree and weathered:
            places = weather.swaying(stage.tree, setting.wind, seed, time)
            raster.draw_leaves(canvas, camera.view, camera.focal, places, stage.tree.looks)
        if setting.wet and weathered:
            glare = weather.glare(placed[close], light, camera.eye)
            spray = weather.spray(placed[close], light, time)
            raster.draw_mist(canvas, camera.view, camera.focal, np.vstack([glare, spray]))
        return canvas

    def _exposed(self, canvas: Canvas, position: int) -> Frame:
        stage, options = self._stage, self.options
        gains = np.ones(stage.camera.height)
        if options["cloud"]:
            shade = weather.cloud_shade(options["seed"], position / self.fps, len(gains))
            gains -= options["cloud"] * shade
        if position >= options.get("light_step_at", math.inf):
            gains *= options.get("light_step", LIGHT_STEP)
        rng = np.random.default_rng([options["seed"], 3, position])
        shift = self._shift(position)
        return stage.camera.expose(canvas.colour, shift, gains, options["noise"], rng)

    def _shift(self, position: int) -> Array:
        if not self.options["shake"]:
            return np.zeros(2)
        times = position / self.fps + np.array([0, 1000.0])
        tremor = weather.wobble(self.options["seed"], 4, times, 0.7, 5.0)
        return self.options["shake"] * tremor.clip(-SHAKE_LIMIT, SHAKE_LIMIT)


def _checked_size(size: Any) -> tuple[int, int]:
    if np.shape(size) != (2,):
        raise TypeError(f"size must be (width, height) in pixels, not {size!r}")
    width, height = (int(_SIDE.checked("Each side of size", side)) for side in size)
    if width * height > MAX_PIXELS:
        raise ValueError(f"size {width}x{height} is past the limit of {MAX_PIXELS:,} pixels")
    return width, height
