"""Ground truth, however it was saved, as labels beside a clip's frames."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._base import LABELS, MOVING, OUTSIDE, STATIC, UNKNOWN, Labels, Mask
from .._base import SHADOW as SHADOW
from .clip import Clip, Pairs, View
from .image_files import Samples
from .image_series import ImageSeries
from .planes import as_plane

MOST_STRAYS = 0.001  # of the pixels


class Labelled(View):
    """A clip with ground truth.

    Parameters
    ----------
    masks : ImageSeries
    mask_of : {position of a frame: index in `masks`}
    region : bool array (H, W), optional
        The pixels to score.
    scored : range, optional
        The numbers of the frames to score.
    """

    def __init__(
        self,
        source: Clip,
        masks: ImageSeries,
        mask_of: Mapping[int, int],
        region: Mask | None = None,
        scored: range | None = None,
    ) -> None:
        super().__init__(source)
        self.masks, self.mask_of, self.scored = masks, mask_of, scored
        self.paths += masks.paths
        # Packed, so that a clip still travels light.
        self._outside = None if region is None or region.all() else np.packbits(~region)

    def _read(self, positions: range, frames: bool, truths: bool) -> Pairs:
        found = self.source._read(positions, True, False) if frames else repeat((None, None))
        indices = [self.mask_of[x] for x in positions if self._is_read(x)] if truths else []
        read = self.masks.stream(indices, self._as_truth, self.shape)
        for position, (frame, _) in zip(positions, found, strict=frames):
            if not (truths and position in self.mask_of):
                yield frame, None
            elif self._is_read(position):
                yield frame, next(read)
            else:
                yield frame, np.full(self.shape[:2], OUTSIDE, np.uint8)

    def _identity(self) -> Iterable[object]:
        read = [(p, index) for p, index in self.mask_of.items() if self._is_read(p)]
        return chain([self.source.digest, read, self._outside], self.masks.identity())

    def _is_read(self, position: int) -> bool:
        in_time = self.scored is None or self.numbers[position] in self.scored
        return in_time and position in self.mask_of

    def _as_truth(self, samples: Samples, where: str) -> Labels:
        labels = as_labels(as_plane(samples, self.shape, where), where)
        if self._outside is not None:
            outside = np.unpackbits(self._outside, count=labels.size).view(np.bool_)
            np.copyto(labels, OUTSIDE, where=outside.reshape(labels.shape))
        return labels


def as_labels(plane: NDArray[np.uint8], where: str) -> Labels:
    """Read 0 and 1 as static and moving, and leave a few stray greys unscored."""
    stray = plane != STATIC
    for label in LABELS[1:]:
        stray &= plane != label
    strays = np.count_nonzero(stray)
    if not strays:
        return plane
    if plane.max() == 1:
        return plane * np.uint8(MOVING)
    if strays >= MOST_STRAYS * plane.size or strays >= np.count_nonzero(plane == MOVING):
        values = ", ".join(map(str, np.unique(plane[stray])[:4]))
        raise ValueError(
            f"{where} has {strays} pixels with values that are not labels, such as {values}. The "
            f"labels are {LABELS}; JPEG and smooth resizing spoil them."
        )
    plane[stray] = UNKNOWN
    return plane


def read_scored(path: Path) -> range:
    """temporalROI.txt, as the numbers of the frames to score."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    ends = re.fullmatch(r"\s*([0-9]+)[\s,;]+([0-9]+)\s*", text)
    if not ends or int(ends[1]) > int(ends[2]):
        raise ValueError(
            f"{path} must hold the first and the last scored frame as plain UTF-8 text, "
            f"such as '470 1700', not {text[:40]!r}"
        )
    return range(int(ends[1]), int(ends[2]) + 1)
