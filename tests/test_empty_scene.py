import json

import cv2
import numpy as np
import pytest
from footage_files import save_video
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import bgs_core as bgs
from bgs_core.cli import main
from bgs_core.footage import empty_scene


@pytest.fixture(scope="module")
def parked():
    """One car stands for the first 70% of the time, and another for the last 70%."""
    return bgs.highway_scene("overhead", 5, size=(200, 150), length=300, start_at=200, stop_at=90)


def wrong(picture, truth):
    return np.atleast_3d(np.abs(picture.astype(int) - truth) > 20).any(axis=-1)


@given(st.integers(0, 2**32), st.integers(1, 100), st.integers(1, 3), st.sampled_from([(), (3,)]))
def test_the_median_is_that_of_the_usable_values(seed, count, factor, channels):
    rng = np.random.default_rng(seed)
    frames = rng.choice([0, 1, 90, 128, 254, 255], (count, 5, 7, *channels)).astype(np.uint8)
    usable = rng.random((count, -(-5 // factor), -(-7 // factor))) < 0.5
    usable[0] = True
    median = empty_scene.median_where(frames, usable, factor)
    for y, x in np.ndindex(5, 7):
        values = np.sort(frames[usable[:, y // factor, x // factor], y, x], axis=0)
        assert np.array_equal(median[y, x], values[(len(values) - 1) // 2])


@pytest.mark.parametrize("step", [1, -1])
def test_cars_that_stand_for_most_of_the_time_are_left_out(parked, step):
    assert wrong(np.median(list(parked[::5]), axis=0), parked.background).mean() > 0.02
    assert wrong(bgs.estimate_background(parked[::step]), parked.background).mean() < 0.005


@pytest.mark.parametrize("shape", [(1, 1), (3, 2, 3), (40, 50), (601, 333, 3)])
def test_one_frame_is_its_own_background(shape):
    frame = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    clip = bgs.open_clip([frame])
    assert np.array_equal(bgs.estimate_background(clip), frame)
    assert not bgs.primed(bgs.SigmaDelta, clip).apply(frame).any()


def test_what_never_moves_stays_in_the_picture():
    clip = bgs.highway_scene("overhead", size=(160, 120), length=40, start_at=900, traffic=0)
    assert wrong(bgs.estimate_background(clip), clip[0]).mean() < 0.001


def test_a_long_video_is_read_only_near_its_key_frames(tmp_path, monkeypatch):
    frames = np.zeros((600, 16, 16, 3), np.uint8)
    clip = bgs.open_clip(save_video(tmp_path / "long.mp4", frames, options={"g": "50"}))
    read, plain = [], type(clip)._frames
    monkeypatch.setattr(type(clip), "_frames", lambda self, at: read.extend(at) or plain(self, at))
    monkeypatch.setattr(empty_scene, "MOST_DECODED", 24)
    bgs.estimate_background(clip)
    assert read == [key + after for key in range(0, 600, 50) for after in (0, 1)]


@pytest.mark.parametrize("method", [bgs.LearnedSubtractor, bgs.ViBe(), bgs.TemporalAverage])
def test_a_primed_model_finds_a_car_that_stands_in_the_first_frame(parked, method):
    assert bgs.primed(method, parked).apply(parked[0])[parked.landmarks["start"]]


def test_the_picture_has_the_light_of_the_start():
    road = bgs.highway_scene("overhead", size=(160, 120), length=300, light_step_at=70, traffic=0)
    model = bgs.primed(bgs.TemporalAverage(learning_rate=1e-6, threshold=15), road)
    assert model.apply(road[0]).mean() < 0.001


def test_a_primed_opencv_model_takes_the_clips_frames_and_is_recorded(tmp_path):
    frames = np.full((6, 32, 32, 3), (200, 100, 20), np.uint8)  # swapped, it is another colour
    clip = bgs.open_clip(frames)
    model = bgs.primed(cv2.createBackgroundSubtractorMOG2, clip)
    assert not model.apply(clip[0]).any()
    assert np.array_equal(model.background, clip[0])
    assert bgs.plots.masks_at(model, clip, 2).axes
    for name, method in ("alone", model), ("cleaned", bgs.Cleaned(model, "median")):
        bgs.export.run(method, clip, tmp_path / name)
        assert json.loads((tmp_path / name / "settings.json").read_text())["primed"] is True


def test_a_primed_study_gives_the_counts_of_primed_models_and_says_so(parked, tmp_path):
    clip, grid = parked[150:].scaled(0.5).loaded(), {"threshold": [20, 40]}
    options = {"timed": False, "results": tmp_path / "study.csv"}
    blind = bgs.sweep(bgs.TemporalAverage, grid, clip, **options)
    table = bgs.sweep(bgs.TemporalAverage, grid, clip, primed=True, **options)
    for row in table.itertuples():
        model = bgs.primed(bgs.TemporalAverage(threshold=row.threshold), clip)
        assert bgs.score(map(model.apply, clip), clip) == bgs.Score(row.tp, row.fp, row.fn, row.tn)
    assert "primed" not in blind and (table.f_measure > blind.f_measure).all()
    assert table.primed.all() and bgs.evaluation.summarise(table).primed.all()
    assert options["results"].read_text().count("True") == 2
    assert bgs.compare(cv2.createBackgroundSubtractorMOG2, clip, primed=True).primed.all()


def test_the_command_primes_and_records_it(tmp_path, monkeypatch, capsys, parked):
    monkeypatch.chdir(tmp_path)
    np.save("clip.npy", list(parked[::10]))
    np.save("truth.npy", list(parked[::10].truths()))
    words = ["run", "clip.npy", "--truth", "truth.npy", "--out", "out", "--background", "road.png"]
    assert main([*words, "--prime"]) == 0
    clip = bgs.open_clip("clip.npy")
    assert np.array_equal(Image.open("road.png"), bgs.estimate_background(clip))
    first = bgs.primed(bgs.LearnedSubtractor, clip).apply(clip[0])
    assert np.array_equal(Image.open("out/bin000001.png"), first * 255)
    assert main(["score", "out", "clip.npy", "--truth", "truth.npy", "--out", "again.csv"]) == 0
    for table in "out/scores.csv", "again.csv":
        assert [x.split(",")[-1] for x in (tmp_path / table).read_text().split()] == [
            "primed",
            "True",
        ]
    assert capsys.readouterr().out.count("Primed") == 2
    assert main(["run", "clip.npy", "--background", "road.png"]) == 1  # it exists
    bgs.export.run(bgs.primed(bgs.SigmaDelta, clip), clip, "python")
    for folder in "out", "python":
        assert json.loads((tmp_path / folder / "settings.json").read_text())["primed"] is True


@pytest.mark.parametrize(("name", "start"), [("office", 1500), ("HighwayI", 0)])
def test_the_empty_scene_of_real_clips(footage, name, start):
    clip = bgs.open_clip(footage / name)[start:]
    frames, truths = map(np.array, zip(*clip[::5].labelled(), strict=True))
    seen = (truths == 0).any(axis=0)
    labelled = empty_scene.median_where(frames, (truths == 0) | ~seen)
    assert wrong(bgs.estimate_background(clip), labelled)[seen].mean() < 0.005


def test_priming_finds_the_person_who_stands_in_the_office(footage):
    clip = bgs.open_clip(footage / "office")[1500:]
    assert bgs.compare(bgs.LearnedSubtractor, clip, primed=True, timed=False).f_measure[0] > 0.93
