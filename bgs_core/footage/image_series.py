"""Series of images that are stored one by one: files, the pages of a file, or arrays.

A series may hold frames or masks. It gives samples as they were stored.
"""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .._base import check_frame_size
from .image_files import Samples, open_image_file, read_image, reading
from .reader_threads import THREADS, Bookmark, map_ahead

MOST_GATHERED = 2**28  # bytes; a generator may never end

Item = TypeVar("Item")
Convert = Callable[[Samples, str], Item]  # takes the samples, and what to call them in an error


class ImageSeries(ABC):
    fps: float | None = None
    paths: tuple[Path, ...] = ()
    names: Sequence[str] = ()  # of its files, if it is a folder
    threads = 0  # that are worth having read ahead

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def read(self, index: int) -> Samples:
        """The image, in an array that nothing else refers to."""

    @abstractmethod
    def where(self, index: int) -> str:
        """What to call the image in an error."""

    def identity(self) -> Iterable[object]:
        """The series' share of a clip's digest."""
        return map(file_digest, self.paths)

    def stream(self, indices: Sequence[int], convert: Convert[Item], shape: Any) -> Iterator[Item]:
        def converted(index: int) -> Item:
            return convert(self.read(index), self.where(index))

        return map_ahead(converted, indices, shape, self.threads)


class Files(ImageSeries):
    """Image files in one folder."""

    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        self.folder, self.names, self.paths, self.threads = folder, names, (folder,), THREADS

    def __len__(self) -> int:
        return len(self.names)

    def read(self, index: int) -> Samples:
        return read_image(self.folder / self.names[index])

    def where(self, index: int) -> str:
        return f"{self.folder}{os.sep}{self.names[index]}"

    def identity(self) -> Iterable[object]:
        return (file_digest(self.folder / name) for name in self.names)


class Pages(ImageSeries):
    """The pages of a TIFF stack, or the frames of an animated GIF, PNG or WebP."""

    def __init__(self, path: Path) -> None:
        self.path, self.paths, self.threads, self._bookmark = path, (path,), 1, Bookmark()
        with reading(path, "Save the frames again"), closing(open_image_file(path)) as file:
            self.fps = file.fps()
            self._pages, self._complete = file.pages()

    def __len__(self) -> int:
        return len(self._pages) + (not self._complete)  # one more, to stand for what is lost

    def read(self, index: int) -> Samples:
        whole = min(index, len(self._pages))
        way_on = f"To go on, take the frames before the damage: clip[:{whole}], or --last {whole}"
        if index >= len(self._pages):
            raise ValueError(f"{self.path} is cut short after {whole} frames. {way_on}.")
        with reading(self.path, way_on):
            # A page of an animation is drawn over the one before, so it pays to keep the place.
            page, file = self._pages[index], self._bookmark.take()
            file = file if file and page >= file.earliest else open_image_file(self.path)
            samples = file.read(page)
            self._bookmark.leave(file)
            return samples

    def where(self, index: int) -> str:
        return f"Frame {index + 1} of {self.path}"


class Arrays(ImageSeries):
    """Images in memory, or mapped from a .npy file."""

    def __init__(self, arrays: Iterable[Any] | Path, title: str) -> None:
        self.title = title
        self.arrays: Any
        if isinstance(arrays, Path):
            with reading(arrays, "Save the frames again"):
                self.paths, self.arrays = (arrays,), np.load(arrays, mmap_mode="r")
        elif isinstance(arrays, np.ndarray):
            self.arrays = arrays
        else:
            self.arrays, held = [], 0
            for array in arrays:
                self.arrays.append(np.array(array))
                held += max(self.arrays[-1].nbytes, 1000)
                if held > MOST_GATHERED and not isinstance(arrays, Sized):
                    raise ValueError(
                        f"A generator may give a clip {MOST_GATHERED >> 20} MiB of frames. Loop "
                        "over a longer one, or pass it to bgs.export.run, or make it a list."
                    )
            return
        shape = self.arrays.shape
        if len(shape) not in (3, 4) or (len(shape) == 3 and shape[2] == 3):
            raise ValueError(
                f"{title} has shape {shape}; expected (frames, H, W) or (frames, H, W, 3). "
                "For a single picture, use picture[None]."
            )
        check_frame_size(shape[1], shape[2], f"A frame of {title}")
        if not isinstance(self.arrays, np.memmap):
            self.arrays = self.arrays.copy()  # the caller may go on changing theirs

    def __reduce_ex__(self, protocol: Any) -> Any:
        return (
            (Arrays, (*self.paths, self.title)) if self.paths else super().__reduce_ex__(protocol)
        )

    def __len__(self) -> int:
        return len(self.arrays)

    def read(self, index: int) -> Samples:
        samples = self.arrays[index]
        shaped = samples.ndim == 2 or (samples.ndim == 3 and samples.shape[2] in (1, 3, 4))
        if not (shaped and samples.size and samples.dtype.kind in "biuf"):
            raise ValueError(
                f"{self.where(index)} is {samples.dtype} of shape {samples.shape}; "
                "expected numbers of shape (H, W) or (H, W, 3)"
            )
        return np.array(samples, samples.dtype.newbyteorder("="), order="C")

    def where(self, index: int) -> str:
        return f"Position {index} of {self.title}"

    def identity(self) -> Iterable[object]:
        return self.arrays


def open_series(path: Path) -> ImageSeries:
    """The images in one file."""
    return Arrays(path, str(path)) if path.suffix.lower() == ".npy" else Pages(path)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
