"""Anyone's model, made to behave as ours do. All that feeds a model goes through here."""

import copy
import inspect
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from .._base import Frame, Mask, as_mask, check_learn, confined
from .contract import PixelModel, title


class Adapter:
    """Feeds a model, and reads its answers. A hook that it lacks, or cannot answer yet, gives None.

    A model that is not ours may draw on its frame and use one array for all its answers, so both
    are copied. OpenCV's are given BGR, as they expect.

    Parameters
    ----------
    model : any object with `apply(frame)`
    shadows : "background" or "foreground"
        What 127, OpenCV's mark for a shadow, counts as.
    """

    def __init__(self, model: Any, shadows: str = "background") -> None:
        if not is_model(model):
            raise not_a_model(model)
        self.model, self.shadows, self.started = model, shadows, False

    def apply(self, frame: Frame, learn: bool = True) -> Mask:
        """The model's mask, as a new bool (H, W) array."""
        return self.masks(frame, [self.shadows], learn)[0]

    def masks(self, frame: Frame, conventions: Sequence[str], learn: bool = True) -> list[Mask]:
        """The mask under each of these shadow conventions, from one call of the model."""
        given, learn = self.own(frame), check_learn(learn)
        answer = self.model.apply(given) if learn else self._classify(given)
        self.started |= learn
        if given is frame:
            return [answer] * len(conventions)
        source = f"{title(self.model)}.apply"
        return [checked_answer(answer, frame, source, shadows) for shadows in conventions]

    def own(self, frame: Frame) -> Frame:
        """The frame as the model is to be given it."""
        is_ours = str(getattr(self.model.apply, "__module__", "")).startswith("bgs_core.methods")
        return frame if is_ours else self._copied(frame)

    def background(self) -> Frame | None:
        """The model's estimate, as a new uint8 image."""
        if not self.started:
            return None
        image = getattr(self.model, "background", None)
        if is_opencv(self.model):
            with suppress(sys.modules["cv2"].error):  # all have the name; some, nothing behind it
                image = self.model.getBackgroundImage()
        if image is None:
            return None
        image = np.asarray(image)
        if image.dtype != np.uint8:
            image = image.round().clip(0, 255).astype(np.uint8)
        return self._copied(image)

    def belief(self, row: int, column: int) -> PixelModel | None:
        """What the model expects at a pixel, in arrays that the next frame will not change."""
        if not (self.started and hasattr(self.model, "pixel_model")):
            return None
        fields = vars(self.model.pixel_model(row, column))
        return PixelModel(**{name: np.array(x) for name, x in fields.items() if x is not None})

    def _copied(self, image: Frame) -> Frame:
        if is_opencv(self.model) and image.shape[2:] == (3,):
            cv2 = sys.modules["cv2"]
            return cv2.cvtColor(image, cv2.COLOR_RGB2BGR)  # or back: it swaps two channels
        return np.array(image, order="C")

    def _classify(self, frame: Frame) -> Any:
        """The model's answer, with the model left as it was."""
        if is_opencv(self.model):
            raise TypeError(
                "learn=False needs a model that takes it, or that can be copied. OpenCV's do "
                "neither, and change even at a learning rate of 0."
            )
        if "learn" in inspect.signature(self.model.apply).parameters:
            return self.model.apply(frame, learn=False)
        return copy.deepcopy(self.model).apply(frame)


def checked_answer(answer: Any, frame: Frame, source: str, shadows: str) -> Mask:
    """What a stranger's code returned for a frame, as a mask of our own."""
    if answer is None:
        raise TypeError(f"{source} returned None, not a mask. Did it forget to return?")
    try:
        mask = np.array(as_mask(answer, shadows), order="C")
    except (TypeError, ValueError) as error:
        raise type(error)(f"{source} did not return a mask. {error}") from None
    if mask.shape != frame.shape[:2]:
        raise ValueError(f"{source} gave a mask of shape {mask.shape}, not {frame.shape[:2]}")
    return confined(mask, frame)


def is_model(thing: Any) -> bool:
    return hasattr(thing, "apply") and not isinstance(thing, type)


def not_a_model(thing: Any) -> TypeError:
    if isinstance(thing, type) and hasattr(thing, "apply"):
        return TypeError(f"{thing.__name__} is a class; pass a model, as in {thing.__name__}()")
    if callable(thing) and not isinstance(thing, type):
        return TypeError(
            f"{title(thing)} is a bare function. A method remembers earlier frames, so it is an "
            "object: put the code in a class, as apply(self, frame)."
        )
    return TypeError(
        "Expected a method: an object with apply(frame), or a class or function that makes one. "
        f"Got {title(thing)}, which has no apply."
    )


def is_opencv(model: Any) -> bool:
    """Whether this is one of OpenCV's objects, whose state Python cannot see."""
    return type(model).__module__.startswith("cv2")
