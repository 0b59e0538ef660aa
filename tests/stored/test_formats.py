"""Results stay readable by every later release.

`format_1` holds a run and a sweep on generated data, as weakties 0.1.0 wrote them, less their
reports, and `format_2` those of 0.3.0. Never write them again: a new format gets a folder of
its own.
"""

import csv
import json
import shutil
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

from tests.networks import random_network
from weakties import Communities, Graph, Results, SweepResults, export, run

TABLES = {
    "run": ["metrics", "links", "user_metrics"],
    "sweep": ["metrics", "effects", "effects_equal_links", "effects_beside_random"],
}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("format_*")), ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def cells(file):
    with file.open(newline="", encoding="utf-8") as lines:
        return list(csv.reader(lines))


def assert_holds(table, file, rel=1e-12):
    header, *rows = cells(file)
    assert rows
    assert list(table) == header
    for values, texts in zip(table.itertuples(index=False), rows, strict=True):
        for value, text in zip(values, texts, strict=True):
            if isinstance(value, str | bool):
                assert str(value) == text
            else:
                assert value == pytest.approx(float(text or "nan"), rel=rel, nan_ok=True)


@pytest.mark.parametrize(("kind", "opener"), [("run", Results), ("sweep", SweepResults)])
def test_every_cell_and_setting_is_read_back(stored, kind, opener):
    results = opener.open(stored / kind)
    for name in TABLES[kind]:
        assert_holds(getattr(results, name), stored / kind / f"{name}.csv")
    settings = results.scenario.model_dump(mode="json")
    written, read = (pd.json_normalize(s).iloc[0] for s in (results.manifest["scenario"], settings))
    assert read[written.index].tolist() == written.tolist()


@pytest.mark.parametrize("kind", TABLES)
def test_the_report_is_drawn_again_and_changes_no_table(stored, weakties, kind):
    folder = stored / kind
    before = {file: file.read_bytes() for file in folder.rglob("*.*")}
    assert weakties("report", folder).status == 0
    report = (folder / "report.html").read_text(encoding="utf-8")
    for measure in ("ndcg", "novelty", "modularity_complement"):
        assert Results.open(folder).manifest["measures"][measure]["title"] in report
    assert report.count("<img") > 5
    assert before == {file: file.read_bytes() for file in before}


def test_a_stopped_sweep_gets_the_same_tables_from_its_runs(stored, weakties):
    folder = stored / "sweep"
    tables = {file.name: file.rename(stored / file.name) for file in list(folder.glob("*.csv"))}
    manifest = Results.open(folder).manifest | {"status": "running"}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    assert weakties("report", folder).status == 0
    results = SweepResults.open(folder)
    assert results.manifest["status"] == "complete"
    for name, file in tables.items():
        # A later release may add columns, and SciPy's t quantile varies in its last digits.
        assert_holds(results.table(name)[cells(file)[0]], file, rel=1e-8)


def test_the_network_of_a_run_is_exported(stored, weakties):
    for step, links in Results.open(stored / "run").metrics[["step", "links"]].to_numpy():
        assert (
            weakties("export", stored / "run", "--step", step, "--out", f"{step}.csv").status == 0
        )
        assert len(cells(Path(f"{step}.csv"))) == 1 + links


def test_the_users_who_came_and_went_are_read_back(stored):
    results = Results.open(stored / "run")
    if results.manifest["format_version"] == 1:
        assert results.user_changes.empty
    else:
        assert_holds(results.user_changes, stored / "run" / "user_changes.csv")


def test_in_format_1_later_users_are_there_from_the_start(tmp_path):
    """Its communities were found among all the users, and an export must find the same."""
    # Each pair is under 0.2% of the users, which format 1 does not merge.
    star_and_pairs = nx.disjoint_union_all([nx.star_graph(1100), *[nx.path_graph(2)] * 15])
    parts = [nx.relabel_nodes(star_and_pairs, str), random_network(1, 200, 0.04)]
    links = pd.concat(map(nx.to_pandas_edgelist, parts))[["source", "target"]][:2400]
    links.assign(time=range(len(links))).to_csv(tmp_path / "edges.csv", index=False)
    results = run(
        None, {"data.start": 0.5, "steps": 0}, graph=tmp_path / "edges.csv", out=tmp_path / "out"
    )
    assert results.manifest["data"]["later_users"] > 10
    del results.manifest["scenario"]["communities"]["smallest"]
    (results.folder / "manifest.json").write_text(
        json.dumps(results.manifest | {"format_version": 1})
    )
    export(results.folder, tmp_path / "start.graphml")

    start = nx.from_pandas_edgelist(links[: len(links) // 2], create_using=nx.DiGraph)
    start.add_nodes_from(links.stack())
    graph = Graph.from_networkx(start)
    found = Communities.detect(graph, seed=1, smallest=0)
    assert found.count > Communities.detect(graph, seed=1).count
    expected = dict(zip(graph.labels, (found.names[each] for each in found.of_user), strict=True))
    assert dict(nx.read_graphml(tmp_path / "start.graphml").nodes(data="community")) == expected
