"""Live input, through pipes and a server on the loopback address. No camera is tested."""

import contextlib
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from PIL import Image

import bgs_core as bgs
from bgs_core.cli import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs named pipes")
COMMAND = "import sys; from bgs_core.cli import main; sys.exit(main())"
RUN = [sys.executable, "-c", COMMAND, "run", "-", "--method", "frame-difference"]


def frame(number):
    image = np.full((48, 64), 50, np.uint8)
    image[10:20, number % 50 : number % 50 + 10] = 220
    return image


def video(count):
    yield b"YUV4MPEG2 W64 H48 F25:1 Ip A1:1 Cmono XCOLORRANGE=FULL\n"
    yield from (b"FRAME\n" + frame(number).tobytes() for number in range(count))


def send(opened, count, then=lambda: None):
    def write():
        with contextlib.suppress(OSError), opened() as file:
            file.writelines(video(count))
            file.flush()
            then()

    threading.Thread(target=write, daemon=True).start()


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    return tmp_path / "pipe"


def test_a_pipe_gives_every_frame_once(pipe):
    send(lambda: pipe.open("wb"), 30)
    stream = bgs.open_stream(pipe)
    assert np.array_equal(list(stream), [frame(number) for number in range(30)])
    assert stream.fps == 25
    with pytest.raises(ValueError, match="has been read"):
        list(stream)
    with pytest.raises(ValueError, match="open_stream"):
        bgs.open_clip(pipe)


def test_an_address_that_stalls_gives_its_frames_and_then_an_error():
    done, got = threading.Event(), []
    with socket.create_server(("127.0.0.1", 0)) as server:
        send(lambda: server.accept()[0].makefile("wb"), 60, then=done.wait)
        stream = bgs.open_stream(f"tcp://me:secret@127.0.0.1:{server.getsockname()[1]}", timeout=1)
        with pytest.raises(TimeoutError, match="sent no frame for 1 s") as error:
            got.extend(stream)
    done.set()
    assert len(got) == 60 and "secret" not in str(error.value)


def test_a_pipe_that_nobody_wrote_to_can_be_opened_again(pipe):
    with pytest.raises(TimeoutError):
        list(bgs.open_stream(pipe, timeout=0.5))
    time.sleep(0.2)
    send(lambda: pipe.open("wb"), 5)
    assert len(list(bgs.open_stream(pipe))) == 5


def test_the_command_cuts_scales_and_runs_a_users_method_on_a_pipe(pipe, monkeypatch, capsys):
    monkeypatch.chdir(pipe.parent)
    monkeypatch.setattr(sys, "path", sys.path[:])
    (pipe.parent / "bright.py").write_text(
        "class Bright:\n def __init__(self, my_level=0): self.level = my_level\n"
        " def apply(self, frame): return frame > self.level"
    )
    send(lambda: pipe.open("wb"), 10**6)
    words = "run pipe --out out --method bright:Bright --my-level 200 --first 3 --last 4"
    assert main([*words.split(), "--scale", "0.5", "--ignore", "0,0,64,12"]) == 0
    assert sorted(x.name for x in pipe.parent.glob("out/*.png"))[1:] == ["bin000004.png"]
    assert np.count_nonzero(Image.open("out/bin000003.png")) == 4 * 5
    for name in "bright:Dim", "nowhere:Bright", "os:sep":
        assert main(["run", "pipe", "--out", "other", "--method", name]) == 1
    assert main(["run", "lavfi:testsrc", "--out", "other", "--prime"]) == 1
    assert "needs a recording" in capsys.readouterr().err


def test_ctrl_c_keeps_what_was_written_while_the_source_is_silent(tmp_path):
    boxes = tmp_path / "det.txt"
    with subprocess.Popen(
        [*RUN, "--out", tmp_path, "--boxes", boxes],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.writelines(video(40))
        process.stdin.flush()
        while process.poll() is None and not (tmp_path / "bin000040.png").exists():
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert boxes.read_text().splitlines()[-1].startswith("40,")
    assert json.loads((tmp_path / "settings.json").read_text())["frames"] == [1, None]


def test_ten_thousand_frames_take_no_more_memory_than_a_thousand(tmp_path):
    peaks = []
    for count in 10, 1000, 10_000:  # the first run may compile
        words = [*RUN, "--boxes", tmp_path / f"{count}.txt"]
        with subprocess.Popen(words, stdin=subprocess.PIPE) as process:
            process.stdin.writelines(video(count))
            process.stdin.close()
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0 and f"\n{count},-1," in words[-1].read_text()
        peaks.append(usage.ru_maxrss)
    assert peaks[2] < 1.02 * peaks[1]


def test_export_takes_a_generator_and_open_clip_refuses_an_endless_one(tmp_path):
    bgs.export.run(bgs.FrameDifference(), map(frame, range(7)), tmp_path)
    assert len(list(tmp_path.glob("*.png"))) == 7
    with pytest.raises(ValueError, match="generator"):
        bgs.open_clip(itertools.repeat(np.zeros((1000, 1000), np.uint8)))
