"""The explorers, driven through their controls. test_browser.py drives them in JupyterLab."""

import io
import pickle
import signal
import time
from typing import ClassVar

import ipywidgets as widgets
import numpy as np
import pytest
from PIL import Image

import bgs_core as bgs
from bgs_core.display import Explorer
from bgs_core.display.colours import error_image
from bgs_core.display.explorers import clip_explorer, window
from bgs_core.display.explorers.canvas import WIDTH, tiles
from bgs_core.display.explorers.controls import Dials
from bgs_core.display.plots.traces import follow
from bgs_core.methods import METHODS, Recipe, settings_of

EXPLORERS = [bgs.explore, bgs.inspect_pixel, bgs.side_by_side]


def make_clip(length=30, shape=(24, 32, 3), labelled=None, name="road"):
    """A bright block crosses a noisy ground in rows 8 to 13, a pixel a frame."""
    frames = np.random.default_rng(0).integers(90, 110, (length, *shape), np.uint8)
    truth = np.zeros((length, *shape[:2]), np.uint8)
    for i in range(length):
        frames[i, 8:14, i : i + 5], truth[i, 8:14, i : i + 5] = 170, 255
        frames[i, 14:16, i : i + 5], truth[i, 14:16, i : i + 5] = 50, 50
    labelled = range(length) if labelled is None else labelled
    labels = [truth[i] if i in labelled else None for i in range(length)]
    return bgs.open_clip(frames, truth=labels if labelled else None, name=name)


@pytest.fixture(scope="module")
def clip():
    return make_clip()


def masks_of(model, clip):
    return [model.apply(frame) for frame in clip]


def click(explorer, x, y):
    explorer.clicks.value = f"{x / explorer.picture.width},{y / explorer.picture.height}"


def panel(explorer, index, count):
    """One image of the player, taken from the picture and brought back to the clip's size."""
    height, width = explorer.clip.shape[:2]
    box = tiles(count, count, (height, width), WIDTH, 360)[index]
    cut = explorer.picture.crop((box.left, box.top, box.right, box.bottom))
    return np.asarray(cut.resize((width, height), Image.Resampling.NEAREST))


class Bare:
    """A user's method with no hooks. It draws on its frames, and reuses its mask."""

    mask = None

    def apply(self, frame):
        if self.mask is None:
            self.mask = np.zeros(frame.shape[:2], np.uint8)
        self.mask[:] = np.atleast_3d(frame)[..., 0] > 140
        frame[:] = 0
        return self.mask


class Hooked:
    """A user's method with every hook. It fails at a level of 13."""

    parameters: ClassVar = {"level": bgs.Parameter(0, 100, "How far is far")}

    def __init__(self, level=30, rate=0.5):
        self.level, self.rate, self.background = level, rate, None

    def apply(self, frame):
        if self.level == 13:
            raise RuntimeError("<b>unlucky</b>")
        if self.background is None:
            self.background = frame.astype(float)
        gap = frame - self.background
        self.background += self.rate * gap
        return np.abs(gap).max(axis=-1) > self.level

    def pixel_model(self, row, column):
        return bgs.PixelModel(self.background[row, column][None], np.full((1, 3), self.level))


def test_the_player_shows_what_the_method_gives(clip):
    player = bgs.explore(bgs.TemporalAverage, clip)
    player.controls["threshold"].value = 12
    player.controls["frame"].value = 9
    model = bgs.TemporalAverage(threshold=12)
    masks_of(model, clip[:9])
    background, mask = model.background, model.apply(clip[9])
    assert (panel(player, 0, 4) == clip[9]).all()
    assert (panel(player, 1, 4) == background).all()
    assert ((panel(player, 2, 4)[..., 0] == 255) == mask).all()
    assert (panel(player, 3, 4) == error_image(mask, clip.truth(9))).all()
    assert player.score == bgs.score(masks_of(bgs.TemporalAverage(threshold=12), clip), clip)
    assert f"precision {player.score.precision:.2f}" in player.text.value


@pytest.mark.parametrize("make", EXPLORERS)
def test_a_picture_depends_on_the_controls_and_not_on_the_way_there(make, clip):
    moved = make(bgs.TemporalAverage, clip, frames=12)
    name = next(name for name in moved.controls if name.endswith("threshold"))
    for control, value in (name, 8), ("start", 9), ("warm_up", 2), (name, 9), ("frame", 10):
        before = moved.image.value
        moved.controls[control].value = value
        assert moved.image.value != before, control
    pixel = {"pixel": moved.pixel} if make is bgs.inspect_pixel else {}
    model = bgs.TemporalAverage(threshold=9)
    direct = make(model, clip, frames=12, start=9, warm_up=2, position=10, **pixel)
    assert (direct.picture, direct.caption) == (moved.picture, moved.caption)


