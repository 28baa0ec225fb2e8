"""A score for objects, which sees what the F-measure hides: fused and broken ones. Lesson 17."""

from typing import Any, NamedTuple

import numpy as np

from .._base import MOVING, SHADOW, STATIC, Labels, Mask, as_mask
from ..cleaning import label
from ..cleaning.regions import AREA
from ..footage.clip import Clip
from .scoring import Masks, scored

PIECE = 0.1  # of an object: a blob that covers this much is a piece of it


class ObjectScore(NamedTuple):
    """Counts of objects, each counted once in every labelled frame that shows it.

    Attributes
    ----------
    found, missed : int
        True objects of which at least half is foreground, and the others.
    false : int
        Blobs that are no piece of a true object, and lie mostly on background.
    fused : int
        Found objects whose largest piece is also that of another found object.
    split : int
        Found objects in several pieces.
    """

    found: int
    missed: int
    false: int
    fused: int
    split: int


def score_objects(
    masks: Masks, clip: Clip, shadows: str = "background", *, min_area: int = 1
) -> ObjectScore:
    """Count found, missed, false, fused and split objects. The arguments are those of `score`.

    An object is a connected region of the truth. Objects and false blobs of under `min_area`
    scored pixels are not counted.
    """
    least = max(1, int(AREA.checked("min_area", min_area)))

    def count(mask: Any, truth: Labels) -> tuple[Any, ...]:
        moving = (truth == MOVING) | (truth == SHADOW) & (shadows == "foreground")
        return _count(as_mask(mask, shadows), moving, (truth == STATIC) | (truth == SHADOW), least)

    counts = [result for _, result in scored(masks, clip, shadows, count)]
    return ObjectScore(*np.sum(counts, axis=0).tolist())


def _count(mask: Mask, moving: Mask, still: Mask, least: int) -> tuple[Any, ...]:
    objects, blobs, both = label(moving), label(mask), mask & moving
    areas, n = np.bincount(objects[moving], minlength=1), int(blobs.max()) + 1
    pairs, shared = np.unique(objects[both].astype(np.int64) * n + blobs[both], return_counts=True)
    thing, blob = np.divmod(pairs, n)  # of each pair that overlaps
    is_found = (areas >= least) & (2 * np.bincount(thing, shared, len(areas)) >= areas)
    is_piece = shared >= PIECE * areas[thing]
    pieces = np.bincount(thing[is_piece], minlength=len(areas))
    by_size = np.argsort(-shared, kind="stable")
    things, first = np.unique(thing[by_size], return_index=True)
    owners = np.bincount(blob[by_size][first][is_found[things]])
    right = np.bincount(blob, shared, n)
    wrong = np.bincount(blobs[mask & still & ~moving], minlength=n)
    is_false = (wrong > right) & (wrong + right >= least)
    is_false[blob[is_piece]] = False
    found, fused = is_found.sum(), owners[owners > 1].sum()
    missed, split = (areas >= least).sum() - found, (is_found & (pieces > 1)).sum()
    return found, missed, is_false.sum(), fused, split
