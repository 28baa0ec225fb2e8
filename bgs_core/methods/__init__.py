"""The methods, one to a file. They share `contract.Method` and know only arrays."""

from typing import Any

from .adapter import Adapter, is_opencv
from .cleaned import Cleaned
from .contract import TITLES, Method, PixelModel, ThresholdMethod, settings_of, title
from .frame_difference import FrameDifference
from .kernel_density import KernelDensity
from .mixtures import AdaptiveMixture, MixtureOfGaussians
from .recipes import Recipe, distinct, listed_methods, named_recipes, opencv_settings, remade
from .robust.learned import LearnedSubtractor
from .robust.subtractor import RobustSubtractor
from .sigma_delta import SigmaDelta
from .single_gaussian import SingleGaussian
from .temporal_average import TemporalAverage
from .vibe import ViBe

METHODS: dict[str, type[Method]] = {
    "frame-difference": FrameDifference,
    "temporal-average": TemporalAverage,
    "sigma-delta": SigmaDelta,
    "single-gaussian": SingleGaussian,
    "mixture-of-gaussians": MixtureOfGaussians,
    "adaptive-mixture": AdaptiveMixture,
    "kernel-density": KernelDensity,
    "vibe": ViBe,
    "robust": RobustSubtractor,
    "learned": LearnedSubtractor,
}


def is_untouched(model: object) -> bool:
    """Whether this is one of our own models, just as it was made: its settings then tell all."""
    return type(model) in METHODS.values() and vars(model).keys() == settings_of(model).keys()


def measurable(model: Any) -> Any:
    """The model, or the one in a `Cleaned`, if its `measure` can answer for every threshold."""
    if type(model) is Cleaned and all(step.ours and not step.needs for step in model.steps):
        model = model.model
    return model if is_untouched(model) and isinstance(model, ThresholdMethod) else None
