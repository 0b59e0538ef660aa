"""What every rule of behaviour has: checks of the data that it reads and of what it returns."""

from typing import Any, ClassVar, Literal

import numpy as np

from recommenders import Graph, InputError, Links, Lists
from recommenders.components.family import Component
from recommenders.kernels.compiled import Array
from simulator.data.dataset import Dataset

Need = Literal["posts", "groups", "future"]


class Rule(Component):
    needs: ClassVar[tuple[Need, ...]] = ()

    def check(self, dataset: Dataset) -> None:
        """Raise InputError, before any long work, if the rule cannot run on this data."""
        groups = dataset.users.get("group")
        missing = {
            "posts": dataset.corpus is None and "posts: set data.posts",
            "groups": (groups is None or groups.isna().all())
            and "groups: give data.users a `group` column",
            "future": not len(dataset.future)
            and "a real future: set data.start below 1, or data.test_edges",
        }
        for need in self.needs:
            if missing[need]:
                raise InputError(f"the rule '{self.name}' needs {missing[need]}.")


def checked_places(rule: Rule, chosen: Any, lists: Lists) -> Array:
    """The places that a rule chose, of those that hold a candidate."""
    chosen, filled = np.asarray(chosen), lists.filled
    sizes = zip(reversed(chosen.shape), reversed(filled.shape), strict=False)
    if chosen.dtype != bool or chosen.ndim > 2 or any(own not in (1, n) for own, n in sizes):
        raise InputError(
            f"the rule '{rule.name}' must return True or False for each place of the lists, "
            f"shape {filled.shape}, not {chosen.dtype} of shape {chosen.shape}."
        )
    return chosen & filled


def checked_links(rule: Rule, links: Any, graph: Graph) -> Links:
    """Kernels do not check bounds, so an index of no user must not reach them."""
    if not isinstance(links, Links):
        raise InputError(f"the rule '{rule.name}' must return Links, not {type(links).__name__}.")
    sources, targets = ends = np.asarray(links.sources), np.asarray(links.targets)
    if sources.ndim != 1 or sources.shape != targets.shape:
        raise InputError(f"the rule '{rule.name}' must return a target for each source.")
    for end in ends if len(sources) else ():
        if end.dtype.kind not in "iu" or end.min() < 0 or end.max() >= graph.user_count:
            raise InputError(
                f"the rule '{rule.name}' must return links between users' indices, "
                f"whole numbers from 0 to {graph.user_count - 1:,}."
            )
    return Links(sources.astype(np.int32, copy=False), targets.astype(np.int32, copy=False))
