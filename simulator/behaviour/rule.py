"""What every rule of behaviour has: checks of the data that it reads and of what it returns."""

from typing import Any

import numpy as np

from recommenders import Graph, InputError, Links, Lists
from recommenders.components.family import Component
from recommenders.kernels.compiled import Array
from simulator.data.dataset import Dataset


class Rule(Component):
    """Decides for everyone at once, from a view of the present."""

    def check(self, dataset: Dataset) -> None:
        """Raise InputError, before any long work, if the rule cannot run on this data."""
        groups = dataset.users.get("group")
        missing = {
            "posts": dataset.corpus is None and "posts: set data.posts",
            "groups": (groups is None or groups.isna().all())
            and "groups: give data.users a `group` column",
            "future": not len(dataset.future)
            and "a real future: set data.start below 1, or data.test_edges",
            "later_users": False,
        }
        for need in self.needs:
            if need not in missing:
                raise InputError(
                    f"the rule '{self.name}' has needs = {self.needs!r}. It must be a tuple of "
                    f"some of {tuple(missing)}."
                )
            if missing[need]:
                raise InputError(f"the rule '{self.name}' needs {missing[need]}.")


def checked_users(chosen: Any, graph: Graph) -> Array:
    chosen = np.asarray(chosen)
    if chosen.dtype != bool or chosen.shape != (graph.user_count,):
        raise InputError("it must return True or False for each user.")
    return chosen & graph.linked


def checked_places(chosen: Any, lists: Lists) -> Array:
    """The places that a rule chose, of those that hold a candidate."""
    chosen, filled = np.asarray(chosen), lists.filled
    if chosen.dtype != bool or not _spreads_over(chosen, filled.shape):
        raise InputError(
            f"it must return True or False for each place of the lists, "
            f"shape {filled.shape}, not {chosen.dtype} of shape {chosen.shape}."
        )
    return chosen & filled


def checked_chances(chances: Any, lists: Lists) -> Array:
    """A chance for each user and place."""
    chances, shape = np.asarray(chances), lists.candidates.shape
    fits = chances.dtype.kind in "biuf" and _spreads_over(chances, shape)
    if not (fits and ((chances >= 0) & (chances <= 1)).all()):
        raise InputError(
            f"`stated_chances` must return a number from 0 to 1 for each place, shape {shape}."
        )
    return np.broadcast_to(chances, shape)


def _spreads_over(array: Array, shape: tuple[int, ...]) -> bool:
    sizes = zip(reversed(array.shape), reversed(shape), strict=False)
    return array.ndim <= len(shape) and all(own in (1, size) for own, size in sizes)


def checked_links(links: Any, graph: Graph) -> Links:
    """Kernels do not check bounds, so an index of no user must not reach them."""
    if not isinstance(links, Links):
        raise InputError(f"it must return Links, not {type(links).__name__}.")
    sources, targets = ends = np.asarray(links.sources), np.asarray(links.targets)
    if sources.ndim != 1 or sources.shape != targets.shape:
        raise InputError("it must return a target for each source.")
    for end in ends if len(sources) else ():
        if end.dtype.kind not in "iu" or end.min() < 0 or end.max() >= graph.user_count:
            raise InputError(
                "it must return links between users' indices, "
                f"whole numbers from 0 to {graph.user_count - 1:,}."
            )
    return Links(sources.astype(np.int32), targets.astype(np.int32))
