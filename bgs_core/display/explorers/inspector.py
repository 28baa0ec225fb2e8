"""The pixel inspector: one pixel's values over time, against what a model expects there."""

import functools
import itertools
from typing import Any

import ipywidgets as widgets
import numpy as np
from matplotlib.artist import Artist
from PIL import Image, ImageDraw

from ..._base import MOVING, SHADOW, STATIC, Array, Pixel, check_pixel
from ...footage import Clip
from ...methods import PixelModel, Recipe
from ..colours import HIGHLIGHT, as_rgb
from ..plots.pixels import CHANNELS, background_flags, channels, draw_belief, draw_trace
from ..plots.traces import Trace, follow
from ..style import INK, RED, Axes, colour
from .canvas import WIDTH, Box, Canvas, paste, tiles, write
from .clip_explorer import ClipExplorer
from .controls import Dials, styling
from .explorer import wrapped
from .window import Window

FRAME_ROOM, SIDE, HEIGHT = 400, 130, 470
LENS, LENS_PIXELS = 117, 13
LABEL_NAMES = {MOVING: "moving", SHADOW: "shadow", STATIC: "static"}
SUGGESTIONS = {
    "busy": "A pixel that objects often cross",
    "restless": "A background pixel that will not keep still",
    "calm": "A pixel that hardly changes",
}


def inspect_pixel(
    method: Any, clip: Clip, pixel: Pixel | None = None, *, channel: str = "green", **window: Any
) -> "Inspector":
    """Click on a pixel, and see its values over time against the method's model of it.

    `pixel` is the (row, column) to open on, a busy one by default; `channel` is "red", "green",
    "blue" or "all". The other keywords are those of `explore`.
    """
    return Inspector(method, clip, pixel, channel, **window)


