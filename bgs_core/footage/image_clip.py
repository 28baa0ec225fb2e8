"""A clip whose frames are a series of images."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from .._base import Frame, check_frame_size
from .clip import Clip
from .depth import Levels, spread_over
from .image_files import Samples, is_coloured, size_text, without_alpha
from .image_series import ImageSeries


class ImageClip(Clip):
    """Images made alike: one size, 8 bits, and all grey or all colour."""

    def __init__(
        self, images: ImageSeries, name: str, levels: Levels, numbers: Sequence[int] | None = None
    ) -> None:
        if not len(images):
            raise ValueError(f"{name} holds no frames")
        self.images, self.name, self.fps = images, name, images.fps
        self.paths = images.paths
        self.numbers = numbers or range(1, len(images) + 1)
        first = without_alpha(images.read(0))
        check_frame_size(first.shape[0], first.shape[1], images.where(0))
        self._dtype = first.dtype
        self._levels = self._settled(levels, first)
        self.shape = first.shape[:2] if self._is_grey(first) else (*first.shape[:2], 3)

    def _frames(self, positions: range) -> Iterator[Frame]:
        return self.images.stream(positions, self._as_frame, self.shape)

    def _identity(self) -> Iterable[object]:
        return chain([self._levels], self.images.identity())

    def _as_frame(self, samples: Samples, where: str) -> Frame:
        samples = without_alpha(samples)
        if samples.shape[:2] != self.shape[:2]:
            raise ValueError(
                f"{where} is {size_text(samples.shape)}, "
                f"but the first frame is {size_text(self.shape)}"
            )
        if samples.dtype != self._dtype:
            raise ValueError(f"{where} holds {samples.dtype}, but the first frame {self._dtype}")
        if samples.ndim > len(self.shape):
            if is_coloured(samples):
                raise ValueError(f"{where} is in colour, but the frames around it are grey")
            samples = samples[..., 0]
        elif samples.ndim < len(self.shape):
            samples = np.dstack([samples] * 3)
        return np.ascontiguousarray(self._levels.to_8_bits(samples, where))

    def _settled(self, levels: Levels, first: Samples) -> Levels:
        where = self.images.where(0)
        if levels.white is None and first.dtype not in (np.uint8, np.uint16):
            raise ValueError(
                f"{where} holds {first.dtype} values, from {first.min()} to {first.max()}. Say "
                "which value is white, as in white_level=1 or white_level=255 (or --white-level)."
            )
        most = np.iinfo(first.dtype).max if first.dtype.kind in "iu" else math.inf
        return levels.settled(most, chain([first], self._some_others()), where)

    def _is_grey(self, first: Samples) -> bool:
        """Grey if some images are stored so, and none shows colour."""
        stored_grey = False
        for samples in chain([first], self._some_others(8)):
            if is_coloured(samples):
                return False
            stored_grey |= samples.ndim == 2
        return stored_grey

    def _some_others(self, count: int = 32) -> Iterator[Samples]:
        for position in spread_over(len(self), count):
            with suppress(ValueError, OSError):  # damage is reported when its turn comes
                yield without_alpha(self.images.read(position))
