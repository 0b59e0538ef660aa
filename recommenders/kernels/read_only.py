"""Sharing arrays among plug-ins and runs, so that none can change another's."""

from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import scipy.sparse as sp

Value = TypeVar("Value")


def read_only(value: Value) -> Value:
    """Lock an array, or those of a matrix or a record. Anything else comes back as it is.

    A matrix or a list comes back as a new one with the same contents, since `matrix.data = ...`
    would change it for everyone.
    """
    shared: Any = value
    if isinstance(value, np.ndarray):
        value.setflags(write=False)
    elif isinstance(value, sp.csr_array):
        for part in (shared.data, shared.indices, shared.indptr):
            part.setflags(write=False)
        shared = object.__new__(type(value))
        vars(shared).update(vars(value))
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        for part in value:
            read_only(part)
    elif type(value) is list:
        shared = shared.copy()
    return shared


class ReadOnly:
    """Locks each stored attribute as it is read, so cached ones and unpickled copies too."""

    if not TYPE_CHECKING:

        def __getattribute__(self, name: str) -> Any:
            value = object.__getattribute__(self, name)
            # What a plain property makes is the caller's own.
            return read_only(value) if name in object.__getattribute__(self, "__dict__") else value
