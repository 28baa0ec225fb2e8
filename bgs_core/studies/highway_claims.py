"""The claims of the highway study, sections 3.1 to 4, as figures with limits. Lesson 09.

The study gives no numbers, so each of its words has one meaning here, given below. F is the
F-measure at the best setting for the clip, unless it says otherwise. Two things were changed after
we had seen results: the weight for the mixture's flicker, so both tests are shown, and the
mixture's grid, which was widened until its best rate lay inside it.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..evaluation import compare
from ..methods import Cleaned, remade
from . import probes
from .claims import Finding, as_table, claim, over, under
from .highway import AVERAGE, DENSITY, DIFFERENCE, LEVELS, MIXTURE, SIGMA_DELTA, Comparison

BETTER = 0.02  # a lead in F that counts
SIMILAR = 0.05  # a gap in F that does not
SHARP = 0.1
WELL = 0.8  # a good F, precision or recall
RARE = 0.1  # a share of pixels that is next to none
CHEAP = 0.5  # of another method's cost

BASIC, SOPHISTICATED = [DIFFERENCE, AVERAGE, SIGMA_DELTA], [MIXTURE, DENSITY]
HARD = ["peak", "low_contrast"]

Claims = Iterator[list[Finding]]


def measure(study: Comparison, groups: Iterable[Callable[[Comparison], Claims]]) -> pd.DataFrame:
    """The findings of some of the groups below, with the group's name in `group`."""
    return pd.concat(as_table(group(study)).assign(group=group.__name__) for group in groups)


def rankings(study: Comparison) -> Claims:
    """Claims about accuracy that any labelled clips can test."""
    f = study.f_measures()
    gap = (f.drop(DIFFERENCE).min() - f.loc[DIFFERENCE]).median()
    words = "Frame differencing is generally outperformed"
    yield claim("3.1", words, over(BETTER, "median lead of the worst other", gap))
    yield claim(
        "3.1", "Frame differencing segments only roughly", under(WELL, "F", f.T[DIFFERENCE])
    )
    lead = f.loc[AVERAGE] - f.loc[DIFFERENCE]
    yield claim("3.2", "Temporal averaging beats frame differencing", over(BETTER, "lead", lead))
    lesser = np.minimum(
        *(study.f_measures(x).T[MIXTURE] for x in ("precision_best", "recall_best"))
    )
    words = "The mixture reaches a high precision and recall"
    yield claim("3.4", words, over(WELL, "the lesser of the two", lesser))
    # With one clip, the setting for all is that clip's own.
    loss = (f - study.f_measures("f_for_all")).max(axis=1) * (1 if f.shape[1] > 1 else np.nan)
    words, most = "The mixture must be tuned to the footage", "most F lost to one setting for all"
    yield claim("3.4", words, over(BETTER, most, loss[MIXTURE]))
    yield claim("3.5", "Kernel density performs well", over(WELL, "F", f.loc[DENSITY]))
    words = "Kernel density is easier to carry between scenes than the mixture"
    yield claim(
        "3.5", words, under(0, f"{most}, less the mixture's,", loss[DENSITY] - loss[MIXTURE])
    )
    lead = f.loc[SOPHISTICATED].min() - f.loc[BASIC].max()
    words = "Kernel density and the mixture perform best"
    yield claim("4", words, over(0, "lead of both on the other three", lead))


