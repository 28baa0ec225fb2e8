"""What every explorer is: a picture, the controls that change it, and a copy that outlives them."""

import html
import io
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import ipywidgets as widgets
from IPython.display import display
from PIL import Image

from .canvas import captioned

SAVED_WIDTH = 960
CONTROLS_HEIGHT = 400  # CSS pixels, with JupyterLab's own bars; the picture gets the rest
INTERRUPTED = "Interrupted, so the picture is out of date. Move a control to draw it again."

CSS = """<style>
.bgs-picture { width: 100%; margin: 0; transition: opacity .1s }
.bgs-busy .bgs-picture { opacity: .6; transition-delay: .25s }
.bgs-failed .bgs-picture { opacity: .25 }
.bgs-glass { position: absolute; inset: 0; margin: 0 }
.bgs-glass .widget-html-content > div { position: absolute; inset: 0; cursor: crosshair }
.bgs-label { width: 125px; flex: none; justify-content: flex-end; margin-right: 6px }
.bgs-tabs.widget-tab > .widget-tab-contents { padding: 4px 0 }
.bgs-explorer .widget-slider .widget-readout { min-width: 58px; max-width: 58px; margin-left: 6px }
.bgs-ruled { border-top: 1px solid var(--jp-border-color2, #ddd); margin-top: 4px }
.bgs-tabs.widget-tab > .lm-TabBar .lm-TabBar-tab { flex: 0 1 auto }
.bgs-stage { position: relative }
.jp-OutputArea-child:has(+ * .bgs-saved):has(+ * + * .bgs-explorer),
.jp-OutputArea-child:has(+ * .bgs-explorer):has(.bgs-saved) {
  display: none }
.bgs-text p { margin: 0; line-height: 1.5; font-variant-numeric: tabular-nums }
.bgs-text p + p { color: var(--jp-ui-font-color2, grey) }
.bgs-text summary { color: var(--jp-error-color1, red); line-height: 1.5; cursor: pointer }
.bgs-text pre { line-height: 1.3; white-space: pre-wrap }
</style><img src="data:," onerror="window.bgsPauses ??= !window.addEventListener(
  'pointerdown', event => event.target.closest('.bgs-seeks, .bgs-glass')?.closest('.bgs-explorer')
    .querySelector('.widget-play .fa-pause')?.parentNode.click(), true)">"""

# Between the still and the live view. Reopened, a notebook has an error for the view: hide it.
SAVED = """<div class="bgs-saved"><i>Run this cell to use the explorer's controls.</i></div><style>
.jp-OutputArea-child:has(.bgs-saved) + *:not(:has(.bgs-explorer)) { display: none }</style>"""

# ipywidgets reports no clicks on an image, so a pane over it types them into a hidden text box.
GLASS = """<div onclick="
const box = this.closest('.bgs-stage').querySelector('input'), pane = this.getBoundingClientRect();
box.value = [(event.clientX - pane.x) / pane.width, (event.clientY - pane.y) / pane.height];
box.dispatchEvent(new Event('change', {bubbles: true}));
"></div>"""


class Explorer(widgets.VBox):
    """A picture that is drawn again whenever a control changes. Show it as a cell's last value.

    Parameters
    ----------
    draw : callable
        Reads the controls; returns the picture, a PIL image, and the lines of its caption.
    controls : {name: widget}
        Those to watch.
    rows : list of widgets, optional
        What stands under the picture; by default, the controls.
    on_click : callable, optional
        Is given the x and y of a click, in the picture's pixels.

    Attributes
    ----------
    picture : PIL image
    caption : list of str
    controls : {name: widget}
        Setting one's `value` is the same as moving it.
    """

    def __init__(
        self,
        draw: Callable[[], tuple[Image.Image, Sequence[str]]],
        controls: Mapping[str, widgets.ValueWidget],
        rows: Sequence[widgets.Widget] | None = None,
        on_click: Callable[[float, float], None] | None = None,
    ) -> None:
        self.controls, self._draw, self._on_click = dict(controls), draw, on_click
        self._held = False
        self.image = widgets.Image(format="jpeg").add_class("bgs-picture")
        self.text = widgets.HTML().add_class("bgs-text")
        self._redraw()  # a mistake in the call fails the cell
        stage = [self.image]
        if on_click:
            self.clicks = widgets.Text(continuous_update=False, layout={"display": "none"})
            self.clicks.observe(self._clicked, "value")
            stage += [widgets.HTML(GLASS).add_class("bgs-glass"), self.clicks]
        aspect = self.picture.width / self.picture.height
        fitting = f"max(600px, (100vh - {CONTROLS_HEIGHT}px) * {aspect:.2f})"
        super().__init__(
            [
                widgets.HTML(CSS, layout={"display": "none"}),
                widgets.VBox(stage, layout={"max_width": fitting}).add_class("bgs-stage"),
                self.text,
                *([wrapped(list(controls.values()))] if rows is None else rows),
            ],
            layout={"max_width": f"{self.picture.width}px"},
        )
        self.add_class("bgs-explorer")
        for control in self.controls.values():
            control.observe(self._changed, "value")

    @contextmanager
    def together(self, slow: bool = True) -> Iterator[None]:
        """Change several controls, and draw once. An error is shown, and raised too."""
        if self._held:
            yield
            return
        self._held = True
        if slow:
            self.add_class("bgs-busy")
        try:
            yield
            self._redraw()
        except BaseException as error:  # after an interrupt too, the picture is out of date
            cause = f"{type(error).__name__}: {error}"
            summary = html.escape(cause if isinstance(error, Exception) else INTERRUPTED)
            details = html.escape(traceback.format_exc())
            self.text.value = f"<details><summary>{summary}</summary><pre>{details}</pre></details>"
            self.add_class("bgs-failed")
            raise
        else:
            self.remove_class("bgs-failed")
        finally:
            self._held = False
            self.remove_class("bgs-busy")

    def _changed(self, change: Any) -> None:
        with self.together(slow=not getattr(change.owner, "continuous_update", False)):
            pass

    def _clicked(self, change: Any) -> None:
        if change.new and self._on_click:
            x, y = map(float, change.new.split(","))
            self.clicks.value = ""  # so that a second click on the same spot counts
            with self.together():
                self._on_click(x * self.picture.width, y * self.picture.height)

    def _redraw(self) -> None:
        self.picture, caption = self._draw()
        self.caption = list(caption)
        self.image.value = _jpeg(self.picture, quality=90)
        self.text.value = "".join(f"<p>{html.escape(line)}</p>" for line in caption)

    def _ipython_display_(self) -> None:
        """A still, and the live view, which hides it for as long as it lives."""
        still = captioned(self.picture, self.caption)
        still.thumbnail((SAVED_WIDTH, still.height), Image.Resampling.LANCZOS)
        saved = {"image/jpeg": _jpeg(still, quality=78, optimize=True), "text/plain": repr(self)}
        display(saved, {"text/html": SAVED}, self._repr_mimebundle_(), raw=True)

    def __repr__(self) -> str:
        return "<Explorer: run this cell in Jupyter to use its controls>"


def wrapped(items: Sequence[widgets.Widget]) -> widgets.Box:
    """Controls side by side, on as many lines as they need."""
    layout = {"grid_template_columns": "repeat(auto-fill, minmax(330px, 1fr))"}
    return widgets.GridBox(list(items), layout=layout)


def _jpeg(picture: Image.Image, **options: Any) -> bytes:
    file = io.BytesIO()
    picture.convert("RGB").save(file, "jpeg", subsampling=0, **options)
    return file.getvalue()
