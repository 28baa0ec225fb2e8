"""Decoding a video from any key frame, and turning what comes out into upright RGB or grey."""

from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from ..._base import Array
from .packets import NO_TIME, open_video, row_of, video_packets

THREADED_PIXELS = 150_000  # on smaller frames, the decoder's threads cost more than they save


class DamagedError(ValueError):
    """The decoder met data that it could not use."""


def decode(path: Path, packets: Array, first: int, threaded: bool) -> Generator[Any]:
    """The frames from packet `first` on. Each one's `pts` is the index of its packet.

    Times cannot name a frame: files lack them, repeat them, or start them again halfway.
    """
    container, stream, remaining = _open_at(path, packets, first)
    with container:
        decoder = stream.codec_context
        threaded = threaded and decoder.width * decoder.height >= THREADED_PIXELS
        decoder.thread_type, decoder.thread_count = "AUTO", 0 if threaded else 1
        if decoder.name == "mjpeg":
            decoder.options = {"err_detect": "explode"}  # or half a picture passes for a whole one
        try:
            for index, packet in enumerate(chain(remaining, [None]), first):
                if packet is not None:
                    packet.pts = packet.dts = index
                for frame in decoder.decode(packet):
                    if frame.is_corrupt:
                        raise DamagedError("part of the picture is missing")
                    yield frame
        except av.FFmpegError as error:
            raise DamagedError(error.strerror) from None


def in_order(frames: Generator[Any], expected: list[int]) -> Generator[Any]:
    """The frames of these packets, or an error: never another frame in the place of a lost one."""
    with closing(frames):
        # Frames stored after a key frame may be shown before it.
        wanted = dropwhile(lambda frame: expected[0] not in (frame.pts, -1), frames)
        for index in expected:
            frame = next(wanted, None)
            if frame is None or index not in (frame.pts, -1):
                raise DamagedError("a frame is missing")
            yield frame


def _open_at(path: Path, packets: Array, first: int) -> tuple[Any, Any, Iterator[Any]]:
    """The container, its stream, and the whole packets from `first` on."""
    if first:
        container, stream = open_video(path)
        if found := _seek(container, stream, packets[first]):
            return container, stream, islice(found, len(packets) - first)
        container.close()
    container, stream = open_video(path)
    return container, stream, islice(video_packets(container, stream), first, len(packets))


def _seek(container: Any, stream: Any, wanted: Any) -> Iterator[Any] | None:
    """The packets from the wanted one on, if a seek lands on it or before it."""
    times = [int(time) for time in (wanted["pts"], wanted["dts"]) if time != NO_TIME]
    if not times or wanted["place"] == NO_TIME:
        return None
    try:
        container.seek(min(times), stream=stream)
        packets = video_packets(container, stream)
        for packet in packets:
            _, _, place, size, _, _ = row_of(packet)
            if (place, size) == (wanted["place"], wanted["size"]):
                return chain([packet], packets)
            if place > wanted["place"]:
                break
    except av.FFmpegError:
        pass
    return None


class Converter:
    """Decoded frames as arrays. Each reader has its own: a shared one hangs after a fork."""

    def __init__(self, layout: str, turns: int, mirrored: bool) -> None:
        self._layout, self._turns, self._mirrored = layout, turns, mirrored
        self._reformatter = VideoReformatter()

    def __call__(self, frame: Any) -> Array:
        converted = self._reformatter.reformat(frame, format=self._layout, threads=1)
        samples = converted.to_ndarray()
        if self._mirrored:
            samples = samples[:, ::-1]
        if self._turns:
            samples = np.rot90(samples, self._turns)
        if samples.ndim == 3 and (self._mirrored or self._turns):
            return _by_channel(samples)
        # Where nothing had to be converted, the decoder may still be using this memory.
        return samples.copy() if converted is frame else np.ascontiguousarray(samples)


def _by_channel(view: Array) -> Array:
    """A copy of a turned picture. NumPy is three times slower a pixel at a time."""
    copy = np.empty(view.shape, view.dtype)
    for channel in range(view.shape[2]):
        copy[..., channel] = view[..., channel]
    return copy


def colours_of(stored: Any) -> list[Any]:
    """The components of a pixel format, less alpha. A palette stands for three."""
    return [x for x in stored.components if not x.is_alpha] * (3 if stored.has_palette else 1)


def orientation(frame: Any) -> tuple[int, bool]:
    """Whether to mirror the frame for display, and the quarter turns anticlockwise after that."""
    side_data = frame.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return 0, False
    a, b, _, c, d = np.frombuffer(side_data, np.int32)[:5].astype(float)
    mirrored = bool(a * d < b * c)
    if mirrored:
        a, b = -a, -b
    return round(-np.arctan2(b, a) / (np.pi / 2)) % 4, mirrored
