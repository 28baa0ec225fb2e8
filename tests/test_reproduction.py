import importlib.util
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import bgs_core as bgs
from bgs_core.course import stored_result
from bgs_core.evaluation import best
from bgs_core.studies import highway, highway_claims, probes, reproduction, seeds
from bgs_core.studies.claims import (
    CLOSE,
    FAILS,
    HOLDS,
    UNTESTED,
    Verdicts,
    as_table,
    claim,
    over,
    verdicts,
)

ROOT = Path(__file__).resolve().parents[1]
# What plain NumPy versions of the five methods reach on `highway`, with shadows as background.
PLAIN = dict(zip(highway.METHODS, [0.65, 0.82, 0.81, 0.85, 0.88], strict=True))


def write_clip(folder, shadow_label):
    (folder / "input").mkdir(parents=True)
    (folder / "groundtruth").mkdir()
    for t in range(12):
        frame, truth = np.full((16, 24, 3), 100, np.uint8), np.zeros((16, 24), np.uint8)
        frame[2:6, t : t + 5], truth[2:6, t : t + 5] = 220, 255
        frame[6:9, t : t + 5], truth[6:9, t : t + 5] = 50, shadow_label
        Image.fromarray(frame).save(folder / "input" / f"in{t + 1:06}.png")
        Image.fromarray(truth).save(folder / "groundtruth" / f"gt{t + 1:06}.png")


def test_reproduce_writes_every_figure_and_table(tmp_path, monkeypatch):
    monkeypatch.setattr(highway, "SCENE_SIZE", (48, 36))
    monkeypatch.setattr(highway, "SCENE_LENGTH", 110)
    monkeypatch.setattr(reproduction.noise, "results", lambda _: {"noise.csv": pd.DataFrame([1])})
    write_clip(tmp_path / "clips" / "=sunny", shadow_label=50)
    write_clip(tmp_path / "clips" / "007", shadow_label=0)
    out = tmp_path / "out"
    written = bgs.studies.reproduce(out, tmp_path / "clips", seeds=2)
    assert set(written) == set(out.glob("[!.]*"))
    assert {"synthetic_figure_1.png", "real_figure_2.png", "noise.csv"} < {x.name for x in written}
    assert len(list(out.glob("*_masks_*.png"))) == 5
    claims = pd.read_csv(out / "synthetic_claims.csv")
    assert sorted(claims.section.unique()) == [3.1, 3.2, 3.3, 3.4, 3.5, 4]
    assert set(claims.verdict) >= {"holds", "does not hold", "too close to call"}
    assert claims.verdict[0] == claims.on_real_clips[0]
    assert set(pd.read_csv(out / "synthetic_sweeps.csv").seed) == {0, 1}
    assert pd.read_csv(out / "synthetic_intervals.csv").f_held_out.str.contains("±").all()
    settings = pd.read_csv(out / "real_best_settings.csv")
    assert set(zip(settings["clip"], settings.shadows, strict=True)) == {
        ("'=sunny", "foreground"),
        ("007", "background"),
    }
    assert (
        settings.f_best >= settings[["f_for_all", "f_held_out"]].max(axis=1, skipna=False)
    ).all()


def test_footage_without_truth_is_refused_before_any_work(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "1.png")
    with pytest.raises(ValueError, match="holds no clip"):
        bgs.studies.reproduce(tmp_path / "out", tmp_path)
    assert not (tmp_path / "out").exists()


def publish(folder, text, names="abc"):
    (folder / reproduction.RECEIPT).touch()
    reproduction._publish([(f"{name}.csv", pd.DataFrame(columns=[text])) for name in names], folder)


def texts(folder):
    return {path.stem: path.read_text().strip() for path in folder.glob("*.csv")}


def test_only_our_own_untouched_files_are_replaced(tmp_path):
    (tmp_path / "a.csv").write_text("theirs")
    publish(tmp_path, "first")
    (tmp_path / "b.csv").write_text("edited")
    publish(tmp_path, "second")
    expected = {"a": "theirs", "b": "edited"} | dict.fromkeys(["a-2", "b-2", "c"], "second")
    assert texts(tmp_path) == expected


def test_a_full_disk_leaves_no_broken_file_under_a_real_name(tmp_path, monkeypatch):
    def write_half(table, path, **_):
        path.write_text("sec")
        raise OSError("No space left on device")

    publish(tmp_path, "first", "a")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(pd.DataFrame, "to_csv", write_half)
        publish(tmp_path, "second", "a")
    assert texts(tmp_path) == {"a": "first"}
    publish(tmp_path, "third", "a")
    assert texts(tmp_path) == {"a": "third"}


