"""Loading the libraries, in a process that is ours."""

import gc
import importlib
from functools import cache


@cache
def import_without_gc(module: str) -> None:
    """What is loaded stays, so the garbage collector need not look through it, now or later."""
    gc.disable()
    try:
        importlib.import_module(module)
        gc.freeze()
    finally:
        gc.enable()
