"""OpenCV's way of doing each method's job, and how many times faster we mean to be."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

import bgs_core as bgs

NONE, THRESHOLD = (0,) * 4, (30,) * 4


class Difference:
    previous: Any = None

    def apply(self, frame: Any) -> Any:
        previous, self.previous = frame if self.previous is None else self.previous, frame
        return cv2.inRange(cv2.absdiff(frame, previous), NONE, THRESHOLD)


class Average:
    average: Any = None

    def apply(self, frame: Any) -> Any:
        if self.average is None:
            self.average = frame.astype(np.float32)
        mask = cv2.inRange(cv2.absdiff(frame, cv2.convertScaleAbs(self.average)), NONE, THRESHOLD)
        cv2.accumulateWeighted(frame, self.average, 0.01)
        return mask


# Each peer, with the methods that race it and their targets.
RACES: dict[str, tuple[Callable[[], Any], dict[type, int]]] = {
    "absdiff": (Difference, {bgs.FrameDifference: 2}),
    "accumulateWeighted": (Average, {bgs.TemporalAverage: 3}),
    "CNT": (cv2.bgsegm.createBackgroundSubtractorCNT, {bgs.SigmaDelta: 3}),
    "MOG2": (
        lambda: cv2.createBackgroundSubtractorMOG2(detectShadows=False),
        {bgs.SingleGaussian: 6, bgs.MixtureOfGaussians: 3, bgs.AdaptiveMixture: 3},
    ),
    "KNN": (
        lambda: cv2.createBackgroundSubtractorKNN(detectShadows=False),
        {bgs.KernelDensity: 3, bgs.ViBe: 3},
    ),
    "GSOC": (
        cv2.bgsegm.createBackgroundSubtractorGSOC,
        {bgs.RobustSubtractor: 3, bgs.LearnedSubtractor: 1},
    ),
}