@pytest.mark.parametrize("kept", [0, window.KEPT_WARM_UP_PIXELS])
@pytest.mark.parametrize(("warm_up", "first"), [(0, 15), (4, 11), (500, 0), ("all", 0)])
def test_the_model_sees_the_warm_up_and_no_more(clip, monkeypatch, kept, warm_up, first):
    monkeypatch.setattr(window, "KEPT_WARM_UP_PIXELS", kept)
    player = bgs.explore(Hooked, clip, start=15, frames=10, warm_up=warm_up, shadows="foreground")
    masks = masks_of(Hooked(), clip[first:25])[-10:]
    assert player.score == bgs.score(masks, clip[15:25], shadows="foreground")
    assert f"at frame {first}" in player.caption[1]


def test_the_window_opens_on_the_truth_or_around_the_position_asked_for(clip):
    assert bgs.explore(Bare, make_clip(labelled=[12, 15]), frames=8).window.positions[0] == 12
    truth = [
        np.full_like(labels, 85) if i < 9 else labels for i, labels in enumerate(clip.truths())
    ]
    late = bgs.open_clip(list(clip), truth=truth)
    assert bgs.explore(Bare, late, frames=8).window.positions[0] == 9
    assert bgs.explore(Bare, clip, frames=8, position=20).window.positions == range(16, 24)
    assert bgs.explore(Bare, clip, frames=8, start=27).window.positions == range(27, 30)


@pytest.mark.parametrize("make", EXPLORERS)
@pytest.mark.parametrize(
    "options",
    [
        {"shape": (24, 32), "labelled": []},
        {"labelled": [1, 3]},
        {"shape": (1, 1, 3), "length": 1},
        {"shape": (300, 7)},
    ],
    ids=["grey without truth", "sparse truth", "one pixel", "tall"],
)
def test_any_clip(make, options):
    clip = make_clip(**{"length": 10} | options)
    explorer = make(bgs.MixtureOfGaussians, clip, frames=4)
    explorer.controls["start"].value = 6
    explorer.controls["frame"].value = 8
    assert explorer.position == min(8, len(clip) - 1)
    assert Image.open(io.BytesIO(explorer.image.value)).size == explorer.picture.size


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_every_method_takes_both_ends_of_its_sliders(method):
    recipe = Recipe(method)
    dials = Dials(recipe)
    assert dials.settings == settings_of(method())
    for name, parameter in method.parameters.items():
        dial, opening = dials.controls[name], dials.controls[name].value
        for push, end in (-1e9, min(parameter.low, opening)), (1e9, max(parameter.high, opening)):
            dial.value = int(push)
            assert getattr(recipe.start(**dials.settings).model, name) == pytest.approx(end)
        dial.value = opening


def test_a_setting_outside_the_slider_or_given_as_a_word_is_kept(clip):
    model = bgs.KernelDensity(history=300, bandwidth="auto", threshold=0)
    player = bgs.explore(model, clip[:5])
    assert player.settings == {"history": 300, "bandwidth": "auto", "threshold": 0}
    assert player.controls["bandwidth"].disabled
    player.controls["bandwidth mode"].index = 0
    assert player.settings["bandwidth"] == player.controls["bandwidth"].value


@pytest.mark.parametrize("make", EXPLORERS)
@pytest.mark.parametrize("kind", [bgs.SigmaDelta, Hooked, Bare])
def test_a_model_that_was_passed_in_is_left_alone(make, kind, clip):
    model = kind()
    masks_of(model, clip[:3])
    before = pickle.dumps(model)
    make(model, clip[:8])
    make(lambda: model, clip[:8])
    assert pickle.dumps(model) == before


def test_a_factory_keeps_the_arguments_that_have_no_slider(clip):
    player = bgs.explore(lambda: Hooked(rate=0.1), clip)
    player.controls["level"].value = 40
    assert player.score == bgs.score(masks_of(Hooked(40, rate=0.1), clip), clip)


