"""The labs' checks pass the solutions, and give the right hint for the usual mistakes."""

import ast
import json
import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from test_notebooks import tool

import bgs_core as bgs
from bgs_core.course import Lab, curve_of, simulated_pixels
from bgs_core.course.handout import without_solutions

LABS = dict(enumerate(sorted((tool.ROOT / "notebooks" / "labs").glob("*.ipynb")), 1))

# (lab, function): [(part of the solution, what a student writes instead, part of the hint)]
MISTAKES = {
    (1, "distance"): [
        ("a.astype(float)", "a", "246 where 10 was expected: uint8 wrapped"),
        ("a.astype(float) - b", "(a - b).astype(int)", "uint8 wrapped"),
        ("np.abs", "", "sign"),
        ("float) - b", "int) - b.astype(int)", "fractions"),
        ("float) - b", "np.int8) - b.astype(np.int8)", "int8"),
        (".max(", ".mean(", "mean over the channels"),
        (".max(", ".sum(", "added the channels"),
        ("axis=-1", "", "one number came back where shape (2, 4)"),
        (").max(axis=-1)", ")[..., 0]", "one channel alone"),
        (").max(axis=-1)", ").max(axis=3)", "raised AxisError"),
        ("(a.astype(float) - b).max(axis=-1)", "((a.astype(float) - b).max(axis=-1))", "first"),
    ],
    (1, "count"): [
        ("fp, positive.sum() - tp,", "positive.sum() - tp, fp,", "The order is"),
        ('shadows == "background"', "False", "scored too"),
        ('shadows == "background"', "True", "never both"),
        ("(truth == 255)", "(truth > 127)", "label 170"),
        ("(truth == 0)", "np.isin(truth, [0, 85])", "label 85"),
        ("    positive =", '    shadows = "background"\n    positive =', "as foreground"),
    ],
    (1, "clip_f_measure"): [
        ("2 * tp / (2 * tp + fp + fn)", "tp / (tp + fp + fn)", "twice"),
        ("2 * tp / (2 * tp + fp + fn)", "(tp / (tp + fp) + tp / (tp + fn)) / 2", "harmonic"),
        ("2 * tp / (2 * tp + fp + fn)", "2 / ((tp + fp) / tp + (tp + fn) / tp)", "0 / 0"),
        (
            "np.sum(counts, axis=0)\n    return",
            "np.transpose(counts)\n    return [.5, .5] @ (1 / (2 * tp + fp + fn) * 2 * tp) #",
            "each frame",
        ),
    ],
    (1, "window_mask"): [
        ("np.median", "np.mean", "pull a mean"),
        ("np.median", "np.min", "darker"),
        (" > ", " >= ", "exceed"),
        ("np.median(window, axis=0)", "window[0]", "random inputs"),
        (
            "distance(window[len(window) // 2], background)",
            "(window[len(window) // 2] - background).max(-1)",
            "random inputs",
        ),
        (
            "distance(window[len(window) // 2], background)",
            "abs(window[len(window) // 2] - background).min(-1)",
            "random inputs",
        ),
        ("len(window) // 2", "-1", "middle frame"),
        ("len(window) // 2", "2", "odd length"),
        (", axis=0", "", "each channel"),
    ],
    (1, "ghost_frames"): [
        ("ceil", "floor", "counts too"),
        ("int(np.ceil(crossing))", "crossing", "whole"),
        (" * (1 - keep**stay)", "", "learnt completely"),
        ("(1 - keep**stay)", "keep**stay", "gap to the road"),
        ("1 - learning_rate", "learning_rate", "weight of the new frame"),
        ("max(", "(lambda n, _: n)(", "no ghost"),
    ],
    (1, "SelectiveAverage"): [
        (">= self.patience", "> self.patience", "becomes the background"),
        ("np.where(mask, self.run + 1, 0)", "self.run + mask", "ends the run"),
        ("self.run[expired] = 0", "", "new count"),
        ("[~mask]", "[:]", "car was learnt"),
        (
            "self.average[expired] = frame[expired]",
            "self.average[:] = frame if expired.any() else self.average",
            "random inputs",
        ),
        ("return mask", "return ~mask", "marks foreground"),
        ("+= self.learning_rate *", "+= 0 *", "drift"),
        ("+= self.learning_rate *", "+= (1 - self.learning_rate) *", "weight of the new"),
        ("[~mask]", "[~mask & ~mask.any()]", "each pixel decides"),
        ("[~mask]", "[abs(frame - self.average) <= 20]", "no channel"),
        ("return mask", "self.average = self.average.round(); return mask", "rounded"),
    ],
    (2, "false_alarm_rate"): [
        (".mean(axis=1)", ".sum(axis=1)", "not added"),
        (".mean(axis=1)", ".max(axis=1)", "one distance"),
        ("(noise**2).mean(axis=1)", "noise.mean(axis=1) ** 2", "square each channel"),
        ("(noise**2)", "(noise.clip(0) ** 2)", "downwards"),
        ("match_distance**2", "match_distance", "square of"),
        (" > ", " < ", "Count the rest"),
        ("1_000_000", "50", "draw more"),
    ],
    (2, "fit"): [
        (", where=clear[..., None]", "", "car got in"),
        (", where=clear)", ")", "stay out of the variance"),
        (
            "frames.mean(axis=0, where=clear[..., None])",
            "(frames * clear[..., None]).mean(0)",
            "number of clear",
        ),
        ("where=clear)", "where=clear) ** 0.5", "standard deviation"),
        (".mean(axis=-1)", ".sum(axis=-1)", "do not add"),
        ("frames - mean", "frames - mean.mean(-1, keepdims=True)", "own mean"),
        ("return mean, ", "return ", "two arrays"),
    ],
    (2, "blind_band"): [
        ("np.sqrt", "", "not in variances"),
        ("match_distance * ", "", "each side"),
        ("    mean =", "    share = 1 - share\n    mean =", "first level"),
        ("    mean =", "    share = 0.5\n    mean =", "equally common"),
        ("    sigma =", "    share = 0.5\n    sigma =", "needs the weights"),
    ],
    (2, "background_components"): [
        (" - weights[order]", "", "takes the total past"),
        ("-weights", "weights", "sorts upwards"),
        ("chosen[order] =", "chosen[:] =", "order of rank"),
        ("return chosen", "return chosen[order][order]", "applied twice"),
        (" / sigmas", "", "may be traffic"),
        ("/ sigmas", "/ sigmas**2", "its square"),
        ("<=", "<", "exceed"),
    ],
    (2, "fastest_rate"): [
        ("1 - background_weight **", "background_weight **", "what stays"),
        ("1 - background_weight ** (1 / frames)", "1 / frames", "depends on T"),
        (
            "1 - background_weight ** (1 / frames)",
            "(1 - background_weight) / frames",
            "equal steps",
        ),
        ("- background_weight **", "- (1 - background_weight) **", "road's weight"),
    ],
    (3, "density"): [
        (".astype(float)", "", "uint8 wrapped"),
        (".mean(axis=1)", ".sum(axis=1)", "not the sum"),
        (".mean(axis=1)", ".mean(axis=1) / (2 * np.pi * bandwidth**2) ** 0.5", "peak of 1"),
        ("2 * bandwidth**2", "bandwidth**2", "Look at the 2"),
        (".sum(axis=-1)", ".mean(axis=-1)", "multiplied"),
        (
            ".sum(axis=-1) / (2 * bandwidth**2)).mean(axis=1)",
            " / 200).mean(1).prod(1)",
            "never seen",
        ),
    ],
    (3, "frames_flagged"): [
        ("ceil", "floor", "still below"),
        ("np.ceil(threshold * history)", "threshold * history + 1", "equal to the threshold"),
    ],
    (3, "held_out_score"): [
        ("np.fill_diagonal(bells, 0)", "", "vouching"),
        ("np.fill_diagonal(bells, 0)", "bells[gaps == 0] = 0", "others that equal it"),
        (" / np.sqrt(2 * np.pi * bandwidth**2)", "", "area of 1"),
        ("len(samples) - 1", "len(samples)", "N − 1"),
        (".mean()", ".sum()", "not their sum"),
        (
            "np.log(bells.sum(axis=1) / (len(samples) - 1)).mean()",
            "np.log(bells.sum() / 6)",
            "each sample, then",
        ),
        (
            "samples[:, None].astype(float) - samples",
            "(samples[:, None] - samples) * 1.0",
            "wrapped",
        ),
        (".astype(float)", "", "uint8"),
    ],
    (3, "fair_score"): [
        ("[tuning_clip]", "[test_clip]", "clip that chose"),
        ("test_clip), test_clip)", "tuning_clip), tuning_clip)", "clip that chose"),
        (
            "    return",
            "    list(map(model.apply, tuning_clip))\n    return",
            "seen the tuning clip",
        ),
        ("for name in grid", "for name in ()", "defaults"),
        ("idxmax", "idxmin", "worst"),
    ],
    (3, "paired_gap"): [
        ("a - b", "b - a", "a − b"),
        ("ddof=1", "", "ddof"),
        (" / np.sqrt(len(gaps))", "", "steadier"),
        ("gaps.std(ddof=1)", "np.hypot(a.std(ddof=1), b.std(ddof=1))", "unrelated"),
        ("a - b", "abs(a - b)", "sign"),
    ],
    (4, "miss_rate"): [
        ("(1 - outside)", "(2 * threshold)", "outside the unit square"),
        ("(1 - outside)", "threshold", "darker"),
        ("(1 - outside) ** channels", "1 - outside**channels", "every channel"),
        (" ** channels", "", "three chances"),
    ],
    (4, "area_under_curve"): [
        ('"right"', '"left"', "tie"),
        ("np.sort(background)", "background", "sorted"),
        ("return ", "return 1 - ", "larger distance"),
        (
            'np.searchsorted(ordered, foreground, side="left")',
            "(foreground[:, None] > ordered).sum(1)",
            "memory",
        ),
        (
            'np.searchsorted(ordered, foreground, side="left")',
            "np.array([sum(int(x > y) for y in ordered) for x in foreground])",
            "loop over all pairs",
        ),
    ],
    (4, "f_measure"): [
        ("    tp, fn =", "    prior = 0.5\n    tp, fn =", "half the pixels"),
        ("(1 - prior) *", "", "1 − prior"),
        ("(1 - tnr)", "tnr", "1 − TNR"),
        ("2 * tp / (2 * tp + fp + fn)", "tp / (tp + fp)", "precision"),
    ],
    (4, "accuracy_after"): [
        ("np.sqrt(frames)", "frames", "variance by n"),
        ("input_noise=noise", "input_noise=model_noise", "as noisy as ever"),
        (", shadow_share=0.05", "", "shadows"),
        ("model_noise=model_noise, ", "", "not perfect"),
    ],
    (4, "my_rule"): [
        ("np.minimum(from_lit, from_shaded + 0.04)", "from_lit", "short of 0.91"),
        ("return ", "return -", "yours is smaller"),
        (
            "seen, model = seen / 255, model / 255",
            "return abs(seen - model).max(axis=1)",
            "uint8 wrapped",
        ),
        ("np.maximum(value, 0.3)", "(value - value)", "NaN"),
    ],
}


