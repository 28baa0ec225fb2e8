"""LearnedSubtractor: the memory of RobustSubtractor, and a network that decides."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from inspect import getdoc

import numpy as np

from ..._base import Array, Frame, Mask
from ..._base.jit import inlined, kernel
from ...cleaning.bits import pack
from ...cleaning.regions import painted, runs_kernel
from ..channels import distance
from . import network
from .consensus import UNIT
from .features import ACROSS, BLUE, DOWN, LUMA, RED, flat, signed
from .memory import TINY
from .shadows import by_kind
from .subtractor import RobustSubtractor, View
from .takeover import agreement

INPUTS = (
    *("frame", "background", "ratio", "difference", "tint", "agreement", "evidence", "rules"),
    *("brightness cue", "colour cue", "texture cue", "noise", "shade"),
    *("flicker", "motion", "unrest", "age"),
)
EVIDENCE, RULES, FLICKER, MOTION = map(INPUTS.index, ["evidence", "rules", "flicker", "motion"])
UNREST_RATE, MOST_UNREST = 0.004, np.float32(60)  # of the slow mean of a pixel's motion
CALM, PLAIN = np.float32(0.2), np.float32(24)  # the most flicker, and slope, for `sure_kernel`
STRICTNESS = 2.0  # what the log odds of foreground lose when `threshold` is multiplied by e
CONFIDENT, CONFIDENT_PIXELS = 3.0, 16  # log odds; a region needs this many such pixels, or a speck
SPECK = 100  # inputs above this mean full evidence, and a motion of 30 grey levels
CALM_INPUT, BY_RULES = 40, 120  # inputs: of hardly any flicker; of the rules' foreground


@dataclass(kw_only=True, eq=False)
class LearnedSubtractor(RobustSubtractor):
    """A small network decides what is foreground, from what a memory knows. Lesson 16.

    The memory, its parameters and its rules are those of `RobustSubtractor`, whose mask is one of
    the network's inputs. The network has seen only synthetic clips, at the default parameters.
    A higher `threshold` also makes it stricter. docs/learned.md has its scores and its limits.
    """

    def decision(self, inputs: Array) -> Mask:
        """The mask for int8 planes named by `INPUTS`, at the working size. Yours to override."""
        cut = STRICTNESS * math.log(self.threshold / RobustSubtractor.threshold)
        return mask_of(network.log_odds(inputs, network.stages()), inputs, cut)

    def _may_learn_meanwhile(self) -> bool:
        """Not beside a `decision` of the user's own, which may look at the memory."""
        return getattr(self.decision, "__func__", None) is LearnedSubtractor.decision

    def _start_from(self, colours: Frame) -> None:
        super()._start_from(colours)
        self._last = self._memory.usual[LUMA].copy()
        self._unrest = np.zeros(self._last.shape, np.float32)

    def _decide(self, view: View) -> tuple[Mask, Mask, Callable[[], Mask]]:
        """The network has no say in what is learnt: its mistakes would feed on themselves."""
        changed, objects, by_rules = super()._decide(view)
        find = self._answer(view, changed.view(np.uint8) + objects + by_rules())
        sure, memory = np.empty_like(changed), self._memory
        sure_kernel(view.evidence.ravel(), flat(memory.usual), memory.flicker.ravel(), sure.ravel())
        return changed | sure, objects | sure, find

    def _answer(self, view: View, rules: Frame) -> Callable[[], Mask]:
        return partial(self.decision, self._inputs(view, rules))

    def _inputs(self, view: View, rules: Frame) -> Array:
        """`rules` counts the stages of RobustSubtractor's decision that a pixel has passed."""
        memory, planes = self._memory, np.empty((len(INPUTS), *rules.shape), np.int8)
        out = dict(zip(INPUTS, flat(planes), strict=True))
        change_kernel(flat(view.now), flat(memory.usual), flat(planes))
        planes[INPUTS.index("agreement")] = agreement(view.now, memory.usual) ^ np.uint8(128)
        planes[RULES] = BY_RULES // 3 * rules
        shown = np.append(20 + 150 * self._shadows.show_through.clip(0, 0.7), 0)
        planes[INPUTS.index("shade")] = by_kind(rules > 0, view.now, memory.usual, shown, 0)
        motion = np.maximum(view.now[LUMA], self._last) - np.minimum(view.now[LUMA], self._last)
        for name, values, middle in [
            ("evidence", view.evidence, UNIT),
            *zip(INPUTS[8:11], view.distances[:3], [8] * 3, strict=True),
            ("noise", memory.noise[0], 3),
            ("flicker", memory.flicker, 0.15),
            ("motion", motion, 8),
            ("unrest", self._unrest, 3),
            ("age", memory.ages, 10),
        ]:
            squash_kernel(values.ravel(), np.float32(middle), out[name])
        return planes

    def _learn(self, view: View, changed: Mask, objects: Mask) -> None:
        rate = np.float32(max(UNREST_RATE, 1 / (self._seen + 8)))
        unrest_kernel(view.now[LUMA].ravel(), self._last.ravel(), rate, self._unrest.ravel())
        super()._learn(view, changed, objects)


