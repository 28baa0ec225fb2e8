"""The kernels of both mixtures, in the steps of lesson 07: match, learn, replace, sort.

It works on a tile at a time. Most tiles match their first component in every pixel, so that only
the weights of the others are touched. Flags are the floats 0 and 1, like the paper's q.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from .._base.jit import Index, fused_kernel, inlined, kernel, prefetch
from .single_gaussian import next_mean, next_variance
from .tiles import Tiles

LANES = 64
ZERO, ONE = np.float32(0), np.float32(1)
FAINTEST = np.float32(1e-15)  # a weight fades no further, so that its square is not denormal
# What to fetch ahead: a component's weight and variance, which every frame reads; or, if the search
# reaches it, all six rows, in two goes.
RANK_BYTES, HALF_BYTES, ALL_BYTES = (rows * 4 * LANES for rows in (2, 3, 6))


class Rules(NamedTuple):
    """A mixture's parameters. Distances are in standard deviations."""

    learning_rate: np.float32
    match_distance: np.float32
    foreground_distance: np.float32
    initial_variance: np.float32
    min_variance: np.float32
    max_variance: np.float32
    background_weight: np.float32
    pruning: np.float32


def component_type(channels: int) -> np.dtype[np.void]:
    """One Gaussian for each pixel of a tile."""
    rows = [(name, "f4", LANES) for name in ("weight", "variance", "count")]
    return np.dtype([*rows, ("mean", "f4", (channels, LANES))])


@functools.cache
def work_type(channels: int) -> np.dtype[np.void]:
    """What the kernel knows about the tile in hand."""
    return np.dtype(
        [
            ("colour", "f4", (channels, LANES)),
            ("squared", "f4", LANES),  # distance from the component in hand
            ("q", "f4", LANES),  # 1 where that component is the first match
            ("unmatched", "f4", LANES),
            ("far", "f4", LANES),  # 1 until a component is near enough to vouch for the pixel
            ("ahead", "f4", LANES),  # the weight of the components before that one
            ("total", "f4", LANES),  # the sum of the new weights
        ]
    )


@kernel
def study_kernel(first: int, tiles: Tiles, channels: Any, work: Any, out: Any, state: Any) -> None:
    """The highway study's mixture."""
    mixture_step(first, tiles, work, out, state, rate_by_count, is_heavier_for_its_width)


@kernel
def adaptive_kernel(
    first: int, tiles: Tiles, channels: Any, work: Any, out: Any, state: Any
) -> None:
    """Zivkovic's mixture, which has its own rate and its own order."""
    mixture_step(first, tiles, work, out, state, rate_by_weight, is_heavier)


@inlined
def mixture_step(
    first: int, tiles: Tiles, work: Tiles, out: Any, state: Any, rate: Any, outranks: Any
) -> None:
    """Write some tiles' masks to `out` or, if it holds floats, their evidence; then learn."""
    mixture, rules, learn = state[0], Rules(*state[1]), state[2]
    components, now = len(mixture), work[0]
    for index in range(len(tiles)):
        tile, soon = Index(first + index), Index(first + min(index + 2, len(tiles) - 1))
        for i in range(LANES):
            for c in range(len(now.colour)):
                now.colour[c, i] = tiles[index].colour[c, i]
            now.unmatched[i], now.far[i], now.ahead[i], now.total[i] = ONE, ONE, ZERO, ZERO

        searching = True
        for k in range(components):
            component, found = mixture[k, tile], False
            if searching:
                prefetch(mixture[k, soon], HALF_BYTES)
                found, searching = match(component, now, rules)
            else:
                prefetch(mixture[k, soon], RANK_BYTES)
            if learn:
                reweigh(component, now, found, rules)
                if found:
                    prefetch(mixture[k, soon], ALL_BYTES)
                    adapt(component, now, rules, rate)
        for i in range(out.shape[1]):
            evidence = now.ahead[i] + np.float32(2) * now.far[i]  # 2 is past any weight
            is_foreground = evidence > rules.background_weight  # eq. 17
            out[index, i] = evidence if out.itemsize > 1 else is_foreground
        if not learn:
            continue

        if searching:
            replace(mixture[components - 1, tile], now, rules)
        if searching or rules.pruning > 0:  # otherwise eq. 12 has kept the sum at 1
            for k in range(components):
                weights = mixture[k, tile].weight
                for i in range(LANES):
                    weights[i] /= now.total[i]
        k = 1
        while k < components:  # after a swap, look back: the one that rose may rise further
            swapped = order(mixture[k - 1, tile], mixture[k, tile], outranks)
            k += -1 if swapped and k > 1 else 1


