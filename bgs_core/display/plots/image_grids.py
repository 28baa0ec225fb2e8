"""Figures made of images: frames, labels, masks and errors."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke

from ..._base import Array
from ...footage import Clip
from ...footage.saved_masks import for_clip, with_replays
from ...methods import Adapter, Recipe, named_recipes
from ..colours import ERROR_COLOURS, HIGHLIGHT, TRUTH_COLOURS, as_rgb, error_image, truth_image
from ..style import INK, WIDTH, Axes, Figure, as_hex, figure, literal, styled

Picture = Array | None
KEYS = {"errors": ERROR_COLOURS, "truth": TRUTH_COLOURS}
WIDEST_PANEL = 3.6  # inches


def images(
    pictures: Mapping[Any, Picture], *, columns: int | None = None, **options: Any
) -> Figure:
    """A row of images, {title: image}, wrapped after `columns`. The options are `grid`'s."""
    columns = columns or (len(pictures) if len(pictures) <= 5 else 3 if len(pictures) < 7 else 4)
    items = list(pictures.items())
    rows = [items[start : start + columns] for start in range(0, len(items), columns or 1)]
    return _sheet(rows, None, **options)


def grid(rows: Mapping[Any, Mapping[Any, Picture]], **options: Any) -> Figure:
    """A table of images, {row's name: {column's title: image}}; None leaves a gap.

    Frames (uint8) and masks (bool) are shown as they are. Any other array is a map of numbers;
    all maps share one colour bar.

    Parameters
    ----------
    key : "errors" or "truth", or a list of both
        The legend to put underneath.
    title, scale_label : str
        Above the figure, and beside the colour bar.
    limits : (low, high)
        The ends of the colour bar.
    """
    return _sheet([list(row.items()) for row in rows.values()], list(rows), **options)


def filmstrip(
    clip: Clip | Sequence[Array],
    positions: int | Iterable[int] = 5,
    *,
    truth: bool = False,
    masks: Mapping[Any, Sequence[Array]] | None = None,
    title: str | None = None,
) -> Figure:
    """Frames at these positions (or so many, evenly spread), over their truth and any masks."""
    if isinstance(positions, int):
        positions = np.linspace(0, len(clip) - 1, positions).round().astype(int)
    titles = {f"frame {position % len(clip)}": int(position) for position in positions}
    frames: dict[Any, Any] = {name: clip[i] for name, i in titles.items()}
    if not (truth or masks):
        return images(frames, title=title)
    rows = {"frame": frames}
    if truth:
        labels = {name: clip.truth(i) for name, i in titles.items()}  # type: ignore[union-attr]
        rows["truth"] = {name: None if x is None else truth_image(x) for name, x in labels.items()}
    for row, series in (masks or {}).items():
        rows[row] = {name: series[i] for name, i in titles.items()}
    return grid(rows, key="truth" if truth else (), title=title)


def frames_and_truth(clips: Clip | Iterable[Clip], position: int | Sequence[int]) -> Figure:
    """A frame of each clip with its labels in colour. Give one position, or one for each clip."""
    if isinstance(clips, Clip):
        return images(_labelled(clips, int(np.squeeze(position))), key="truth")
    clips = list(clips)
    positions = np.broadcast_to(position, len(clips)).tolist()
    pairs = [(clip.name, _labelled(clip, i)) for clip, i in zip(clips, positions, strict=True)]
    rows = [[(name, pair[row]) for name, pair in pairs] for row in ("frame", "truth")]
    return _sheet(rows, ["frame", "truth"], key="truth")


def model_at(
    method: Any,
    clip: Clip,
    positions: int | Iterable[int],
    *,
    shadows: str = "background",
    title: str | None = None,
) -> Figure:
    """Run a method from the clip's start; show frame, background, mask and errors at each position.

    The background is the one that the frame was compared with. With {name: method} and one
    position, each method gets a row.
    """
    wanted = [range(len(clip))[i] for i in np.atleast_1d(np.array(positions)).tolist()]
    cast, rows = named_recipes(method), {}
    for (name, position), row in _views(cast, clip, wanted, shadows).items():
        parts = [name] * (len(cast) > 1)
        parts += [f"frame {position}"] * (len(wanted) > 1 or len(cast) == 1)
        rows["\n".join(parts)] = row
    columns = [name for name in row if any(row[name] is not None for row in rows.values())]
    shown = {name: {column: row[column] for column in columns} for name, row in rows.items()}
    return grid(shown, key="errors" if "errors" in columns else (), title=title)


def masks_at(
    methods: Any,
    clip: Clip,
    position: int,
    *,
    shadows: str = "background",
    columns: int | None = None,
    title: str | None = None,
) -> Figure:
    """Run several methods from the clip's start, and show each one's errors on one frame.

    A path stands for another program's saved masks.
    """
    position = range(len(clip))[position]
    shown = "mask" if clip.truth(position) is None else "errors"
    views = _views(named_recipes(with_replays(methods)), clip, [position], shadows)
    pictures = {f"frame {position}": clip[position]} | {x: views[x, y][shown] for x, y in views}
    return images(pictures, columns=columns, key=[shown] * (shown in KEYS), title=title)


