"""Masks that another program saved."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import Frame, PathLike, as_mask, is_scored
from .clip import Clip
from .image_files import Samples
from .opening import existing, masks_for
from .planes import as_plane


class SavedMasks:
    """Saved masks, one for each frame of a clip, ready for `score`. Lesson 14.

    Parameters
    ----------
    path : a folder of images, or a stack with a page a frame
        Files pair with frames by the number in their names. A frame that is not scored needs
        none, and gets an empty mask.

    They stream as uint8, as they were saved, so that OpenCV's 127 still follows `shadows=`.
    """

    def __init__(self, path: PathLike, clip: Clip) -> None:
        self.path, self._clip = existing(path), clip
        self._masks, self._mask_of = masks_for(self.path, clip)

    def __len__(self) -> int:
        return len(self._clip)

    def __iter__(self) -> Iterator[NDArray[np.uint8]]:
        size = self._clip.shape[:2]
        saved = self._masks.stream(list(self._mask_of.values()), self._checked, size)
        for position, number in enumerate(self._clip.numbers):
            if position in self._mask_of:
                yield next(saved)
                continue
            if is_scored(self._clip.truth(position)):
                raise ValueError(f"{self.path} has no mask for frame {number}, which is scored")
            yield np.zeros(size, np.uint8)

    def _checked(self, samples: Samples, where: str) -> NDArray[np.uint8]:
        plane = as_plane(samples, self._clip.shape, where)
        try:
            as_mask(plane)
        except ValueError as error:
            raise ValueError(f"{where}: {error}") from None
        return plane


open_masks = SavedMasks


class Replay:
    """Saved masks as a competitor: a model that reads its answers from a folder, or a tree."""

    def __init__(self, path: PathLike) -> None:
        self.path = existing(path)
        self.title = self.path.name

    def apply(self, frame: Frame) -> NDArray[np.uint8]:
        return next(self._masks)

    def open(self, clip: Clip) -> None:
        own = [x for x in (folder_for(clip, self.path), self.path / clip.name) if x.is_dir()]
        self._masks = iter(SavedMasks([*own, self.path][0], clip))


def for_clip(model: Any, clip: Clip) -> Any:
    """A new model, before a clip's first frame. Saved masks must know which clip that is."""
    if isinstance(model, Replay):
        model.open(clip)
    return model


def with_replays(methods: Any) -> Any:
    """One method, several or {name: method}, with a Replay in the place of each path."""
    if isinstance(methods, str) and not Path(methods).expanduser().exists():
        raise TypeError(f"Expected a method, or a folder of saved masks; {methods!r} is neither")
    if isinstance(methods, str | os.PathLike | SavedMasks):
        return Replay(methods.path if isinstance(methods, SavedMasks) else methods)
    if isinstance(methods, Mapping):
        return {name: with_replays(method) for name, method in methods.items()}
    return list(map(with_replays, methods)) if isinstance(methods, list | tuple) else methods


def folder_for(clip: Clip, root: Path) -> Path:
    """Where a clip's masks are in a tree of results."""
    return root / (clip.category or "") / clip.name
