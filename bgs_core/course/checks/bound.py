"""Lab 4: the noise bound."""

import itertools
import sys
import tracemalloc
from typing import Any

import numpy as np

from ...bound import noise_bound
from ..hints import Answer, Hint, expect, numbers_from
from ..pixels import curve_of, simulated_pixels

SORT = "Sort one class, and count with `np.searchsorted`."
TARGET = 0.91  # between the paper's best rule and the optimal one


def miss_rate(answer: Answer) -> None:
    slips = {
        "the car may be darker than the road, or lighter.": {0.1, 0.095},
        "near black and near white, part of the band lies outside the unit square.": 0.2,
        "that is the chance of finding the car.": 0.81,
    }
    expect("For threshold 0.1 in grey", answer, [0.1, 1], 0.19, slips)
    slips = {
        "a car is missed only if it hides in every channel at once.": {0.57, 0.468559},
        "three channels give three chances to notice the car.": 0.19,
    }
    expect("For threshold 0.1 in colour", answer, [0.1, 3], 0.006859, slips)
    expect("For threshold 0.5 in two channels", answer, [0.5, 2], 0.5625)


def area_under_curve(answer: Answer) -> None:
    def trial(background: Any, foreground: Any, right: float, slips: dict[str, Any]) -> None:
        case = f"For background {background} and foreground {foreground}"
        expect(case, answer, [np.array(background), np.array(foreground)], right, slips)

    slips = {
        "foreground should have the larger distance.": 1 / 6,
        "divide by the number of pairs.": {5, 2.5, 5 / 3},
    }
    trial([1, 2, 5], [3, 7], 5 / 6, slips)
    trial([5, 1, 2], [3, 7], 5 / 6, {"`searchsorted` needs its first array sorted.": 1})
    trial([1, 3], [3, 4], 0.875, {"a tie counts as half a win.": {0.75, 1}})

    distances, lines, tracer = np.arange(6000) % 256, itertools.count(), sys.gettrace()

    def count_lines(*_: Any) -> Any:
        if next(lines) > 200 * distances.size:
            raise Hint(f"the result is right, but a loop over all pairs would take hours. {SORT}")
        return count_lines

    tracemalloc.start()
    sys.settrace(count_lines)
    try:
        answer(distances, distances)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        sys.settrace(tracer)
        tracemalloc.stop()
    if peak > distances.size**2 / 2:
        raise Hint(f"the result is right, but a table of all pairs would not fit in memory. {SORT}")


def f_measure(answer: Answer) -> None:
    # Of 1,000 pixels, 100 move: 80 are found, 20 missed, and 90 of the 900 others flagged.
    slips: dict[str, Any] = {
        "that holds if half the pixels move. Weigh each rate by the size of its class.": 0.8421,
        "false alarms come from the background, whose share is 1 − prior.": 0.5714,
        "that is the precision. F needs the recall as well.": 0.4706,
        "false alarms are the background that is not left alone: 1 − TNR.": 0.1616,
        "F is the harmonic mean of precision and recall, not of TNR and TPR.": 0.8471,
    }
    expect("For TNR 0.9, TPR 0.8 and prior 0.1", answer, [0.9, 0.8, 0.1], 160 / 270, slips)
    slips = {"a rule that flags nothing has F = 0. Write F in the four shares.": (0.4, 1, np.nan)}
    rates = np.array([0.0, 1, 1]), np.array([1.0, 1, 0])
    case = "For arrays TNR (0, 1, 1) and TPR (1, 1, 0), with prior 0.25"
    expect(case, answer, [*rates, 0.25], (0.4, 1, 0), slips)


def accuracy_after(answer: Answer) -> None:
    def accuracy(seen: float, kept: float, shadows: float = 0.05) -> float:
        curve = noise_bound("V3", input_noise=seen, model_noise=kept, shadow_share=shadows)
        return curve.unbiased().balanced_accuracy

    slips = {
        "averaging n frames divides the variance by n, not the standard deviation.": accuracy(
            0.1, 0.025
        ),
        "averaging cleans the model. The frame to be classified is as noisy as ever.": accuracy(
            0.05, 0.05
        ),
        "the model is not perfect: give `model_noise`.": accuracy(0.1, 0),
        "the model's noise should fall as frames are added.": accuracy(0.1, 0.1),
        "the shadows are missing.": accuracy(0.1, 0.05, 0),
    }
    expect("For 4 frames with noise 0.1", answer, [4, 0.1], accuracy(0.1, 0.05), slips, 2e-4)
    expect("For 9 frames with noise 0.06", answer, [9, 0.06], accuracy(0.06, 0.02), None, 1e-6)
    expect("For 1 frame with noise 0.13", answer, [1, 0.13], accuracy(0.13, 0.13), None, 1e-6)


def own_rule(answer: Answer) -> None:
    model, *classes = simulated_pixels(100_000, seed=2015)
    distances = [numbers_from(answer(seen, model.copy()), (len(model),)) for seen in classes]
    if np.isnan(distances).any():
        raise Hint("some distances are NaN. Did you divide by the value of a black pixel?")
    curve = curve_of(*distances)
    reached = curve.unbiased().balanced_accuracy
    if not np.allclose(distances[1], answer(classes[1].astype(int), model.astype(int)), 1e-3, 1e-3):
        advice = (
            "Its distances change when the pixels are not uint8, so uint8 wrapped. Convert first."
        )
    elif curve.auc < 0.4:
        advice = "A distance should be larger for foreground, and yours is smaller."
    else:
        advice = (
            "Ask two questions of each pixel: how far is it from the model, and how far from what "
            "the model would look like in shadow? Shadows are rare, so trust the second less."
        )
    if reached < TARGET:
        raise Hint(f"on fresh pixels your rule reaches {reached:.3f}, short of {TARGET}. {advice}")


EXERCISES = miss_rate, area_under_curve, f_measure, accuracy_after, own_rule
