from pathlib import Path
from typing import Annotated

import typer

from weakties.cli import options


def command(
    edges: Annotated[Path, typer.Argument(help="An edge list, a graph file or a file of posts.")],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="Where the lists go.")],
    recommender: Annotated[
        str, typer.Option("--recommender", "-r", help="A name, or such as bm25:b=0.2,k1=1.")
    ] = "bm25",
    k: Annotated[int, typer.Option("-k", help="How many users each list holds.")] = 10,
    reranker: Annotated[str, typer.Option(help="Such as modularity:strength=0.5.")] = "none",
    undirected: options.Undirected = False,
    followers: Annotated[
        bool, typer.Option("--recommend-followers", help="Allow a user's own followers.")
    ] = False,
    seed: Annotated[
        int, typer.Option(help="Orders equal scores, and decides anything random.")
    ] = 0,
    assignments: options.Assignments = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write each user's top k: user, candidate, rank, score.

    --set takes a scenario's keys, such as data.columns.source=fan or data.users=users.csv.
    """
    from recommenders import RECOMMENDERS, RERANKERS, InputError
    from simulator.data.inspecting import as_links_or_posts
    from simulator.data.loading import load_dataset
    from simulator.data.writing import write_long_csv
    from simulator.experiments.outputs import claim_file
    from simulator.setup.preparation import find_communities
    from simulator.setup.scenario_file import load_scenario, parse_assignments
    from weakties.cli.terminal import say

    settings = load_scenario(
        {
            "seed": seed,
            "list_size": k,
            "recommend_followers": followers,
            "recommender": RECOMMENDERS.build(recommender),
            "reranker": RERANKERS.build(reranker),
            "data": {"edges": edges, "directed": False if undirected else None},
        },
        parse_assignments(assignments or []),
    )
    if not out.name.lower().removesuffix(".gz").endswith(".csv"):
        raise InputError(f"{out}: the lists are CSV, so the name must end in .csv or .csv.gz.")
    with claim_file(out, overwrite, settings.data.files().values()):
        dataset = load_dataset(as_links_or_posts(settings.seeded_data))
        for note in dataset.provenance.notes:
            say(note, "dim", aside=True)

        is_reranked = settings.reranker.name != "none"
        lists = settings.recommender.recommend(
            dataset.graph,
            settings.list_size,
            seed=settings.seed,
            recommend_followers=settings.recommend_followers,
            reranker=settings.reranker if is_reranked else None,
            communities=find_communities(settings, dataset) if is_reranked else None,
        )
        table = lists.to_frame(dataset.graph.labels)
        write_long_csv(table, out)
    say(f"Wrote {len(table):,} recommendations for {lists.filled[:, 0].sum():,} users to {out}")
