"""How kernels are compiled, given memory and spread over the cores."""

import functools
import itertools
import math
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from llvmlite import ir
from numba import extending, types
from numpy.typing import DTypeLike, NDArray

from .files import PACKAGE, source_digest

config: Any = numba.config

MAX_MODEL_BYTES = 4 * 2**30
PARTS_A_THREAD = 8
CACHE_SECONDS = 14 * 24 * 3600  # the code compiled from another source is kept this long


@functools.cache
def cache_folder() -> str:
    """Where compiled code is kept; empty if nowhere can be written.

    Each state of the source has its own. Numba alone would look only at a kernel's own file, and
    run the old code of a helper that was edited in another.
    """
    for root in config.CACHE_DIR, PACKAGE / "__pycache__", platformdirs.user_cache_dir():
        if root:
            folder = Path(root, "bgs_kernels", source_digest())
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                for other in folder.parent.iterdir():
                    if other != folder and other.stat().st_mtime < time.time() - CACHE_SECONDS:
                        shutil.rmtree(other, ignore_errors=True)
                return str(folder)
    return ""


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function on first use, and keep the result."""
    folder, theirs = cache_folder(), config.CACHE_DIR
    config.CACHE_DIR = folder  # numba reads it here, and not when it compiles
    try:
        # The "numpy" error model drops the test for division by zero, so that loops vectorise.
        return numba.njit(function, cache=bool(folder), nogil=True, error_model="numpy", **options)
    finally:
        config.CACHE_DIR = theirs


# The same, but a * b + c may be one instruction, which rounds once. Sums are never reordered.
# Where it is called by another kernel, it is compiled into the caller's loop.
fused_kernel = functools.partial(kernel, fastmath={"contract"}, forceinline=True)
inlined = numba.njit(inline="always", error_model="numpy")
intrinsic: Any = extending.intrinsic

# A signed index might count from the end, and testing for that keeps a loop from vectorising.
Index = np.uint64

# A mean that sank all the way to black would pass through denormal numbers, which are slow.
NEGLIGIBLE = np.float32(1e-9)
CACHE_LINE = 64


def new_state(shape: tuple[int, ...], dtype: DTypeLike, beside: int = 0) -> NDArray[Any]:
    """Zeros for a model's state, starting on a cache line.

    It refuses if these, and the `beside` bytes that the model holds elsewhere, pass the limit.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size + beside > MAX_MODEL_BYTES:
        raise ValueError(
            f"This model would need {(size + beside) / 2**30:.1f} GiB, past the limit of "
            f"{MAX_MODEL_BYTES // 2**30} GiB. Scale the frames down, or keep fewer samples a pixel."
        )
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def spread(function: Callable[..., None], count: int, grain: int, *arguments: Any) -> None:
    """Call `function(start, stop, *arguments)` on parts that cover `range(count)`.

    A part has at least `grain` items: waking a thread for fewer costs more than it saves. There are
    several to a thread, since the traffic, and so the work, may all be in one half of the picture.
    """
    if count < 2 * grain or (threads := min(count // grain, numba.get_num_threads())) == 1:
        return function(0, count, *arguments)
    parts = threads * min(count // grain // threads, PARTS_A_THREAD)
    edges = itertools.pairwise(count * part // parts for part in range(parts + 1))
    together(*[functools.partial(function, start, stop, *arguments) for start, stop in edges])


def together(first: Callable[[], None], *others: Callable[[], None]) -> None:
    """Call the first function here, and each of the others on whichever thread is free.

    `numba.set_num_threads` sets the most. These are plain threads because numba's own may abort
    the process when two models run at once, or after a fork.
    """
    waiting, pool = iter(others), _pool(os.getpid())

    def work() -> None:
        for function in waiting:
            function()

    helpers = [pool.submit(work) for _ in others[: numba.get_num_threads() - 1]]
    try:
        first()
        work()
    finally:
        for helper in wait([x for x in helpers if not x.cancel()]).done:
            helper.result()


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child does not inherit its parent's threads."""
    return ThreadPoolExecutor(thread_name_prefix="bgs")


@intrinsic
def prefetch(typing: Any, record: Any, size: Any) -> Any:
    """In a kernel: start loading the first `size` bytes of a record. `size` is a constant.

    A kernel that skips most of its state jumps about in memory, and the processor cannot guess
    where it will read next. A hint changes no result.
    """
    if not isinstance(size, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for offset in range(0, min(size.literal_value, record.size), CACHE_LINE):
            emit_prefetch(builder, arguments[0], offset)

    return types.void(record, size), emit


def vector_at(context: Any, builder: Any, signature: Any, arguments: Any, lanes: int) -> Any:
    """In an intrinsic of an array and a flat index: the address of `lanes` values there."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), lanes)
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


def emit_prefetch(builder: Any, address: Any, offset: int) -> None:
    """In an intrinsic: start loading the cache line that lies `offset` bytes past an address."""
    start = builder.bitcast(address, ir.IntType(8).as_pointer())
    to_read, to_keep, as_data = map(ir.IntType(32), (0, 3, 1))
    kind = ir.FunctionType(ir.VoidType(), [start.type, *[ir.IntType(32)] * 3])
    hint = builder.module.declare_intrinsic("llvm.prefetch", [start.type], kind)
    builder.call(hint, [builder.gep(start, [ir.IntType(64)(offset)]), to_read, to_keep, as_data])
