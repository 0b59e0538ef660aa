"""Reports and other outputs. The run behind them has one step, in which every user follows ten."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.job import Job, Work
from recommenders import RECOMMENDERS
from simulator import Results, calibrate, evaluate, export, redraw, sweep
from simulator.data.writing import write_long_csv
from simulator.reports.evaluation_plot import save_plot
from simulator.reports.evaluation_text import describe
from simulator.workflows.running import store

_EVERY_SIZE = ["conover2010", *inputs.SIZES]
_UP_TO_100K = _EVERY_SIZE[:-1]
_BRIEF_SWEEP = {"data.synthetic.users": 300, "sweep.replicates": 2}


def _writer(data: str) -> Callable[[Path], Results]:
    scenario = {"data": inputs.TABLES[data], "recommender": "random", "acceptance": "all"}
    model = inputs.model(data, scenario=scenario, steps=1)
    model.step()
    return lambda folder: store(model, 1, "run", folder, 0)


def _write(data: str) -> Work:
    write = _writer(data)
    # The jobs that read a run then need no model of their own.
    return lambda: write(inputs.stored(f"{data} run", Path.mkdir))


def _run(data: str) -> Path:
    return inputs.stored(f"{data} run", lambda folder: _writer(data)(folder))


def _read_links(data: str) -> Work:
    folder = _run(data)
    return lambda: Results.open(folder).links


def _export(name: str, data: str) -> Work:
    return partial(export, _run(data), name, overwrite=True)


def _export_command(data: str) -> Work:
    return inputs.command("export", _run(data), "--out=network.parquet", "--overwrite")


def _sweep() -> Path:
    return inputs.stored("sweep", lambda folder: sweep("weak_ties", _BRIEF_SWEEP, out=folder))


def _write_lists(data: str) -> Work:
    graph = inputs.load(data).dataset.graph
    lists = RECOMMENDERS.build("random").recommend(graph)
    return lambda: write_long_csv(lists.to_frame(graph.labels), Path("lists.csv"))


def _show_evaluation() -> Work:
    models = ["bm25", "adamic_adar", "jaccard", "popularity", "random"]
    evaluation = evaluate(inputs.edge_list("conover2010"), models, rerankers="modularity")

    def show() -> None:
        describe(evaluation)
        save_plot(evaluation, Path("plot.png"))

    return show


def _evaluate_command(data: str) -> Work:
    outputs = ["--out=table.csv", "--plot=plot.png", "--overwrite"]
    return inputs.command("evaluate", inputs.edge_list(data), "-r", "bm25", *outputs)


def _calibrate(data: str) -> Work:
    scenario = {"data": inputs.TABLES[data], "steps": 5}
    return partial(calibrate, scenario, replicates=2, overwrite=True)


def _calibrate_command() -> Work:
    return inputs.command("calibrate", "quickstart", *inputs.set_data("conover2010"), "--overwrite")


_once = partial(inputs.on, repeats=1)

JOBS = [
    *_once(_EVERY_SIZE, "write a run's tables and report", _write),
    *_once(_EVERY_SIZE, "read links.csv back", _read_links),
    *_once(["conover2010"], "draw a run's report", lambda data: partial(redraw, _run(data))),
    *_once(["conover2010"], "weakties report", lambda data: inputs.command("report", _run(data))),
    Job("draw the report of a sweep of 30 arms", lambda: partial(redraw, _sweep()), repeats=1),
    Job("weakties report, the same sweep", lambda: inputs.command("report", _sweep()), repeats=1),
    *_once(_UP_TO_100K, "export as GEXF", partial(_export, "network.gexf")),
    *_once(_UP_TO_100K, "export as CSV", partial(_export, "network.csv")),
    *_once(_EVERY_SIZE, "weakties export as Parquet", _export_command, warm_up=False),
    *_once(_EVERY_SIZE, "write everyone's top 10", _write_lists),
    Job("an evaluation's table and plot, 10 rows", _show_evaluation, repeats=1),
    *_once(_UP_TO_100K, "weakties evaluate, bm25, with its plot", _evaluate_command, warm_up=False),
    *_once(_UP_TO_100K, "calibrate, 5 steps, 2 replicates", _calibrate),
    Job("weakties calibrate, conover2010", _calibrate_command, repeats=1, warm_up=False),
]