def code_of(notebook):
    return ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]


def verdict(number, name, capsys, old="", new=""):
    """What a lab says to its own solution for `name`, with `old` replaced by `new`."""
    names = {"np": np, "bgs": bgs, "lab": Lab(number)}
    for code in code_of(json.loads(LABS[number].read_bytes())):
        first = ast.parse(code).body[0]
        if getattr(first, "name", None) == name:
            assert old in code
            exec(code.replace(old, new), names)
            return capsys.readouterr().out
        if hasattr(first, "name"):
            exec(ast.unparse(first), names)
    raise LookupError(name)


@pytest.mark.parametrize(("number", "name"), MISTAKES)
def test_the_solution_passes(number, name, capsys):
    assert verdict(number, name, capsys).startswith("✓")


@pytest.mark.parametrize(
    ("number", "name", "old", "new", "hint"),
    [(*exercise, *mistake) for exercise, mistakes in MISTAKES.items() for mistake in mistakes],
)
def test_a_mistake_gets_its_hint(number, name, old, new, hint, capsys):
    said = verdict(number, name, capsys, old, new)
    assert said.startswith("✗")
    assert hint in said


@pytest.mark.parametrize(
    ("number", "name", "old", "new"),
    [
        (1, "distance", "np.abs(a.astype(float) - b)", "(np.maximum(a, b) - np.minimum(a, b))"),
        (
            1,
            "count",
            "return tp, fp, positive.sum() - tp, negative.sum() - fp",
            "return [int(tp), fp, positive.sum() - tp, negative.sum() - fp]",
        ),
        (2, "false_alarm_rate", "1_000_000", "300_000"),
        (
            2,
            "fastest_rate",
            "1 - background_weight ** (1 / frames)",
            "-np.log(background_weight) / frames",
        ),
        (4, "my_rule", "0.04", "0.02"),
        (
            4,
            "area_under_curve",
            "    ordered =",
            "    b, m = np.unique(background, return_counts=True)\n"
            "    f, n = np.unique(foreground, return_counts=True)\n"
            "    return n @ (np.sign(f[:, None] - b) + 1) @ m / (2 * m.sum() * n.sum())\n"
            "    ordered =",
        ),
    ],
)
def test_another_right_answer_passes(number, name, old, new, capsys):
    assert verdict(number, name, capsys, old, new).startswith("✓")


