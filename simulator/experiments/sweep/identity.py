"""What makes two runs the same run: their settings, data and code, and never a path."""

import ast
import hashlib
import json
import sys
from collections.abc import Collection, Iterator
from dataclasses import fields, is_dataclass
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recommenders import Reranker
from recommenders.components.family import is_ours, plugins_in
from recommenders.posts import PostsSoFar
from recommenders.rerankers.weak_ties import NoReranker, SwapReranker
from simulator.behaviour.agent_settings import AgentSettings
from simulator.data.dataset import Dataset, Provenance
from simulator.scenario import Scenario


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def data_digest(dataset: Dataset) -> str:
    """Of the data as the model gets it, whether it was read, generated or given in memory."""
    checksum = hashlib.sha256()
    for piece in _pieces(dataset):
        checksum.update(hashlib.sha256(piece).digest())
    return checksum.hexdigest()


def _pieces(value: Any) -> Iterator[Any]:
    # The posts so far follow from the rest.
    if isinstance(value, Provenance | PostsSoFar):
        return
    if is_dataclass(value):
        for field in fields(value):
            yield from _pieces(getattr(value, field.name))
    elif isinstance(value, tuple):
        for part in value:
            yield from _pieces(part)
    elif sp.issparse(value):
        for part in (value.shape, value.indptr, value.indices, value.data):
            yield from _pieces(part)
    elif isinstance(value, pd.Index | pd.DataFrame):
        yield from _pieces(list(getattr(value, "columns", [])))
        if value.size:
            yield from _pieces(pd.util.hash_pandas_object(value, index=False).to_numpy())
    elif isinstance(value, np.ndarray):
        yield np.ascontiguousarray(value)
    else:
        yield repr(value).encode()


def is_off(reranker: Reranker) -> bool:
    """Whether it is certain to leave the lists as they are."""
    swaps = isinstance(reranker, SwapReranker) and type(reranker).rerank is SwapReranker.rerank
    return type(reranker) is NoReranker or (swaps and not dict(reranker)["strength"])


def simplest(settings: Scenario) -> Scenario:
    """The same run, without a reranker that is certain to do nothing."""
    if is_off(settings.reranker) or settings.recommender.name == "none":
        return settings.model_copy(update={"reranker": NoReranker()})
    return settings


def settings_table(settings: Scenario) -> dict[str, Any]:
    """Every setting, with `true` in place of each input's path."""
    table = settings.model_dump(mode="json", exclude={"sweep"})
    table["data"] |= dict.fromkeys(settings.data.files(), True)
    return table


def own_classes(settings: Scenario) -> list[type]:
    """The classes of a run that are not part of weakties."""
    return [
        part.kind if isinstance(part, AgentSettings) else type(part)
        for part in plugins_in(settings)
    ]


def own_sources(classes: Collection[type]) -> dict[str, bytes]:
    """The files of these classes, and the user's files that they import, as a package has them."""
    sources: dict[str, bytes] = {}
    waiting = [sys.modules[kind.__module__] for kind in classes]
    while waiting:
        module = waiting.pop()
        file = Path(getattr(module, "__file__", None) or "")
        name = module.__name__.replace(".", "/") + (
            "/__init__.py" if file.stem == "__init__" else ".py"
        )
        if name in sources or file.suffix != ".py" or not file.is_file():
            continue
        sources[name] = file.read_bytes()
        parent = _module(module.__name__.rpartition(".")[0])
        imported = _imported_by(module, sources[name])
        waiting += [other for other in (parent, *imported) if other and not is_installed(other)]
    return sources


def _imported_by(module: ModuleType, source: bytes) -> Iterator[ModuleType | None]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (_module(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            name = resolve_name("." * node.level + (node.module or ""), module.__package__)
            yield _module(name)
            yield from (_module(f"{name}.{alias.name}") for alias in node.names)


def _module(name: str) -> ModuleType | None:
    """A module that a function imports may not be loaded yet. It is found, and not run."""
    if not name or name in sys.modules:
        return sys.modules.get(name)
    parent, _, last = name.rpartition(".")
    spec = PathFinder.find_spec(last, getattr(_module(parent), "__path__", []) if parent else None)
    if spec is None:
        return None
    module, folders = ModuleType(name), list(spec.submodule_search_locations or [])
    module.__file__, module.__path__ = spec.origin, folders
    module.__package__ = name if folders else parent
    return module


def is_installed(module: ModuleType) -> bool:
    file = Path(getattr(module, "__file__", None) or "")
    in_library = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    is_standard = module.__name__.partition(".")[0] in sys.stdlib_module_names
    return in_library or is_standard or is_ours(module.__name__)


def code_digest(classes: Collection[type]) -> str:
    """Changes when the user's own code does."""
    sources = own_sources([kind for kind in classes if kind.__module__ != "__main__"])
    checksums = {name: hashlib.sha256(source).hexdigest() for name, source in sources.items()}
    # What a notebook's class depends on cannot be told, so its runs are never used again.
    in_session = [uuid4().hex for kind in classes if kind.__module__ == "__main__"]
    return digest([checksums, in_session])
