"""What every method promises, whatever it does inside: the things that go wrong with others."""

import copy
import functools
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bgs_core as bgs
from bgs_core._base import jit
from bgs_core.methods import METHODS

MAKERS = METHODS | {
    "automatic-bandwidth": functools.partial(bgs.KernelDensity, history=20, bandwidth="auto")
}
every_class = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


@pytest.fixture(scope="module")
def frames():
    """A bright block that crosses a noisy ramp. The size fits no tile."""
    random = np.random.default_rng(0)
    ramp = np.linspace(20, 120, 53)[:, None] + [0, 10, 20]
    frames = ramp + random.normal(0, 3, (70, 37, 53, 3))
    for time, frame in enumerate(frames[5:]):
        frame[10:28, 2 * time % 40 : 2 * time % 40 + 14] = 250, 200, 40
    return frames.astype(np.uint8)


def masks_of(model, frames):
    return np.array([model.apply(frame) for frame in frames])


def trained(make, frames):
    model = make()
    masks_of(model, frames)
    return model


def test_first_frame_gives_an_empty_mask_and_is_the_background(make, frames):
    model, flat = make(), np.full_like(frames[0], (10, 130, 250))
    mask = model.apply(flat)
    assert (mask.dtype, mask.shape, mask.any()) == (bool, (37, 53), False)
    assert model.background.dtype == np.uint8
    np.testing.assert_allclose(model.background, flat, atol=2)


def test_a_still_picture_is_all_background(make, frames):
    assert not masks_of(make(), [frames[9]] * 10).any()


def test_the_block_is_found(make, frames):
    masks = masks_of(make(), frames)
    assert masks[5, 10:28, :14].mean() > 0.9
    assert masks[5:, :5].mean() < 0.02


def test_without_learning_white_stays_foreground(make):
    black = np.zeros((24, 32, 3), np.uint8)
    model = trained(make, [black] * 30)
    before = pickle.dumps(model)
    assert all(model.apply(black + 255, learn=False).all() for _ in range(100))
    assert pickle.dumps(model) == before


def test_without_learning_the_mask_is_the_same(make, frames):
    model = make()
    for frame in frames:
        np.testing.assert_array_equal(model.apply(frame, learn=False), model.apply(frame))


def test_without_learning_a_first_frame_starts_nothing(make, frames):
    model = make()
    assert not model.apply(frames[0], learn=False).any()
    assert not hasattr(model, "background")


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))]
)
def test_a_copy_goes_on_as_the_original_does(make, frames, clone):
    model = trained(make, frames[:50])
    twin, expected = clone(model), masks_of(make(), frames)[50:]
    np.testing.assert_array_equal(masks_of(twin, frames[50:]), expected)
    np.testing.assert_array_equal(masks_of(model, frames[50:]), expected)


@pytest.mark.parametrize(
    ("bad", "error", "words"),
    [
        (np.zeros((37, 53, 3)), TypeError, "uint8.*float64.*255"),
        (np.zeros((37, 53, 3), np.uint16), TypeError, "uint8.*uint16.*>> 8"),
        (None, TypeError, "NoneType"),
        (np.zeros((0, 0), np.uint8), ValueError, r"\(0, 0\)"),
        (np.zeros((37, 53, 4), np.uint8), ValueError, "alpha"),
        (np.zeros((53, 37, 3), np.uint8), ValueError, r"\(37, 53, 3\).*\(53, 37, 3\)"),
        (np.zeros((37, 53), np.uint8), ValueError, r"\(37, 53, 3\).*\(37, 53\)"),
    ],
)
def test_a_bad_frame_is_refused_and_changes_nothing(make, frames, bad, error, words):
    model = trained(make, frames[:5])
    before = pickle.dumps(model)
    with pytest.raises(error, match=words):
        model.apply(bad)
    assert pickle.dumps(model) == before


def test_grey_may_have_a_channel_axis(make, frames):
    flat, deep = make(), make()
    masks = masks_of(flat, frames[..., 0])
    assert masks.shape == frames.shape[:3]
    assert masks.any()
    np.testing.assert_array_equal(masks_of(deep, frames[..., :1]), masks)
    assert (flat.background.shape, deep.background.shape) == ((37, 53), (37, 53, 1))


@pytest.mark.parametrize(
    "view", [lambda f: f[3:30, 5:40], lambda f: f[::-1, ::-2, ::-1], np.asfortranarray]
)
def test_a_view_gives_the_mask_of_its_copy(make, frames, view):
    views = [view(frame) for frame in frames[:20]]
    np.testing.assert_array_equal(masks_of(make(), views), masks_of(make(), np.array(views)))


def test_the_callers_arrays_stay_the_callers(make, frames):
    model, buffer, masks = make(), np.empty_like(frames[0]), []
    for frame in frames:
        buffer[:] = frame
        mask = model.apply(buffer)
        np.testing.assert_array_equal(buffer, frame)
        masks.append(mask.copy())
        buffer[:], mask[:], model.background[:] = 0, True, 0
    np.testing.assert_array_equal(masks, masks_of(make(), frames))


