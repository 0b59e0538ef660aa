"""What every rule of behaviour has: a check that the data holds what it reads."""

from typing import ClassVar, Literal

from recommenders import InputError
from recommenders.components import Component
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
