"""The player: one method at work on a clip."""

from typing import Any

import numpy as np
from PIL import Image

from ..._base import Score
from ...footage import Clip
from ...methods import Recipe
from ..colours import error_image
from ..style import BLUE, INK, ORANGE, Axes
from .canvas import WIDTH, Box, Canvas, error_key, paste, tiles
from .clip_explorer import ClipExplorer, in_words
from .controls import Dials
from .window import Playback


def explore(method: Any, clip: Clip, **window: Any) -> "Player":
    """Play a method over a clip: frame, background, mask and errors, with a slider a parameter.

    Parameters
    ----------
    method : class, function or model
        A model lends its settings to a new one, and is left as it was.
    clip : Clip
    start : int
        The window's first position. By default, that of the first scored frame.
    frames : int
        The window's length, 150 by default.
    warm_up : int or "all"
        How many frames before the window the model learns from, 50 by default.
    position : int
        The frame to open on.
    scale : float
        Of the frames. By default, large ones come down to about 320x240.
    shadows : "background" or "foreground"
        What shadows count as.
    """
    return Player(method, clip, **window)


class Player(ClipExplorer):
    """What `explore` returns. `settings`, `mask` and `score` tell where it stands."""

    def __init__(self, method: Any, clip: Clip, **window: Any) -> None:
        self._recipe = Recipe(method)
        self._open(clip, **window)
        self._dials = Dials(self._recipe)
        self._assemble(self._dials.controls, [self._dials.panel])

    @property
    def settings(self) -> dict[str, Any]:
        return self._dials.settings

    @property
    def mask(self) -> np.ndarray:
        """The mask of the frame on show."""
        return self._current().mask(self.position)

    @property
    def score(self) -> Score:
        """Summed over the window."""
        return self._current().total

    def _current(self) -> Playback:
        arguments = self._recipe, self.settings, self.window, self.shadows
        return self._kept("run", self.settings, lambda: Playback(*arguments, backgrounds=True))

    def _paint(self) -> tuple[Image.Image, str]:
        result, position = self._current(), self.position
        frame, truth = self.window[position]
        mask, blank = result.mask(position), np.full(frame.shape[:2], 235, np.uint8)
        panels: dict[str, np.ndarray] = {f"frame {position}": frame}
        if result.backgrounds:
            image = result.backgrounds.get(position, blank)
            panels["no background yet" if image is blank else "background"] = image
        panels["mask"] = mask
        if truth is not None:
            panels["errors"] = error_image(mask, truth, self.shadows)
        elif result.scores:
            panels["no truth for this frame"] = blank

        boxes = tiles(len(panels), len(panels), frame.shape, WIDTH, tallest=360)
        self._chart = Box(70, boxes[0].bottom + 44, WIDTH - 90, 110)
        # Scores keep their axes from run to run; the share of foreground needs a new scale.
        scale = self._chart, result.scores.keys() or result.shares
        canvas = self._kept("axes", scale, lambda: self._axes(result))
        ax = canvas.figure.axes[0]
        self._kept("curves", (scale, self.settings), lambda: canvas.plot(self._curves(ax, result)))
        picture = canvas.paint([ax.axvline(position, color=INK, lw=1.2)])
        for box, (title, image) in zip(boxes, panels.items(), strict=True):
            paste(picture, box, image, title)
        if not result.scores:
            return picture, f"{self._recipe.name}: {mask.mean():.1%} of this frame is foreground."
        error_key(picture, WIDTH - 760, boxes[0].bottom + 20)
        now = "no truth" if truth is None else in_words(result.scores[position])
        window = in_words(result.total)
        return picture, f"{self._recipe.name}. Whole window: {window}. This frame: {now}."

    def _axes(self, result: Playback) -> Canvas:
        canvas, positions = Canvas(self._chart.bottom + 52), self.window.positions
        ax = canvas.axes(self._chart, xlabel="frame")
        curves = self._curves(ax, result)
        ax.set(xlim=(positions[0] - 0.5, positions[-1] + 0.5))
        ax.set(**{"ylim": (-0.03, 1.03), "yticks": [0, 0.5, 1]} if result.scores else {"ylim": 0})
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1.05), ncols=2, borderaxespad=0)
        canvas.plot(curves)
        return canvas

    def _curves(self, ax: Axes, result: Playback) -> list[Any]:
        if not result.scores:
            percent, label = 100 * np.array(result.shares), "foreground (% of the frame)"
            return ax.plot(self.window.positions, percent, c=BLUE, label=label)
        dots, curves = "." if len(result.scores) < len(result.shares) else "", []
        for metric, colour in ("precision", ORANGE), ("recall", BLUE):
            values = [getattr(score, metric) for score in result.scores.values()]
            curves += ax.plot(list(result.scores), values, c=colour, marker=dots, label=metric)
        return curves

    def _click(self, x: float, y: float) -> None:
        if self._chart.holds(x, y):
            self._seek(self._chart, x)