def table(**grid):
    """A sweep whose F peaks at the third value of the last parameter."""
    rows = pd.MultiIndex.from_product(grid.values(), names=list(grid)).to_frame(index=False)
    first, last = (rows[name].rank(method="dense") for name in grid)
    return rows.assign(clip="road", f_measure=0.8 + first / 100 - (last - 3).abs() / 10)


RATES = table(learning_rate=[0.001, 0.01, 0.1], threshold=[10, 20, 30, 40, 50, 60, 70])
MIXTURES = table(components=[1, 2, 3, 4], background_weight=[0.2, 0.4, 0.6, 0.8])
BEST = {"learning_rate": 0.1, "threshold": 30}


@pytest.mark.parametrize(
    ("number", "results", "best", "said"),
    [
        (1, RATES, BEST, "✓"),
        (1, RATES, ..., "still a blank"),
        (1, [0.8], BEST, "the table that"),
        (1, RATES, 0.83, "dictionary"),
        (1, RATES, BEST | {"threshold": 40}, "another row reaches 0.830"),
        (1, RATES, BEST | {"threshold": 33}, "no row"),
        (1, RATES.query("threshold > 20"), BEST, "edge of your grid"),
        (1, RATES.query("threshold < 40"), BEST, "at least 5 values"),
        (1, RATES.assign(learning_rate=RATES.learning_rate + 0.1), BEST, "close together"),
        (2, MIXTURES, MIXTURES.groupby("components").f_measure.max(), "✓"),
        (2, MIXTURES, MIXTURES.groupby("components").f_measure.mean(), "mean over the settings"),
        (2, MIXTURES, 0.84, "an entry for each K"),
        (2, MIXTURES.assign(components=MIXTURES.components + 1), {}, "baseline"),
    ],
)
def test_sweeps_are_checked(number, results, best, said, capsys):
    Lab(number).check(6, results, best)
    assert said in capsys.readouterr().out


