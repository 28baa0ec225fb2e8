"""Decoding on other threads while the caller works on the frames that it already has."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, repeat
from typing import Any, TypeVar

Item = TypeVar("Item")

Shape = tuple[int, ...]
THREAD_NAME, THREADS = "bgs-reader", min(os.cpu_count() or 1, 4)
BATCH_PIXELS = 600_000  # handing over small frames one by one costs as much as decoding them


def map_ahead(
    read: Callable[[int], Item], positions: Sequence[int], shape: Shape, threads: int = THREADS
) -> Iterator[Item]:
    """`map(read, positions)`, on other threads. Each item is an image of about this shape."""
    if len(positions) < 2 or not threads:
        return map(read, positions)
    size = batch_size(shape)
    batches = (map(read, positions[i : i + size]) for i in range(0, len(positions), size))
    return _gather(batches, size, threads)


def stream_ahead(items: Iterator[Item], shape: Shape) -> Generator[Item]:
    """The same items, drawn on one other thread."""
    return _gather(repeat(items), batch_size(shape), threads=1)


def batch_size(shape: Shape) -> int:
    return min(max(1, BATCH_PIXELS // (shape[0] * shape[1])), 32)


class Bookmark(threading.local):
    """Where a thread has got to in a file. Another thread, a fork or a pickle starts afresh."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Bookmark, ()

    def take(self) -> Any:
        return vars(self).pop(str(os.getpid()), None)

    def leave(self, reader: Any) -> None:
        """Call this only after a good read: an error leaves a reader in an unknown state."""
        vars(self)[str(os.getpid())] = reader


def _gather(batches: Iterator[Iterator[Item]], size: int, threads: int) -> Generator[Item]:
    """No thread ever waits for the caller, so an abandoned stream cannot hold up an exit."""
    pool = ThreadPoolExecutor(threads, THREAD_NAME)
    try:
        submitted = (pool.submit(_take, batch, size) for batch in batches)
        waiting = deque(islice(submitted, threads + 1))
        while waiting:
            items, error = waiting.popleft().result()
            waiting.extend(islice(submitted, 1))
            yield from items
            if error is not None:
                raise error
            if len(items) < size:
                return
    finally:
        # The garbage collector may close us from a reader, which cannot wait for itself.
        from_reader = threading.current_thread().name.startswith(THREAD_NAME)
        pool.shutdown(wait=not from_reader, cancel_futures=True)


def _take(source: Iterator[Item], count: int) -> tuple[list[Item], Exception | None]:
    """Keep the items that came before an error, so that the caller gets them first."""
    items = []
    try:
        for item in islice(source, count):
            items.append(item)
    except Exception as error:
        return items, error
    return items, None
