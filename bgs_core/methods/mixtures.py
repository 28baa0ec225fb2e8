"""Mixtures of Gaussians: the highway study's, and Zivkovic's. `mixture_kernel.py` has the steps."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from .._base import Array, Frame, Parameter
from .._base.jit import new_state
from .contract import PixelModel, ThresholdMethod
from .mixture_kernel import LANES, Rules, adaptive_kernel, component_type, study_kernel, work_type
from .single_gaussian import GAUSSIAN_PARAMETERS, VARIANCE
from .tiles import Tiling

MIXTURE_PARAMETERS = {
    "components": Parameter(1, 7, "Gaussians for each pixel", least=1),
    **GAUSSIAN_PARAMETERS,
    "background_weight": Parameter(0.05, 1.0, "Weight that background holds", above=0, most=1),
}


class Mixture(ThresholdMethod):
    """Components lie in order of rank, the likeliest background first. Weight 0 is a free place."""

    components: int
    threshold_name: ClassVar = "background_weight"
    _kernel: ClassVar[Any]

    def _start(self, pixels: Frame) -> None:
        self._tiling, channels = Tiling(pixels.shape, LANES), pixels.shape[2]
        self._mixture = new_state((self.components, self._tiling.tiles), component_type(channels))
        self._mixture["weight"][0] = self._mixture["count"] = 1
        self._mixture["mean"][0] = self._tiling.split(pixels.ravel())["colour"]
        given = Rules(*(np.float32(getattr(self, name)) for name in Rules._fields))
        most = max(given.max_variance, given.min_variance)
        initial = min(max(given.initial_variance, given.min_variance), most)
        self._rules = given._replace(initial_variance=initial, max_variance=most)
        self._mixture["variance"] = initial

    def _run(self, pixels: Frame, out: Array, learn: bool, cuts: Array | None) -> None:
        state = self._mixture, tuple(self._rules), learn  # numba is slow to take named tuples
        self._tiling.run(self._kernel, pixels, out, work_type, state)

    def _estimate(self) -> Array:
        return self._tiling.join(np.rint(self._mixture["mean"][0]).astype(np.uint8))

    def _describe(self, pixel: int) -> PixelModel:
        tile, lane = self._tiling.locate(pixel)
        components = self._mixture[:, tile]
        components = components[components["weight"][:, lane] > 0]
        weights, centres = components["weight"][:, lane], components["mean"][:, :, lane]
        sigmas = np.sqrt(components["variance"][:, [lane]]) * np.ones(centres.shape)
        return PixelModel(
            centres.astype(float),
            reach=self._rules.foreground_distance * sigmas,
            sigmas=sigmas,
            weights=weights.astype(float),
            is_background=np.r_[0, weights.cumsum()[:-1]] <= self._rules.background_weight,
        )


@dataclass(kw_only=True, eq=False)
class MixtureOfGaussians(Mixture):
    """Several Gaussians a pixel, of which the heavy and narrow ones are background.

    Lesson 07; eq. 10–17 of the highway study, after Stauffer and Grimson. `background` is the mean
    of the first component in order of weight over standard deviation.

    Parameters
    ----------
    components : int
        Gaussians for each pixel. K in lesson 07.
    learning_rate : float
        Weight of the newest frame, in (0, 1]. Alpha.
    match_distance : float
        A colour matches a component within this many standard deviations.
    initial_variance, min_variance : float
        A new component's variance, and the floor that none lies below, in grey levels squared.
    background_weight : float
        The fewest leading components that weigh more than this are background, in (0, 1]. T.
    """

    components: int = 3
    learning_rate: float = 0.02
    match_distance: float = 2.5
    initial_variance: float = 100.0
    min_variance: float = 81.0
    background_weight: float = 0.5

    parameters: ClassVar = MIXTURE_PARAMETERS
    _kernel: ClassVar = staticmethod(study_kernel)

    # Three parameters of the other mixture, at the values that take them out of play.
    foreground_distance = property(lambda self: self.match_distance)
    max_variance, pruning = np.inf, 0.0


@dataclass(kw_only=True, eq=False)
class AdaptiveMixture(Mixture):
    """A mixture with pruning: each component loses weight in every frame, and goes at weight 0.

    Lesson 07; after Zivkovic, as is OpenCV's MOG2. Components rank by weight alone, and each
    learns at `learning_rate` over its weight. `background` is the mean of the heaviest.

    Parameters
    ----------
    components : int
        The most Gaussians that a pixel may have.
    learning_rate : float
        Weight of the newest frame, in (0, 1]. Alpha in lesson 07.
    match_distance : float
        A component learns from colours within this many standard deviations.
    foreground_distance : float
        A colour is background within this many standard deviations of a background component.
    initial_variance, min_variance, max_variance : float
        A new component's variance, and the limits of all, in grey levels squared. Where they
        disagree, `min_variance` wins, then `max_variance`.
    background_weight : float
        The fewest leading components that weigh more than this are background, in (0, 1].
    pruning : float
        A component must match about this share of the frames to survive. c in lesson 07.
    """

    components: int = 3
    learning_rate: float = 0.015
    match_distance: float = 3.0
    foreground_distance: float = 4.0
    initial_variance: float = 100.0
    min_variance: float = 16.0
    max_variance: float = 100.0
    background_weight: float = 0.7
    pruning: float = 0.05

    parameters: ClassVar = MIXTURE_PARAMETERS | {
        "foreground_distance": Parameter(0.5, 8.0, "Standard deviations to be foreground", above=0),
        "max_variance": replace(VARIANCE, meaning="Greatest variance, in grey levels²"),
        "pruning": Parameter(0.0, 0.2, "Share of frames a component must match", least=0, most=0.5),
    }
    _kernel: ClassVar = staticmethod(adaptive_kernel)
