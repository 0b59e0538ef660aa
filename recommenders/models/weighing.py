"""What the models that read link weights have in common: `weighted` and `half_life`."""

import re
from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp
from pydantic import PlainValidator

from recommenders.base import Grid, Recommender
from recommenders.components.errors import InputError
from recommenders.graph import Graph, Orientation
from recommenders.links import are_dates

HALF_LIVES = (0.03, 0.1, 0.3, 1)
"""Those that tuning tries."""
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
# Not `m`, which could be minutes or months.
_UNITS = {"s": "second", "sec": "second", "min": "minute", "h": "hour", "d": "day", "w": "week"}


def _amount_and_unit(half_life: Any) -> tuple[float, str]:
    number, unit = r"(\d*\.?\d+(?:e[-+]?\d+)?)", "|".join([*_UNITS, *_SECONDS])
    found = re.fullmatch(rf"{number}\s*(?:({unit})s?)?", str(half_life).strip().lower())
    if not found or float(found[1]) > 1e12 or 0 < float(found[1]) < 1e-12:
        raise InputError(
            "must be a share of the starting network's span, such as 0.1, or a duration in s, min, "
            f'h, d or w, such as "3d", not {half_life!r}.'
        )
    return float(found[1]), found[2] or ""


def _as_half_life(given: Any) -> float | str:
    amount, unit = _amount_and_unit(given)
    return f"{amount:.12g}{unit}" if amount and unit else amount


_VALIDATOR = PlainValidator(_as_half_life)
HalfLife = Annotated[float | str, _VALIDATOR]


def on_clock(half_life: float | str, graph: Graph) -> float:
    """A half-life in the units of the graph's events."""
    amount, unit = _amount_and_unit(half_life)
    if not unit:
        return amount * graph.span
    if graph.link_count and not (graph.has_times and are_dates(np.array([graph.now]))):
        lack = "the links' times are not dates" if graph.has_times else "the links have no times"
        raise InputError(f"half_life is {half_life}, but {lack}. Give a share, such as 0.1.")
    return amount * _SECONDS[_UNITS.get(unit, unit)]


class ReadsWeights(Recommender):
    """A model whose formula has a place for link weights."""

    weighted: bool = False
    """Use the links' weights; otherwise each weighs 1."""
    half_life: HalfLife = 0.0
    """The age at which a link weighs half: a share of the start's span, or as in 3d. 0 is never."""

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        super().__pydantic_init_subclass__(**options)
        # A parameter that only shares the name would fade the links, unawares.
        if _VALIDATOR not in getattr(cls.model_fields.get("half_life"), "metadata", ()):
            raise InputError(
                f"{cls.__name__} declares `half_life`, which its base class uses to fade links. "
                "Rename yours or, to change the default, declare it as `weakties.HalfLife`."
            )

    def check_runnable(self, graph: Graph, recommend_followers: bool) -> None:
        super().check_runnable(graph, recommend_followers)
        on_clock(self.half_life, graph)

    def reads_weights(self) -> bool:
        return self.weighted or bool(self.half_life)

    def weighed(self, graph: Graph) -> Graph:
        """The network with the weights that this model reads, if it reads any."""
        return graph.faded(on_clock(self.half_life, graph)) if self.half_life else graph

    def neighbours_in(self, graph: Graph, orientation: Orientation) -> sp.csr_array:
        return self.weighed(graph).neighbours(orientation, self.reads_weights())

    def with_time_grid(self, graph: Graph, grids: list[Grid]) -> list[Grid]:
        """These grids, and then the half-lives if the links have times."""
        # A half-life would overrule a stated `weighted = false`.
        is_ruled_out = "weighted" in self.model_fields_set and not self.weighted
        if is_ruled_out or not graph.has_times:
            return grids
        return [*grids, {"half_life": (0, *HALF_LIVES)}]
