"""Live input: frames that come once, from a pipe, a camera or an address."""

import os
import queue
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from .._base import Array, Frame, Parameter, PathLike, check_frame, check_frame_size
from .clip import Clip

TIMEOUT = Parameter(1.0, 60.0, above=0, most=10**6)


def open_stream(source: PathLike, *, timeout: float = 10.0) -> "Stream":
    """Frames as they arrive. A stream is read once, and has no length. Lesson 17.

    Parameters
    ----------
    source : str or path
        A named pipe; "-" for standard input; an address, such as "rtsp://..."; a camera, such as
        "/dev/video0"; or FFmpeg's "FORMAT:NAME", such as "avfoundation:0" or "dshow:video=Webcam".
    timeout : float
        Seconds to wait for a frame, after which TimeoutError is raised.
    """
    return Stream(os.fspath(source), float(TIMEOUT.checked("timeout", timeout)))


def is_live(source: PathLike) -> bool:
    """Whether this is for `open_stream`, and not a file or a folder."""
    text, path = os.fspath(source), Path(source).expanduser()
    if path.exists():
        return path.is_fifo() or path.is_char_device()
    return text == "-" or "://" in text or _device(text) is not None


def _device(text: str) -> str | None:
    import av

    kind, colon, name = text.partition(":")
    return kind if colon and kind in av.formats_available and not name.startswith("//") else None


class Stream:
    """What `open_stream` returns. `fps` is known once a frame has come."""

    def __init__(self, source: str, timeout: float) -> None:
        self._source, self._timeout, self._begun = source, timeout, False
        # An address may hold a password, which must reach neither a message nor settings.json.
        bare = source.partition("?")[0].rpartition("@")[2] if "://" in source else source
        self.name = "standard input" if source == "-" else bare
        self.fps: float | None = None

    def __iter__(self) -> Iterator[Frame]:
        if self._begun:
            raise ValueError(f"{self.name} is a stream, and has been read; open it again")
        self._begun, stop = True, threading.Event()
        arrivals: queue.Queue[Any] = queue.Queue(4)
        # FFmpeg can wait for ever, deaf to Ctrl-C, so it gets a thread that we can walk away from.
        threading.Thread(target=self._deliver, args=(arrivals, stop), daemon=True).start()
        try:
            while (item := arrivals.get(timeout=self._timeout)) is not None:
                if isinstance(item, Exception):
                    raise item
                yield item
        except queue.Empty:
            raise TimeoutError(
                f"{self.name} sent no frame for {self._timeout:g} s. If it is only slow, raise the "
                "timeout."
            ) from None
        finally:
            stop.set()
            with suppress(queue.Empty):
                arrivals.get_nowait()  # makes room for a frame that is on its way
            with suppress(OSError):
                if Path(self._source).is_fifo():  # or our reader would take the next writer's data
                    os.close(os.open(self._source, os.O_WRONLY | os.O_NONBLOCK))

    def _deliver(self, arrivals: "queue.Queue[Any]", stop: threading.Event) -> None:
        ending: Exception | None = ValueError(f"{self.name} ended without a frame")
        try:
            for frame in self._decoded():
                arrivals.put(frame)
                if stop.is_set():
                    return
                ending = None
        except Exception as error:
            cause = getattr(error, "strerror", None) or error
            kind = OSError if isinstance(error, OSError) else ValueError
            ending = kind(f"{self.name} cannot be read: {cause}")
        arrivals.put(ending)

    def _decoded(self) -> Iterator[Frame]:
        import av

        from .video.decoding import Converter, colours_of, orientation
        from .video.packets import LENIENT

        device, path = _device(self._source), Path(self._source).expanduser()
        address = self._source.partition(":")[2] if device else self._source
        address = "pipe:0" if address == "-" else f"file:{path}" if path.is_fifo() else address
        quickly = {"analyzeduration": "500000"}  # microseconds; or the first frame waits for 5 s
        patience = self._timeout + 1  # so that the reader's own error comes first
        with av.open(address, "r", device, quickly, timeout=patience, **LENIENT) as container:
            if not container.streams.video:
                raise ValueError("it holds no video")
            video, convert, size = container.streams.video[0], None, None
            self.fps = float(video.guessed_rate or 0) or None
            for packet in container.demux(video):
                try:
                    frames = packet.decode()
                except av.InvalidDataError:
                    frames = []
                    if convert:  # before that, we have only joined between two key frames
                        warnings.warn(f"{self.name} has lost a frame", stacklevel=1)
                for frame in frames:
                    if convert is None:
                        check_frame_size(*(size := (frame.height, frame.width)))
                        layout = "gray" if len(colours_of(frame.format)) == 1 else "rgb24"
                        convert = Converter(layout, *orientation(frame))
                    if (frame.height, frame.width) != size:
                        raise ValueError(f"its frames change size, to {frame.width}x{frame.height}")
                    yield convert(frame)


class Live(Clip):
    """Any iterable of frames as a clip without an end, which can be cut, scaled and run once."""

    numbers = range(1, 2**62)

    def __init__(self, frames: Iterable[Frame]) -> None:
        self.name, rest = getattr(frames, "name", "stream"), iter(frames)
        if (first := next(rest, None)) is None:
            raise ValueError(f"{self.name} has no frames to run on")
        check_frame(first)
        self._all, self.shape = chain([first], rest), first.shape
        self.fps = getattr(frames, "fps", None)

    def numbered(self, first: int | None = None, last: int | None = None) -> Clip:
        return self[max(first or 1, 1) - 1 : last and max(last, 0)]

    def steps_to(self, numbers: Sequence[int]) -> Array:
        raise ValueError(f"{self.name} is a stream, and looking ahead needs a recording")

    def _frames(self, positions: range) -> Iterator[Frame]:
        return islice(self._all, positions.start, positions.stop)


def has_end(clip: Clip) -> bool:
    """False for a `Live` clip, and for any cut of it that was given no last frame."""
    return clip.numbers[-1] != Live.numbers[-1]
