"""What the three explorers of a clip share: the window, and the controls that move through it."""

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import ipywidgets as widgets
import numpy as np
from IPython import get_ipython
from PIL import Image

from ..._base import MOVING, Parameter, Score, is_scored, shadows_are_foreground
from ...footage.clip import Clip, check_clip
from ..style import styled
from .canvas import Box
from .controls import styling
from .explorer import Explorer, wrapped
from .window import Window, reduced

MOST_AWAKE = 4


class ClipExplorer(Explorer):
    """An explorer of a window of a clip.

    A subclass calls `_open`, makes its own controls, then calls `_assemble`. It draws in `_paint`,
    and keeps what it works out for the present window through `_kept`.
    """

    # ipywidgets keeps every widget alive, so each rerun of a cell would hold another window.
    # Only the explorers used last keep theirs; the others read theirs again when touched.
    _awake: ClassVar[list["ClipExplorer"]] = []

    def _open(
        self,
        clip: Clip,
        *,
        start: int | None = None,
        frames: int = 150,
        warm_up: int | str = 50,
        position: int | None = None,
        scale: float | None = None,
        shadows: str = "background",
    ) -> None:
        check_clip(clip)
        shadows_are_foreground(shadows)
        self.clip, self.shadows = clip, shadows
        self._frames = min(_whole("frames", frames, 1), len(clip))
        last_start = len(clip) - self._frames
        if position is not None:
            position = _whole("position", position, -len(clip), len(clip) - 1) % len(clip)
        if start is None:
            wished = _first_scored(clip) if position is None else position - self._frames // 2
            start = min(max(wished, 0), last_start)
        start = _whole("start", start, -len(clip), len(clip) - 1) % len(clip)
        last_start = max(last_start, start)
        warm_up = last_start if warm_up == "all" else _whole("warm_up", warm_up, 0)

        self.window = Window(reduced(clip, scale), self._frames)
        self.window.move(positions := self._positions_from(start), warm_up)
        ends = {"min": positions[0], "max": positions[-1]}
        position = self._busy_position() if position is None else position
        position = _whole("position", position, *ends.values())
        self._memo: dict[Any, Any] = {}
        self._place: tuple[int, int] | None = None

        self._frame = widgets.IntSlider(position, **ends, **styling("frame"))
        self._frame.add_class("bgs-seeks").style.description_width = "45px"  # touching it pauses
        interval = 1000 / min(clip.fps or 25, 25)
        self._play = widgets.Play(value=position, interval=round(interval), repeat=True, **ends)
        self._play.show_repeat, self._play.layout.flex = False, "none"
        self._play_link = widgets.jslink((self._play, "value"), (self._frame, "value"))
        self._play.observe(self._pause_for_cells, "playing")
        far: dict[str, Any] = {"max": last_start, "continuous_update": False}
        self._start = widgets.IntSlider(
            start, **far, **styling("window starts at", "The window's first frame")
        )
        self._warm_up = widgets.IntSlider(
            warm_up, **far, **styling("warm-up frames", "How many earlier frames the model sees")
        )
        widgets.dlink((self._start, "value"), (self._warm_up, "disabled"), lambda start: not start)

    def _assemble(self, controls: dict[str, Any], rows: Sequence[Any], **own: Any) -> None:
        own |= {"frame": self._frame, "start": self._start, "warm_up": self._warm_up}
        # A method may have a parameter with the name of one of ours.
        theirs = {f"model {name}" if name in own else name: x for name, x in controls.items()}
        rows = [widgets.HBox([self._play, self._frame]), *rows]
        if self._start.max:
            rows.append(wrapped([self._start, self._warm_up]).add_class("bgs-ruled"))
        super().__init__(self._draw_window, own | theirs, rows, self._click)

    def _pause_for_cells(self, change: Any) -> None:
        """The browser plays on after a rerun has removed the view, so any cell stops it."""
        if shell := get_ipython():
            listen = shell.events.register if change.new else shell.events.unregister
            listen("pre_run_cell", self._pause)

    def _pause(self, _cell: Any) -> None:
        self._play.playing = False

    @property
    def position(self) -> int:
        return self._frame.value

    @styled
    def _draw_window(self) -> tuple[Image.Image, list[str]]:
        picture, headline = self._paint()
        return picture, [*headline.split("\n"), self._history()]

    def _settle(self) -> None:
        """Bring the window to where its controls say."""
        self._awake[:] = [*(other for other in self._awake if other is not self), self]
        while len(self._awake) > MOST_AWAKE:
            oldest = self._awake.pop(0)
            oldest._memo, oldest._place = {}, None
            oldest.window.empty()
        if (place := (self._start.value, self._warm_up.value)) != self._place:
            self._memo, self._place = {}, None
            self.window.move(positions := self._positions_from(place[0]), place[1])
            position = self.position
            if position not in positions:
                position = min(position - self._frame.min + positions[0], positions[-1])
            for control in self._play, self._frame:
                with control.hold_sync(), control.hold_trait_notifications():
                    control.min, control.max, control.value = positions[0], positions[-1], position
            self._place = place

    def _kept(self, name: Any, depends_on: Any, make: Callable[[], Any]) -> Any:
        """What `make` gives. It is called again only if `depends_on`, or the window, changes."""
        self._settle()
        if name not in self._memo or self._memo[name][0] != depends_on:
            self._memo.pop(name, None)  # first, so that two are never held
            self._memo[name] = depends_on, make()
        return self._memo[name][1]

    def _paint(self) -> tuple[Image.Image, str]:
        """The picture at `position`, and one line about it."""
        raise NotImplementedError

    def _click(self, x: float, y: float) -> None:
        """Answer a click on the picture."""

    def _seek(self, chart: Box, x: float) -> None:
        """Go to the frame at column x of a chart that spans the window."""
        count = self._frame.max - self._frame.min + 1
        self._frame.value = self._frame.min + int((x - chart.left) / chart.width * count)

    def _positions_from(self, start: int) -> range:
        return range(start, min(start + self._frames, len(self.clip)))

    def _busy_position(self) -> int:
        """A frame worth opening on: past the model's first steps, with much in motion."""
        later = self.window.positions[len(self.window.positions) // 2 :]
        return max(later, key=lambda i: np.count_nonzero(self.window[i][1] == MOVING))

    def _history(self) -> str:
        shown, earlier = self.window.positions, self.window.warm_up
        height, width = self.window.clip.shape[:2]
        parts = [f"{self.clip.name}, frames {shown[0]}–{shown[-1]} of {len(self.clip)}"]
        if (height, width) != self.clip.shape[:2]:
            parts.append(f", scaled to {width}×{height}")
        if earlier:
            parts.append(f". Learning starts {len(earlier)} earlier, at frame {earlier[0]}.")
        else:
            parts.append(f". Learning starts at frame {shown[0]}, with no warm-up.")
        if self.window.has_truth:
            parts.append(f" Shadows count as {self.shadows}.")
        return "".join(parts)


def in_words(score: Score) -> str:
    precision, recall, f = map(two_places, (score.precision, score.recall, score.f_measure))
    return f"precision {precision}, recall {recall}, F {f}"


def two_places(share: float) -> str:
    return "–" if math.isnan(share) else f"{share:.2f}"


def _first_scored(clip: Clip) -> int:
    return next((position for position, truth in enumerate(clip.truths()) if is_scored(truth)), 0)


def _whole(name: str, value: Any, least: int, most: float = math.inf) -> int:
    return int(Parameter(0, 1, least=least, most=most).checked(name, value))
