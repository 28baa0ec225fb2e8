"""Priming: showing a model the empty scene before the clip begins. Lesson 15."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .. import cleaning
from .._base import Frame
from ..methods import Adapter, Recipe, is_opencv, remade, title
from .clip import Clip
from .empty_scene import WithShadows, empty_scene

EARLIEST = 9  # clear frames that make the picture, so that it has the light of the start
REPEATS, OPENING = 3, 60


def primed(method: Any, clip: Clip) -> Any:
    """A new model that already knows the empty scene, ready for the clip's first frame.

    `method` is a class, a function or a model, as in `compare`. Priming looks ahead, so its scores
    do not compare with published ones.
    """
    model = Recipe(method).make()
    return prime(InRgb(model) if is_opencv(model) else model, clip)


class InRgb:
    """An OpenCV model that goes on taking a clip's frames, as it did while it was primed."""

    def __init__(self, model: Any) -> None:
        self.model, self.title, self._adapter = model, title(model), Adapter(model)
        self._adapter.started = True

    def apply(self, frame: Frame, **options: Any) -> Any:
        return self.model.apply(self._adapter.own(frame), **options)

    def with_settings(self, **changes: Any) -> Any:
        return remade(self.model, **changes)

    @property
    def background(self) -> Frame | None:
        return self._adapter.background()


def prime(model: Any, clip: Clip) -> Any:
    adapter = Adapter(model)
    for frame in lead_in(clip):
        adapter.apply(frame)
    with suppress(AttributeError):  # not every model takes attributes
        model._bgs_primed = True  # so that `export.run` records it
    return model


def lead_in(clip: Clip) -> Iterator[Frame]:
    """The empty scene; then the opening frames backwards, with their objects painted out.

    From those a model learns the noise, and what sways and ripples.
    """
    picture, finder = empty_scene(clip, EARLIEST), WithShadows()
    for _ in range(REPEATS):
        finder.apply(picture)
        yield picture.copy()
    for frame in clip[OPENING:0:-1]:
        covered = cleaning.dilation(finder.apply(frame), 5)
        frame[covered] = picture[covered]
        yield frame
