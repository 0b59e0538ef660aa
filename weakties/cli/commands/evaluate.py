"""weakties evaluate"""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from weakties.cli import options


def command(
    edges: Annotated[
        Path,
        Argument(
            metavar="DATA", help="A network, a file of posts, a data set's name or a scenario."
        ),
    ],
    recommender: Annotated[
        list[str] | None,
        Option(
            "--recommender",
            "-r",
            help="Such as imf, bm25:b=0.2,k1=1 or all. Repeatable. By default, a scenario's own.",
        ),
    ] = None,
    test: Annotated[
        Path | None, Option(help="The links to predict. Without it, DATA is split.")
    ] = None,
    start: Annotated[
        str | None,
        Option(help="Where to split: a share of the links, or a date. 0.8 without --test."),
    ] = None,
    reranker: Annotated[
        list[str] | None,
        Option(help="Also judge each recommender with this, such as modularity. Repeatable."),
    ] = None,
    k: Annotated[
        int | None, Option("-k", help="The length of each list: 10, or the scenario's.")
    ] = None,
    tune: Annotated[
        bool, Option("--tune", help="Choose each parameter you leave out on validation links.")
    ] = False,
    frontier: Annotated[
        bool,
        Option("--frontier", help="Turn each reranker's dial: what it gains for the nDCG lost."),
    ] = False,
    ship_loss: Annotated[
        float | None,
        Option(
            metavar="SHARE",
            help="Name the settings to ship for this loss of nDCG. 0.05 with --frontier.",
        ),
    ] = None,
    undirected: options.Undirected = False,
    recommend_followers: Annotated[
        bool, Option("--recommend-followers", help="Allow those who already follow the user.")
    ] = False,
    users: Annotated[
        Path | None, Option(help="A table of user and community, in place of Louvain.")
    ] = None,
    seed: Annotated[
        int | None, Option(help="For all that is random: 0, or the scenario's.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="A key of the [data] table, such as data.third_column=time.",
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(help="Write the table to this CSV file, and a frontier's beside it.")
    ] = None,
    plot: Annotated[
        Path | None,
        Option(help="Plot accuracy against structure, or the frontier: .png, .svg or .pdf."),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Compare recommenders on held-out links."""
    from rich.console import Console
    from rich.text import Text

    from recommenders import InputError
    from recommenders.components.family import as_nested
    from recommenders.components.settings import plain_name
    from simulator.data.writing import write_csv
    from simulator.experiments.evaluation import evaluate, scenario_in
    from simulator.experiments.frontier_files import write_frontier
    from simulator.experiments.outputs import claim_file
    from simulator.experiments.results import FRONTIER_FILES
    from simulator.reports.evaluation_text import describe
    from simulator.setup.scenario_file import PATH_KEYS
    from weakties.cli.terminal import say

    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot must end in .png, .svg or .pdf, not '{plot.name}'.")
    data = as_nested(each.removeprefix("data.") for each in settings or ())
    named = [Path(str(data[key])) for key in data if f"data.{plain_name(key)}" in PATH_KEYS]
    taken = [path.expanduser() for path in (edges, test, users, *named) if path]
    scenario = scenario_in(edges)
    taken += scenario.data.files().values() if scenario else []
    beside = {}
    if out and (frontier or ship_loss is not None):
        beside = {name: out.with_name(f"{out.stem}_{name}") for name in FRONTIER_FILES}
    with ExitStack() as claims:
        for path in filter(None, (out, *beside.values(), plot)):
            claims.enter_context(claim_file(path, overwrite, taken))
            taken.append(path)

        with Console(stderr=True).status("") as status:
            evaluation = evaluate(
                scenario or edges,
                recommender,
                test=test,
                users=users,
                rerankers=reranker or (),
                k=k,
                start=start,
                directed=False if undirected else None,
                tune=tune,
                frontier=frontier,
                ship_loss=ship_loss,
                seed=seed,
                recommend_followers=recommend_followers or None,
                data=data,
                progress=lambda doing: status.update(Text(doing)),
                note=lambda fact: say(fact, "dim", aside=True),
            )
        # A closed terminal must not cost the files, nor a full disk the printed table.
        try:
            if out:
                write_csv(evaluation.table, out)
            if evaluation.frontier:
                write_frontier(evaluation.frontier, beside)
            if plot:
                from simulator.reports.evaluation_plot import save_plot

                save_plot(evaluation, plot)
        finally:
            print(describe(evaluation))