@styled
def marked(
    frame: Array,
    pixels: Mapping[Any, tuple[int, int]] | None = None,
    *,
    boxes: Iterable[Sequence[int]] = (),
    title: str | None = None,
) -> Figure:
    """A frame with pixels ringed, {name: (row, column)}, and boxes (top, left, height, width).

    What `cleaning.blobs` returns will do as `boxes`.
    """
    height, width = frame.shape[:2]
    fig, ax = figure(size=(5.2, 0.6 + 4.6 * min(height / width, 1.2)), title=title)
    ax.imshow(as_rgb(frame))
    ax.set(xlabel="column", ylabel="row")
    ax.grid(False)
    for name, pixel in (pixels or {}).items():
        ring(ax, pixel, name)
    for top, left, tall, wide, *_ in boxes:
        ax.add_patch(
            Rectangle((left - 0.5, top - 0.5), wide, tall, fc="none", ec=as_hex(HIGHLIGHT))
        )
    return fig


def ring(ax: Axes, pixel: tuple[int, int], name: Any = "") -> None:
    """Ring a pixel of the image on these axes, legibly on any ground."""
    row, column = pixel
    edge: list[Any] = [withStroke(linewidth=3, foreground=INK)]
    ax.plot(column, row, "o", ms=9, mfc="none", mec=as_hex(HIGHLIGHT), mew=1.5, path_effects=edge)
    side = -1 if column > 0.7 * ax.get_xlim()[1] else 1
    ax.annotate(
        literal(name),
        (column, row),
        (9 * side, 0),
        textcoords="offset points",
        ha="left" if side > 0 else "right",
        va="center",
        color="white",
        path_effects=edge,
    )


def _labelled(clip: Clip, position: int) -> dict[Any, Picture]:
    labels = clip.truth(position)
    return {"frame": clip[position], "truth": None if labels is None else truth_image(labels)}


def _views(
    cast: dict[str, Recipe], clip: Clip, positions: list[int], shadows: str
) -> dict[tuple[str, int], dict[str, Picture]]:
    """The pictures of each method at each position, from one reading of the clip."""
    adapters = {name: Adapter(for_clip(x.make(), clip), shadows) for name, x in cast.items()}
    views: dict[Any, Any] = dict.fromkeys(product(cast, positions))
    for position, frame in enumerate(clip[: max(positions) + 1]):
        truth = clip.truth(position) if position in positions else None
        for name, adapter in adapters.items():
            background = adapter.background() if position in positions else None
            row = {"frame": frame, "background": background, "mask": (mask := adapter.apply(frame))}
            if position in positions:
                errors = None if truth is None else error_image(mask, truth, shadows)
                views[name, position] = row | {"errors": errors}
    return views


@styled
def _sheet(
    rows: list[list[tuple[Any, Picture]]],
    row_names: list[Any] | None,
    *,
    key: str | Sequence[str] = (),
    title: str | None = None,
    limits: tuple[float, float] | None = None,
    scale_label: str = "",
) -> Figure:
    shown = [np.asarray(image) for row in rows for _, image in row if image is not None]
    if not shown:
        raise ValueError("There is no image to show")
    maps = [image for image in shown if _is_map(image)]
    if maps and limits is None:
        low, high = min(map(np.nanmin, maps)), max(map(np.nanmax, maps))
        limits = (min(low, -high), max(high, -low)) if low < 0 < high else (low, high)
    headings = [[literal(name) for name, _ in row] for row in rows]
    if row_names:  # a column's title is not repeated down a table
        headings[1:] = [[""] * len(row) if row == headings[0] else row for row in headings[1:]]

    columns = max(map(len, rows))
    margin = 0.3 * bool(row_names) + 0.8 * bool(maps)
    panel = min((WIDTH - margin) / columns, WIDEST_PANEL)
    aspect = min(max(image.shape[0] / image.shape[1] for image in shown), 1.5)
    text_lines = sum(max(name.count("\n") + bool(name) for name in row) for row in headings)
    height = len(rows) * (panel * aspect + 0.02) + 0.23 * text_lines
    size = max(columns * panel + margin, 6.0 * bool(key)), height + 0.3 * (bool(key) + bool(title))
    fig, axes = figure(len(rows), columns, size=size, title=title, squeeze=False)
    fig.set_layout_engine("compressed", w_pad=0.025, h_pad=0.025, wspace=0, hspace=0)

    for ax in axes.flat:
        ax.set(xticks=[], yticks=[], frame_on=False)
    for r, row in enumerate(rows):
        for ax, heading, (_, image) in zip(axes[r], headings[r], row, strict=False):
            ax.set_title(heading, pad=4, fontsize=10 if columns < 5 else 9)
            if image is None:
                ax.set_box_aspect(aspect)
            elif _is_map(image := np.asarray(image)) and limits:
                colours = "RdBu_r" if limits[0] < 0 < limits[1] else "viridis"
                scale = ax.imshow(image, cmap=colours, vmin=limits[0], vmax=limits[1])
            else:
                ax.imshow(as_rgb(image) if image.dtype in (np.uint8, np.bool_) else image)
        if row_names:
            axes[r, 0].set_ylabel(literal(row_names[r]))
    if maps:
        fig.colorbar(scale, ax=axes, label=literal(scale_label), pad=0.015, aspect=14 * len(rows))
    kinds = [key] if isinstance(key, str) else key
    fig.key({label: colour for kind in kinds for label, colour in KEYS[kind].items()})
    return fig


def _is_map(image: Array) -> bool:
    return image.dtype not in (np.uint8, np.bool_) and image.shape[2:] in ((), (1,))
