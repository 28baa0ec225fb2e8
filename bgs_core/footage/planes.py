"""Masks and regions, however they were saved, as one plane of grey values."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._base import MOVING, Array, Mask, PathLike, as_mask
from .image_files import Samples, is_coloured, read_image, size_text, without_alpha


def as_plane(samples: Samples, frame_shape: tuple[int, ...], where: str) -> NDArray[np.uint8]:
    """A mask's grey values, saved as RGB, with alpha, in 16 bits or in one colour."""
    if samples.shape[:2] != frame_shape[:2]:
        raise ValueError(
            f"{where} is {size_text(samples.shape)}, but the frames are {size_text(frame_shape)}"
        )
    plane = without_alpha(samples)
    if samples.shape[2:] in ((2,), (4,)):
        shown = samples[..., -1] > 0
        plane = (plane.T * shown.T).T
        if shown.any() and not shown.all() and not plane.any():
            raise ValueError(f"{where} is black on transparent; save it as white on black")
    if is_coloured(plane):  # as painting tools export them
        painted = plane.any(axis=2)
        if (plane[painted] != plane[painted][0]).any():
            raise ValueError(
                f"{where} holds several colours; paint what moves in one colour, on black, with "
                "hard edges, or use the grey labels"
            )
        return painted * np.uint8(MOVING)
    plane = plane[..., 0] if plane.ndim == 3 else plane
    if plane.dtype == np.uint8:
        return np.ascontiguousarray(plane)
    if plane.dtype == np.uint16 and not (plane % 257).any():
        plane = plane // 257
    if not ((plane >= 0) & (plane <= 255) & (plane == plane // 1)).all():
        raise ValueError(f"{where} holds values other than whole numbers from 0 to 255")
    return plane.astype(np.uint8, order="C")


def as_region(region: PathLike | Array, frame_shape: tuple[int, ...]) -> Mask:
    """A new bool array. In a picture, soft edges and JPEG's ripples are cut at half the white."""
    if isinstance(region, str | os.PathLike):
        plane = as_plane(read_image(Path(region).expanduser()), frame_shape, os.fspath(region))
        return plane > plane.max() // 2
    return as_plane(as_mask(region), frame_shape, "The region") > 0


def read_roi(path: Path, frame_shape: tuple[int, ...]) -> Mask:
    """ROI.bmp, as True wherever it is not black."""
    samples = without_alpha(read_image(path))
    height, width = frame_shape[:2]
    # The public `traffic` has a margin to cut off. Much more both ways is another scale.
    if not 1 <= min(samples.shape[0] / height, samples.shape[1] / width) < 1.2:
        raise ValueError(
            f"{path} is {size_text(samples.shape)}, but the frames are {size_text(frame_shape)}"
        )
    return np.atleast_3d(samples)[:height, :width].max(axis=2) > 0
