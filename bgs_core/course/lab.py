"""What a lab notebook talks to: it checks answers, and remembers which have passed."""

import ast
import functools
import importlib
import json
import re
import warnings
from typing import Any

import numpy as np

from .checks.random_cases import TRIALS
from .hints import Hint, expect, reporting_errors
from .material import NOTEBOOKS

TOPICS = {1: "averaging", 2: "gaussians", 3: "density", 4: "bound", 5: "speed"}
RANDOM_TRIALS = 40


class Lab:
    """The checks of one lab. Whatever an answer does, they print their verdict and return.

    Parameters
    ----------
    number : int
        Which lab, from 1 to 5.
    """

    def __init__(self, number: int) -> None:
        if number not in TOPICS:
            raise ValueError(f"The labs are numbered 1 to {len(TOPICS)}, not {number!r}")
        module = importlib.import_module(f".checks.{TOPICS[number]}", __package__)
        self._checks = dict(enumerate(module.EXERCISES, 1))
        self._number, self._passed = number, set[int]()

    def check(self, exercise: int, *answers: Any) -> None:
        """Try an answer, and say that it passes or what seems to be wrong."""
        check = self._checks[exercise]
        self._passed.discard(exercise)
        try:
            if any(answer is ... for answer in answers):
                raise Hint("there is still a blank. Replace each `...` with your code.")
            with reporting_errors("While it was checked"), warnings.catch_warnings(action="ignore"):
                check(*answers)
                self._against_the_solution(exercise, answers[0])
        except Hint as hint:
            print(f"✗ Exercise {exercise}: {hint}")
        else:
            self._passed.add(exercise)
            print(f"✓ Exercise {exercise} passes.")

    def _against_the_solution(self, exercise: int, answer: Any) -> None:
        """Small cases name a cause, but a wrong answer can get them right by luck."""
        name, solution = solutions(self._number).get(exercise, ("", None))
        for seed in range(RANDOM_TRIALS if name in TRIALS else 0):
            right = TRIALS[name](solution, np.random.default_rng(seed))
            arguments = answer, np.random.default_rng(seed)
            advice = {
                "the small cases pass, so read the task again, and compare it with your code.": ...
            }
            expect("On random inputs", TRIALS[name], arguments, right, advice, tolerance=1e-4)

    def solved(self, *exercises: int) -> bool:
        """Whether these have all passed. If not, say so: the cell that asks has to wait."""
        if waiting := [number for number in exercises if number not in self._passed]:
            print(f"This cell waits for {_named(waiting)}. Run it again when you are through.")
        return not waiting

    def summary(self) -> None:
        """Say how many exercises pass."""
        left = [number for number in self._checks if number not in self._passed]
        to_do = f" Still to do: {_named(left)}." if left else ""
        print(f"{len(self._passed)} of {len(self._checks)} exercises pass.{to_do}")


@functools.cache
def solutions(number: int) -> dict[int, tuple[str, Any]]:
    """{exercise: (name, function)}, from the copy of the lab that comes with the package."""
    lab = json.loads(min(NOTEBOOKS.glob(f"labs/lab{number}_*.ipynb")).read_bytes())
    code = "\n".join("".join(x["source"]) for x in lab["cells"] if x["cell_type"] == "code")
    kinds, names = (ast.Import, ast.FunctionDef, ast.ClassDef), dict[str, Any]()
    exec("\n".join(ast.unparse(x) for x in ast.parse(code).body if isinstance(x, kinds)), names)
    return {int(n): (x, names[x]) for n, x in re.findall(r"lab\.check\((\d+), (\w+)\)", code)}


def _named(exercises: list[int]) -> str:
    *others, last = map(str, exercises)
    return f"exercises {', '.join(others)} and {last}" if others else f"exercise {last}"