_PARAMETERS = "".join(str(getdoc(RobustSubtractor)).partition("\nParameters\n")[1:])
LearnedSubtractor.__doc__ = f"{getdoc(LearnedSubtractor)}\n{_PARAMETERS}"


def mask_of(odds: Array, inputs: Array, cut: float = 0) -> Mask:
    """The regions over `cut` that the network is confident of. The rules' yes is worth 1 more."""
    if (by_rules := inputs[RULES] == BY_RULES).all():
        return by_rules  # the view is covered, and the network has no outline to go by
    mask = (odds > cut) | (odds > cut - 1) & by_rules
    runs, count = runs_kernel(pack(mask, True), corners=True)
    support = np.zeros(count, np.int64)
    support_kernel(runs, odds, np.float32(cut + CONFIDENT), inputs, support)
    return painted(np.zeros_like(mask), runs, support >= CONFIDENT_PIXELS)


@kernel
def support_kernel(
    runs: Array, odds: Array, high: np.float32, inputs: Array, support: Array
) -> None:
    for y, start, stop, region in runs:
        for x in range(start, stop):
            is_sudden = min(inputs[EVIDENCE, y, x], inputs[MOTION, y, x]) > SPECK
            is_speck = is_sudden and inputs[FLICKER, y, x] < CALM_INPUT
            support[region] += CONFIDENT_PIXELS if is_speck else odds[y, x] > high


@inlined
def squashed(value: np.float32, middle: float | np.float32) -> np.int8:
    """Any value as a byte, with most of the steps near 0. `middle` goes half of the way."""
    return np.int8(np.float32(127) * value / (abs(value) + np.float32(middle)))


@kernel
def sure_kernel(evidence: Frame, usual: Frame, flicker: Array, out: Mask) -> None:
    """The rules drop a speck, and the tip of what creeps in. On calm, plain ground, hold them."""
    for i in range(out.size):
        slope = abs(signed(usual[ACROSS, i])) + abs(signed(usual[DOWN, i]))
        out[i] = (evidence[i] == 255) & (flicker[i] < CALM) & (slope < PLAIN)


@kernel
def squash_kernel(values: Array, middle: np.float32, out: Array) -> None:
    for i in range(out.size):
        out[i] = squashed(np.float32(values[i]), middle)


@kernel
def change_kernel(now: Frame, usual: Frame, out: Array) -> None:
    """The first five inputs."""
    f = np.float32
    for i in range(out.shape[1]):
        luma, usual_luma = f(now[LUMA, i]), f(usual[LUMA, i])
        out[0, i], out[1, i] = np.int8(luma - f(128)), np.int8(usual_luma - f(128))
        out[2, i] = squashed((luma - usual_luma) / (luma + usual_luma + f(8)), 0.2)
        out[3, i] = squashed(luma - usual_luma, 12)
    for i in range(out.shape[1]):
        light = min((f(now[LUMA, i]) + f(4)) / (f(usual[LUMA, i]) + f(4)), f(2))
        tint = abs(signed(now[BLUE, i]) - light * signed(usual[BLUE, i]))
        out[4, i] = squashed(tint + abs(signed(now[RED, i]) - light * signed(usual[RED, i])), 8)


@kernel
def unrest_kernel(luma: Frame, last: Frame, rate: np.float32, unrest: Array) -> None:
    for i in range(luma.size):
        motion = min(np.float32(distance(luma[i], last[i])) + TINY, MOST_UNREST)
        unrest[i] += rate * (motion - unrest[i])
        last[i] = luma[i]
