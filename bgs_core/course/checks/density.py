"""Lab 3: kernel density, and a fair comparison."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base import Mask
from ...footage import Clip, open_clip
from ...methods import KernelDensity
from ..hints import Answer, expect, one_pixel, times_flagged


def density(answer: Answer) -> None:
    def trial(colours: Any, samples: Any, right: Any, slips: dict[str, Any]) -> None:
        case = f"At {colours}, for samples {samples} and bandwidth 10"
        expect(case, answer, [np.uint8(colours), np.uint8(samples), 10], right, slips)

    slips: dict[str, Any] = {
        "take the mean over the samples, not the sum.": 2,
        "leave out the factor 1 / √(2πσ²): each kernel has a peak of 1.": 0.03989,
    }
    trial([[100]], [[100], [100]], [1], slips)
    slips = {
        "uint8 wrapped. Convert to float before you subtract and square.": {
            0,
            0.4868,
            1.7507,
            np.inf,
        },
        "the exponent is −d² / (2σ²). Look at the 2.": 0.01832,
        "the bandwidth is squared in the exponent.": 2.061e-9,
    }
    trial([[80], [120]], [[100]], [0.13534] * 2, slips)
    slips = {
        "the channels' kernels are multiplied, so their exponents add.": {0.6065, 1.2131},
    }
    trial([[110, 110]], [[100, 100]], [0.36788], slips)
    slips = {
        "you averaged each channel by itself, and so accept a colour that was never seen. "
        "Multiply over the channels first.": (0.25, 0.25),
    }
    trial([[50, 50], [50, 200]], [[50, 50], [200, 200]], [0.5, 0], slips)


def sightings(answer: Answer) -> None:
    slips = {
        "frames come whole. Which way do you round?": 2.5,
        "two sightings give a density of 0.04, which is still below the threshold.": 2,
    }
    ties = {"a density equal to the threshold is background.": 9}
    for history, threshold, causes in (50, 0.05, slips), (32, 0.25, ties), (100, 0.001, {}):
        model = KernelDensity(history=history, bandwidth=5, threshold=threshold)
        right = times_flagged(model, one_pixel(*[50] * history, *[200] * history))
        case = f"For history {history} and threshold {threshold}"
        expect(case, answer, [history, threshold], right, causes)


def held_out_score(answer: Answer) -> None:
    # By hand: the outer samples get (e^-0.5 + e^-2) / 2, the middle one e^-0.5, over 2√(2π).
    slips = {
        "each sample is vouching for itself. Leave it out of its own estimate.": {-2.076, -1.6705},
        "these kernels must have an area of 1, or the widest always wins.": {-0.8278, -1.7468},
        "divide by the number of other samples, N − 1.": -2.8454,
        "return the mean of the logarithms, not their sum.": -7.3197,
        "take the logarithm for each sample, then the mean.": -2.4118,
        "uint8 wrapped. Convert to float before you subtract.": {-np.inf, 29.56},
    }
    arguments = np.array([10, 12, 14], "u1"), 2
    expect("For samples 10, 12, 14 and bandwidth 2", answer, arguments, -2.4399, slips)
    slips = {"leave out the sample itself, but not others that equal it.": {-np.inf, np.nan}}
    expect(
        "For samples 10, 10 and bandwidth 2", answer, [np.array([10, 10], "u1"), 2], -1.6121, slips
    )
    slips = {"uint8 overflowed in the square. Convert to float first.": -3.9415}
    expect(
        "For samples 0, 20 and bandwidth 10", answer, [np.array([0, 20], "u1"), 10], -5.2215, slips
    )


def _road(level: int, cars: list[int], clutter: int) -> Clip:
    """An empty frame, then one with a row of cars and two rows of clutter, at these contrasts."""
    contrasts = np.array([[[0] * 4] * 3, [cars, [clutter] * 4, [clutter] * 4]], np.uint8)
    return open_clip(level + contrasts, truth=(contrasts > 0) & (np.arange(3) == 0)[:, None])


@dataclass
class _FirstFrame:
    """A method whose background is the first frame, so that a used model gives itself away."""

    margin: float = 200
    first: Any = None

    def apply(self, frame: NDArray[np.uint8]) -> Mask:
        if self.first is None:
            self.first = frame.astype(float)
        return np.abs(frame - self.first) > self.margin


def fair_score(answer: Answer) -> None:
    # With margins of 10, 30 and 50, F is 1/2, 1 and 2/5 in tuning, and 1, 2/3 and 2/5 in the test.
    tuning = _road(20, cars=[40, 40, 40, 60], clutter=20)
    test = _road(120, cars=[20, 20, 40, 60], clutter=0)
    grid = {"margin": [10, 30, 50]}
    slips = {
        "that F was measured on the clip that chose the setting. "
        "Choose on the tuning clip, then score on the test clip.": 1,
        "that is the worst setting of the sweep, or the last.": 0.4,
        "the model had seen the tuning clip already. Make a new one for the test.": 2 / 7,
        "the test ran with the method's defaults. Pass it the setting that you chose.": 0,
    }
    arguments = _FirstFrame, grid, tuning, test
    expect("For a toy method and two toy clips", answer, arguments, 2 / 3, slips)


def paired_gap(answer: Answer) -> None:
    a, b = [0.5, 0.7, 0.9, 0.7], [0.4, 0.6, 0.8, 0.4]
    slips = {
        "the gap is a − b.": (-0.15, 0.05),
        "that is the spread of one gap. The mean of n gaps is √n times steadier.": {
            (0.15, 0.1),
            (0.15, 0.0866),
        },
        "estimate the standard deviation with n − 1 (`ddof=1`).": (0.15, 0.0433),
        "that treats the lists as unrelated. Subtract clip by clip first.": {
            (0.15, 0.12583),
            (0.15, 0.10897),
        },
    }
    expect(f"For a = {a} and b = {b}", answer, [np.array(a), np.array(b)], (0.15, 0.05), slips)
    slips = {"keep each gap's sign, so that a loss cancels a win.": (0.2, 0.1)}
    scores = np.array([0.6, 0.2]), np.array([0.5, 0.5])
    expect("For gaps of 0.1 and −0.3", answer, scores, (-0.1, 0.2), slips)


EXERCISES = density, sightings, held_out_score, fair_score, paired_gap