def test_a_method_without_hooks_loses_those_panels_and_spoils_nothing(clip):
    player = bgs.explore(Bare, clip, position=4)
    assert set(player.controls) == {"frame", "start", "warm_up"}
    assert (panel(player, 0, 3) == clip[4]).all()
    assert (player.mask == (clip.truth(4) == 255)).all()
    assert not any(bgs.inspect_pixel(Bare, clip).trace.beliefs)


def test_opencv_and_cleaned_methods(clip):
    cv2 = pytest.importorskip("cv2")
    theirs = cv2.createBackgroundSubtractorMOG2(history=20, varThreshold=9)
    methods = {
        "MOG2": theirs,
        "MOG": cv2.bgsegm.createBackgroundSubtractorMOG,  # has no background image
        "clean": bgs.Cleaned(bgs.SigmaDelta(), ["median:3"]),
    }
    line_up = bgs.side_by_side(methods, clip)
    size = line_up.controls["clean: median_size"]
    size.value += size.step
    assert bgs.explore(methods["MOG"], clip).score == line_up.scores["MOG"]
    assert line_up.scores["MOG2"] == bgs.score(masks_of(theirs, clip), clip)
    cleaned = bgs.Cleaned(bgs.SigmaDelta(), ["median:5"])
    assert line_up.scores["clean"] == bgs.score(masks_of(cleaned, clip), clip)


def test_a_background_is_kept_for_every_frame_however_slow(clip):
    class Slow(Bare):
        @property
        def background(self):
            time.sleep(0.01)
            return clip[0]

    kept = bgs.explore(Slow, clip, position=17)._current().backgrounds
    assert list(kept) == list(range(1, len(clip)))


def test_an_error_is_shown_and_raised_and_the_explorer_recovers(clip):
    player = bgs.explore(Hooked, clip)
    good = player.picture
    with pytest.raises(RuntimeError, match="unlucky"):
        player.controls["level"].value = 13
    assert "RuntimeError: &lt;b&gt;unlucky" in player.text.value
    player.controls["level"].value = 30
    assert "unlucky" not in player.text.value
    assert player.picture == good


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"frames": 0}, ValueError, "frames must be"),
        ({"start": 30}, ValueError, "start must be"),
        ({"start": 0, "frames": 5, "position": 9}, ValueError, "at least 0 and at most 4"),
        ({"warm_up": "some"}, TypeError, "warm_up must be"),
        ({"shadows": "no"}, ValueError, "shadows must be"),
        ({"pixel": (24, 0)}, IndexError, "outside the 32x24 frame"),
        ({"channel": "pink"}, ValueError, "channel must be"),
        ({"method": 3}, TypeError, "Expected a method"),
        ({"clip": "road.mp4"}, TypeError, "Expected a clip"),
    ],
)
def test_a_bad_call_says_what_is_wrong(clip, options, error, message):
    with pytest.raises(error, match=message):
        bgs.inspect_pixel(**{"method": Bare, "clip": clip} | options)


def test_the_inspector_shows_the_model_that_each_value_met(clip):
    inspector = bgs.inspect_pixel(Hooked, clip, (10, 12))
    values = np.array([frame[10, 12] for frame in clip])
    trace = inspector.trace
    assert (trace.values == values).all()
    assert np.flatnonzero(trace.labels == 255).tolist() == [8, 9, 10, 11, 12]
    assert trace.beliefs[0] is None
    assert (trace.beliefs[2].centres == values[:2].mean(axis=0)).all()
    assert trace.flagged.tolist() == [mask[10, 12] for mask in masks_of(Hooked(), clip)]


@pytest.mark.parametrize("method", [x for x in METHODS.values() if x.per_pixel])
def test_a_pixel_followed_alone_fares_as_it_does_in_the_whole_frame(method, clip):
    pixels, model = [(10, 12), (15, 20)], method()
    traces = follow(clip[3:].labelled(), pixels, Recipe(method).start(), clip[:3])
    masks_of(model, clip[:3])
    for index, frame in enumerate(clip[3:]):
        centres = [model.pixel_model(*pixel).centres.copy() for pixel in pixels]
        mask = model.apply(frame)
        for trace, pixel, expected in zip(traces, pixels, centres, strict=True):
            assert trace.flagged[index] == mask[pixel]
            assert np.array_equal(trace.beliefs[index].centres, expected)


@pytest.mark.parametrize("method", [bgs.MixtureOfGaussians, bgs.KernelDensity, bgs.ViBe])
def test_the_inspector_draws_components_densities_and_samples_in_every_channel(method, clip):
    inspector = bgs.inspect_pixel(method, clip[:12])
    green = inspector.picture
    inspector.controls["channel"].value = "all"
    assert inspector.picture != green


