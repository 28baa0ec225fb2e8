"""Each kernel against the plain version in its lesson."""

import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain import plain_code

import bgs_core as bgs
from bgs_core.methods import settings_of
from bgs_core.methods.kernel_density import MIN_BANDWIDTH

lesson = functools.cache(plain_code)


def difference(frames, **settings):
    previous = frames[0]
    for frame in frames[1:]:
        mask, previous = lesson("03_frame_differencing").difference_step(
            frame, previous, **settings
        )
        yield mask


def average(frames, **settings):
    mean = frames[0]
    for frame in frames[1:]:
        mask, mean = lesson("04_temporal_averaging").average_step(frame, mean, **settings)
        yield mask


def sigma_delta(frames, **settings):
    state = frames[0], np.full_like(frames[0], settings["min_variance"])
    for frame in frames[1:]:
        mask, *state = lesson("05_sigma_delta").sigma_delta_step(frame, *state, **settings)
        yield mask


def gaussian(frames, initial_variance, **settings):
    state = frames[0], initial_variance
    for frame in frames[1:]:
        mask, *state = lesson("06_single_gaussian").gaussian_step(frame, *state, **settings)
        yield mask


def mixture(frames, components, **settings):
    plain = lesson("07_mixture_of_gaussians")
    step = plain.adaptive_step if "pruning" in settings else plain.mixture_step
    state = plain.mixture_start(frames[0], components, settings["initial_variance"])
    for frame in frames[1:]:
        mask, state = step(frame, state, **settings)
        yield mask


def density(frames, history, bandwidth, threshold):
    plain, samples = lesson("08_kernel_density"), frames[:1]
    for frame in frames[1:]:
        automatic = bandwidth == "auto"
        sigma = plain.automatic_bandwidth(samples, MIN_BANDWIDTH) if automatic else bandwidth
        mask, samples = plain.density_step(frame, samples, history, sigma, threshold)
        yield mask


PLAIN = {
    bgs.FrameDifference: difference,
    bgs.TemporalAverage: average,
    bgs.SigmaDelta: sigma_delta,
    bgs.SingleGaussian: gaussian,
    bgs.MixtureOfGaussians: mixture,
    bgs.AdaptiveMixture: mixture,
    bgs.KernelDensity: density,
}
EXACT = (bgs.FrameDifference, bgs.SigmaDelta)

MODELS = [
    *((method, {}) for method in PLAIN),
    (bgs.FrameDifference, {"threshold": 0}),
    (bgs.FrameDifference, {"threshold": 254.5}),
    (bgs.TemporalAverage, {"learning_rate": 1, "threshold": 0}),
    (bgs.TemporalAverage, {"learning_rate": 0.23, "threshold": 7.3}),
    (bgs.SigmaDelta, {"gain": 1, "min_variance": 0}),
    (bgs.SigmaDelta, {"gain": 2.5, "min_variance": 2}),
    (bgs.SigmaDelta, {"gain": 300, "min_variance": 230}),
    (bgs.SingleGaussian, {"learning_rate": 0.2, "min_variance": 1.1}),
    (bgs.MixtureOfGaussians, {"components": 1}),
    (bgs.MixtureOfGaussians, {"learning_rate": 1}),
    (bgs.MixtureOfGaussians, {"components": 5, "learning_rate": 0.13, "min_variance": 4.1}),
    (bgs.MixtureOfGaussians, {"components": 7, "min_variance": 2.1, "background_weight": 0.93}),
    (bgs.AdaptiveMixture, {"components": 5, "learning_rate": 0.13, "pruning": 0.2}),
    (bgs.AdaptiveMixture, {"pruning": 0, "foreground_distance": 2.1}),
    (bgs.KernelDensity, {"history": 1, "bandwidth": "auto"}),
    (bgs.KernelDensity, {"history": 2, "bandwidth": "auto"}),
    (bgs.KernelDensity, {"history": 13, "bandwidth": "auto", "threshold": 0.01}),
    (bgs.KernelDensity, {"history": 30, "bandwidth": "auto"}),
    (bgs.KernelDensity, {"history": 7, "bandwidth": 2, "threshold": 1e-12}),
    (bgs.KernelDensity, {"history": 9, "bandwidth": 150, "threshold": 0.6}),
    (bgs.KernelDensity, {"history": 9, "bandwidth": 1e-9, "threshold": 0.01}),
]


