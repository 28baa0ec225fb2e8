"""Writing a video or a GIF, a frame at a time."""

from collections.abc import Iterable
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from .._base import Frame, PathLike, check_frame, check_free
from ..display.colours import as_rgb

DEFAULT_FPS = 25
FASTEST_GIF = 50  # viewers slow anything faster right down
# An MP4 is written in fragments, each of which plays, and becomes an ordinary file when closed.
MUXING = {"movflags": "hybrid_fragmented", "frag_duration": "1000000", "flush_packets": "1"}
SUFFIXES = (".mp4", ".mov", ".mkv", ".gif")


def write_video(
    frames: Iterable[Any],
    path: PathLike,
    fps: float | None = None,
    *,
    lossless: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write frames to a .mp4, .mov, .mkv (all H.264) or .gif, in constant memory.

    Parameters
    ----------
    frames : a clip, or any iterable of uint8 frames or boolean masks
    fps : float, optional
        By default the clip's own, or 25.
    lossless : bool
        Keep every value exactly, with FFV1 in a .mkv. Such files are large.
    """
    target = Path(path).expanduser()
    check_free(target, overwrite, getattr(frames, "paths", ()), SUFFIXES)
    if lossless and target.suffix.lower() != ".mkv":
        raise ValueError(f"{target}: a lossless video's name must end in .mkv")
    with closing(Movie(target, fps or getattr(frames, "fps", None), lossless)) as movie:
        for frame in frames:
            movie.add(frame)
    if not movie.count:
        raise ValueError(f"There are no frames to write to {target}")
    return target


class Movie:
    """The file is made with the first frame, and plays however early the writing ends."""

    def __init__(self, path: Path, fps: float | None, lossless: bool = False) -> None:
        if fps is not None and not 0 < fps < np.inf:
            raise ValueError(f"fps must be above 0, not {fps}")
        self.path, self.count = path, 0
        self._codec = "gif" if path.suffix.lower() == ".gif" else "ffv1" if lossless else "h264"
        rate = min(fps or DEFAULT_FPS, FASTEST_GIF if self._codec == "gif" else 1000)
        self._rate = max(Fraction(rate).limit_denominator(1001), Fraction(1, 100))
        self._shape: tuple[int, ...] | None = None
        self._container: Any = None
        self._reformatter: Any = None

    def add(self, image: Any) -> None:
        if getattr(image, "dtype", None) == np.bool_:
            image = image * np.uint8(255)
        check_frame(image, self._shape)
        self._shape = image.shape
        frame = self._encodable(np.ascontiguousarray(image))
        if self._container is None:
            self._begin(frame)
        frame.pts = self.count
        self._container.mux(self._stream.encode(frame))
        self.count += 1

    def close(self) -> None:
        container, self._container = self._container, None
        if container is not None:
            with container:
                container.mux(self._stream.encode(None))

    def _encodable(self, image: Frame) -> Any:
        from av import VideoFrame
        from av.video.reformatter import VideoReformatter

        if self._codec == "ffv1" and image.ndim == 2:
            return VideoFrame.from_ndarray(image, "gray")
        rgb = image if image.shape[2:] == (3,) else as_rgb(image)
        if self._codec == "gif":
            indexed = Image.fromarray(rgb).quantize(255, Image.Quantize.FASTOCTREE)
            colours = np.reshape(indexed.getpalette() or [], (-1, 3))
            palette = np.full((256, 4), 255, np.uint8)  # alpha first
            palette[: len(colours), 1:] = colours
            return VideoFrame.from_ndarray((np.array(indexed), palette), "pal8")
        layout = {"format": "bgr0"}
        if self._codec == "h264":
            layout = {"format": "yuv420p", "dst_colorspace": "ITU709", "dst_color_range": "MPEG"}
            odd = [(0, rgb.shape[0] % 2), (0, rgb.shape[1] % 2), (0, 0)]  # it needs even sides
            rgb = np.pad(rgb, odd, "edge") if np.any(odd) else rgb
        self._reformatter = self._reformatter or VideoReformatter()
        return self._reformatter.reformat(VideoFrame.from_ndarray(rgb), threads=1, **layout)

    def _begin(self, frame: Any) -> None:
        import av

        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(b"\0")  # Python says sooner than FFmpeg why a file cannot be written
        options = MUXING if self.path.suffix.lower() in (".mp4", ".mov") else {}
        container = av.open(f"file:{self.path.absolute()}", "w", options=options)
        stream: Any = container.add_stream(self._codec, self._rate)
        coder = stream.codec_context
        coder.width, coder.height, coder.pix_fmt = frame.width, frame.height, frame.format.name
        if self._codec == "h264":
            coder.options = {"preset": "superfast", "crf": "22"}
            coder.colorspace = coder.color_range = 1  # BT.709, limited
        self._container, self._stream = container, stream
