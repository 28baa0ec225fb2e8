"""A video file as a clip."""

import weakref
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base import Array, Frame
from ..clip import Clip
from ..depth import FULL_16_BIT, Levels, spread_over
from ..image_series import file_digest
from ..reader_threads import Bookmark, stream_ahead
from .damage import damage_error
from .decoding import Converter, DamagedError, colours_of, decode, in_order, orientation
from .packets import before_first_gap, list_packets, open_video

RECENT_PIXELS = 40_000_000  # kept behind the last frame asked for, to make stepping back cheap
SHORT_HOP = 16  # frames: decoding this many costs less than opening the file again


class Video(Clip):
    """Every frame that is stored, once: none is repeated or dropped to even out the rate.

    A damaged video is longer than its readable frames, so that whoever reads it to the end,
    in whatever way, meets the error.
    """

    def __init__(self, path: Path, levels: Levels) -> None:
        self.path, self.paths, self.name = path, (path,), path.stem
        self._index = list_packets(path)
        # A recording may begin in the middle of a group of frames, which no player can show.
        self._start = int(self._index.packets["key"].argmax())
        self._bookmark = Bookmark()
        container, stream = open_video(path)
        with container:
            rate = stream.average_rate if stream.duration or container.duration else None
            self.fps = float(rate or stream.guessed_rate or 0) or None
        try:
            with closing(self._decode(self._start, threaded=False)) as frames:
                first = next(frames)
        except (DamagedError, StopIteration):
            raise damage_error(path, 0, "it cannot be decoded") from None
        self._size = first.width, first.height
        self._orientation = orientation(first)
        self._choose_layout(first.format, levels)
        self.shape = self._converter()(first).shape

    @property
    def numbers(self) -> Sequence[int]:  # type: ignore[override]
        return range(1, len(self) + 1)

    def __len__(self) -> int:
        order, damage = self._contents
        return max(len(order) + 1, self._index.promised) if damage else len(order)

    def __iter__(self) -> Iterator[Frame]:
        if self._index.order is None and not self._index.damage:
            return stream_ahead(self._uncounted(), self.shape)
        return super().__iter__()

    def steps_to(self, numbers: Sequence[int]) -> Array:
        positions = np.asarray(numbers) - 1
        return positions - self._entries[self._entries.searchsorted(positions, "right") - 1]

    def _frames(self, positions: range) -> Iterator[Frame]:
        if len(positions) != 1:
            return stream_ahead(self._in_turn(positions), self.shape)
        # A proxy, so that the file closes as soon as the clip is dropped.
        reader = self._bookmark.take() or _Reader(weakref.proxy(self), False, remember=True)
        frame = self._finish(reader.read(positions[0]))
        self._bookmark.leave(reader)
        return iter([frame])

    def _identity(self) -> Iterable[object]:
        return self._levels, file_digest(self.path)

    def _in_turn(self, positions: range) -> Iterator[Frame]:
        with closing(_Reader(self, threaded=True, remember=positions.step < 0)) as reader:
            for position in positions:
                yield self._finish(reader.read(position))

    def _uncounted(self) -> Iterator[Frame]:
        """From start to end, which needs no count, and so no decoding pass beforehand."""
        convert, position = self._converter(), 0
        try:
            for frame in self._decode(self._start, threaded=True):
                yield self._finish(convert(self._right_size(frame, position)))
                position += 1
        except DamagedError as error:
            raise damage_error(self.path, position, error) from None

    @cached_property
    def _contents(self) -> tuple[NDArray[np.intp], str | None]:
        """The packet of each readable frame, and what is wrong after the last of them."""
        index = self._index
        order, damage = index.order, index.damage
        if order is None:
            found = []
            try:
                for frame in self._decode(self._start, threaded=True):
                    found.append(-1 if frame.pts is None else frame.pts)
            except DamagedError as error:
                damage = damage or str(error)
            order = np.array(found, np.intp)
        return before_first_gap(order, index.packets) if index.damage else order, damage

    @cached_property
    def _entries(self) -> NDArray[np.intp]:
        """The positions of the key frames, at which decoding can start."""
        order = self._contents[0]
        if order.min() < 0 or len(np.unique(order)) < len(order):
            return np.zeros(1, np.intp)
        return np.union1d(0, np.flatnonzero(self._index.packets["key"][order]))

    def _from(self, entry: int, threaded: bool) -> Generator[Any]:
        """Decoded frames from the position `entry` on."""
        expected = self._contents[0][entry:].tolist()
        return in_order(self._decode(expected[0] if entry else self._start, threaded), expected)

    def _decode(self, first: int, threaded: bool) -> Generator[Any]:
        return decode(self.path, self._index.packets, first, threaded)

    def _choose_layout(self, stored: Any, levels: Levels) -> None:
        grey = len(colours := colours_of(stored)) == 1
        most = 2 ** max(8, colours[0].bits) - 1
        # Where the levels are in question, every bit is needed until they have been applied.
        deep = most == FULL_16_BIT or (most > 255 and levels != Levels())
        self._layout = [["rgb24", "gray"], ["rgb48le", "gray16le"]][deep][grey]
        self._scale = most / FULL_16_BIT if deep else 1
        self._levels = levels.settled(most if deep else 255, self._some_samples(), self.path)

    def _some_samples(self) -> Iterator[Array]:
        with closing(_Reader(self, threaded=False, remember=False)) as reader:
            for position in [0, *spread_over(len(self), 32)]:
                with suppress(ValueError):  # damage is reported when its turn comes
                    yield reader.read(position)

    def _converter(self) -> Converter:
        return Converter(self._layout, *self._orientation)

    def _finish(self, samples: Array) -> Frame:
        return self._levels.to_8_bits(samples, self.path, self._scale)

    def _right_size(self, frame: Any, position: int) -> Any:
        if (frame.width, frame.height) != self._size:
            raise ValueError(
                f"{self.path} changes size at frame {position + 1}, from "
                f"{self._size[0]}x{self._size[1]} to {frame.width}x{frame.height}"
            )
        return frame


