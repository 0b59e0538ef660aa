"""Signals that end a job, so that it can first store what it has."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

# A batch system's time limit sends the first, and a closed terminal the second.
_ENDING = [signal.Signals[name] for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_received: list[int] = []


class Terminated(KeyboardInterrupt):
    """SIGTERM or SIGHUP came. Whatever is kept at Ctrl-C is kept now."""


@contextmanager
def terminable() -> Iterator[None]:
    """Inside, SIGTERM and SIGHUP raise `Terminated`. On leaving, they end the process as usual.

    A signal that is ignored, as under `nohup`, or that the program handles itself is left alone.
    """
    ours = [number for number in _ENDING if signal.getsignal(number) == signal.SIG_DFL]
    try:
        with _handling(ours, _terminate):
            yield
    finally:
        if _received and _received[0] in ours:
            with suppress(OSError, ValueError):
                sys.stdout.flush()
            signal.raise_signal(_received[0])
            # A container's first process is not ended by it.
            sys.exit(128 + _received[0])


def _terminate(number: int, _: Any) -> None:
    _received.append(number)
    if not isinstance(sys.exception(), Terminated):
        raise Terminated


def _end_as_usual() -> None:
    """In a forked process, such as one of a user's own pool, there is nothing of ours to store."""
    for number in (number for number in _ENDING if signal.getsignal(number) is _terminate):
        signal.signal(number, signal.SIG_DFL)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_end_as_usual)


@contextmanager
def asked_to_stop() -> Iterator[Callable[[], bool]]:
    """Yields what tells whether a signal came. The first Ctrl-C does no more than that."""
    presses: list[int] = []

    def note(number: int, _: Any) -> None:
        presses.append(number)
        if len(presses) > 1:
            raise KeyboardInterrupt

    with _handling([signal.SIGINT], note):
        # `Terminated` is lost if it is raised in a callback from C, as while numba compiles.
        yield lambda: bool(presses or _received)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Around storing. Ctrl-C does nothing, and the others wait for the end of `terminable`."""
    ours = [number for number in _ENDING if signal.getsignal(number) is _terminate]
    with (
        _handling([signal.SIGINT], lambda *_: None),
        _handling(ours, lambda number, _: _received.append(number)),
    ):
        yield


@contextmanager
def _handling(numbers: Iterable[int], handler: Callable[[int, Any], None]) -> Iterator[None]:
    """Only the main thread may set a handler."""
    is_main = threading.current_thread() is threading.main_thread()
    usual = {number: signal.signal(number, handler) for number in numbers if is_main}
    try:
        yield
    finally:
        for number, earlier in usual.items():
            signal.signal(number, earlier)
