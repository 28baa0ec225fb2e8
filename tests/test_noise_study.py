import numpy as np
import pandas as pd
import pytest
from PIL import Image

import bgs_core as bgs
from bgs_core.display import bound_plots
from bgs_core.studies import noise, noise_scenes, reproduction


def test_reproduce_writes_every_figure_and_table(tmp_path, monkeypatch):
    clip = bgs.highway_scene("overhead", size=(48, 36), length=100).loaded()
    clip.name = "=road"  # which a spreadsheet would take for a formula
    monkeypatch.setattr(noise_scenes, "small_scenes", lambda: [clip])
    (tmp_path / reproduction.RECEIPT).touch()
    reproduction._publish(noise.results().items(), tmp_path)

    pictures = {path.stem for path in tmp_path.glob("*.png") if Image.open(path).width}
    names = ["figure_1", "figure_2", "figure_3", "figure_4", "optimal", "synthetic_methods"]
    assert pictures == {f"noise_{name}" for name in names}
    tables = {path.stem: pd.read_csv(path) for path in tmp_path.glob("*.csv")}
    areas = tables["noise_bound"].pivot_table("auc", noise.CASE_COLUMNS, "rule")
    assert list(areas.idxmax(axis=1)) == ["optimal"] * 6
    assert areas.loc[(0.06, 0.06, 0.05), "V3"] == pytest.approx(0.9797, abs=1e-4)
    assert len(tables["noise_model_noise"]) == 4 * len(noise.MODEL_NOISES)
    assert (len(tables["noise_claims"]), len(tables["noise_synthetic_claims"])) == (9, 4)
    assert list(tables["noise_synthetic_scenes"]["clip"]) == ["'=road"]
    assert tables["noise_synthetic_methods"].method.nunique() == 6


def test_the_verdicts_follow_the_tolerance(monkeypatch):
    def failing():
        table = noise.claims()
        return list(table.index[table.verdict != "holds"])

    assert failing() == [3, 4, 7, 8]
    monkeypatch.setattr(noise, "SMALL", 0.06)
    assert failing() == [0, 8]


def test_a_claim_about_clips_must_hold_on_every_one():
    scenes = pd.DataFrame(
        {"clip": ["a", "b"], "grey": 0.7, "V2": [0.78, 0.69], "V3": 0.8, "V4": 0.79}
        | {"average_grey": 0.5, "average_colour": 0.6}
    )
    assert list(noise_scenes.claims(scenes).verdict == "holds") == [True, False, True, False]
    assert (noise_scenes.claims(scenes[:1]).verdict == "holds").all()


def test_curves_are_drawn_through_their_unbiased_points_under_their_own_names():
    roc = bgs.noise_bound("V4", prior=0.2)
    figure = bound_plots.roc_curves({"_mine, $5 or $6": roc})
    line = figure.axes[0].lines[-1]
    assert line.get_xydata()[0] == pytest.approx(
        [roc.unbiased().specificity, roc.unbiased().recall]
    )
    x, y = line.get_xydata()[2:].T
    assert np.trapezoid(y, x) == pytest.approx(roc.auc, abs=1e-3)
    assert any("_mine" in text.get_text() for text in figure.legends[0].get_texts())
    figure.picture()


def test_every_control_of_the_explorer_changes_its_picture(monkeypatch):
    explorer = bgs.display.explore_bound(shadow_share=0.05)
    assert "V3 0.8941" in explorer.caption[0]
    shown = []
    monkeypatch.setattr(f"{type(explorer).__module__}.display", lambda *x, raw: shown.extend(x))
    explorer._ipython_display_()
    assert "image/jpeg" in shown[0]
    moves = {"shadow_drop": 1, "shadow_share": 0, "input_noise": 0.2, "model_noise": 0.3}
    for name, value in (moves | {"prior": 0.5, "optimal": True}).items():
        before = explorer.image.value
        explorer.controls[name].value = value
        assert explorer.image.value != before, name
    assert "optimal" in explorer.caption[0]
