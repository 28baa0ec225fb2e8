"""Lab 5: make it fast. No check reads a clock; the notebook does the timing."""

from typing import Any

import numpy as np

from ..hints import Answer, Hint, expect, numbers_from, one_pixel
from .random_cases import masks_and_average


def best_time(answer: Answer) -> None:
    slips = {
        "that is the mean or the median. Noise only ever adds time, so take the least.": {4, 5},
        "the first call may compile. Make it, but do not time it.": 1,
        "subtract the clock's reading from just before the call.": {101, 106},
    }

    def timed(durations: list[int]) -> Any:
        done: list[int] = []
        return answer(lambda: done.append(durations[len(done)]), 3, lambda: 100 + sum(done))

    expect("For calls that take 1, 5, 2 and 5 seconds", timed, [[1, 5, 2, 5]], 2, slips)


def step(answer: Answer) -> None:
    slips = {
        "the background did not change. Update it in place, as in `background += ...`.": (1, 100),
        "classify against the background as it stood, and learn afterwards.": (0, 115),
    }

    def verdict_and_mean(frames: Any) -> Any:
        return masks_and_average(answer, frames, 0.5, 20)[:2]

    case = "As the verdict and the new background, for 130 against 100 at rate 0.5 and threshold 20"
    expect(case, verdict_and_mean, [one_pixel(100, 130)], (1, 115), slips)


def compiled_step(answer: Answer) -> None:
    step(
        getattr(answer, "py_func", answer)
    )  # Python checks the indices, and compiled code does not
    if not hasattr(answer, "py_func"):
        raise Hint("the result is right, but Python still runs it. Keep the line `@numba.njit`.")


def method(answer: Answer) -> None:
    def verdicts(frames: Any) -> Any:
        masks = map(answer(learning_rate=0.5, threshold=20).apply, frames)
        return np.ravel([numbers_from(mask, (1, 1)) for mask in masks])

    slips = {"the average is not kept from one call to the next.": {(0, 0, 0), (0, 1, 1)}}
    case = "For 100, 130, 130 at rate 0.5 and threshold 20"
    expect(case, verdicts, [one_pixel(100, 130, 130)], np.array([False, True, False]), slips)


EXERCISES = best_time, step, compiled_step, compiled_step, method
