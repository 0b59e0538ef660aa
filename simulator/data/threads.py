"""Independent pieces of reading, side by side: pyarrow and NumPy release the GIL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from recommenders.compiled import thread_count


def side_by_side(*pieces: Callable[[], Any]) -> list[Any]:
    """What each returns. Of several that fail, the first listed raises, whichever ends first."""
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(lambda piece: piece(), pieces))
