"""One job at a time in each place. The system frees a lock when its process ends, in any way."""

import errno
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from filelock import FileLock, SoftFileLock, Timeout

from recommenders import InputError
from simulator.experiments.replacing import complete_swap, remove_if_empty
from simulator.experiments.results import UNFINISHED
from simulator.experiments.stopping import terminable

# What a file system without locks answers. The last is the kernel's own "not supported".
_NO_LOCKS = {errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, 524}
_MARK = ".taken"


class InUse(InputError):
    """Another job is writing there."""


@contextmanager
def holding_folder(folder: Path) -> Iterator[None]:
    """For as long as a job lasts."""
    with _holding(_home(folder) / ".weakties.lock", folder):
        complete_swap(_home(folder))
        yield


def holding_file(file: Path) -> AbstractContextManager[None]:
    return _holding(file.with_name(f".{file.name}.lock"), file)


def writing_report(folder: Path) -> AbstractContextManager[None]:
    """Waits its turn: a report may be drawn of a job that is running, and must not undo its end."""
    return _locked(_home(folder) / ".weakties-report.lock", wait=True)


@contextmanager
def writing_to(place: Path, remedy: str = "Choose another place") -> Iterator[None]:
    """Around a first attempt to write."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write to {place}: {error.strerror}. {remedy}.") from None


def try_writing(folder: Path) -> None:
    with TemporaryFile(dir=folder, buffering=0) as file:
        file.write(b"\n")


@contextmanager
def _holding(lock: Path, place: Path) -> Iterator[None]:
    """Makes the lock's folder. One that was made and has stayed empty goes again."""
    with terminable(), ExitStack() as held:
        with writing_to(place):
            for folder in reversed(lock.parents):
                if not folder.exists():
                    held.callback(remove_if_empty, folder)
            lock.parent.mkdir(parents=True, exist_ok=True)
            try_writing(lock.parent)
            try:
                held.enter_context(_locked(lock, wait=False))
            except Timeout as taken:
                said = f"another job is writing to {place}. Wait for it, or choose another place."
                if taken.lock_file.endswith(_MARK):
                    said += f" If it was killed, delete {taken.lock_file}."
                raise InUse(said) from None
        yield


@contextmanager
def _locked(file: Path, wait: bool) -> Iterator[None]:
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(file, blocking=wait, fallback_to_soft=False))
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            # A file that marks the place as taken outlives a killed job, so nobody waits for one.
            if not wait:
                held.enter_context(SoftFileLock(file.with_suffix(_MARK), blocking=False))
        try:
            yield
        finally:
            # Before it is freed: filelock gives nobody a lock on a file that has gone.
            with suppress(OSError):
                file.unlink()


def _home(folder: Path) -> Path:
    """Results that are to replace others share their locks."""
    folder = folder.absolute()
    return folder.parent if folder.name == UNFINISHED else folder