def scenes(study: Comparison) -> Claims:
    """Claims about the overhead, peak and low-contrast scenes in particular."""
    f = study.f_measures()
    easy, hard = f.overhead, f[HARD]
    for section, name in ("3.1", DIFFERENCE), ("3.2", AVERAGE):
        yield claim(section, f"{name} does well in overhead", over(WELL, "F", easy[name]))
    words = "Frame differencing falls off sharply in the two harder scenes"
    yield claim("3.1", words, over(SHARP, "fall in F", easy[DIFFERENCE] - hard.loc[DIFFERENCE]))
    lead = f.loc[AVERAGE] - f.loc[DIFFERENCE]
    words = "Averaging gains most on differencing in the harder scenes"
    yield claim("3.2", words, over(0, "lead, less that in overhead,", lead[HARD] - lead.overhead))
    words = "The mixture and kernel density both beat averaging in the harder scenes"
    yield claim("3.2", words, over(BETTER, "lead", hard.loc[SOPHISTICATED].min() - hard.T[AVERAGE]))
    words, gap = "In overhead, the mixture performs like the others", easy - easy[MIXTURE]
    yield claim(
        "3.4", words, under(SIMILAR, "gap to their median", abs(gap.drop(MIXTURE).median()))
    )
    words, lead = (
        "The mixture does better in the harder scenes",
        hard.T[MIXTURE] - hard.loc[BASIC].max(),
    )
    yield claim("3.4", words, over(BETTER, "lead on the basic three", lead))
    words = "Averaging and Σ−Δ suffice where vehicles are large and nothing repeats"
    yield claim("4", words, under(SIMILAR, "gap to the best", easy.max() - easy[BASIC[1:]].min()))


def places(study: Comparison) -> Claims:
    """Parts of the peak scene, at each method's one setting for all. V is Σ−Δ's threshold."""
    peak: Any = next(clip for clip in study.clips if clip.name == "peak")
    one, many = probes.local_thresholds(study.models[AVERAGE], peak, LEVELS)
    words = "One threshold for the whole image is not optimal"
    yield claim("3.2", words, over(BETTER, "F gained by one for each of 16 blocks", many - one))
    found = probes.around(
        study.models[SIGMA_DELTA], peak, ["tree", "verge", "far_lane", "near_lane"]
    )
    (tree, tree_v), (_, quiet_v), (far, far_v), (near, near_v) = found
    yield claim(
        "3.3",
        "Σ−Δ raises V on a waving tree, which so stays background",
        over(0, "V, less the verge's,", tree_v - quiet_v),
        under(RARE, "share flagged", tree.false_positive_rate),
    )
    yield claim(
        "3.3",
        "Heavy traffic raises V, so Σ−Δ misses vehicles in the far lanes",
        over(0, "V, less the near lane's,", far_v - near_v),
        over(SHARP, "fall in recall", near.recall - far.recall),
    )
    yield claim("3.3", "Σ−Δ segments the near lanes correctly", over(WELL, "recall", near.recall))


def mechanisms(study: Comparison) -> Claims:
    """Claims about why a method wins or fails, tested on a strip of plain road."""
    difference, average, sigma_delta, mixture, density = study.models.values()
    flicker, trail = "share of a flicker flagged", "share of its last place flagged"
    words, found = (
        "Frame differencing loses an object that stops",
        probes.car_found(difference, 0)[0],
    )
    yield claim("3.1", words, under(RARE, "share found a frame later", found))
    words, inside = (
        "Frame differencing misses the inside of a plain object",
        probes.car_found(difference, 2)[0],
    )
    yield claim("3.1", words, under(RARE, "share found behind its edge", (inside - 0.2) / 0.8))
    words = "Frame differencing sees a fast object twice"
    yield claim("3.1", words, over(1 - RARE, trail, probes.car_found(difference, 20)[1]))
    words = "Frame differencing flags a repeating background"
    yield claim("3.1", words, over(RARE, flicker, probes.flicker_flagged(difference)))
    yield claim(
        "3.2",
        "Averaging copes with plain objects, and with fast ones or low frame rates",
        over(1 - RARE, "share found", probes.car_found(average, 2)[0]),
        under(RARE, trail, probes.car_found(average, 20)[1]),
    )
    words = "Averaging flags a repeating background constantly"
    yield claim("3.2", words, over(1 - RARE, flicker, probes.flicker_flagged(average)))
    lasting, passing = (
        probes.drift(sigma_delta, level, frames) - probes.drift(average, level, frames)
        for level, frames in ((probes.ROAD + 30, 30), (probes.CAR, 5))
    )
    yield claim(
        "3.3",
        "Σ−Δ learns a true change quickly, yet a passing object does not corrupt it",
        over(0, "levels moved beyond the average's, in 30 frames of +30,", lasting),
        under(0.5, "in 5 frames of +100,", passing),
    )
    ours, theirs = (probes.frames_to_absorb(model, probes.CAR) for model in (sigma_delta, mixture))
    words = "Σ−Δ soon learns an object that stays"
    yield claim(
        "3.3", words, under(1, "its time, as a share of the mixture's,", ours / max(theirs, 1))
    )
    for weight, change in ("a high", {"background_weight": 0.75}), ("its tuned", {}):
        words = f"The mixture describes a repeating background, at {weight} background_weight"
        yield claim(
            "3.4", words, under(RARE, flicker, probes.flicker_flagged(remade(mixture, **change)))
        )
    ghost, *others = (probes.ghost_frames(model, 100) for model in (mixture, average, sigma_delta))
    words = "The mixture keeps the road under a standing object, as single estimates cannot"
    yield claim("3.4", words, over(0, "frames by which its ghost is shorter", min(others) - ghost))
    words = "Kernel density describes a repeating background"
    yield claim("3.5", words, under(RARE, flicker, probes.flicker_flagged(density)))
    words, wait = (
        "Kernel density adapts quickly to a change of light",
        probes.frames_to_absorb(density, probes.ROAD + 60),
    )
    yield claim("3.5", words, under(25.5, "frames to learn +60 levels", wait))


