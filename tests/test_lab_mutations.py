"""Mechanical changes to each lab's solutions. One that gives other results must not pass."""

import ast
import copy
import json
import warnings

import numba
import numpy as np
import pytest
from test_labs import LABS, code_of

from bgs_core.course import Lab
from bgs_core.course.checks.random_cases import TRIALS
from bgs_core.course.lab import solutions

OPERATORS = [
    [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow],
    [ast.BitAnd, ast.BitOr],
    [ast.Gt, ast.GtE, ast.Lt, ast.LtE, ast.Eq, ast.NotEq],
]
WORDS = [
    ["min", "max", "mean", "sum", "median", "std"],
    ["any", "all"],
    ["ceil", "floor", "round"],
    ["idxmax", "idxmin"],
    ["exp", "log", "sqrt", "abs"],
    ["sort", "argsort", "cumsum"],
]
# For exercises that are judged by a tolerance or a formula, and have no random trials.
OTHER_TRIALS = {
    "false_alarm_rate": lambda f, r: f(r.uniform(0.5, 1.5), int(r.integers(1, 4)), r),
    "fastest_rate": lambda f, r: f(int(r.integers(10, 99)), r.uniform(0.5, 0.9)),
    "accuracy_after": lambda f, r: f(int(r.integers(1, 9)), r.uniform(0.03, 0.2)),
}
OPEN_ENDED = {"my_rule"}  # any rule that reaches the target is right
EXERCISES = [
    (number, exercise, name)
    for number in LABS
    for exercise, (name, _) in solutions(number).items()
    if name not in OPEN_ENDED
]


def others(item, groups):
    return [other for group in groups if item in group for other in group if other != item]


def changed(node, **fields):
    twin = copy.copy(node)
    vars(twin).update(fields)
    return twin


def variants(node, arguments):
    match node:
        case ast.BinOp() | ast.AugAssign():
            yield from (changed(node, op=op()) for op in others(type(node.op), OPERATORS))
            yield from [node.left, node.right] if isinstance(node, ast.BinOp) else []
        case ast.Compare():
            yield from (changed(node, ops=[op()]) for op in others(type(node.ops[0]), OPERATORS))
        case ast.UnaryOp():
            yield node.operand
        case ast.Constant(value=int() | float()):
            yield from (ast.Constant(node.value + step) for step in (1, -1))
        case ast.Attribute():
            yield from (changed(node, attr=word) for word in others(node.attr, WORDS))
        case ast.Name(ctx=ast.Load()):
            yield from (changed(node, id=word) for word in others(node.id, [*WORDS, arguments]))
        case ast.Call():
            yield from node.args[:1]
            yield from [node.func.value] if isinstance(node.func, ast.Attribute) else []
            for keyword in node.keywords:
                yield changed(node, keywords=[x for x in node.keywords if x is not keyword])
    if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr):
        yield ast.Pass()


def mutants(cell):
    """The cell's function or class as text, with one thing changed between its markers."""
    tree, lines = ast.parse(cell).body[0], [line.strip() for line in cell.splitlines()]
    inside = range(lines.index("# BEGIN SOLUTION") + 1, lines.index("# END SOLUTION") + 1)
    arguments = [x.arg for x in ast.walk(tree) if isinstance(x, ast.arg) and x.arg != "self"]
    tree.decorator_list = []
    for parent in list(ast.walk(tree)):
        for field, held in ast.iter_fields(parent):
            for index, node in enumerate(held if isinstance(held, list) else [held]):
                for variant in (
                    variants(node, arguments) if getattr(node, "lineno", 0) in inside else ()
                ):
                    many = isinstance(held, list) and [*held[:index], variant, *held[index + 1 :]]
                    setattr(parent, field, many or variant)
                    yield ast.unparse(tree)
                    setattr(parent, field, held)


@pytest.mark.slow
@pytest.mark.parametrize(("number", "exercise", "name"), EXERCISES)
def test_no_mutant_with_other_results_passes(number, exercise, name, capsys):
    lab, solution = Lab(number), solutions(number)[exercise][1]
    check = f"lab.check({exercise}, {name})"
    (cell,) = (code for code in code_of(json.loads(LABS[number].read_bytes())) if check in code)
    plain = getattr(getattr(solution, "apply", solution), "py_func", None)
    around = (plain or getattr(solution, "apply", solution)).__globals__
    trial, tolerance = (TRIALS[name], 1e-4) if name in TRIALS else (OTHER_TRIALS[name], 0.01)
    lab.check(exercise, solution)
    assert capsys.readouterr().out.startswith("✓")
    refused = 0
    for code in dict.fromkeys(mutants(cell)):
        with warnings.catch_warnings(action="ignore"):
            exec(code, names := dict(around))
        mutant = names[name]
        if isinstance(solution, numba.core.dispatcher.Dispatcher):
            mutant.py_func = mutant  # left to Python, which checks its indices
        lab.check(exercise, mutant)
        if capsys.readouterr().out.startswith("✗"):
            refused += 1
            continue
        for seed in range(1000, 1100 if name in TRIALS else 1002):
            theirs, ours = (trial(f, np.random.default_rng(seed)) for f in (mutant, solution))
            assert np.allclose(theirs, ours, tolerance, 1e-9), f"This passed:\n{code}"
    assert refused >= 3
