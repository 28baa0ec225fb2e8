"""A method from the words of a command line."""

import dataclasses
import pkgutil
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ..methods import METHODS, Cleaned, Recipe


def choose_method(name: str, parameters: Mapping[str, str], steps: Sequence[str] = ()) -> Any:
    """A model, from the method's name, its parameters and its cleaning steps."""
    method = _imported(name) if ":" in name else _find(name)
    for parameter in parameters if ":" not in name else ():
        if parameter not in method.parameters:
            own = ", ".join(map(_option, method.parameters))
            raise ValueError(f"The method {name} has no {_option(parameter)}; it takes {own}")
    values = {parameter: _number(text) for parameter, text in parameters.items()}
    try:
        model = Recipe(method, **values).make()
        return Cleaned(model, steps) if steps else model
    except TypeError as error:  # a word where a number belongs, or something that is no method
        raise ValueError(str(error)) from None


def parameter_names() -> list[str]:
    return sorted({name for method in METHODS.values() for name in method.parameters})


def describe_methods() -> str:
    """Each method with its options and their defaults, for `--help`."""
    width = max(len(_option(name)) for name in parameter_names())
    paragraphs = []
    for name, method in METHODS.items():
        defaults = {field.name: field.default for field in dataclasses.fields(method)}  # type: ignore[arg-type]
        lines = [
            f"  {_option(parameter):{width}}  {about.meaning} [{defaults[parameter]}]"
            for parameter, about in method.parameters.items()
        ]
        paragraphs.append("\n".join(["\b", f"--method {name}", *lines]))  # \b: do not rewrap
    return "\n\n".join(paragraphs)


def _find(name: str) -> Any:
    """By its name here or in Python, with or without the hyphens."""
    for key, method in METHODS.items():
        if _letters(name) in (_letters(key), _letters(method.__name__)):
            return method
    raise ValueError(f"There is no method {name!r}; choose from {', '.join(METHODS)}")


def _imported(name: str) -> Any:
    """A user's module:Class, from the working folder or from what is installed."""
    sys.path.insert(0, "")
    try:
        return pkgutil.resolve_name(name.replace(".py:", ":"))
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise ValueError(f"The method {name} cannot be imported: {error}") from None


def _letters(name: str) -> str:
    return re.sub("[-_ ]", "", name.lower())


def _option(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


def _number(text: str) -> int | float | str:
    """A word, such as "auto", is left for the method to accept or refuse."""
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text