def test_clicks_and_buttons_choose_the_pixel_and_the_frame(clip):
    inspector = bgs.inspect_pixel(bgs.SigmaDelta, clip)
    assert 8 <= inspector.pixel[0] < 14  # it opens where the block passes
    click(inspector, 12.5 * 20.5, 30 + 12.5 * 3.5)
    assert inspector.pixel == (3, 20)
    click(inspector, inspector._chart.right - 2, 100)
    assert inspector.position == 29
    inspector.buttons["restless"].click()
    assert not inspector.trace.labels.any()
    inspector.buttons["busy"].click()
    assert inspector.trace.labels.any()


def test_a_large_clip_is_scaled_down_but_pixels_keep_its_coordinates():
    frames = np.zeros((3, 480, 640), np.uint8)
    frames[:, 400:402, 600:602] = 200
    inspector = bgs.inspect_pixel(bgs.FrameDifference, bgs.open_clip(frames), (401, 600))
    assert "scaled to 320×240" in inspector.caption[1]
    assert inspector.trace.values.tolist() == [[200]] * 3


def test_side_by_side_reruns_only_the_method_that_changed(clip):
    made = []
    line_up = bgs.side_by_side([lambda: made.append(1) or Bare(), Hooked, Hooked], clip)
    count = len(made)
    line_up.controls["Hooked (2): level"].value = 60
    line_up.controls["frame"].value = 3
    assert len(made) == count
    for name, level in ("Hooked (1)", 30), ("Hooked (2)", 60):
        assert line_up.scores[name] == bgs.score(masks_of(Hooked(level), clip), clip)


@pytest.mark.parametrize("make", EXPLORERS)
def test_a_picture_goes_with_the_widget_and_names_stay_text(make, monkeypatch):
    name = r"<i>$\oops$"
    method = {name: Hooked} if make is bgs.side_by_side else type(name, (Hooked,), {})
    explorer = make(method, make_clip(name=name))
    shown = []
    monkeypatch.setattr(f"{Explorer.__module__}.display", lambda *x, raw: shown.extend(x))
    explorer._ipython_display_()
    still, _, bundle = shown
    assert isinstance(explorer, widgets.Widget)
    assert bundle["application/vnd.jupyter.widget-view+json"]["model_id"] == explorer.model_id
    assert Image.open(io.BytesIO(still["image/jpeg"])).width == 960
    assert "&lt;i&gt;" in explorer.text.value
    assert "<i>" not in explorer.text.value


def test_an_interrupt_marks_the_picture_as_out_of_date(clip, monkeypatch):
    player = bgs.explore(bgs.TemporalAverage, clip)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(bgs.TemporalAverage, "apply", lambda *_: signal.default_int_handler(2, None))
        player.controls["threshold"].value = 5
    assert "out of date" in player.text.value and "bgs-failed" in player._dom_classes
    player.controls["frame"].value -= 1
    assert player.score == bgs.score(masks_of(bgs.TemporalAverage(threshold=5), clip), clip)
    assert "precision" in player.text.value and "bgs-failed" not in player._dom_classes


def test_the_inspector_lists_a_mixtures_components():
    steps = bgs.open_clip([np.full((8, 8), level, np.uint8) for level in (50, 200, 200)])
    model = bgs.MixtureOfGaussians(learning_rate=0.25, initial_variance=100, min_variance=100)
    listed = bgs.inspect_pixel(model, steps, (1, 1), position=2).caption[1]
    assert listed.endswith(
        "weight 0.75, mean 50, σ 10.0 (background) · weight 0.25, mean 200, σ 10.0"
    )


def test_memory_is_bounded(clip, monkeypatch):
    players = [bgs.explore(Bare, clip, frames=5, warm_up=0) for _ in range(6)]
    players[-1].controls["start"].value = 20
    held = [len(player.window._pairs) for player in players]
    assert held == [0, 0] + [5] * clip_explorer.MOST_AWAKE
    players[0].controls["frame"].value = 1
    assert (panel(players[0], 0, 3) == clip[1]).all()

    monkeypatch.setattr(window, "MAX_WINDOW_PIXELS", 24 * 32 * 20)
    with pytest.raises(ValueError, match="at most 20 frames"):
        bgs.explore(Bare, clip)
