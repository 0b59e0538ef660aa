"""The curves among a sweep's arms, and their frontier from stored runs."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from recommenders import RERANKERS, Reranker
from recommenders.components.family import plugins_in
from recommenders.evaluation.dial import Dial, dial_of, dials_of
from recommenders.evaluation.frontier import JUDGED, MEASURES, TEST, TEXT_COLUMNS, Frontier
from recommenders.evaluation.frontier_search import Setting, as_trials
from simulator.experiments.results import FRONTIER_TRIALS, Results, read_run
from simulator.experiments.sweep import identity
from simulator.experiments.sweep.arms import Labels, describe

Record = dict[str, Any]
Read = Callable[[str], Record | None]
"""A run's stored record by its key, if it has one."""
Point = dict[str, Any]
"""As in a manifest: what names a setting in a table of trials, and its `runs`."""
# Those that releases without a frontier had. None holds a part that could be a user's own.
_EARLIER_RERANKERS = ("none", "clustering", "modularity", "community_gini")


class Member(NamedTuple):
    """What a frontier needs to know of an arm."""

    labels: Labels
    recommender: str
    reranker: Reranker
    rest: Hashable
    """The same for arms that differ in their reranker alone."""

    @property
    def is_plain(self) -> bool:
        """Every built-in reranker leaves the lists as they are at 0. Of a plug-in, nobody knows."""
        dial = dial_of(self.reranker) if not any(plugins_in(self.reranker)) else None
        return identity.is_off(self.reranker) or (dial is not None and dial.stated == (0,))


@dataclass(frozen=True, eq=False)
class Base:
    """Arms that differ in their reranker alone, and so have the same plain lists."""

    name: str
    members: dict[int, Member]
    """By their place among the arms."""
    dials: list[Dial]

    def swept(self) -> Iterator[tuple[Setting, int]]:
        """The arms that form curves by themselves: a plain one, and dials with several values."""
        plain = [place for place, arm in self.members.items() if arm.is_plain]
        dials = [dial for dial in self.dials if len(dial.stated) > 1]
        if plain and dials:
            yield Setting(TEST), plain[0]
            places = {str(arm.reranker): place for place, arm in self.members.items()}
            for dial in dials:
                for value in dial.stated:
                    yield Setting(TEST, dial, value), places[str(dial.at(value))]


def bases_of(members: dict[int, Member]) -> list[Base]:
    alike: dict[Hashable, dict[int, Member]] = {}
    for place, member in members.items():
        alike.setdefault(member.rest, {})[place] = member
    return [
        Base(_name(list(arms.values())), arms, dials)
        for arms in alike.values()
        if (dials := dials_of(arm.reranker for arm in arms.values()))
    ]


def _name(arms: list[Member]) -> str:
    named = next((arm for arm in arms if arm.is_plain), arms[0])
    labels = {key: text for key, text in named.labels.items() if not key.startswith("reranker")}
    return describe(labels) if labels else named.recommender


def point_of(base: Base, setting: Setting, runs: list[str]) -> Point:
    return {"base": base.name, **setting.columns, "runs": runs}


def trials_of(points: Sequence[Point], read: Read) -> pd.DataFrame:
    """Of the points that have all their replicates."""
    rows = []
    for point in points:
        records = [record for key in point["runs"] if (record := read(key))]
        if len(records) == len(point["runs"]):
            named = {key: value for key, value in point.items() if key != "runs"}
            for replicate, record in enumerate(records):
                rows.append({**named, "replicate": replicate, **_measured(record["metrics"])})
    return as_trials(rows)


def _measured(metrics: dict[str, list[Any]]) -> dict[str, float]:
    """The accuracy of all the recorded steps' lists, and the measures after the last."""
    accuracies = [value for value in metrics["ndcg"] if value is not None]
    names = [name + among for among in ("", JUDGED) for name in MEASURES]
    last = {name: metrics[name][-1] for name in names if name in metrics}
    return {"ndcg": fmean(accuracies) if accuracies else math.nan, **last}


def stored_frontier(results: Results) -> Frontier | None:
    """None where no curve has a point."""
    manifest = results.manifest
    if "frontier" in manifest:
        trials = results.table(FRONTIER_TRIALS, TEXT_COLUMNS)
    else:
        read = partial(read_run, results.folder)
        trials = trials_of(_points_of_arms(manifest["sweep"]["arms"], read), read)
    ship_loss = manifest.get("frontier", {}).get("ship_loss")
    frontier = Frontier(trials, ship_loss, manifest["sweep"]["confidence"])
    return frontier if frontier.points["loss"].notna().any() else None


def _points_of_arms(arms: list[dict[str, Any]], read: Read) -> list[Point]:
    """For results that were stored without a frontier. A user's own class is never imported."""
    members = {}
    for place, arm in enumerate(arms):
        if arm["reranker"]["name"] in _EARLIER_RERANKERS and (record := read(arm["runs"][0])):
            rest = identity.digest([record["scenario"] | {"reranker": None}, record["data"]])
            reranker = RERANKERS.build(arm["reranker"])
            members[place] = Member(arm["labels"], arm["recommender"], reranker, rest)
    return [
        point_of(base, setting, arms[place]["runs"])
        for base in bases_of(members)
        for setting, place in base.swept()
    ]
