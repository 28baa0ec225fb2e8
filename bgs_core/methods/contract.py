"""What all our methods share: checked parameters, checked frames, `apply`, and the hooks.

A user's method needs only `apply`; docs/interface.md lists the hooks that it may add.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from .._base import Array, Frame, Mask, Parameter, check_frame, check_learn, check_pixel, confined

BYTE = np.dtype(np.uint8)

TITLES = {
    "FrameDifference": "Frame difference",
    "TemporalAverage": "Temporal average",
    "SigmaDelta": "Σ−Δ",
    "SingleGaussian": "Single Gaussian",
    "MixtureOfGaussians": "Mixture of Gaussians",
    "AdaptiveMixture": "Adaptive mixture",
    "KernelDensity": "Kernel density",
    "ViBe": "ViBe",
    "RobustSubtractor": "Robust subtractor",
    "LearnedSubtractor": "Learned subtractor",
}


@dataclass(frozen=True)
class PixelModel:
    """What a method believes about one pixel: n colours that it expects there.

    Attributes
    ----------
    centres : array (n, channels)
        The colours, in grey levels: one estimate, a mixture's means, or stored samples.
    reach : array (n, channels), optional
        Half the width of the band around each centre that counts as a match.
    sigmas : array (n, channels), optional
        Standard deviations, where the model is a density: a weighted sum of Gaussians.
    weights : array (n,), optional
        The share of each centre. Equal if absent.
    is_background : bool array (n,), optional
        Which centres stand for background. All of them if absent.
    """

    centres: Array
    reach: Array | None = None
    sigmas: Array | None = None
    weights: Array | None = None
    is_background: Mask | None = None


class Method(ABC):
    """A background model. Subclasses are keyword-only dataclasses of their parameters.

    They see a frame as `pixels`: flat, contiguous and read-only, with the channels interleaved.
    """

    parameters: ClassVar[dict[str, Parameter]]
    per_pixel: ClassVar = True  # whether a pixel's verdicts depend on no other pixel
    _shape: tuple[int, ...] | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.parameters:
            # The state is built for these values, and numba checks no bounds.
            if name in self.__dict__:
                raise AttributeError(f"{name} is fixed once a model is made; make a new model")
            value = self.parameters[name].checked(name, value)
        super().__setattr__(name, value)

    def __copy__(self) -> Self:
        """A copy that shared its state would spoil the original."""
        return copy.deepcopy(self)

    def apply(self, frame: Frame, learn: bool = True) -> Mask:
        """Classify a frame against the model as it stands, then learn from it.

        Parameters
        ----------
        frame : uint8 array (H, W, 3) or (H, W)
            RGB or grey, shaped like the first. The first starts the model.
        learn : bool
            If False, the model is left as it was.

        Returns
        -------
        bool array (H, W)
            True where the pixel is foreground; all False for the first frame.
        """
        pixels, learn = self._admit(frame), check_learn(learn)
        if self._shape is None:
            if learn:
                self._begin(pixels, frame.shape)
            return np.zeros(frame.shape[:2], np.bool_)
        mask = np.empty(frame.shape[:2], np.bool_)
        self._step(pixels, mask.ravel(), learn)
        return confined(mask, frame)

    @property
    def background(self) -> Frame:
        """The current estimate: a new uint8 image, shaped like a frame."""
        shape = self._started_shape()
        estimate = self._estimate()
        rounded = np.rint(estimate) if estimate.dtype.kind == "f" else estimate
        return rounded.astype(np.uint8, order="C").reshape(shape)

    def pixel_model(self, row: int, column: int) -> PixelModel:
        """What the model expects at one pixel."""
        shape = self._started_shape()
        row, column = check_pixel((row, column), shape)
        return self._describe(row * shape[1] + column)

    @abstractmethod
    def _start(self, pixels: Frame) -> None:
        """Build the state from the first frame, given as (H, W, channels)."""

    @abstractmethod
    def _step(self, pixels: Frame, mask: Mask, learn: bool) -> None:
        """Fill the flat mask, and learn if asked."""

    @abstractmethod
    def _estimate(self) -> Array:
        """The background, with its values in the order of `pixels`."""

    @abstractmethod
    def _describe(self, pixel: int) -> PixelModel:
        """The model of one pixel, counted row by row."""

    def _begin(self, pixels: Frame, shape: tuple[int, ...]) -> None:
        image = pixels.reshape(*shape[:2], -1)
        self._start(image)
        # A tuple's length is part of its numba type: one kernel compiles, unrolled, for each.
        self._channels = tuple(range(image.shape[2]))
        self._shape = shape

    def _started_shape(self) -> tuple[int, ...]:
        if self._shape is None:
            raise AttributeError("The model has seen no frame yet; call apply(frame) first")
        return self._shape

    def _admit(self, frame: Frame) -> Frame:
        """The frame as `pixels`. Nothing else may reach a kernel."""
        if not (type(frame) is np.ndarray and frame.shape == self._shape and frame.dtype is BYTE):
            check_frame(frame, self._shape)
            frame = np.asarray(frame)
        pixels = frame.ravel()
        pixels.setflags(write=False)  # or a read-only frame would compile each kernel again
        return pixels


class ThresholdMethod(Method):
    """A method with a threshold, which decides the mask but never changes the model."""

    threshold_name: ClassVar = "threshold"

    def measure(self, frame: Frame, thresholds: Sequence[float]) -> tuple[Array, Array]:
        """Learn from a frame as `apply` does, but answer for many thresholds at once.

        Returns
        -------
        evidence : uint8 or float32 array (H, W)
        cuts : array (len(thresholds),) of the same type
            `evidence > cuts[i]` is the mask that a threshold of `thresholds[i]` gives.
        """
        pixels = self._admit(frame)
        if self._shape is None:
            self._begin(pixels, frame.shape)
            return np.zeros(frame.shape[:2], np.uint8), np.zeros(len(thresholds), np.uint8)
        cuts = self._cuts(np.asarray(thresholds, np.float64))
        evidence = np.empty(frame.shape[:2], cuts.dtype)
        self._run(pixels, evidence.ravel(), True, cuts)
        return evidence, cuts

    def _step(self, pixels: Frame, mask: Mask, learn: bool) -> None:
        self._run(pixels, mask.view(np.uint8), learn, None)

    def _cuts(self, thresholds: Array) -> Array:
        """The thresholds in the terms, and the type, of the evidence."""
        return thresholds.astype(np.float32)

    @abstractmethod
    def _run(self, pixels: Frame, out: Array, learn: bool, cuts: Array | None) -> None:
        """Fill `out` with the mask or, if there are `cuts`, with evidence for them."""


def settings_of(model: object) -> dict[str, Any]:
    """The values of the parameters that a model describes; empty if it describes none."""
    described = getattr(model, "parameters", None)
    names = described if isinstance(described, dict) else ()
    return {name: getattr(model, name) for name in names if hasattr(model, name)}


def title(method: object) -> str:
    """What to call a model, or its class, in a table or a legend."""
    if isinstance(own := getattr(method, "title", None), str):
        return own
    name = getattr(method, "__name__", type(method).__name__)
    return TITLES.get(name, name)
