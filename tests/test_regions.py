import pickle

import cv2
import motmetrics
import numpy as np
import pytest
from PIL import Image

import bgs_core as bgs
from bgs_core.cli import main
from bgs_core.evaluation import score_objects
from bgs_core.methods import METHODS, Adapter

SCENE = bgs.highway_scene("overhead", size=(120, 90), length=130)[70:].loaded()
LEFT = np.broadcast_to(np.arange(120) < 60, (90, 120))


class Everything:
    def apply(self, frame):
        return np.ones(frame.shape[:2], bool)


@pytest.mark.parametrize("make", [*METHODS.values(), lambda: bgs.Cleaned(Everything, "dilation:9")])
def test_nothing_outside_is_foreground_in_a_plain_loop(make):
    ever = np.any(list(map(make().apply, SCENE.within(LEFT))), axis=0)
    assert ever[LEFT].any() and not ever[~LEFT].any()


@pytest.mark.parametrize(
    "change",
    [
        lambda clip: clip[5:50:2],
        lambda clip: clip.scaled(0.5).grey().loaded(),
        lambda clip: pickle.loads(pickle.dumps(clip.loaded().scaled(0.3))),
        lambda clip: bgs.open_clip(clip, truth=list(SCENE.truths())),
    ],
)
def test_a_region_survives(change):
    clip = change(SCENE.within(LEFT))
    left = np.broadcast_to(np.arange(clip.shape[1]) < clip.shape[1] // 2, clip.shape[:2])
    assert np.array_equal(clip.truth(3) != 85, left)
    assert np.array_equal(bgs.explore(Everything, clip, frames=5).mask, left)
    assert not Adapter(cv2.createBackgroundSubtractorMOG2()).apply(clip[0])[~left].any()
    assert clip.digest != change(SCENE).digest and type(clip[0].max()) is np.uint8


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.bmp"])
def test_a_region_may_be_a_picture(tmp_path, name):
    Image.fromarray(LEFT * np.uint8(255)).convert("RGB").save(tmp_path / name)
    assert np.array_equal(SCENE.within(tmp_path / name).region, LEFT)


def test_bad_regions_and_a_mask_for_learn_are_refused():
    for region, cause in (LEFT.T, "90x120, but"), (LEFT & False, "empty"), (~LEFT, "empty"):
        with pytest.raises(ValueError, match=cause):
            SCENE.within(LEFT).within(region)
    for model in bgs.SigmaDelta(), bgs.Cleaned(Everything, "median"):
        with pytest.raises(TypeError, match="within"):
            model.apply(SCENE[0], learn=LEFT)


@pytest.mark.parametrize("scale", ["1", "0.5"])
def test_an_established_reader_loads_the_boxes(tmp_path, monkeypatch, scale):
    monkeypatch.chdir(tmp_path)
    frames = np.zeros((3, 40, 60), np.uint8)
    frames[2, 10:14, 20:26] = frames[1, :4, :8] = frames[2, 36:, 50:] = 200  # a car; two clocks
    np.save("clip.npy", frames)
    words = f"run clip.npy --boxes det.txt --method frame-difference --first 2 --scale {scale}"
    assert main([*words.split(), "--ignore", "0,0,8,4", "--ignore", "50,36,99,99"]) == 0
    assert (tmp_path / "det.txt").read_text() == "3,-1,21,11,6,4,1,-1,-1,-1\n"
    loaded = motmetrics.io.loadtxt("det.txt", fmt="mot15-2D")  # which counts pixels from 0
    assert loaded.loc[(3, -1), ["X", "Y", "Width", "Height"]].tolist() == [20, 10, 6, 4]
    for wrong in [], ["--overwrite", "--ignore", "60,0,5,5"], ["--overwrite", "--ignore", "1,2"]:
        assert main(words.split() + wrong) == 1
    assert (tmp_path / "det.txt").read_text().count("\n") == 1


def test_marked_draws_the_boxes_that_blobs_gives():
    mask = np.zeros((20, 30), bool)
    mask[5:8, 10:17] = True
    (box,) = bgs.plots.marked(mask, boxes=bgs.cleaning.blobs(mask)).axes[0].patches
    assert box.get_bbox().bounds == (9.5, 4.5, 7, 3)


@pytest.mark.parametrize(
    ("truth", "mask", "counts"),
    [  # found, missed, false, fused, split
        ("###..###..", "###..##...", (2, 0, 0, 0, 0)),
        ("###..###..", "#........#", (0, 2, 1, 0, 0)),
        ("###..###..", "########..", (2, 0, 0, 2, 0)),
        ("#####.....", "##.##.....", (1, 0, 0, 0, 1)),
        ("##ssssss..", "########..", (1, 0, 0, 0, 0)),
        ("..sss..???", "..###..###", (0, 0, 1, 0, 0)),
        ("..........", "..........", (0, 0, 0, 0, 0)),
    ],
)
def test_objects_are_counted_as_by_hand(truth, mask, counts):
    labels = np.uint8([[{"#": 255, ".": 0, "s": 50, "?": 85}[x] for x in truth]])
    clip = bgs.open_clip([labels] * 3, truth=[labels, None, labels])
    masks = [np.array([[x == "#" for x in mask]])] * 3
    assert score_objects(masks, clip) == tuple(2 * count for count in counts)
    assert score_objects(masks, clip, min_area=9) == (0, 0, 0, 0, 0)


def test_the_true_crossings_are_where_the_labels_show_a_vehicle():
    scene = bgs.highway_scene("overhead", 3, length=300)
    crossings = scene.crossings(120)
    assert len(crossings) > 5
    assert all(scene.truth(frame)[120, column] == 255 for frame, column, _ in crossings)
    assert (np.diff(np.sort(crossings, order="column")["lane"]) >= 0).all()