@fused_kernel
def match(component: Any, now: Any, rules: Rules) -> tuple[bool, bool]:
    """Offer a component to the unmatched pixels. Did any match, and are any left?"""
    channels = len(now.colour)
    found = left = np.int32(0)
    for i in range(LANES):
        squared = ZERO
        for c in range(channels):
            gap = now.colour[c, i] - component.mean[c, i]
            squared += gap * gap
        now.squared[i] = squared = squared * np.float32(1 / channels)
        weight, variance = component.weight[i], component.variance[i]
        candidate = now.unmatched[i] if weight > 0 else ZERO
        now.q[i] = q = candidate if squared <= rules.match_distance**2 * variance else ZERO
        near = squared <= rules.foreground_distance**2 * variance
        now.far[i] *= ONE - candidate if near else ONE
        now.ahead[i] += now.far[i] * weight
        now.unmatched[i] -= q
        found, left = np.int32(found | (q > 0)), np.int32(left | (now.unmatched[i] > 0))
    return found != 0, left != 0


@fused_kernel
def reweigh(component: Any, now: Any, found: bool, rules: Rules) -> None:
    """ω ← (1 − α)·ω + α·q, less what pruning takes. A pruned component ends at weight 0."""
    gain, loss = rules.learning_rate if found else ZERO, rules.learning_rate * rules.pruning
    floor = FAINTEST if loss == 0 and rules.learning_rate < 1 else ZERO
    for i in range(LANES):
        weight = component.weight[i]
        moved = (ONE - rules.learning_rate) * weight + gain * now.q[i] - loss  # eq. 12
        component.weight[i] = weight = max(moved, min(weight, floor))
        now.total[i] += weight


@fused_kernel
def adapt(component: Any, now: Any, rules: Rules, rate: Any) -> None:
    """Move a component towards the pixels that matched it."""
    for i in range(LANES):
        rho, squared = rate(component, now, i, rules.learning_rate)  # eq. 15 and 16
        for c in range(len(now.colour)):
            mean = component.mean[c, i]
            component.mean[c, i] = next_mean(mean, now.colour[c, i] - mean, rho)  # eq. 13
        variance = next_variance(component.variance[i], squared, rho, rules.min_variance)  # eq. 14
        component.variance[i] = min(variance, rules.max_variance)


@fused_kernel
def rate_by_count(component: Any, now: Any, i: int, alpha: Any) -> tuple[Any, Any]:
    """ρ, and the squared distance that eq. 14 learns: from the new mean."""
    component.count[i] += now.q[i]  # eq. 16
    rho = now.q[i] * ((ONE - alpha) / component.count[i] + alpha)  # eq. 15
    return rho, now.squared[i] * ((ONE - rho) * (ONE - rho))


@fused_kernel
def rate_by_weight(component: Any, now: Any, i: int, alpha: Any) -> tuple[Any, Any]:
    """Zivkovic's ρ = q·α / ω, and the squared distance from the old mean."""
    return now.q[i] * alpha / max(component.weight[i], alpha), now.squared[i]


@fused_kernel
def replace(last: Any, now: Any, rules: Rules) -> None:
    """Start a new component, in place of the last, for each pixel that matched none."""
    for i in range(LANES):
        new = now.unmatched[i]
        now.total[i] = blend(new, now.total[i] - last.weight[i] + rules.learning_rate, now.total[i])
        last.weight[i] = blend(new, rules.learning_rate, last.weight[i])
        last.variance[i] = blend(new, rules.initial_variance, last.variance[i])
        last.count[i] = blend(new, ONE, last.count[i])
        for c in range(len(now.colour)):
            last.mean[c, i] = blend(new, now.colour[c, i], last.mean[c, i])


@fused_kernel
def order(a: Any, b: Any, outranks: Any) -> bool:
    """Swap two components for each pixel where `b` outranks `a`. Was there one?"""
    wrong = np.int32(0)
    for i in range(LANES):
        wrong = np.int32(wrong | outranks(b, a, i))
    if wrong:
        for i in range(LANES):
            swap = ONE if outranks(b, a, i) else ZERO
            a.weight[i], b.weight[i] = exchange(swap, a.weight[i], b.weight[i])
            a.variance[i], b.variance[i] = exchange(swap, a.variance[i], b.variance[i])
            a.count[i], b.count[i] = exchange(swap, a.count[i], b.count[i])
            for c in range(len(a.mean)):
                a.mean[c, i], b.mean[c, i] = exchange(swap, a.mean[c, i], b.mean[c, i])
    return wrong != 0


@fused_kernel
def is_heavier_for_its_width(a: Any, b: Any, i: int) -> bool:
    """Whether `a` has the larger ω/σ: squared, and multiplied out."""
    return a.weight[i] ** 2 * b.variance[i] > b.weight[i] ** 2 * a.variance[i]


@fused_kernel
def is_heavier(a: Any, b: Any, i: int) -> bool:
    return a.weight[i] > b.weight[i]


@fused_kernel
def blend(flag: np.float32, yes: np.float32, no: np.float32) -> np.float32:
    """`yes if flag else no`. Written so, it would become a masked store, which AMD runs slowly."""
    return flag * yes + (ONE - flag) * no


@fused_kernel
def exchange(flag: np.float32, a: np.float32, b: np.float32) -> tuple[np.float32, np.float32]:
    return blend(flag, b, a), blend(flag, a, b)
