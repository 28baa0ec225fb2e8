import os
import sys
import textwrap
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from types import SimpleNamespace

import cv2
import numpy as np
import pandas as pd
import pytest
from small_studies import COUNTS, GRID, Bright, by_hand, counts, moving_square

import bgs_core as bgs
from bgs_core.evaluation import best, jobs, progress, summarise
from bgs_core.footage.clip import View


@pytest.fixture(scope="module")
def clip():
    return moving_square()


class Watched(View):
    """Counts how many frames are decoded."""

    decoded = 0

    def _read(self, positions, frames, truths):
        for pair in super()._read(positions, frames, truths):
            self.decoded += frames
            yield pair


def test_compare_gives_a_tidy_row_for_each_method_and_clip(clip):
    clips = [clip, moving_square(1, "007")]
    table = bgs.compare({"ours": bgs.TemporalAverage, "mine": lambda: Bright(20)}, clips)
    assert table.method.tolist() == ["ours", "ours", "mine", "mine"]
    assert table["clip"].tolist() == ["square", "007"] * 2
    makers = bgs.TemporalAverage, lambda: Bright(20)
    assert counts(table) == [by_hand(make(), c) for make in makers for c in clips]
    assert table.learning_rate[0] == bgs.TemporalAverage().learning_rate
    assert (table.ms_per_frame > 0).all()
    np.testing.assert_equal(table.bytes_per_pixel.to_numpy(), [12, 12, np.nan, np.nan])