class Inspector(ClipExplorer):
    """What `inspect_pixel` returns. `settings`, `pixel` and `trace` tell where it stands."""

    def __init__(
        self, method: Any, clip: Clip, pixel: Pixel | None, channel: str, **window: Any
    ) -> None:
        self._recipe = Recipe(method)
        channels(channel, 3)
        self._open(clip, **window)
        self._dials = Dials(self._recipe)
        pixel = self._suggested("busy") if pixel is None else check_pixel(pixel, clip.shape)
        self._row, self._column = (
            widgets.IntSlider(value, max=size - 1, continuous_update=False, **styling(name))
            for name, value, size in zip(("row", "column"), pixel, clip.shape, strict=False)
        )
        self._channel = widgets.Dropdown(
            options=[*CHANNELS, "all"], value=channel, **styling("channel drawn")
        )
        self.buttons, stretched = {}, {"width": "auto", "flex": "1"}
        for name, tip in SUGGESTIONS.items():
            self.buttons[name] = widgets.Button(description=name, tooltip=tip, layout=stretched)
            self.buttons[name].on_click(functools.partial(self._suggest, name))
        prompt = widgets.Label("find a pixel").add_class("bgs-label")
        choosers = [self._row, self._column, widgets.HBox([prompt, *self.buttons.values()])]
        if clip.shape[2:] == (3,):
            choosers.append(self._channel)
        own = {"row": self._row, "column": self._column, "channel": self._channel}
        rows = [self._dials.panel, wrapped(choosers).add_class("bgs-ruled")]
        self._assemble(self._dials.controls, rows, **own)

    @property
    def settings(self) -> dict[str, Any]:
        return self._dials.settings

    @property
    def pixel(self) -> Pixel:
        """The (row, column) in the clip as it was given, whatever the window's scale."""
        return self._row.value, self._column.value

    @property
    def trace(self) -> Trace:
        """The pixel over the window."""
        return self._kept("trace", (self.settings, self._in_window()), self._followed)

    def _followed(self) -> Trace:
        adapter, window = self._recipe.start(self.shadows, **self.settings), self.window
        return follow(window.pairs(), [self._in_window()], adapter, window.earlier_frames())[0]

    def _in_window(self) -> Pixel:
        return _rescaled(self.pixel, self.clip.shape, self.window.clip.shape)

    def _suggested(self, kind: str) -> Pixel:
        return _rescaled(notable_pixel(self.window, kind), self.window.clip.shape, self.clip.shape)

    def _suggest(self, kind: str, _button: Any) -> None:
        with self.together():
            self._settle()
            self._row.value, self._column.value = self._suggested(kind)

    def _click(self, x: float, y: float) -> None:
        if self._chart.holds(x, y):
            self._seek(self._chart, x)
        elif (tile := self._tile).holds(x, y):
            self._row.value = int((y - tile.top) / tile.height * self.clip.shape[0])
            self._column.value = int((x - tile.left) / tile.width * self.clip.shape[1])

    def _paint(self) -> tuple[Image.Image, str]:
        trace, position = self.trace, self.position
        index, tint = position - self.window.positions[0], colour(self._recipe.name)
        shown = channels(self._channel.value, trace.values.shape[1])
        asked = self.settings, self._in_window(), shown
        canvas, rows = self._kept("charts", asked, lambda: self._charts(trace, shown, tint))
        marks: list[Artist] = []
        value, belief = trace.values[index], trace.beliefs[index]
        dot = {"c": RED if trace.flagged[index] else INK, "marker": "o", "mec": "white", "ms": 8}
        for channel, (chart, side) in zip(shown, rows, strict=True):
            marks += [chart.axvline(position, color=INK, lw=0.8)]
            marks += chart.plot(position, value[channel], **dot)
            if side is not None:
                marks += draw_belief(side, belief, channel, tint) if belief else []
                marks += side.plot([0, 1.1], [value[channel]] * 2, lw=1, markevery=[], **dot)
        picture = canvas.paint(marks)
        self._show_frame(picture, trace, index)
        hint = "Click on the frame to choose a pixel, or on the chart to choose a frame."
        if len(shown) < len(value):
            hint += " The method sees all three channels."
        return picture, f"{self._recipe.name}. {hint}{_components(belief, shown)}"

    def _charts(
        self, trace: Trace, shown: list[int], tint: str
    ) -> tuple[Canvas, list[tuple[Axes, Axes | None]]]:
        has_model = any(trace.beliefs)
        left, canvas, rows = FRAME_ROOM + 85, Canvas(HEIGHT), []
        self._chart = whole = Box(left, 30, WIDTH - left - 14 - SIDE * has_model, HEIGHT - 140)
        pitch = (whole.height + 12) // len(shown)
        for row, channel in enumerate(shown):
            box = whole._replace(top=whole.top + row * pitch, height=pitch - 12)
            chart, side = canvas.axes(box), None
            draw_trace(chart, trace, channel, tint, first=self.window.positions[0])
            if channel != shown[-1]:
                chart.tick_params(labelbottom=False)
            if has_model:
                limits = {"xlim": (0, 1.1), "ylim": chart.get_ylim(), "xticks": [], "yticks": []}
                side = canvas.axes(box._replace(left=box.right + 12, width=SIDE - 12), **limits)
            rows.append((chart, side))
        chart.set_xlabel("frame")
        if top_side := rows[0][1]:
            top_side.set_title("model now", y=1)
        below = ((left - 60) / WIDTH, 54 / HEIGHT)
        entries = canvas.figure.entries()
        options = {"loc": "upper left", "bbox_to_anchor": below, "borderaxespad": 0, "ncols": 4}
        canvas.figure.legend(entries.values(), entries, handlelength=1.4, **options)
        return canvas, rows

    def _show_frame(self, picture: Image.Image, trace: Trace, index: int) -> None:
        frame, (row, column) = self.window[self.position][0], self._in_window()
        (self._tile,) = (tile,) = tiles(1, 1, frame.shape, FRAME_ROOM, tallest=300)
        paste(picture, tile, frame, f"frame {self.position}")
        pen = ImageDraw.Draw(picture)
        x = tile.left + (column + 0.5) * tile.width / frame.shape[1]
        y = tile.top + (row + 0.5) * tile.height / frame.shape[0]
        pen.circle((x, y), 11, outline=INK, width=5)
        pen.circle((x, y), 10, outline=HIGHLIGHT, width=3)

        lens, reach = Box(0, tile.bottom + 10, LENS, LENS), LENS_PIXELS // 2
        around = column - reach, row - reach, column + reach + 1, row + reach + 1
        paste(picture, lens, np.asarray(Image.fromarray(as_rgb(frame)).crop(around)))
        near, far = (LENS // LENS_PIXELS * n for n in (reach, reach + 1))
        corners = near - 2, lens.top + near - 2, far + 1, lens.top + far + 1
        pen.rectangle(corners, outline=HIGHLIGHT, width=2)

        flagged, label = trace.flagged[index], LABEL_NAMES.get(int(trace.labels[index]))
        facts = {
            "row {}, column {}".format(*self.pixel): INK,
            f"value {', '.join(map(str, trace.values[index]))}": INK,
            f"called {'foreground' if flagged else 'background'}": RED if flagged else INK,
            f"truth: {label or 'not scored'}" if self.window.has_truth else "": INK,
        }
        for middle, (fact, ink) in zip(itertools.count(lens.top + 15, 28), facts.items()):
            write(picture, (LENS + 14, middle), fact, 17, ink)


def _components(belief: PixelModel | None, shown: list[int]) -> str:
    """A line that lists the components of a mixture, in the channels on show."""
    if belief is None or belief.weights is None or belief.sigmas is None:
        return ""
    parts = zip(
        belief.weights, belief.centres, belief.sigmas, background_flags(belief), strict=True
    )
    return "\nComponents: " + " · ".join(
        f"weight {weight:.2f}, mean {'/'.join(f'{x:.0f}' for x in mean[shown])}, "
        f"σ {sigma[shown[0]]:.1f}{' (background)' * bool(counts)}"
        for weight, mean, sigma, counts in parts
    )


def notable_pixel(window: Window, kind: str) -> Pixel:
    """A pixel of one of the kinds in `SUGGESTIONS`, judged on a sample of the window."""
    pairs = list(window.pairs())[:: max(len(window.positions) // 50, 1)]
    step = max(min(window.clip.shape[:2]) // 60, 1)
    edge = min(window.clip.shape[:2]) // 12  # a ring at the frame's edge is hard to see
    sample = np.s_[edge : -edge or None : step, edge : -edge or None : step]
    levels = np.array([np.atleast_3d(frame[sample]).mean(axis=2) for frame, _ in pairs])
    changes = np.abs(np.diff(levels, axis=0, prepend=levels[:1]))
    truths = np.array([truth[sample] for _, truth in pairs if truth is not None])
    merit: Array
    if kind == "calm":
        merit = -levels.std(axis=0) - 255 * np.isin(levels[0], (0, 255))  # clipped is not calm
    elif kind == "restless":
        still = (truths == STATIC).all(axis=0) if len(truths) else True
        merit = np.median(changes, axis=0) * still
    else:  # far from its usual level now and then, and back again
        gaps = np.abs(levels - np.median(levels, axis=0))
        merit = gaps.mean(axis=0) - 3 * np.median(gaps, axis=0)
        if len(truths):
            covered, clear = (truths == MOVING).mean(axis=0), (truths == STATIC).mean(axis=0)
            merit += 255 * (covered > 0) + 255 * ((covered > 0.1) & (clear > 0.7))
    row, column = np.unravel_index(merit.argmax(), merit.shape)
    return edge + step * int(row), edge + step * int(column)


def _rescaled(pixel: Pixel, old: tuple[int, ...], new: tuple[int, ...]) -> Pixel:
    return int((pixel[0] + 0.5) * new[0] / old[0]), int((pixel[1] + 0.5) * new[1] / old[1])
