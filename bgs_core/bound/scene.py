"""The bound for one scene: its own colours, noise, shadows and share of foreground. Lesson 11."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from .._base import MOVING, SHADOW, STATIC, Array, Frame, Labels, shadows_are_foreground
from .._base.jit import kernel
from ..footage.clip import Clip, check_clip
from .conditions import Conditions, check_rule
from .roc import Roc
from .sampling import DISTANCES, SEED, Palette, rule_distance, sampled_curve

KEPT = 200_000  # pixels of each label that stand for the clip, at least; at most twice as many


@dataclass(frozen=True, eq=False)
class SceneEstimate:
    """What `estimate_scene` found. Noise and drop are in colours that run from 0 to 1.

    Attributes
    ----------
    input_noise : float
        How far static pixels stray from their own mean: the root mean square, in one channel.
        Whatever one colour a pixel cannot explain counts as noise, waving leaves included.
    shadow_share, shadow_drop : float
        The share of the background that is labelled shadow, and the mean fall in its value.
    prior : float
        The share of foreground among the scored pixels.
    """

    name: str
    input_noise: float
    shadow_share: float
    shadow_drop: float
    prior: float
    # Samples of each label, as (the colour seen, the mean background at that place).
    static: Palette = field(repr=False)
    shadow: Palette = field(repr=False)
    moving: Palette = field(repr=False)

    def bound(
        self, rule: str = "V3", *, samples: int = 1_000_000, seed: int = 0, **changes: float
    ) -> Roc:
        """The paper's simulation, with this scene's colours and conditions and a perfect model.

        `changes` asks what if: `input_noise`, `model_noise`, `shadow_share` or `shadow_drop`.
        """
        check_rule(rule)
        found = Conditions(
            input_noise=self.input_noise,
            shadow_share=self.shadow_share,
            shadow_drop=self.shadow_drop,
        )
        palettes = self.static[:, [1, 1]], self.moving
        curve = sampled_curve(
            rule_distance(rule), replace(found, **changes), samples, seed, palettes
        )
        return replace(curve, prior=self.prior)

    def measured(self, rule: str = "V3") -> Roc:
        """The rule on the clip's real pixels, against the mean background: a check on `bound`."""
        check_rule(rule)

        def shares(pairs: Palette) -> Array:
            seen, kept = np.rint(255 * pairs).astype(np.uint8).transpose(1, 2, 0)
            counts = np.bincount(rule_distance(rule)(seen, kept), minlength=DISTANCES)
            return counts / max(len(pairs), 1)

        lit, shadowed = shares(self.static), shares(self.shadow)
        background = (1 - self.shadow_share) * lit + self.shadow_share * shadowed
        return replace(Roc.from_histograms(background, shares(self.moving)), prior=self.prior)


def estimate_scene(clip: Clip, *, shadows: str = "background", seed: int = 0) -> SceneEstimate:
    """Measure what the bound needs from a labelled clip, in one pass and in bounded memory.

    The background is each pixel's mean over the frames that label it static. Places that are
    static in fewer than two frames have no known background, and give no samples.

    Parameters
    ----------
    clip : Clip
    shadows : "background" or "foreground"
        What pixels labelled as shadow count as, as in `score`.
    seed : int
    """
    check_clip(clip)
    rng = np.random.default_rng(int(SEED.checked("seed", seed)))
    static, shadow, moving = _Sample(rng), _Sample(rng), _Sample(rng)
    shadow_sample = moving if shadows_are_foreground(shadows) else shadow
    totals = None  # for each place, the sum of each channel while static, and then the count
    for frame, truth in clip.labelled():
        if truth is None:
            continue
        labels = truth.ravel()
        pixels = frame.reshape(labels.size, -1)
        if totals is None:
            totals = np.zeros((labels.size, pixels.shape[1] + 1))
        _add_static(pixels, labels, totals)
        for label, sample in (STATIC, static), (SHADOW, shadow_sample), (MOVING, moving):
            sample.offer(pixels, np.flatnonzero(labels == label))
    if totals is None:
        raise ValueError(f"{clip.name} has no ground truth, which a scene's bound is measured from")

    (lit, counts), (dark, _), (objects, _) = (s.pairs(totals) for s in (static, shadow, moving))
    if not (len(lit) and len(objects)):
        raise ValueError(
            f"{clip.name} needs pixels that are labelled moving in one frame and static in at "
            "least two others, so that both an object and the background behind it are known"
        )
    # A mean of n values lies a little too close to them: Bessel's correction.
    variance = np.mean((lit[:, 0] - lit[:, 1]) ** 2 * (counts / (counts - 1))[:, None])
    return SceneEstimate(
        name=clip.name,
        input_noise=float(np.sqrt(variance)),
        shadow_share=shadow.offered / (static.offered + shadow.offered) if len(dark) else 0.0,
        shadow_drop=_drop(dark),
        prior=moving.offered / (static.offered + shadow.offered + moving.offered),
        static=lit,
        shadow=dark,
        moving=objects,
    )


def _drop(pairs: Palette) -> float:
    """The mean fall in value. Sums of channels give the ratio: noise would inflate a maximum."""
    seen, behind = pairs[:, 0], pairs[:, 1]
    if not behind.any():
        return 0.0
    return float(behind.max(axis=1).mean() * max(1 - seen.sum() / behind.sum(), 0))


class _Sample:
    """An even sample of the pixels offered: whenever it grows too large, half are let go."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.rate, self.offered, self.held = rng, 1.0, 0, 0
        self.parts: list[NDArray[np.int64]] = []  # rows of (place, *colour)

    def offer(self, pixels: Frame, places: NDArray[np.int64]) -> None:
        self.offered += places.size
        if count := self.rng.binomial(places.size, self.rate):
            chosen = self.rng.choice(places, count, replace=False)
            self.parts.append(np.column_stack([chosen, pixels[chosen]]))
            self.held += count
        while self.held > 2 * KEPT:
            half = np.concatenate(self.parts)[self.rng.random(self.held) < 0.5]
            self.parts, self.held, self.rate = [half], len(half), self.rate / 2

    def pairs(self, totals: Array) -> tuple[Palette, Array]:
        """The sample beside its background, shuffled, and how many frames each mean is of."""
        rows = np.concatenate([np.empty((0, totals.shape[1]), np.int64), *self.parts])
        rows = rows[self.rng.permutation(np.flatnonzero(totals[rows[:, 0], -1] >= 2))]
        sums, counts = totals[rows[:, 0], :-1], totals[rows[:, 0], -1]
        return np.stack([rows[:, 1:], sums / counts[:, None]], axis=1) / 255, counts


@kernel
def _add_static(pixels: Frame, labels: Labels, totals: Array) -> None:
    for i in range(labels.size):
        if labels[i] == STATIC:
            for c in range(pixels.shape[1]):
                totals[i, c] += pixels[i, c]
            totals[i, -1] += 1
