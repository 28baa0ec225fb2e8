"""Frames and masks: what they must be, and the one rule that reads any program's mask."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Frame = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Pixel = tuple[int, int]  # row, column

MAX_FRAME_PIXELS = 8192 * 8192  # twice an 8K frame
OPENCV_SHADOW = 127


class PartFrame(np.ndarray):
    """A frame of `clip.within(region)`. It carries the region to whatever makes its mask."""

    region: Mask | None = None  # a copy, a cut or a result of arithmetic has none

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)


def confined(mask: Mask, frame: Frame) -> Mask:
    """Clear, in place, what lies outside the frame's region, if it has one."""
    if (region := getattr(frame, "region", None)) is not None:
        mask &= region
    return mask


def check_learn(learn: Any) -> bool:
    if type(learn) is not bool and np.ndim(learn):
        raise TypeError(
            "learn= is True or False, for the whole frame. To leave a part of the picture out, "
            "use clip.within(region)."
        )
    return bool(learn)


def check_frame(frame: Any, expected_shape: tuple[int, ...] | None = None) -> None:
    """Raise TypeError or ValueError unless `frame` is a uint8 image of the expected shape."""
    if not isinstance(frame, np.ndarray):
        hint = "Did reading it fail?" if frame is None else "Convert it with np.asarray(frame)."
        raise TypeError(f"Expected a frame as a uint8 array, got {type(frame).__name__}. {hint}")
    if frame.dtype != np.uint8:
        recipe = {
            "f": "For values in 0..1, use (frame * 255).round().astype(np.uint8)",
            "u": "For 16-bit values, use (frame >> 8).astype(np.uint8)",
        }.get(frame.dtype.kind, "Scale it to 0..255, then use frame.astype(np.uint8)")
        raise TypeError(f"Expected a uint8 frame, got {frame.dtype}. {recipe}.")
    if frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,)) or frame.size == 0:
        raise ValueError(
            f"Expected a frame of shape (H, W) or (H, W, 3) with H, W > 0, got {frame.shape}. "
            "Pass one frame at a time; drop an alpha channel with frame[..., :3]."
        )
    if expected_shape not in (None, frame.shape):
        raise ValueError(
            f"Expected a frame of shape {expected_shape}, like the first, got {frame.shape}. "
            "Resize or convert it to match, or make a new model."
        )
    check_frame_size(*frame.shape[:2])


def check_frame_size(height: int, width: int, source: object = "The frame") -> None:
    """Raise ValueError if a frame of this size, from `source`, is past the limit."""
    if height * width > MAX_FRAME_PIXELS:
        raise ValueError(
            f"{source} is {width}x{height}, past the limit of {MAX_FRAME_PIXELS:,} pixels a frame. "
            "Scale the footage down first."
        )


def check_pixel(pixel: Pixel, shape: tuple[int, ...]) -> Pixel:
    """The pixel as plain ints; an error if it lies outside a frame of this shape."""
    row, column = map(operator.index, pixel)
    if not (0 <= row < shape[0] and 0 <= column < shape[1]):
        raise IndexError(f"row {row}, column {column} is outside the {shape[1]}x{shape[0]} frame")
    return row, column


def shadows_are_foreground(shadows: str) -> bool:
    """Check the name of a shadow convention, and say which of the two it is."""
    if shadows not in ("background", "foreground"):
        raise ValueError(f"shadows must be 'background' or 'foreground', not {shadows!r}")
    return shadows == "foreground"


def as_mask(mask: Any, shadows: str = "background") -> Mask:
    """Read a mask as booleans. One that is boolean already is not copied.

    Parameters
    ----------
    mask : array (H, W) or (H, W, 1)
        Boolean, or only 0 and 1, or only 0, 127 and 255. Any other value is an error.
    shadows : "background" or "foreground"
        What 127, OpenCV's mark for a shadow, counts as.
    """
    with_shadows = shadows_are_foreground(shadows)
    values = np.asarray(mask)
    if values.dtype.kind not in "buif":
        raise TypeError(f"Expected a mask as an array of numbers, got {type(mask).__name__}")
    if values.shape[2:] == (1,):
        values = values[..., 0]
    if values.ndim != 2:
        raise ValueError(
            f"Expected a mask of shape (H, W), got {values.shape}. "
            "Pass one mask at a time; of a colour image, take one channel with mask[..., 0]."
        )
    if values.dtype == np.bool_:
        return values
    marked = values != 0
    count = np.count_nonzero(marked)
    moving = values == 255
    if count == np.count_nonzero(moving) + np.count_nonzero(values == OPENCV_SHADOW):
        return marked if with_shadows else moving
    if count == np.count_nonzero(values == 1):
        return marked
    found = np.unique(values)
    raise ValueError(
        "A mask must be boolean, or hold only 0 and 1, or only 0, 127 and 255; this one holds "
        f"{', '.join(f'{value:g}' for value in found[:6])}{', ...' if found.size > 6 else ''}. "
        "Threshold it first, and do not save masks as JPEG."
    )
