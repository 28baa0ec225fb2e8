"""What every folder needs. `jit` is left out of these names, since it brings numba with it."""

from .arrays import (
    MAX_FRAME_PIXELS,
    Array,
    Frame,
    Mask,
    PartFrame,
    Pixel,
    as_mask,
    check_frame,
    check_frame_size,
    check_learn,
    check_pixel,
    confined,
    shadows_are_foreground,
)
from .files import PathLike, check_free, csv_cell, source_digest, whole_file
from .labels import LABELS, MOVING, OUTSIDE, SHADOW, STATIC, UNKNOWN, Labels, is_scored
from .metrics import COUNTS, METRICS, Score, average
from .parameters import Parameter
