import cv2
import numpy as np
import pandas as pd
import pytest

import bgs_core as bgs
from bgs_core.evaluation import best, cross_validate, paired, summarise

CLIP = bgs.highway_scene("overhead", size=(64, 48), length=90).loaded()


def table_of(scores):
    """From {(method, threshold): F in hundredths on each clip}."""
    return pd.DataFrame(
        {"method": method, "clip": f"c{clip}", "threshold": threshold, "shadows": "background"}
        | bgs.Score(tp=f, fp=100 - f, fn=100 - f).as_dict()
        for (method, threshold), row in scores.items()
        for clip, f in enumerate(row)
    )


def test_each_clip_gets_the_setting_that_is_best_on_the_others():
    table = table_of({("a", 1): [90, 50, 50], ("a", 2): [10, 60, 70], ("b", None): [30, 40, 50]})
    chosen = cross_validate(table)
    # Without c0 the means are 0.5 and 0.65; without c1, 0.7 and 0.4; without c2, 0.7 and 0.35.
    assert chosen.threshold[:3].tolist() == [2, 1, 1]
    assert chosen.f_measure.tolist() == pytest.approx([0.1, 0.5, 0.5, 0.3, 0.4, 0.5])
    assert chosen["clip"].tolist() == ["c0", "c1", "c2"] * 2
    with pytest.raises(ValueError, match="at least 2 clips"):
        cross_validate(table[table["clip"] == "c0"])


def test_a_paired_gap_by_hand():
    table = table_of({("a", 1): [51, 62, 73, 84, 45, 36], ("b", 1): [50, 60, 70, 80, 40, 30]})
    gap = paired(table.sample(frac=1, random_state=0), "a", "b")
    half = 2.5706 * 0.018708 / 6**0.5  # t for 5 degrees of freedom, and the gaps' deviation
    assert gap == pytest.approx((0.035, 0.035 - half, 0.035 + half, 2 / 64, 6), abs=1e-5)
    assert paired(table, "b", "a").difference == pytest.approx(-0.035)
    assert paired(table, "a", "a")[:4] == (0, 0, 0, 1)
    with pytest.warns(match="Too few clips"), pytest.warns(match="Left out.*c0"):
        assert paired(table[1:], "a", "b").p_value == pytest.approx(2 / 32)
    for wrong, cause in (
        (table[::6], "Too few"),
        (pd.concat([table] * 2), "several"),
        (table[:6], "no method"),
    ):
        with pytest.raises(ValueError, match=cause):
            paired(wrong, "a", "b")


def test_a_best_row_feeds_back_into_a_sweep():
    methods = {"MOG2": cv2.createBackgroundSubtractorMOG2, "ours": bgs.KernelDensity}
    grids = {"MOG2": {"history": [20, 200]}, "ours": {"bandwidth": ["auto", 9], "history": 5}}
    methods["none"], grids["none"] = bgs.SigmaDelta, {}
    table = bgs.sweep(methods, grids, CLIP, timed=False)
    assert isinstance(best(table).history[0], np.integer)
    for winners in best(table), best(summarise(table)), best(table).astype({"history": float}):
        for _, row in winners.iterrows():
            assert bgs.sweep(methods[row.method], row, CLIP).f_measure[0] == row.f_measure


def test_saved_masks_compete(tmp_path):
    clips = [bgs.open_clip(CLIP[n:], name=str(n), category="road") for n in (0, 40)]
    bgs.export.run_all(bgs.SigmaDelta, clips, tmp_path / "theirs")
    table = bgs.compare([tmp_path / "theirs", bgs.SigmaDelta], clips)
    assert table.method[0] == "theirs" and set(table.category) == {"road"}
    assert table.tp[:2].tolist() == table.tp[2:].tolist() and table.ms_per_frame[:2].isna().all()
    methods = {"theirs": str(tmp_path / "theirs/road/40"), "ours": bgs.SigmaDelta}
    _, theirs, ours = bgs.plots.masks_at(methods, clips[1], 45).axes
    assert np.array_equal(theirs.images[0].get_array(), ours.images[0].get_array())