@pytest.mark.parametrize(
    ("method", "grid"),
    [
        (bgs.FrameDifference, {"threshold": [40, 0, 12.5, 12, 255]}),
        (bgs.TemporalAverage, {"threshold": [40, 0, 12.5], "learning_rate": [0.01, 0.3]}),
        (bgs.KernelDensity, {"threshold": [0.3, 0, 1e-4], "bandwidth": [6, "auto"], "history": 9}),
        (bgs.MixtureOfGaussians, {"background_weight": [1, 0.2, 0.9], "learning_rate": [0.3]}),
        (bgs.AdaptiveMixture, {"background_weight": [0.95, 0.2], "components": [1, 3]}),
    ],
)
def test_thresholds_share_a_model_and_count_as_separate_runs_do(clip, method, grid, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(method, "_step", None)
        table = bgs.sweep(method, grid, clip, shadows=["background", "foreground"], timed=False)
    rows = table.to_dict("records")
    expected = [by_hand(method(**{k: row[k] for k in grid}), clip, row["shadows"]) for row in rows]
    assert counts(table) == expected


@pytest.mark.parametrize("step", ["dilation", "suppress-shadows"])
def test_cleaned_thresholds_count_as_separate_runs_do(clip, step, monkeypatch):
    part = clip.within(np.indices(clip.shape[:2]).sum(axis=0) % 7 > 1)
    method = bgs.Cleaned(bgs.TemporalAverage(), ["median:3", step])
    grid = {"threshold": [40, 2, 12.5], "median_size": [1, 3]}
    with monkeypatch.context() as patch:
        if step == "dilation":  # the other needs the background, so it cannot share a model
            patch.setattr(bgs.TemporalAverage, "_step", None)
        table = bgs.sweep(method, grid, part, timed=False)
    settings = table[list(grid)].to_dict("records")
    assert counts(table) == [by_hand(method.with_settings(**each), part) for each in settings]


def test_each_method_may_have_its_own_grids(clip):
    grids = {"a": [{"gain": [1, 2]}, {"gain": 3, "min_variance": 9}], "b": GRID}
    table = bgs.sweep({"a": bgs.SigmaDelta, "b": Bright}, grids, clip)
    assert "".join(table.method) == "aaabbb"
    assert counts(table)[2] == by_hand(bgs.SigmaDelta(gain=3, min_variance=9), clip)


def test_a_subclass_that_changes_apply_is_run_as_it_is(clip):
    class Inverted(bgs.FrameDifference):
        def apply(self, frame):
            return ~super().apply(frame)

    expected = [by_hand(Inverted(threshold=t), clip) for t in GRID["threshold"]]
    assert counts(bgs.sweep(Inverted, GRID, clip)) == expected


def test_a_ready_made_model_is_a_pattern_and_is_never_fed(clip):
    used = bgs.TemporalAverage(learning_rate=0.2)
    used.apply(np.zeros((5, 5), np.uint8))
    expected = by_hand(bgs.TemporalAverage(learning_rate=0.2), clip)
    table = bgs.compare([used, lambda: used], [clip, clip])
    assert counts(table) == [expected] * 4
    assert len(table.groupby(["method", "clip"])) == 4
    assert used.background.shape == (5, 5)
    assert bgs.sweep(used, GRID, clip).learning_rate.tolist() == [0.2] * 3


def test_settings_reach_a_cleaned_model_that_the_factory_does_not_take(clip):
    table = bgs.sweep(lambda: bgs.Cleaned(bgs.FrameDifference(), ["median:3"]), GRID, clip)
    models = [bgs.Cleaned(bgs.FrameDifference(threshold=t), ["median:3"]) for t in (10, 30, 50)]
    assert counts(table) == [by_hand(model, clip) for model in models]


@pytest.mark.parametrize("shadows", ["background", "foreground"])
def test_opencv_works_as_it_is(clip, shadows):
    create = cv2.createBackgroundSubtractorMOG2
    methods = [partial(create, history=5), create(history=5)]
    table = bgs.compare(methods, clip, shadows=shadows)
    model = create(history=5)
    result = bgs.score((model.apply(frame[..., ::-1].copy()) for frame in clip), clip, shadows)
    assert counts(table) == [[getattr(result, name) for name in COUNTS]] * 2
    assert table.bytes_per_pixel.isna().all()
    assert counts(bgs.sweep(create, {"history": [5]}, clip, shadows=shadows)) == counts(table)[:1]


def test_a_careless_method_spoils_no_other(clip):
    class Careless:
        mask = None

        def apply(self, frame):
            self.mask = np.empty(frame.shape[:2], bool) if self.mask is None else self.mask
            self.mask[:] = frame.max(axis=-1) > 130
            frame[:] = 0
            return self.mask

    table = bgs.compare([Careless, bgs.SigmaDelta, Careless()], clip)
    careless = by_hand(Bright(30), clip)
    assert counts(table) == [careless, by_hand(bgs.SigmaDelta(), clip), careless]


def test_a_clip_is_decoded_once_unless_the_models_do_not_fit(clip, monkeypatch):
    monkeypatch.setattr(jobs, "CHUNK_BYTES", 5 * clip[0].size)
    grid = {"gain": range(1, 41)}
    watched = Watched(clip)
    roomy = bgs.sweep(bgs.SigmaDelta, grid, watched, timed=False)
    assert watched.decoded <= len(clip) + 1
    monkeypatch.setattr(jobs, "MODELS_BYTES", 1)
    tight = bgs.sweep(bgs.SigmaDelta, grid, watched, timed=False)
    assert watched.decoded > 3 * len(clip)
    assert counts(tight) == counts(roomy)
    assert counts(roomy)[1] == by_hand(bgs.SigmaDelta(gain=2), clip)


def test_timing_counts_only_warm_calls_with_nothing_else_running(clip, monkeypatch):
    clock, threads = [0.0], set()

    class Ticking(Bright):
        seen = 0

        def apply(self, frame):
            self.seen += 1
            clock[0] += 60 if self.seen <= 2 else self.threshold / 1000
            return super().apply(frame)

    def read_clock():
        threads.add(threading.get_ident())
        return clock[0]

    monkeypatch.setattr(jobs, "time", SimpleNamespace(**vars(time) | {"perf_counter": read_clock}))
    table = bgs.sweep(Ticking, GRID, [clip, clip[:4]])
    assert table.ms_per_frame.tolist() == pytest.approx([10, 10, 30, 30, 50, 50])
    assert len(threads) == 1


def test_a_failure_is_reported_and_loses_no_other_row(clip):
    class Fragile(Bright):
        def apply(self, frame):
            return super().apply(frame) * (7 if self.threshold == 30 else 1)

    with pytest.warns(RuntimeWarning, match="1 of 3 runs failed.*only 0 and 1"):
        table = bgs.sweep(Fragile, GRID, clip)
    assert table.error.astype(bool).tolist() == table.tp.isna().tolist() == [False, True, False]
    assert counts(table)[2] == by_hand(Bright(50), clip)
    with pytest.warns(RuntimeWarning, match="threshold must be"):
        assert bgs.sweep(bgs.FrameDifference, {"threshold": [-1, 5]}, clip).tp[1] > 0
    with pytest.warns(RuntimeWarning, match="no labelled frame"):
        assert bgs.compare(Bright, [clip[:2], clip]).tp[1] > 0


def test_a_study_in_which_nothing_works_raises(clip):
    with pytest.raises(TypeError, match="treshold"):
        bgs.sweep(bgs.FrameDifference, {"treshold": [5]}, clip)
    with pytest.raises(TypeError, match="Expected a method"):
        bgs.compare({"name": "kde"}, clip)
    with pytest.raises(ValueError, match="nothing to run"):
        bgs.sweep(Bright, {"threshold": []}, clip)


def test_progress_shows_on_a_terminal_unless_switched_off(clip, monkeypatch, capsys):
    monkeypatch.setattr(progress, "DELAY", 0)
    bgs.compare(Bright, clip)
    assert not capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    bgs.compare(Bright, clip, progress=False)
    assert not capsys.readouterr().err
    bgs.compare(Bright, clip)
    assert "Scoring" in capsys.readouterr().err


def test_summaries():
    table = pd.DataFrame(
        [
            {"method": "m", "clip": clip, "category": category, "k": k} | result.as_dict()
            for k, results in {
                1: [bgs.Score(tp=1), bgs.Score(tp=1, fp=2), bgs.Score(fn=1)],
                2: [bgs.Score(tp=1, fn=2), bgs.Score(tp=1, fn=2), bgs.Score(tp=1, fn=2)],
                3: [bgs.Score(tp=9, fp=2), bgs.Score(), bgs.Score()],
            }.items()
            for clip, category, result in zip("abc", "xxy", results, strict=True)
        ]
    )
    means = summarise(table)
    assert means.f_measure.tolist() == [0.375, 0.5, 0.9]
    assert means.precision_left_out.tolist() == [1, 0, 2]
    assert best(means).k.tolist() == [2]
    assert best(table).k.tolist() == [1, 1, 2]


# Executors


def notebook_methods():
    """A lambda and a class that no worker can import, as if from a notebook's cell."""
    cell = {"__name__": "__main__", "np": np, "bgs": bgs}
    source = """
        class Mine:
            def __init__(self, threshold):
                self.threshold = threshold
            def apply(self, frame):
                return np.abs(frame[..., 0] - 100.0) > self.threshold
        methods = {"class": Mine, "lambda": lambda threshold: bgs.SigmaDelta(gain=threshold)}
    """
    exec(textwrap.dedent(source), cell)
    return cell["methods"]


def serial_counts(clip):
    methods = notebook_methods().values()
    return [by_hand(make(threshold), clip) for make in methods for threshold in GRID["threshold"]]


@pytest.mark.parametrize(
    "pool", [ThreadPoolExecutor, partial(ProcessPoolExecutor, mp_context=get_context("spawn"))]
)
def test_pools_give_the_serial_scores(clip, pool):
    with pool(2) as executor:
        table = bgs.sweep(notebook_methods(), GRID, clip, executor=executor)
    assert counts(table) == serial_counts(clip)
    assert (table.ms_per_frame > 0).all()


def test_dask_gives_the_serial_scores_though_a_worker_is_killed(clip, tmp_path):
    distributed = pytest.importorskip("dask.distributed")
    methods, mark, here = notebook_methods(), tmp_path / "killed", os.getpid()

    def fatal_once(threshold, make=methods["class"]):
        if os.getpid() != here and not mark.exists():
            mark.touch()
            os._exit(1)
        return make(threshold)

    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        methods["class"] = fatal_once
        table = bgs.sweep(methods, GRID, clip, executor=client.get_executor())
    assert mark.exists()
    assert counts(table) == serial_counts(clip)


def test_a_job_that_dies_loses_none_of_its_neighbours(clip):
    class Fatal(ThreadPoolExecutor):
        def submit(self, work, job):
            if any(run.make().threshold == 3 for run in job.runs):
                raise OSError("the worker died")
            return super().submit(work, job)

    with Fatal(1) as executor, pytest.warns(RuntimeWarning, match="1 of 300.*worker died"):
        bgs.sweep(Bright, {"threshold": range(300)}, clip[:3], executor=executor, timed=False)
