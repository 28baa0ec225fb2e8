"""Side by side: several methods on the same frame, and on the precision–recall plane."""

import math
from typing import Any

import ipywidgets as widgets
from PIL import Image

from ..._base import Score
from ...footage import Clip
from ...methods import named_recipes
from ..colours import error_image
from ..plots.charts import mark, precision_recall_plane
from ..style import literal, looks
from .canvas import WIDTH, Box, Canvas, error_key, paste, tiles
from .clip_explorer import ClipExplorer, two_places
from .controls import Dials
from .window import Playback

PLANE = 230  # the side of the precision–recall plane


def side_by_side(methods: Any, clip: Clip, **window: Any) -> "LineUp":
    """Show several methods on the same frame, each with its point on the precision–recall plane.

    `methods` is a list, or {name: method}. The keywords are those of `explore`.
    """
    return LineUp(methods, clip, **window)


class LineUp(ClipExplorer):
    """What `side_by_side` returns. Its controls are named like "Kernel density: history"."""

    def __init__(self, methods: Any, clip: Clip, **window: Any) -> None:
        self._recipes = named_recipes(methods)
        self._open(clip, **window)
        self._dials = {name: Dials(recipe) for name, recipe in self._recipes.items()}
        self._looks = looks(self._recipes, [recipe.name for recipe in self._recipes.values()])
        panels = {name: dials.panel for name, dials in self._dials.items() if dials.controls}
        tabs = widgets.Tab(list(panels.values()), titles=list(panels)).add_class("bgs-tabs")
        controls = {
            f"{name}: {parameter}": control
            for name, dials in self._dials.items()
            for parameter, control in dials.controls.items()
        }
        self._assemble(controls, [tabs] if panels else [])

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        return {name: dials.settings for name, dials in self._dials.items()}

    @property
    def scores(self) -> dict[str, Score]:
        """Summed over the window."""
        return {name: result.total for name, result in self._current().items()}

    def _current(self) -> dict[str, Playback]:
        def run(name: str, settings: dict[str, Any]) -> Playback:
            arguments = self._recipes[name], settings, self.window, self.shadows
            return self._kept(("run", name), settings, lambda: Playback(*arguments))

        return {name: run(name, settings) for name, settings in self.settings.items()}

    def _paint(self) -> tuple[Image.Image, str]:
        runs, position, scored = self._current(), self.position, self.window.has_truth
        frame, truth = self.window[position]
        count = len(runs) + 1
        columns = min(count, 3 if count in (5, 6) else 4)
        room = WIDTH - (PLANE + 110) * scored
        boxes = tiles(count, columns, frame.shape, room, 225 if count > 3 else 330, 1 + scored)
        canvas = self._kept("axes", (), lambda: self._plane(boxes[-1].bottom))
        if scored:
            ax, totals = canvas.figure.axes[0], self.scores.items()
            points = (mark(ax, x.recall, x.precision, self._looks[name]) for name, x in totals)
            self._kept("points", self.settings, lambda: canvas.plot(points))
        marks = []
        for name, result in runs.items() if truth is not None else ():
            now, total, look = result.scores[position], result.total, self._looks[name]
            path = [total.recall, now.recall], [total.precision, now.precision]
            style = {"color": look.color, "marker": look.marker, "markevery": [1], "lw": 0.8}
            marks += ax.plot(*path, ms=4, clip_on=False, **style)
        picture = canvas.paint(marks)
        paste(picture, boxes[0], frame, f"frame {position}", *[""] * scored)
        for box, (name, result) in zip(boxes[1:], runs.items(), strict=True):
            mask = result.mask(position)
            if truth is None:
                paste(picture, box, mask, name, *["no truth for this frame"] * scored)
            else:
                here, overall = result.scores[position].f_measure, result.total.f_measure
                scores = f"F {two_places(overall)} overall, {two_places(here)} here"
                errors = error_image(mask, truth, self.shadows)
                paste(picture, box, errors, name, scores, room=room // columns - 10)
        if not scored:
            return picture, "These frames have no ground truth, so the masks are not scored."
        error_key(picture, boxes[0].left, boxes[-1].bottom + 22)
        return picture, "Large markers score the whole window; small ones, this frame."

    def _plane(self, bottom: int) -> Canvas:
        if not self.window.has_truth:
            return Canvas(bottom + 4)
        place = Box(WIDTH - PLANE - 32, 20, PLANE, PLANE)
        canvas = Canvas(max(bottom + 40, place.bottom + 75 + 26 * len(self._looks)))
        ax = canvas.axes(place)
        precision_recall_plane(ax)
        for name, look in self._looks.items():
            mark(ax, math.nan, math.nan, look, literal(name if len(name) < 32 else f"{name[:30]}…"))
        ax.legend(loc="upper left", bbox_to_anchor=(0, -0.27), borderaxespad=0)
        return canvas
