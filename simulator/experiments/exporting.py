"""The network at any step of a run, as a file for other tools."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recommenders import Communities, Graph, InputError
from recommenders.posts import numbering
from simulator.data.dataset import Dataset
from simulator.data.networks.writers import Timeline, ending_of, write_network
from simulator.experiments.outputs import claim_file
from simulator.experiments.results import RUN_FILES, Results
from simulator.history import JOINING, LEAVING, REMOVALS, as_text, numbered_links, with_added_users
from simulator.scenario import Scenario
from simulator.setup.preparation import find_communities

if TYPE_CHECKING:
    from simulator.model import SocialNetwork

STARTING = "start"
"""The origin of the links of step 0."""


def export(
    run: "SocialNetwork | Results | str | Path",
    out: str | Path,
    step: int | None = None,
    overwrite: bool = False,
) -> Timeline:
    """Write the network after `step`, by default the last, of a model or of a run's folder.

    The name's ending gives the format: `.gexf`, with steps as times, `.graphml`, or an edge list
    as `.csv`, `.tsv`, `.txt` or `.parquet`.
    """
    out = Path(out)
    ending_of(out)
    if isinstance(run, str | PathLike):
        run = Results.open(run)
    if isinstance(run, Results):
        if run.manifest["kind"] != "run":
            raise InputError(f"{run.folder} holds a {run.manifest['kind']}, which keeps no links.")
        settings = run.scenario_of("seed", "data", "communities")
        last = run.manifest["steps_finished"]
        kept = [run.folder / name for name in {*RUN_FILES, *run.files}]
    else:
        settings, last, kept = run.settings, run.steps, list(run.dataset.provenance.files)
        # Users who came or went since the last step belong to the next.
        last = int(run.user_changes["step"].to_numpy().max(initial=last))
    step = last if step is None else step
    if not 0 <= step <= last:
        raise InputError(f"the step must be from 0 to {last}, not {step}.")
    with claim_file(out, overwrite, [*kept, *settings.data.files().values()]):
        timeline = _timeline(run, settings, step)
        write_network(timeline, out)
    return timeline


def _timeline(run: "SocialNetwork | Results", settings: Scenario, step: int) -> Timeline:
    if isinstance(run, Results):
        dataset, changes = Results.dataset(run), run.links
        communities = find_communities(settings, dataset)
    else:
        dataset, changes, communities = run.dataset, run.link_changes, run.communities
    changes, comings = (table[table["step"] <= step] for table in (changes, run.user_changes))
    graph = with_added_users(dataset.graph, changes, comings)
    users = _users(dataset, communities, graph, comings)
    spells = link_spells(graph, changes)
    # Only those who have appeared are written, so the others' numbers close up.
    number = numbering(np.isin(np.arange(graph.user_count), users.index))
    spells = spells.assign(**{end: number[spells[end]] for end in ("source", "target")})
    labels, stays = as_text(graph.labels)[users.index].tolist(), users[["start", "end"]]
    users = users.drop(columns=["start", "end"])
    return Timeline(labels, users, stays, spells, graph.directed, step)


def _users(
    dataset: Dataset, communities: Communities, graph: Graph, changes: pd.DataFrame
) -> pd.DataFrame:
    """Those who have appeared, by their row, with their first step and their last or NaN."""
    names = np.array(communities.names, object)[communities.of_user[: len(dataset.users)]]
    users = dataset.users.assign(community=names).reindex(range(graph.user_count))
    users = users.assign(start=np.where(graph.present, 0, np.nan), end=np.nan)
    changes = changes.set_axis(
        as_text(graph.labels).get_indexer(as_text(pd.Index(changes["user"])))
    )
    joined, left = (changes[changes["change"] == change] for change in (JOINING, LEAVING))
    users.loc[joined.index, "start"] = joined["step"]
    users.loc[left.index, "end"] = left["step"] - 1
    for column in ("community", "group"):
        if joined[column].notna().any():
            users.loc[joined.index, column] = joined[column]
    # One who came and went within a step was there after none.
    return users[users["start"].notna() & ~(users["end"] < users["start"])]


def link_spells(start: Graph, changes: pd.DataFrame) -> pd.DataFrame:
    """Each stretch of steps for which a link was there, from a table like `links.csv`."""
    links, later_links = start.links(), numbered_links(start.labels, changes)
    later_links = later_links if start.directed else later_links.lower_first()
    sources, targets = later_links.sources, later_links.targets
    first = {"source": links.sources, "target": links.targets, "weight": links.weights}
    later = changes.assign(source=sources, target=targets, weight=1.0)
    starting = pd.DataFrame(first).assign(step=0, origin=STARTING)
    events = pd.concat([starting, later], ignore_index=True)
    # Within a step, links go after they have come.
    events = events.assign(goes=events["origin"].isin(REMOVALS))
    link = events["source"].astype(np.int64) * start.user_count + events["target"]
    order = np.lexsort((events["goes"], events["step"], link))
    events = events.take(order).reset_index(drop=True)
    # A link can only go while it is there, so the event before a removal is of the same link.
    end = (events["step"] - 1).where(events["goes"]).shift(-1)
    spells = events.assign(start=events["step"].astype(int), end=end.astype(float))
    return spells[~spells["goes"] & ~(spells["end"] < spells["start"])]
