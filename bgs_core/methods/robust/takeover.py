"""The way out of every mistake. What is foreground is not learnt, so something else must free it.

Beside the memory stands a second model that always learns: the value at which each pixel came to
rest, and how long ago. Where that has explained the picture for a while, it takes over, unless an
object is there. An object hides the ground's texture, has an outline, and is not everywhere.
"""

import numpy as np

from ... import cleaning
from ..._base import Frame, Mask
from ..._base.jit import kernel
from .features import ACROSS, DOWN, LUMA, flat, signed, window_mean
from .memory import Memory
from .outlines import survey

# Frames at rest after which a place may be taken over...
RELIT = 4  # if the ground's texture shows through
SETTLED = 10  # if it has no outline
PROVEN = 500  # if its outline is more a ghost's than an object's, however narrowly
LASTING = 16  # frames as foreground that count as being settled, for what never comes to rest

SAME_TEXTURE = np.uint8(
    172
)  # the agreement of the slopes, over a window, that shows the same ground
HEAD_START = 6  # votes that a newcomer has in hand
MOSTLY = 0.6  # of a region's pixels, or of the picture's
OUTLINE_SHARE = 0.2  # of an outline's points must vote for an object, beyond those for a ghost
BORDER_VOTE = 0.75  # against, for each pixel of a long border with the picture's edge
TILES, TOUCHED, WIDESPREAD = 6, 0.03, 0.45  # a side; of a tile's pixels; of the tiles


def taken_over(mask: Mask, memory: Memory, now: Frame, wait: int, seen: int) -> Mask | None:
    """The parts of `mask` that are background after all; None if the whole scene is new."""
    resting = mask & (memory.ages >= RELIT)
    relit = resting
    if resting.any():
        # The ground round a small object agrees too, so it has no say.
        inside = SAME_TEXTURE + mask * (agreement(now, memory.usual) - SAME_TEXTURE)
        relit = resting & (window_mean(inside, 11) > SAME_TEXTURE)
    gone = ghosts(mask, memory, now, wait, seen) | without_outline(mask, memory, now)
    sudden = resting & (memory.spells <= 2 * RELIT)  # it did not move in: it was there at once
    unproven = resting & (
        memory.spells > min(2 * seen // 3, 255)
    )  # foreground for most of our life
    unexplained = (gone | sudden | unproven) & ~relit
    # Traffic is widespread too, but most of it moves. So is new light, but much of it is relit.
    others = max(np.count_nonzero(mask) / 2, 3 * np.count_nonzero(relit))
    is_new = np.count_nonzero(unexplained) > others and is_widespread(unexplained)
    is_flooded = np.count_nonzero(memory.spells >= 2 * LASTING) > MOSTLY * mask.size
    return None if is_new or is_flooded else gone | relit


def ghosts(mask: Mask, memory: Memory, now: Frame, wait: int, seen: int) -> Mask:
    """The parts of `mask` that have been at rest for `wait` frames, and whose outline is a ghost's.

    Only still parts are judged, so a ghost can go while its owner is still stepping out of it.
    `seen` is the model's own age, in frames.
    """
    still = cleaning.median(mask & (memory.ages >= min(wait, seen)), 5) & mask
    found = survey(still, mask, memory.ages, now, memory.usual)
    # A newcomer must lose by two to one. With age, that comes nearer to a plain majority.
    doubt = np.maximum(1 - found.total / found.area / min(seen / 2, PROVEN), 0)
    outvoted = (1 - doubt / 2) * found.for_ghost - HEAD_START * doubt > found.for_object
    is_in_the_open = 3 * found.voters > found.perimeter  # or it lies inside something else
    return found.only(outvoted & is_in_the_open, mask.shape)


def without_outline(mask: Mask, memory: Memory, now: Frame) -> Mask:
    """The whole regions of `mask` that have mostly settled, and lack an object's outline."""
    if not (settled := mask & ((memory.ages >= SETTLED) | (memory.spells >= LASTING))).any():
        return settled
    found = survey(mask, mask, settled.astype(np.uint16), now, memory.usual)
    border = np.maximum(found.border - min(mask.shape) / 2, 0)  # objects, too, leave the picture
    lead = found.for_object - found.for_ghost / 2
    owed = OUTLINE_SHARE * found.voters + BORDER_VOTE * border
    return found.only((found.total > MOSTLY * found.area) & (lead < owed), mask.shape)


def is_widespread(mask: Mask) -> bool:
    """Whether a mask touches so much of the picture that only a new scene explains it."""
    least = TOUCHED * mask.size / TILES**2
    rows, columns = (np.arange(TILES) * side // TILES for side in mask.shape)
    counts = np.add.reduceat(np.add.reduceat(mask, columns, 1, np.int32), rows, 0)
    return bool(np.mean(counts > least) > WIDESPREAD)


def agreement(now: Frame, usual: Frame) -> Frame:
    """255 where a pixel has the background's slopes, in some light; 128 if flat or unlike."""
    each = np.empty(now.shape[1:], np.uint8)
    agreement_kernel(flat(now), flat(usual), each.reshape(-1))
    return each


@kernel
def agreement_kernel(now: Frame, usual: Frame, out: Frame) -> None:
    f = np.float32
    for i in range(out.size):
        light = (f(now[LUMA, i]) + f(4)) / (f(usual[LUMA, i]) + f(4))
        x, y = signed(now[ACROSS, i]), signed(now[DOWN, i])
        u, v = light * signed(usual[ACROSS, i]), light * signed(usual[DOWN, i])
        out[i] = np.uint8(
            f(128) + f(254) * (x * u + y * v) / (x * x + y * y + u * u + v * v + f(8))
        )