def restless_frames(length, shape, seed=0):
    """Pixels with noise of all strengths, that jump among four colours, black and white too."""
    random = np.random.default_rng(seed)
    colours = random.integers(-40, 296, (4, *shape))
    choice = random.choice(4, (length, *shape[:2], 1), p=[0.7, 0.2, 0.07, 0.03])
    noise = random.normal(size=(length, *shape)) * random.uniform(0, 14, (*shape[:2], 1))
    return (np.choose(choice, colours) + noise).clip(0, 255).astype(np.uint8)


def disagreement(model, frames):
    masks = [model.apply(frame) for frame in frames][1:]
    expected = list(PLAIN[type(model)](frames.astype(float), **settings_of(model)))
    return np.mean(np.not_equal(masks, expected))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("method", "settings"), MODELS, ids=str)
def test_kernel_follows_its_lesson(method, settings, channels):
    frames = restless_frames(120, (29, 43, channels))
    assert disagreement(method(**settings), frames) <= (0 if method in EXACT else 1e-4)


@pytest.mark.parametrize("method", PLAIN)
@given(st.integers(1, 19), st.integers(1, 70), st.sampled_from([1, 3]), st.integers(0, 99))
def test_any_size(method, height, width, channels, seed):
    frames = restless_frames(8, (height, width, channels), seed)
    wrong_pixels = disagreement(method(), frames) * 7 * height * width
    assert wrong_pixels <= (0 if method in EXACT else 1)


@pytest.mark.parametrize(
    ("method", "settings"), [*MODELS[:7], (bgs.KernelDensity, {"bandwidth": "auto"})], ids=str
)
def test_on_real_footage(method, settings, footage):
    frames = np.stack([frame[::7, ::7] for frame in bgs.open_clip(footage / "traffic")[900:1150]])
    assert disagreement(method(**settings), frames) <= (0 if method in EXACT else 1e-4)


@pytest.mark.parametrize("method", [x for x in PLAIN if hasattr(x, "measure")])
def test_measure_gives_the_mask_of_each_threshold(method):
    slider = method.parameters[name := method.threshold_name]
    thresholds = [0] * (slider.above < 0) + [*np.geomspace(slider.high / 500, slider.high, 6)]
    measuring, models = method(), [method(**{name: threshold}) for threshold in thresholds]
    for frame in restless_frames(30, (13, 21, 3)):
        evidence, cuts = measuring.measure(frame, thresholds)
        for model, cut in zip(models, cuts, strict=True):
            np.testing.assert_array_equal(evidence > cut, model.apply(frame))


def test_adaptive_mixture_is_close_to_opencv():
    cv2 = pytest.importorskip("cv2")
    theirs = cv2.createBackgroundSubtractorMOG2(detectShadows=False)
    # OpenCV sums squared distances over the channels, where we average them. It also lets
    # the weights fade before it adds them up, which comes to a slightly higher background_weight.
    ours = bgs.AdaptiveMixture(
        components=theirs.getNMixtures(),
        learning_rate=0.01,
        match_distance=theirs.getVarThresholdGen() ** 0.5,
        foreground_distance=theirs.getVarThreshold() ** 0.5,
        initial_variance=theirs.getVarInit() / 3,
        min_variance=theirs.getVarMin() / 3,
        max_variance=theirs.getVarMax() / 3,
        background_weight=theirs.getBackgroundRatio() / 0.99,
        pruning=theirs.getComplexityReductionThreshold(),
    )
    frames = bgs.highway_scene("peak", size=(160, 120), length=200)
    pairs = [(ours.apply(frame), theirs.apply(frame, learningRate=0.01) > 0) for frame in frames]
    mine, opencv = np.swapaxes(pairs[1:], 0, 1)
    assert (mine & opencv).sum() / (mine | opencv).sum() > 0.98
