"""Lab 2: Gaussians and mixtures."""

from typing import Any

import numpy as np
from scipy.special import chdtrc

from ...methods import MixtureOfGaussians
from ..hints import Answer, Hint, expect, numbers_from, one_pixel, sweep_table, times_flagged


def false_alarm_rate(answer: Answer) -> None:
    # The right values are tails of the chi-squared distribution.
    rng = np.random.default_rng(0)
    slips: dict[str, Any] = {
        "noise strays downwards as well as upwards.": 0.0062,
        "compare a squared distance with the square of `match_distance`.": 0.114,
        "that is the share that matches. Count the rest.": 0.988,
        "return a share between 0 and 1, not a percentage.": 1.24,
        "if the rule is as above, draw more pixels: a rare event needs many.": ...,
    }
    expect("For 2.5 sigmas in grey", answer, [2.5, 1, rng], 0.01242, slips, tolerance=0.08)
    slips = {
        "squared distances are averaged over the channels, not added.": 0.522,
        "the rule has one distance for the pixel, not one for each channel.": {0.350, 0.1336},
        "square each channel first, and average afterwards.": {0.0094, 0.0325},
    }
    expect("For 1.5 sigmas in colour", answer, [1.5, 3, rng], 0.0803, slips, tolerance=0.08)
    for distance, channels in zip(rng.uniform(0.3, 1.2, 3).round(2), (1, 2, 3), strict=True):
        case, right = (
            f"For {distance} sigmas in {channels} channels",
            chdtrc(channels, channels * distance**2),
        )
        expect(case, answer, [distance, channels, rng], right, tolerance=0.015)


def fit(answer: Answer) -> None:
    def part(index: int, frames: Any, clear: Any) -> Any:
        result = answer(frames, clear)
        if result is not None and not (isinstance(result, tuple | list) and len(result) == 2):
            raise Hint("return two arrays: the mean, then the variance.")
        return result and result[index]

    frames, clear = np.full((5, 2, 4, 3), 100, np.uint8), np.ones((5, 2, 4), bool)
    expect("As the mean of five flat frames", part, [0, frames, clear], np.full((2, 4, 3), 100))
    expect("As the variance of five flat frames", part, [1, frames, clear], np.zeros((2, 4)))

    frames, clear = one_pixel(90, 110, 250), np.reshape([True, True, False], (3, 1, 1))
    case = "of a pixel that shows 90, 110 and then a car at 250"
    slips: dict[str, Any] = {
        "the car got in. Use only the frames in which the pixel is clear.": 150,
        "divide by the number of clear frames, not of all frames.": 200 / 3,
        "`clear` is True for the frames to keep.": 250,
    }
    expect(f"As the mean {case}", part, [0, frames, clear], np.full((1, 1, 3), 100), slips)
    slips = {
        "that is the standard deviation. Return its square.": 10,
        "average over the channels; do not add them.": 300,
        "divide by the number of clear frames: n, not n − 1 or all frames.": {200, 200 / 3, 120},
        "the car has to stay out of the variance too.": {22700 / 3, 11350, 15200 / 3},
        "setting the car's frame to 0 does not remove its distance from the mean.": {3400, 5100},
    }
    expect(f"As the variance {case}", part, [1, frames, clear], [[100]], slips)
    arguments = 1, one_pixel((200, 50, 50), (200, 50, 50)), np.ones((2, 1, 1), bool)
    slips = {"measure each channel from its own mean.": 5000}
    expect("As the variance of a steady red pixel", part, arguments, [[0]], slips)
    pair = np.concatenate([frames, one_pixel(10, 20, 30)], axis=2)
    arguments = 0, pair, np.concatenate([clear, np.ones_like(clear)], axis=2)
    case = "As the means of that pixel and a neighbour that is always clear"
    expect(case, part, arguments, [[[100] * 3, [20] * 3]])


