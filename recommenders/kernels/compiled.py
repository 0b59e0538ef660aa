"""How kernels are compiled, cached and spread over threads."""

import hashlib
import inspect
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numba
import numpy as np
import numpy.typing as npt
import scipy.sparse as sp
from numba.core.caching import FunctionCache
from numba.extending import is_jitted, overload

from recommenders.components.errors import InputError
from recommenders.kernels.read_only import read_only

Array = npt.NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

OPTIONS: Any = {"nogil": True, "error_model": "numpy"}


class _CacheIfRoom(FunctionCache):
    """On a full disk, or over a quota, the kernel runs all the same."""

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError:
            # The index was written first, and may now point to an older version's code.
            with suppress(OSError):
                self.flush()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. The machine code is cached on disk, if it can be."""
    # numba renews its cache when the kernel's own file changes, but not when code that it
    # calls from another file does. The cache file's name comes from the qualified name.
    function.__qualname__ += "_" + _imported_code_digest(function.__globals__)
    compiled = numba.njit(**OPTIONS)(function)
    # It raises where there is no folder to write to. Each process then compiles for itself.
    with suppress(RuntimeError):
        compiled._cache = _CacheIfRoom(function)
    return compiled


def helper(function: Function) -> Function:
    """Compile a function that kernels call. It is cached as part of them."""
    return numba.njit(_nrt=True, **OPTIONS)(function)  # type: ignore[call-overload]


def hot_helper(function: Function) -> Function:
    """A helper for inner loops. It may neither make arrays nor call anything that returns one.

    In return numba counts no references in it, which would cost more than its work.
    """
    return numba.njit(_nrt=False, **OPTIONS)(function)  # type: ignore[call-overload]


def inlined(function: Function) -> Function:
    """A `hot_helper` without the call, for when its many arguments cost more than its work."""
    return numba.njit(_nrt=False, forceinline=True, **OPTIONS)(function)  # type: ignore[call-overload]


def method(name: str, compile: Callable[..., Any] = hot_helper) -> Callable[..., Any]:
    """For kernels, a function that calls the method `name` of its first argument, a NamedTuple.

    One kernel can then serve several kinds of state, and is still compiled and cached for each.
    """

    def call(*arguments: Any) -> Any:
        return getattr(arguments[0], name)(*arguments[1:])

    @overload(call, jit_options=OPTIONS | {"_nrt": False}, strict=False)
    def _compile(*arguments: Any) -> Any:
        compiled = compile(getattr(arguments[0].instance_class, name))
        return lambda *arguments: compiled(*arguments)

    return call


def _imported_code_digest(namespace: dict[str, Any]) -> str:
    files: set[str] = set()
    waiting = [namespace]
    while waiting:
        for value in list(waiting.pop().values()):
            is_record = inspect.isclass(value) and issubclass(value, tuple)
            module = inspect.getmodule(value) if is_record or is_jitted(value) else None
            file = getattr(module, "__file__", None)
            if file and file not in files:
                files.add(file)
                waiting.append(vars(module))
    return hashlib.sha256(b"".join(sorted(map(_file_digest, files)))).hexdigest()[:8]


@cache
def _file_digest(file: str) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest()


class Rows(NamedTuple):
    """A sparse matrix's pattern as kernels take it: row r is items[starts[r]:starts[r + 1]].

    Both are unsigned, which spares numba a check for negative indices in every inner loop.
    """

    starts: Array
    items: Array

    @classmethod
    def of(cls, starts: Array, items: Array) -> "Rows":
        return cls(*(as_input(part, np.int32).view(np.uint32) for part in (starts, items)))


def rows_of(matrix: sp.csr_array) -> Rows:
    return Rows.of(matrix.indptr, matrix.indices)


def as_input(array: Array, dtype: npt.DTypeLike | None = None) -> Array:
    """A read-only view. numba compiles a kernel anew for each mix of read-only arguments."""
    return read_only(np.ascontiguousarray(array, dtype).view())


def thread_count() -> int:
    """WEAKTIES_THREADS, or else the cores that this process may use."""
    asked = os.environ.get("WEAKTIES_THREADS", "").strip()
    if not asked:
        return numba.config.NUMBA_DEFAULT_NUM_THREADS  # type: ignore[attr-defined]
    if not asked.isdecimal() or not 1 <= int(asked) <= 1024:
        raise InputError(f"WEAKTIES_THREADS must be from 1 to 1,024, not '{asked}'.")
    return int(asked)


def core_count() -> int:
    """How many of the threads can work at once."""
    return min(thread_count(), numba.config.NUMBA_DEFAULT_NUM_THREADS)  # type: ignore[attr-defined]


def in_parallel(work: Callable[..., Result], *arguments: Any) -> list[Result]:
    """Call `work(*arguments, part, parts)` once on each thread.

    Threads and not `prange`, whose pool hangs after a fork.
    """
    parts = thread_count()
    pool = ThreadPoolExecutor(parts)
    shares = [pool.submit(work, *arguments, part, parts) for part in range(parts)]
    # This thread only waits, so that it hears a signal however long the kernels take.
    pool.shutdown(wait=False)
    return [share.result() for share in shares]


def side_by_side(*pieces: Callable[[], Any]) -> list[Any]:
    """Call each on a thread, which helps where NumPy or pyarrow release the GIL.

    Of several that fail, the first listed raises, whichever ends first.
    """
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(lambda piece: piece(), pieces))


@helper
def share_of(count: int, part: int, parts: int) -> Array:
    """A thread's share of range(count).

    Dealt out in short runs: costly items spread evenly, and threads share few cache lines.
    """
    run = max(1, min(32, count // (8 * parts)))
    mine = np.empty(count // parts + run, np.uint32)
    size = 0
    for first in range(part * run, count, parts * run):
        for item in range(first, min(first + run, count)):
            mine[size] = item
            size += 1
    return mine[:size]
