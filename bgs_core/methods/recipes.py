"""New models from a method, whether it was given as a class, a function or a ready-made model."""

import copy
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from .._base import Parameter
from .adapter import Adapter, is_model, is_opencv, not_a_model
from .contract import settings_of, title


class Recipe:
    """A method at some settings. A model that is given is only a pattern, and is never fed.

    Attributes
    ----------
    make : function
        Gives a new model at every call, with any settings that it is passed changed.
    example : model
        One such model, to look at.
    settings : dict
        Those that were given, and those that the model describes.
    """

    def __init__(self, method: Any, /, **settings: Any) -> None:
        self.make: Callable[..., Any] = partial(_factory(method), **settings)
        self.example = self.make()
        if self.make() is self.example:  # as from `lambda: model`
            self.make = _factory(self.example)
            self.example = self.make()
        self.name = title(self.example)
        self.settings = settings | settings_of(self.example) | settings

    @property
    def parameters(self) -> dict[str, Parameter]:
        described = {name: self.example.parameters[name] for name in settings_of(self.example)}
        return {name: about for name, about in described.items() if isinstance(about, Parameter)}

    def start(self, shadows: str = "background", /, **settings: Any) -> Adapter:
        """A new model, ready to be fed."""
        changes = {name: x for name, x in settings.items() if x != self.settings[name]}
        return Adapter(self.make(**changes), shadows)


def listed_methods(methods: Any) -> tuple[list[str], list[Any]]:
    """From one method, several, or {name: method}: the names, if there are any, and the methods."""
    if isinstance(methods, Mapping):
        return list(map(str, methods)), list(methods.values())
    is_one = hasattr(methods, "apply") or isinstance(methods, str)
    return [], list(methods) if isinstance(methods, Iterable) and not is_one else [methods]


def named_recipes(methods: Any) -> dict[str, Recipe]:
    """A recipe for each of one method, several, or {name: method}."""
    names, listed = listed_methods(methods)
    if not (recipes := list(map(Recipe, listed))):
        raise ValueError("Expected at least one method")
    return dict(zip(distinct(names or (x.name for x in recipes)), recipes, strict=True))


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with " (1)", " (2)"... after those that occur more than once."""
    names = list(names)
    total, so_far = Counter(names), Counter[str]()
    for index, name in enumerate(names):
        if total[name] > 1:
            so_far[name] += 1
            names[index] = f"{name} ({so_far[name]})"
    return names


def remade(model: Any, /, **changes: Any) -> Any:
    """A model like this one: untrained if it describes its parameters, or else a deep copy."""
    if hasattr(model, "with_settings"):
        return model.with_settings(**changes)
    described = settings_of(model)
    if unknown := changes.keys() - described.keys():
        raise TypeError(
            f"{type(model).__name__} describes no parameter {min(unknown)!r}. Check the name, or "
            "pass a class or a function that takes it as a keyword."
        )
    if is_opencv(model):
        return _factory(model)()
    names = inspect.signature(type(model)).parameters if described else {}
    if names and changes.keys() <= names.keys() and all(hasattr(model, name) for name in names):
        return type(model)(**{n: copy.deepcopy(getattr(model, n)) for n in names} | changes)
    twin = copy.deepcopy(model)
    for name, value in changes.items():
        setattr(twin, name, value)
    return twin


def new_model(factory: Callable[..., Any], /, **settings: Any) -> Any:
    """Call a class or a function. Settings that it does not take go to the model that it makes."""
    if not callable(factory):
        raise not_a_model(factory)
    try:
        declared = inspect.signature(factory).parameters.values()
    except ValueError:  # OpenCV's functions have no signature, and check their own keywords
        whole = {n: int(x) for n, x in settings.items() if isinstance(x, float) and x.is_integer()}
        return factory(
            **settings | whole
        )  # a table may have made 200 into 200.0, which they refuse
    takes_any = any(x.kind is x.VAR_KEYWORD for x in declared)
    named = {x.name: x for x in declared if x.kind not in (x.VAR_KEYWORD, x.VAR_POSITIONAL)}
    wanting = [name for name, x in named.items() if x.default is x.empty and name not in settings]
    if wanting and not isinstance(factory, type):
        raise TypeError(f"{not_a_model(factory)} If it makes such objects, set its {wanting[0]}.")
    model = factory(**{name: x for name, x in settings.items() if takes_any or name in named})
    if model is None:
        raise TypeError(f"{title(factory)} returned None, not a model. Did it forget to return?")
    if not is_model(model):
        raise not_a_model(model)
    rest = {name: x for name, x in settings.items() if not (takes_any or name in named)}
    return remade(model, **rest) if rest else model


def opencv_settings(model: Any) -> dict[str, Any]:
    """OpenCV's subtractors cannot be copied, but most tell their settings."""
    return {n[3:]: getattr(model, f"get{n[3:]}")() for n in dir(model) if n.startswith("set")}


def _factory(method: Any) -> Callable[..., Any]:
    if not is_model(method):
        return partial(new_model, method)
    if not is_opencv(method):
        return partial(remade, remade(method))  # twice, so that no learnt state is sent to workers
    kind, values = type(method), opencv_settings(method)
    create = getattr(sys.modules[kind.__module__], f"create{kind.__name__}", None)
    if not (values and create):
        raise TypeError(
            f"A {kind.__name__} cannot be copied. Pass a function that makes one, such as "
            f"lambda: {kind.__module__}.create{kind.__name__}()."
        )

    def make() -> Any:
        twin = create()
        for name, value in values.items():
            getattr(twin, f"set{name}")(value)
        return twin

    return partial(new_model, make)