class _Reader:
    """A place in a video. It decodes onwards where it can, and starts again where it must."""

    def __init__(self, video: Video, threaded: bool, remember: bool) -> None:
        self._video, self._threaded, self._convert = video, threaded, video._converter()
        width, height = video._size
        self._room = min(max(1, RECENT_PIXELS // (width * height)), 256) if remember else 1
        self._recent: dict[int, Any] = {}
        self._frames: Generator[Any] | None = None
        self._next = 0

    def read(self, position: int) -> Array:
        video = self._video
        order, damage = video._contents
        if position >= len(order):
            raise damage_error(video.path, len(order), damage)
        if position not in self._recent:
            self._go_to(position, position - int(video.steps_to([position + 1])[0]))
        return self._convert(video._right_size(self._recent[position], position))

    def close(self) -> None:
        if self._frames is not None:
            self._frames.close()
        self._frames = None
        self._recent.clear()

    def _go_to(self, position: int, entry: int) -> None:
        """`entry` is where decoding starts again, unless going on is quicker."""
        is_ahead = min(entry, position - SHORT_HOP) <= self._next <= position
        if (before := self._frames) is None or not is_ahead:
            self.close()
            self._frames, self._next = self._video._from(entry, self._threaded), entry
        try:
            while self._next <= position:
                self._recent[self._next] = next(self._frames)  # type: ignore[arg-type]
                self._recent.pop(self._next - self._room, None)
                self._next += 1
        except DamagedError as error:
            nothing_came = entry and self._next == entry and self._frames is not before
            self.close()
            if not nothing_came:
                raise damage_error(self._video.path, self._next, error) from None
            self._go_to(position, 0)  # some key frames lean on what came before
