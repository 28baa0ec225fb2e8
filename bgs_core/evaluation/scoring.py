"""Masks against the truth: one frame, frame by frame, or a whole clip. Lesson 02."""

import os
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import footage
from .._base import MOVING, Array, PathLike, Score, as_mask, average, shadows_are_foreground
from .counting import count_above

if TYPE_CHECKING:
    import pandas as pd

    from ..footage.clip import Clip

__all__ = ["Score", "as_mask", "average", "score", "score_frame", "score_frames"]

Masks = Iterable[Any] | PathLike

ZERO = np.zeros(1, np.uint8)


def score(masks: Masks, clip: "Clip", shadows: str = "background") -> Score:
    """Count right and wrong pixels over all the labelled frames of a clip.

    Parameters
    ----------
    masks : iterable of arrays (H, W), or a folder of numbered images
        One for each frame of the clip, labelled or not, in any form that `as_mask` reads.
        A generator is scored as it goes. None may stand for the mask of an unlabelled frame.
    clip : Clip
    shadows : "background" or "foreground"
        What shadows count as, in the truth and in OpenCV's masks. changedetection.net takes them
        as background, the highway study as foreground.
    """
    return sum((result for _, result in scored(masks, clip, shadows)), Score())


def score_frames(masks: Masks, clip: "Clip", shadows: str = "background") -> "pd.DataFrame":
    """As `score`, but with a row for each labelled frame, indexed by its position in the clip."""
    import pandas as pd

    scores = dict(scored(masks, clip, shadows))
    counts = np.array([(s.tp, s.fp, s.fn, s.tn) for s in scores.values()])
    return pd.DataFrame(Score(*counts.T).as_dict(), index=pd.Index(scores, name="frame"))


def score_frame(mask: Any, truth: Array | None, shadows: str = "background") -> Score:
    """Score one mask against labels from `clip.truth`, or against a boolean array.

    An unlabelled frame, whose truth is None, counts nothing.
    """
    if truth is None:
        as_mask(mask, shadows)
        return Score()
    labels = np.asarray(truth)
    if labels.dtype == np.bool_:
        labels = labels * np.uint8(MOVING)
    elif labels.dtype != np.uint8:
        raise TypeError(
            f"Expected the truth as uint8 labels or booleans, got {labels.dtype}. "
            "Convert it with truth.astype(np.uint8), or truth.astype(bool) if it holds 0 and 1."
        )
    return Score(*count_mask(mask, labels, shadows)[0].tolist())


def count_mask(mask: Any, truth: NDArray[np.uint8], shadows: str) -> NDArray[np.int64]:
    """The tp, fp, fn and tn of one mask, as an array (1, 4)."""
    found = as_mask(mask, shadows).view(np.uint8)
    return count_above(found, ZERO, truth, shadows == "foreground")


def nothing_to_score(clip: "Clip") -> ValueError:
    """The error for a clip without one labelled frame."""
    return ValueError(
        f"The clip {clip.name!r} has no labelled frame to score. "
        "Open it with truth=, or take a part that lies inside its temporal ROI."
    )


def scored(
    masks: Masks, clip: "Clip", shadows: str, count: Callable[..., Any] | None = None
) -> Iterator[tuple[int, Any]]:
    """The position of each labelled frame, with its score or else `count(mask, truth)`."""
    shadows_are_foreground(shadows)
    if isinstance(masks, str | os.PathLike):
        masks = footage.open_masks(masks, clip)
    frames = len(clip)
    expected = f"Expected one mask for each of the {frames} frames of {clip.name!r}, got"
    if isinstance(masks, Sized) and len(masks) != frames:
        raise ValueError(f"{expected} {len(masks)}")
    position, labelled, truths = -1, False, clip.truths()
    for position, mask in enumerate(masks):
        if position == frames:
            raise ValueError(f"{expected} more")
        truth = next(truths)
        if truth is None and mask is None:
            continue
        try:
            result = score_frame(mask, truth, shadows)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{clip.name}, position {position}: {error}") from None
        if truth is not None:
            labelled = True
            yield position, count(mask, truth) if count else result
    if position + 1 < frames:
        raise ValueError(f"{expected} {position + 1}")
    if not labelled:
        raise nothing_to_score(clip)