def test_models_do_not_disturb_each_other(make, frames):
    clips = frames, frames[::-1]
    alone = [masks_of(make(), clip) for clip in clips]
    first, second = make(), make()
    in_turn = [(first.apply(a), second.apply(b)) for a, b in zip(*clips, strict=True)]
    np.testing.assert_array_equal(np.swapaxes(in_turn, 0, 1), alone)
    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_array_equal(list(pool.map(masks_of, [make(), make()], clips)), alone)


def test_any_number_of_threads_gives_the_same_masks(make, frames, monkeypatch):
    large = np.tile(frames[3:9], (1, 35, 21, 1))
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(numba, "get_num_threads", lambda threads=threads: threads)
        results.append(masks_of(make(), large))
    np.testing.assert_array_equal(*results)


def test_a_long_life_leaves_the_model_sound(make):
    white, black = np.full((4, 8, 3), 255, np.uint8), np.zeros((4, 8, 3), np.uint8)
    model = trained(make, [black + 9] + [black] * 200)  # means now sink towards zero
    size = len(pickle.dumps(model))
    for _ in range(100_000):
        model.apply(black)
    assert len(pickle.dumps(model)) == pytest.approx(size, abs=64)
    assert not model.apply(black).any()
    assert model.apply(white).all()
    for array in (value for value in vars(model).values() if isinstance(value, np.ndarray)):
        for field in [array[name] for name in array.dtype.names or ()] or [array]:
            assert np.isfinite(field).all()
            assert not ((field != 0) & (abs(field) < np.finfo(np.float32).tiny)).any()


def test_pixel_model_describes_the_chosen_pixel(make):
    image = np.full((37, 53, 3), 40, np.uint8)
    image[27:, 45:] = 200, 100, 0
    model = trained(make, [image] * 3)
    np.testing.assert_allclose(model.pixel_model(34, 50).centres[0], [200, 100, 0], atol=2)
    np.testing.assert_allclose(model.pixel_model(34, 5).centres[0], [40, 40, 40], atol=2)
    np.testing.assert_allclose(model.background[34, [50, 5]], image[34, [50, 5]], atol=2)
    with pytest.raises(IndexError, match="53x37"):
        model.pixel_model(37, 0)


@every_class
def test_parameters_are_checked_when_the_model_is_made(method):
    for name, parameter in method.parameters.items():
        assert name in method.__doc__
        if isinstance(getattr(method(), name), bool):
            continue
        method(**{name: parameter.high})
        for bad in (-1, float("nan"), float("inf"), "3", None):
            with pytest.raises((TypeError, ValueError), match=name):
                method(**{name: bad})
        with pytest.raises(AttributeError, match="new model"):
            setattr(method(), name, parameter.high)
    with pytest.raises(TypeError):
        method(1)


@every_class
def test_sizes_past_the_limits_are_refused(method, monkeypatch):
    with pytest.raises(ValueError, match="9000x8000"):
        method().apply(np.broadcast_to(np.uint8(0), (8000, 9000)))
    model = method()
    with monkeypatch.context() as patch:
        patch.setattr(jit, "MAX_MODEL_BYTES", 1000)
        with pytest.raises(ValueError, match="past the limit"):
            model.apply(np.zeros((40, 50), np.uint8))
    assert not model.apply(np.zeros((4, 5), np.uint8)).any()


@pytest.mark.parametrize("method", [bgs.FrameDifference, bgs.TemporalAverage, bgs.SigmaDelta])
def test_the_simple_methods_take_8k(method):
    frame = np.zeros((4320, 7680, 3), np.uint8)
    model = trained(method, [frame])
    frame[-1, -1] = 255
    assert np.argwhere(model.apply(frame)).tolist() == [[4319, 7679]]


def test_a_first_mask_loads_no_heavy_library():
    script = (
        "import sys, numpy, bgs_core\n"
        "list(map(bgs_core.LearnedSubtractor().apply, numpy.zeros((2, 8, 8), 'u1')))\n"
        "print(*{'pandas', 'matplotlib', 'ipywidgets', 'av', 'cv2', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_grey_and_colour_compiled_by_different_processes_can_share_one(tmp_path):
    script = """
import sys, zlib, numpy, bgs_core
for channels in map(int, sys.argv[2]):
    model = getattr(bgs_core, sys.argv[1])()
    frames = numpy.random.default_rng(0).integers(0, 60, (20, 40, 40, channels), "u1")
    print(zlib.crc32(numpy.array([model.apply(frame) for frame in frames])))
"""
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for method in ("MixtureOfGaussians", "KernelDensity"):
        grey, colour, both = (
            subprocess.check_output([sys.executable, "-c", script, method, channels], env=variables)
            for channels in ("1", "3", "131")
        )
        assert both == grey + colour + grey


def test_an_error_on_another_thread_is_raised(monkeypatch):
    monkeypatch.setattr(numba, "get_num_threads", lambda: 2)
    begun = threading.Event()

    def fail():
        begun.set()
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        jit.together(lambda: begun.wait(60), fail)


@given(st.integers(0, 300), st.integers(1, 40))
def test_the_parts_of_a_job_cover_it_once(count, grain):
    visits = np.zeros(count, int)
    jit.spread(lambda start, stop: np.add.at(visits, np.arange(start, stop), 1), count, grain)
    assert (visits == 1).all()
