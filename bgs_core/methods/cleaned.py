"""Any method, with post-processing behind it."""

import copy
from collections.abc import Callable, Iterable
from typing import Any, Self

from .._base import Frame, Mask, Parameter, check_frame, confined, shadows_are_foreground
from ..cleaning import Step, as_step
from .adapter import Adapter, checked_answer, is_model, is_opencv
from .contract import settings_of, title
from .recipes import new_model, remade

StepLike = str | Callable[..., Any]


class Cleaned:
    """A method whose masks pass through cleaning steps; itself a method. Lesson 12.

    The steps change the mask only: the model learns what it would have learnt without them.

    Parameters
    ----------
    model : any object with `apply(frame)`, or a class or function that makes one
    steps : one step or several, applied in order
        Text such as "median:5", or a function of a mask; see `bgs.cleaning.as_step`.
    shadows : "background" or "foreground"
        What 127, OpenCV's mark for a shadow, counts as before the first step.

    Attributes
    ----------
    parameters : {name: Parameter}
        The model's, then the steps', such as `median_size`; a second median has `median_2_size`.
    background, pixel_model
        The model's, if it has them.

    Examples
    --------
    >>> Cleaned(bgs.SigmaDelta(), ["median:5", "fill-holes"])
    """

    def __init__(
        self, model: Any, steps: StepLike | Iterable[StepLike], *, shadows: str = "background"
    ) -> None:
        self._factory = None if is_model(model) else model
        self._adapter = Adapter(new_model(model) if self._factory else model, shadows)
        self.model = self._adapter.model
        # It may be trained already. OpenCV's crash if they are asked too early.
        self._adapter.started = not is_opencv(self.model)
        several = isinstance(steps, Iterable) and not isinstance(steps, str)
        self.steps = tuple(map(as_step, steps if several else [steps]))  # type: ignore[arg-type]
        shadows_are_foreground(shadows)
        self.shadows = shadows
        self._shape: tuple[int, ...] | None = None
        self._needs_background = any("background" in step.needs for step in self.steps)

        self.parameters: dict[str, Parameter] = {
            name: self.model.parameters[name] for name in settings_of(self.model)
        }
        self._places: dict[str, tuple[int, str]] = {}
        for position, step in enumerate(self.steps):
            for setting, described in step.parameters.items():
                name, count = f"{step.name}_{setting}", 1
                while name in self.parameters:
                    count += 1
                    name = f"{step.name}_{count}_{setting}"
                self.parameters[name], self._places[name] = described, (position, setting)

    def apply(self, frame: Frame, learn: bool = True) -> Mask:
        """The model's mask, cleaned: a new bool (H, W) array."""
        check_frame(frame, self._shape)
        # Taken before the model learns: this is what the frame is classified against.
        background = self._adapter.background() if self._needs_background else None
        if self._needs_background and background is None and self._shape:
            raise TypeError(f"A step needs a background, and {title(self.model)} offers none")
        mask = self._adapter.apply(frame, learn)
        if learn:
            self._shape = frame.shape
        return self.clean(mask, frame, background)

    def clean(self, mask: Mask, frame: Frame, background: Frame | None = None) -> Mask:
        """Pass one of the model's masks through the steps."""
        for step in self.steps:
            if background is not None or "background" not in step.needs:
                mask = step(mask, frame, background)
                if not step.ours:
                    mask = checked_answer(mask, frame, f"The step {step.name}", self.shadows)
        return confined(mask, frame)

    def with_settings(self, **changes: Any) -> "Cleaned":
        """A new model like this one, with some of its `parameters` changed."""
        if unknown := changes.keys() - self.parameters.keys():
            known = ", ".join(self.parameters) or "none"
            raise TypeError(f"{self.title} has no parameter {min(unknown)!r}; it has {known}")
        steps = list(self.steps)
        for name in changes.keys() & self._places.keys():
            position, setting = self._places[name]
            settings = steps[position].settings | {setting: changes.pop(name)}
            steps[position] = Step(steps[position].function, **settings)
        model = self._factory if self._factory and not changes else remade(self.model, **changes)
        return Cleaned(model, copy.deepcopy(steps), shadows=self.shadows)

    @property
    def title(self) -> str:
        """The name for a table or a legend. The settings have columns of their own."""
        names = [step.name.replace("_", " ") for step in self.steps]
        return " + ".join([title(self.model), *names])

    def __getattr__(self, name: str) -> Any:
        """The hooks, which exist only if the model has them, and the values of the parameters."""
        state = self.__dict__  # empty while a pickle is being loaded
        if name in state.get("_places", ()):
            position, setting = self._places[name]
            return self.steps[position].settings[setting]
        opencvs = name == "background" and is_opencv(self.model)
        if opencvs and (image := self._adapter.background()) is not None:
            return image
        if name in ("background", "pixel_model", "_bgs_primed", *state.get("parameters", ())):
            return getattr(self.model, name)
        raise AttributeError(f"Cleaned has no attribute {name!r}; the method itself is at .model")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__dict__.get("parameters", ()):
            raise AttributeError(f"{name} is fixed once a model is made; use with_settings")
        super().__setattr__(name, value)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f"Cleaned({self.model!r}, {[str(step) for step in self.steps]})"