def blind_band(answer: Answer) -> None:
    slips: dict[str, Any] = {
        "the band is measured in standard deviations, not in variances.": (-1700, 1900),
        "the variance is taken about the mean, so each level is half the gap away.": (-20, 220),
        "the band reaches `match_distance` sigmas to each side.": (70, 130),
    }
    expect(
        "For 70 and 130, half the time each, at 2 sigmas",
        answer,
        [70, 130, 0.5, 2],
        (40, 160),
        slips,
    )
    slips = {
        "`share` belongs to the first level.": (90, 170),
        "the two levels are not equally common. Weigh both mean and variance.": {
            (50, 150),
            (60, 140),
        },
        "the variance needs the weights too.": {(20, 120), (11.69, 128.31)},
    }
    case = "For 50 in 80% of the frames and 150 in the rest, at 1 sigma"
    expect(case, answer, [50, 150, 0.8, 1], (30, 110), slips)


def background_components(answer: Answer) -> None:
    def trial(weights: Any, sigmas: Any, limit: float, right: Any, slips: dict[str, Any]) -> None:
        case = f"For weights {weights}, sigmas {sigmas} and T = {limit}"
        expect(
            case,
            answer,
            [np.array(weights), np.array(sigmas, float), limit],
            np.bool_(right),
            slips,
        )

    slips: dict[str, Any] = {
        "the component that takes the total past T belongs to the background too.": (1, 0, 0),
        "the highest rank comes first, and `argsort` sorts upwards.": {(1, 1, 1), (0, 1, 1)},
    }
    trial([0.5, 0.3, 0.2], [5, 5, 5], 0.7, (1, 1, 0), slips)
    slips = {
        "that is in order of rank. Give the answer in the order of the arguments.": (1, 0, 0),
        "the sort was applied twice, not undone. Try `result[order] = ...`.": (0, 0, 1),
    }
    trial([0.1, 0.6, 0.3], [5, 5, 5], 0.5, (0, 1, 0), slips)
    slips = {"rank by weight over sigma: a heavy but wide component may be traffic.": (1, 1, 0)}
    trial([0.4, 0.35, 0.25], [40, 5, 5], 0.5, (0, 1, 1), slips)
    trial([0.75, 0.25], [10, 5], 0.5, (1, 0), {"divide by sigma, not by its square.": (1, 1)})
    slips = {"the total has to exceed T, not just reach it.": (1, 0, 0)}
    trial([0.5, 0.375, 0.125], [5, 5, 5], 0.5, (1, 1, 0), slips)


def fastest_rate(answer: Answer) -> None:
    for wanted, limit in (150, 0.7), (40, 0.9), (400, 0.6), (12, 0.8):
        rate = float(numbers_from(answer(wanted, limit), ()))
        case = f"For {wanted} frames and T = {limit}, your rate is {rate:.3g}"
        if not 0 < rate < 0.5:
            raise Hint(f"{case}. The rate is α, a small positive number; 1 − α is what stays.")
        model = MixtureOfGaussians(
            learning_rate=rate, background_weight=limit, initial_variance=100, min_variance=100
        )
        kept = times_flagged(model, one_pixel(50, *[200] * (3 * wanted)))
        if not -0.99 < np.log(limit) / np.log1p(-rate) - wanted < 0.5:  # in frames, before rounding
            slips = {
                " The answer depends on T as well.": 1,
                " Weight is lost by equal shares, not by equal steps.": 1 - limit,
                " It is the road's weight that has to fall to T, not the car's to rise to it.": (
                    -np.log(1 - limit)
                ),
            }
            cause = next((why for why, x in slips.items() if abs(rate * wanted / x - 1) < 0.02), "")
            length = f"{kept} frames{' or more' * (kept == 3 * wanted)}"
            raise Hint(f"{case}, and with it the library flags the car for {length}.{cause}")


def best_by_components(table: Any, best: Any) -> None:
    sweep_table(table, components=4, background_weight=4)
    if 1 not in set(table.components):
        raise Hint("include one component: it is the baseline that the others have to beat.")
    if not hasattr(best, "keys") or set(best.keys()) != set(table.components):
        raise Hint("`best_f` should be a Series or a dictionary with an entry for each K.")
    for components, scores in table.groupby("components").f_measure:
        slips = {"that is the mean over the settings. Give each K its best.": scores.mean()}
        expect(f"For K = {components}", best.get, [components], scores.max(), slips)


EXERCISES = (
    false_alarm_rate,
    fit,
    blind_band,
    background_components,
    fastest_rate,
    best_by_components,
)