def test_an_answer_that_breaks_again_no_longer_counts(capsys):
    lab = Lab(1)
    lab.check(6, RATES, BEST)
    assert lab.solved(6)
    lab.check(6, RATES, None)
    assert not lab.solved(1, 6)
    assert "waits for exercises 1 and 6" in capsys.readouterr().out


def printed(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    return "".join(output.get("text", "") for output in outputs)


@pytest.mark.parametrize("number", LABS)
def test_the_committed_lab_passes_every_check(number):
    assert re.search(r"^(\d) of \1 exercises pass", printed(nbformat.read(LABS[number], 4)), re.M)


@pytest.mark.parametrize("number", LABS)
def test_the_students_copy_runs_to_the_end_and_passes_nothing(number):
    copy = without_solutions(json.loads(LABS[number].read_bytes()))
    assert "lecturer" not in json.dumps(copy)
    notebook = tool.executed(nbformat.reads(json.dumps(copy), 4))
    assert not list(tool.faults(notebook))
    said = printed(notebook)
    exercises = int(re.search(r"^0 of (\d) exercises pass", said, re.M)[1])
    assert said.count("✗") == said.count("`...`") == exercises


def test_simulated_pixels_give_the_exact_bound():
    model, *classes = simulated_pixels(100_000)
    curve = curve_of(*(np.abs(seen.astype(int) - model).max(axis=1) / 255 for seen in classes))
    assert curve.auc == pytest.approx(0.9797, abs=0.002)
    assert curve.unbiased().balanced_accuracy == pytest.approx(0.8831, abs=0.005)
