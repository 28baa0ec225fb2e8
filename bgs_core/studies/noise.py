"""Piérard and Van Droogenbroeck's figures and claims, and what goes beyond them. Lessons 10, 11."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from .._base import PathLike
from ..bound import PRIOR, RULES, Roc, noise_bound, spoil
from ..display import bound_plots, plots
from ..scenes import highway_scene
from . import noise_scenes
from .claims import Finding, as_table, claim, over, under, verdicts
from .highway import labelled_clips

SMALL = 0.02  # in balanced accuracy: our reading of "very close" and "not very different"
TYPICAL = 0.06, 0.0, 0.05  # input noise, model noise and shadow share; the drop is always 0.3
CASES = [
    *[(0.04, 0.0, 0.0), (0.08, 0.0, 0.0), TYPICAL],
    *[(0.04, 0.04, 0.0), (0.08, 0.08, 0.0), (0.06, 0.06, 0.05)],
]
CASE_COLUMNS = ["input_noise", "model_noise", "shadow_share"]
MODEL_NOISES = [0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5]
CORNER = 0.7, 0.4

Case = tuple[float, float, float]


def figure_1() -> plots.Figure:
    """The size of the simulated imperfections, on a frame of a synthetic scene."""
    frame = highway_scene("peak", noise=0)[200]
    return plots.images(
        {
            "original": frame,
            "noise with σ = 0.06": spoil(frame, noise=0.06),
            "value lowered by 0.3": spoil(frame, shadow_drop=0.3),
        }
    )


def figure_2(rules: Iterable[str] = RULES, cases: Iterable[Case] = CASES) -> plots.Figure:
    """The ROC curves of the paper's six cases."""
    panels, rules = {}, list(rules)
    for case in cases:
        noise, model_noise, share = case
        shadows = f"{share:.0%} shadow" if share else "no shadow"
        title = f"σ = {noise}, {shadows}\n{'noisy' if model_noise else 'perfect'} model"
        panels[title] = {rule: _curve(rule, case) for rule in rules}
    return bound_plots.roc_panels(panels, corner=CORNER)


def bound_table(rules: Iterable[str] = RULES, cases: Iterable[Case] = CASES) -> pd.DataFrame:
    """A row for each case and rule: the AUC, and every metric of the unbiased classifier."""
    rules = list(rules)
    return pd.DataFrame(
        dict(zip(CASE_COLUMNS, case, strict=True))
        | {"rule": rule, "auc": _curve(rule, case).auc}
        | _curve(rule, case).unbiased().as_dict()
        for case in cases
        for rule in rules
    )


def model_noise_table() -> pd.DataFrame:
    """`bound_table` for the typical camera and shadows, as the model grows noisy. Figure 4."""
    return bound_table(RULES, [(TYPICAL[0], noise, TYPICAL[2]) for noise in MODEL_NOISES])


def claims() -> pd.DataFrame:
    """Each claim of the paper, with a criterion, our figure and the verdict."""
    return verdicts(as_table(_claims()), least_doubt=0)


def _claims() -> Iterator[list[Finding]]:
    """Each rule is taken where it is unbiased. The typical case has noise and shadows."""
    accuracy = bound_table().pivot_table("balanced_accuracy", CASE_COLUMNS, "rule")
    best = accuracy.loc[TYPICAL].max()
    optimal = _curve("optimal", TYPICAL).unbiased().balanced_accuracy
    words = "A perfect background image does not give a perfect segmentation"
    reached = {"best of the four": best, "optimal rule": optimal}
    yield claim("Abstract", words, under(1 - SMALL, "typical balanced accuracy", reached))

    colour, rates = accuracy.drop(columns="V1"), np.linspace(0.01, 0.99, 99)
    tnr = np.array([[_curve(rule, case).at(rates).tnr for case in CASES] for rule in RULES])
    dips = under(1e-9, "deepest dip below V1's curve", max(0, (tnr[0] - tnr[1:]).max()))
    gains = over(0, "least gain in balanced accuracy", (colour.min(axis=1) - accuracy.V1).min())
    yield claim("4", "Colour always improves on one channel", gains, dips)

    spread = colour.max(axis=1) - colour.min(axis=1)
    perfect = accuracy.groupby(["input_noise", "shadow_share"]).transform("max")
    loss = (perfect - accuracy).max(axis=1)
    for words, what, gaps in (
        ("V2, V3 and V4 are very close", "widest gap", spread),
        ("A noisy model is not very different from a perfect one", "greatest loss", loss),
    ):
        for share, gap in gaps.groupby("shadow_share").max().items():
            case = "with shadows" if share else "no shadows"
            yield claim("4", f"{words} ({case})", under(SMALL, f"{what} in balanced accuracy", gap))

    points = model_noise_table()
    formula = 1 - 2 * (1 - PRIOR) * (1 - points.balanced_accuracy)
    misfit = points[["f_measure", "precision", "recall"]].sub(formula, axis=0).abs().max(axis=None)
    words = "When unbiased, the balanced accuracy fixes the other metrics"
    yield claim("4", words, under(1e-9, "misfit of F, precision and recall to the formula", misfit))

    by_noise = points.pivot_table("balanced_accuracy", "model_noise", "rule")
    onsets = (by_noise.iloc[0] - by_noise).apply(lambda lost: np.interp(SMALL, lost, lost.index))
    words = "The model's noise must reach 0.1 before it does significant harm"
    yield claim("4", words, over(0.1, f"noise at which {SMALL} is lost", onsets))
    words = "The four curves bound every per-pixel rule on colours"
    yield claim("3", words, under(SMALL, "typical gain of the optimal rule", optimal - best))


def results(footage: PathLike | None = None) -> dict[str, Any]:
    """The paper's figures and claims, the optimal rule and the scenes' bounds, by their file names.

    The scenes are the synthetic ones, unless `footage` names a folder of labelled clips.
    """
    kind = "synthetic" if footage is None else "real"
    clips = noise_scenes.small_scenes() if footage is None else labelled_clips(footage)
    scenes, methods = noise_scenes.scene_table(clips), noise_scenes.method_table(clips)
    points, every_rule = model_noise_table(), [*RULES, "optimal"]
    by_noise = points.pivot_table("balanced_accuracy", "model_noise", "rule")
    return {
        "noise_bound.csv": bound_table(every_rule).round(6),
        "noise_model_noise.csv": points.round(6),
        "noise_claims.csv": claims(),
        f"noise_{kind}_claims.csv": noise_scenes.claims(scenes),
        f"noise_{kind}_scenes.csv": scenes.round(6),
        f"noise_{kind}_methods.csv": methods.round(6),
        "noise_figure_1.png": figure_1(),
        "noise_figure_2.png": figure_2(),
        "noise_figure_3.png": bound_plots.metric_lines(points),
        "noise_figure_4.png": bound_plots.against_noise(by_noise),
        "noise_optimal.png": figure_2(every_rule),
        f"noise_{kind}_methods.png": bound_plots.methods_against_bound(methods),
    }


@functools.lru_cache(maxsize=128)  # figures, tables and claims ask for the same few curves
def _curve(rule: str, case: Case) -> Roc:
    noise, model_noise, share = case
    return noise_bound(rule, input_noise=noise, model_noise=model_noise, shadow_share=share)