def test_verdicts_follow_the_scores():
    def signs(found):
        rows = [
            {"method": name, "clip": "a", "shadows": "background"}
            | {parameter: values[0] for parameter, values in highway.GRIDS[name].items()}
            | bgs.Score(tp=tp, fn=100 - tp).as_dict()
            for name, tp in zip(highway.METHODS, found, strict=True)
        ]
        study = highway.Comparison(stored=pd.DataFrame(rows))
        table = verdicts(highway_claims.measure(study, [highway_claims.rankings]))
        return "".join(table.verdict.map({HOLDS: "+", FAILS: "-", UNTESTED: "?"}))

    # One clip cannot say what is lost by one setting for all.
    assert signs([30, 50, 60, 90, 95]) == "++++?+?+"
    assert signs([95, 90, 60, 50, 30]) == "----?-?-"


@pytest.mark.parametrize(
    ("values", "verdict", "figure"),
    [  # The half-width is 4.303 times the deviation over √3.
        ([0.84, 0.85, 0.86], HOLDS, "0.85 ± 0.025"),
        ([0.81, 0.83, 0.85], CLOSE, "0.83 ± 0.050"),
        ([0.5, 0.6, 0.55], FAILS, "0.55 ± 0.124"),
        ([0.805], CLOSE, "0.805"),
    ],
)
def test_a_verdict_needs_the_whole_interval(values, verdict, figure):
    found = as_table(claim("1", "a", over(0.8, "F", x)) for x in values)
    assert verdicts(found).iloc[0, 2:].tolist() == ["F over 0.8", figure, verdict]


def test_five_other_seeds_contradict_no_verdict():
    found = stored_result("seed_findings")
    first, second = (verdicts(part).verdict for _, part in found.groupby(found.seed // 5))
    assert sorted(found.seed.unique()) == list(range(10)) and {HOLDS, FAILS} < set(first)
    assert {HOLDS, FAILS} not in map(set, zip(first, second, strict=True))


@pytest.mark.slow
def test_the_stored_findings_are_those_that_the_code_gives():
    """Of one seed. Lesson 09 holds its own seed's scores to the stored ones."""
    stored, (_, fresh) = stored_result("seed_findings").query("seed == 7"), seeds.run(7)
    assert stored.claim.tolist() == fresh.claim.tolist()
    assert np.allclose(stored.margin, fresh.margin, rtol=0.01, atol=0.003)


def test_probes_by_hand():
    average = bgs.TemporalAverage(learning_rate=0.5, threshold=20)
    assert probes.frames_to_absorb(average, 200) == 3  # gaps of 100, 50, 25
    assert probes.ghost_frames(average, stay=1) == 2  # gaps of 50, 25
    assert probes.drift(bgs.SigmaDelta(), 200, frames=7) == 7
    assert probes.car_found(bgs.FrameDifference(), step=3) == (0.3, 0.3)
    assert probes.flicker_flagged(bgs.FrameDifference()) == pytest.approx(1 / 3)


def test_local_thresholds_find_what_no_single_one_can():
    frames, truth = np.zeros((2, 4, 4), np.uint8), np.zeros((2, 4, 4), np.uint8)
    frames[1, 0, :2], truth[1, 0, 0] = (20, 50), 255  # a faint object, beside stronger noise
    clip = bgs.open_clip(frames, truth=truth)
    assert probes.local_thresholds(bgs.FrameDifference(), clip, [10, 60]) == (2 / 3, 1)


def test_claims_show_as_text():
    shown = Verdicts(verdicts(as_table([claim("1", "<b>", over(3, "x < 1", 2))])))
    assert "&lt;b&gt;" in shown._repr_html_()
    assert repr(shown) == "does not hold: 1"


@pytest.mark.parametrize("name", PLAIN)
def test_the_stored_best_on_highway_is_real_and_matches_the_plain_versions(footage, name):
    sweeps = stored_result("highway_sweeps").query("clip == 'highway' and shadows == 'background'")
    row = best(sweeps[sweeps.method == name]).iloc[0]
    clip = bgs.open_clip(footage / "highway")
    result = bgs.score(map(highway._model(row).apply, clip), clip)
    assert result.f_measure == pytest.approx(row.f_measure, abs=0.002)
    assert result.f_measure >= PLAIN[name] - 0.01


def test_the_pages_show_the_stored_tables():
    spec = importlib.util.spec_from_file_location("tool", ROOT / "tools" / "page_tables.py")
    tool = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(tool)
    pages = [page.read_text(encoding="utf-8") for page in tool.PAGES]
    assert "".join(pages).count("<!-- table:") == len(tool.page_tables())
    assert list(map(tool.with_fresh_tables, pages)) == pages
