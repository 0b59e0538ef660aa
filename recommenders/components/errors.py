"""The one error that a user's mistake raises."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """A mistake in a file, a setting or an argument. The command line prints it and exits 2."""


def unknown(kind: str, given: str, valid: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = sorted(valid)
    nearest = get_close_matches(given.lower(), names, n=1, cutoff=0.5)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    choices = f" Choose from: {', '.join(names)}." if names else " There is none to set."
    return InputError(f"unknown {kind} '{given}'.{hint}{choices}")


@contextmanager
def naming(part: str) -> Iterator[None]:
    """Around a plug-in's work, so that what it does wrong names it, as `the rule 'mine'`."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(part):
            raise
        raise InputError(f"{part}: {error}") from error
    except ValueError as error:
        if "read-only" not in str(error):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames[2:] if "site-packages" not in frame.filename] or frames
        place = f"{Path(own[-1].filename).name}, line {own[-1].lineno}"
        raise InputError(
            f"{part} writes to a shared, read-only array ({place}). Work on a `.copy()`."
        ) from error
