"""The network at any step of a run, as a file for other tools."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recommenders import Graph, InputError
from simulator.data.networks.writers import Timeline, ending_of, write_network
from simulator.experiments.outputs import check_file
from simulator.experiments.results import RUN_FILES, Results
from simulator.history import REMOVALS
from simulator.setup.preparation import find_communities
from simulator.setup.scenario_file import load_scenario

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
    check_file(out, overwrite)
    if isinstance(run, str | PathLike):
        run = Results.open(run)
    if isinstance(run, Results):
        if run.manifest["kind"] != "run":
            raise InputError(f"{run.folder} holds a {run.manifest['kind']}, which keeps no links.")
        # Not the whole scenario: a user's own classes may be out of reach by now.
        stored, last = run.manifest["scenario"], run.manifest["steps_finished"]
        settings = load_scenario({key: stored[key] for key in ("seed", "data", "communities")})
        kept = [run.folder / name for name in RUN_FILES]
    else:
        settings, last, kept = run.settings, run.steps, list(run.dataset.provenance.files)
    kept += settings.data.files().values()
    if out.resolve() in map(Path.resolve, kept):
        raise InputError(f"{out} is one of the run's own files. Choose another name.")
    step = last if step is None else step
    if not 0 <= step <= last:
        raise InputError(f"the step must be from 0 to {last}, not {step}.")

    if isinstance(run, Results):
        dataset, changes = Results.dataset(run), run.links
        communities = find_communities(settings, dataset)
    else:
        dataset, changes, communities = run.dataset, run.link_changes, run.communities
    users = dataset.users.assign(community=np.array(communities.names, object)[communities.of_user])
    graph, labels = dataset.graph, [str(label) for label in dataset.graph.labels]
    spells = link_spells(graph, changes[changes["step"] <= step])
    timeline = Timeline(labels, users, spells, graph.directed, step)
    write_network(timeline, out)
    return timeline


def link_spells(start: Graph, changes: pd.DataFrame) -> pd.DataFrame:
    """Each stretch of steps for which a link was there, from a table like `links.csv`."""
    labels, links = pd.Index([str(label) for label in start.labels]), start.links()
    # Each id is looked up once, however many links it has.
    codes, ids = pd.concat([changes["source"], changes["target"]]).factorize()
    ends = labels.get_indexer(ids.map(str))[codes].reshape(2, -1)
    if (ends < 0).any():
        raise InputError("the links name users that the starting network does not have.")
    sources, targets = ends if start.directed else np.sort(ends, axis=0)
    first = {"source": links.sources, "target": links.targets, "weight": links.weights}
    later = changes.assign(source=sources, target=targets, weight=1.0)
    starting = pd.DataFrame(first).assign(step=0, origin=STARTING)
    events = pd.concat([starting, later], ignore_index=True)
    # Within a step, links go after they have come.
    events = events.assign(goes=events["origin"].isin(REMOVALS))
    link = events["source"].astype(np.int64) * len(labels) + events["target"]
    order = np.lexsort((events["goes"], events["step"], link))
    events = events.take(order).reset_index(drop=True)
    # A link can only go while it is there, so the event before a removal is of the same link.
    end = (events["step"] - 1).where(events["goes"]).shift(-1)
    spells = events.assign(start=events["step"].astype(int), end=end.astype(float))
    return spells[~spells["goes"] & ~(spells["end"] < spells["start"])]