def costs(study: Comparison) -> Claims:
    """Claims about time and memory. They test our implementations, on this machine."""
    table = study.costs.set_index("method")[["ms_per_frame", "bytes_per_pixel"]]
    table.columns = ["time", "memory"]
    least = table.loc[DIFFERENCE] / table.drop(DIFFERENCE).min()
    for cost, words in ("time", "is the fastest"), ("memory", "needs the least memory"):
        yield claim(
            "3.1", f"Frame differencing {words}", under(1, "share of the next's", least[cost])
        )
    for section, name in ("3.2", AVERAGE), ("3.3", SIGMA_DELTA):
        share = table.loc[name] / table.loc[SOPHISTICATED].min()
        yield claim(
            section, f"{name} is cheap", under(CHEAP, "share of the elaborate two's", share)
        )
    ratio = table.time[MIXTURE] / table.time.drop(MIXTURE).max()
    yield claim("3.4", "The mixture is the slowest", over(1, "ratio to the slowest other", ratio))
    words, ratio = (
        "The mixture is costly in time and memory",
        table.loc[MIXTURE] / table.loc[BASIC].max(),
    )
    yield claim("3.4", words, over(1 / CHEAP, "ratio to the basic three", ratio))


def afterthoughts(study: Comparison) -> Claims:
    """Two claims that need further runs, at one setting for all."""
    models = {name: Cleaned(study.models[name], ["median:5"]) for name in BASIC[1:]}
    models[DENSITY] = remade(study.models[DENSITY], history=200)
    table = compare(models, study.clips, shadows=study.settings.shadows.unique(), timed=False)
    table = table.merge(study.settings[["method", "clip", "shadows"]])
    new = table.pivot_table("f_measure", "method", "clip", sort=False)
    old = study.f_measures("f_for_all")
    is_long = pd.Series({clip.name: len(clip) > 101 for clip in study.clips})  # or 200 is as 100
    gain = (new - old).loc[DENSITY, is_long.index].where(is_long)
    yield claim("3.5", "A history of 100 frames is enough", under(BETTER, "F gained by 200", gain))
    behind = old.loc[SOPHISTICATED].max() - new.loc[BASIC[1:]].max()
    words = (
        "A simple method with post-processing may match the complex ones (left open by the study)"
    )
    yield claim("4", words, under(BETTER, "their lead on it, with a 5 × 5 median,", behind))


# What each seed of the scenes is asked; `costs` is asked once. And what real clips can be asked.
OF_SCENES = rankings, scenes, places, mechanisms, afterthoughts
OF_ANY_CLIPS = rankings, afterthoughts, costs
