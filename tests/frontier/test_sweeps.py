"""The frontier of a sweep."""

import json
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from simulator.experiments.sweep.pool import ThisProcess
from simulator.reports import redrawing
from simulator.reports import sweep as report
from simulator.workflows import sweeping
from simulator.workflows.sweeping import Sweep
from weakties import RERANKERS, InputError, SocialNetwork, SweepResults, sweep

SCENARIO = {
    "steps": 1,
    "acceptance": "all",
    "reranker": "modularity",
    "data": {"synthetic": {"users": 150}},
    "sweep": {"replicates": 2, "beside_random": False, "reranker.strength": [0, 0.5, 1]},
}
SEARCH = {"sweep.frontier": True}
LINKS = nx.to_pandas_edgelist(nx.planted_partition_graph(4, 30, 0.25, 0.03, 0, True)).astype(str)
LINKS = LINKS.sample(frac=1, random_state=0, ignore_index=True)
ON_LINKS = {"data": {}, "sweep.frontier": True}


def tables(folder):
    return {file.name: file.read_bytes() for file in Path(folder).glob("*.csv")}


@pytest.fixture(scope="module")
def refined(tmp_path_factory):
    return sweep(SCENARIO, SEARCH, out=tmp_path_factory.mktemp("refined"), workers=2)


@pytest.fixture(autouse=True)
def quick(monkeypatch, tmp_path):
    """In this process, in a scratch folder, and with no figures but the frontier's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sweeping, "Processes", lambda *_, **__: ThisProcess())
    for module in (report, redrawing):
        monkeypatch.setattr(module, "report_figures", lambda summary: [])


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr(sweeping, "write_sweep_report", lambda results: None)


def stop_after(count):
    seen = []

    def watch(run, failure):
        seen.append(run)
        if len(seen) == count:
            raise KeyboardInterrupt

    return watch


def test_unasked_nothing_is_refined_and_asked_the_arms_stay_as_they_are(refined):
    coarse = sweep(SCENARIO)
    assert coarse.manifest["runs"] == 6
    assert coarse.frontier.points["setting"].tolist() == [0, 0.5, 1]
    assert "frontier = true" in (coarse.folder / "report.html").read_text()
    assert len(refined.frontier.points.query("judged_on == 'test'")) > 6
    own = {name: text for name, text in tables(coarse.folder).items() if "frontier" not in name}
    assert len(own) == 5
    assert own.items() <= tables(refined.folder).items()
    assert coarse.manifest["sweep"] == refined.manifest["sweep"]


def test_each_trial_on_test_links_is_a_single_run(refined):
    trials = refined.frontier.trials.query("judged_on == 'test' and reranker != 'none'")
    for row in trials[1::5].itertuples():
        reranker = f"modularity:strength={row.setting}"
        model = SocialNetwork(SCENARIO, reranker=reranker, seed=1 + row.replicate)
        model.run_model()
        expected = model.metrics.iloc[-1][["ndcg", "modularity_complement", "reader_novelty"]]
        assert [getattr(row, name) for name in expected.index] == pytest.approx(expected.tolist())


def test_over_several_steps_the_loss_is_that_of_all_the_lists(no_report):
    results = sweep(SCENARIO, {"steps": 3, "sweep.replicates": 1})
    ndcg = results.metrics.groupby("reranker.strength")["ndcg"].mean()
    assert results.frontier.points["loss"].tolist() == pytest.approx(list(1 - ndcg / ndcg[0]))


def test_one_worker_that_is_stopped_again_and_again_gives_the_same_tables(refined, no_report):
    for _ in range(3):
        job = Sweep(SCENARIO, SEARCH, out="stopped")
        # At the very end of a round, when every run that the manifest names is there.
        with pytest.raises(KeyboardInterrupt):
            job.run(watch=stop_after(len(job.missing)))
        assert SweepResults.open("stopped").manifest["status"] == "partial"
    with pytest.raises(KeyboardInterrupt):
        Sweep(SCENARIO, SEARCH, out="stopped").run(watch=stop_after(1))
    done, computed = len(list(Path("stopped/runs").iterdir())), []
    results = Sweep(SCENARIO, SEARCH, out="stopped").run(watch=lambda run, _: computed.append(run))
    assert done + len(computed) == refined.manifest["runs"]
    assert tables(results.folder) == tables(refined.folder)
    assert results.manifest["status"] == "complete"
    there = {f.relative_to("stopped").as_posix() for f in Path("stopped").rglob("[!.]*.*")}
    assert results.files == there | {"report.html"}
    assert Sweep(SCENARIO, SEARCH, out="stopped").missing == []


def test_a_stopped_replacement_keeps_the_old_results_and_its_own_runs(refined, no_report):
    shutil.copytree(refined.folder, "kept")
    other = SEARCH | {"seed": 7, "sweep.replicates": 1}
    with pytest.raises(KeyboardInterrupt):
        Sweep(SCENARIO, other, out="kept", overwrite=True).run(watch=stop_after(10))
    assert tables("kept") == tables(refined.folder)
    computed = []
    again = Sweep(SCENARIO, other, out="kept", overwrite=True)
    results = again.run(watch=lambda run, _: computed.append(run))
    assert (
        len(computed)
        == results.manifest["runs"] - 10
        == len(list(Path("kept/runs").iterdir())) - 10
    )


@pytest.mark.parametrize("changes", [{}, {"sweep.ship_loss": 0.1}])
def test_another_loss_or_none_replaces_no_choice_unasked(refined, changes):
    with pytest.raises(InputError, match="other settings"):
        Sweep(SCENARIO, changes, out=refined.folder)


def test_a_users_own_file_of_that_name_stays():
    Path("out").mkdir()
    Path("out/frontier.csv").write_text("mine")
    with pytest.raises(InputError, match=r"frontier\.csv, which is no part"):
        sweep(SCENARIO, out="out", overwrite=True)
    for _ in range(2):
        sweep(SCENARIO, {"reranker.strength": 1}, out="out", overwrite=True)
    assert Path("out/frontier.csv").read_text() == "mine"


def test_other_test_links_never_change_the_choice(no_report):
    first, second = (
        sweep(SCENARIO, ON_LINKS, graph=LINKS[:900], test_edges=test).frontier.to_ship
        for test in (LINKS[900:1000], LINKS[1000:])
    )
    chosen = ["measure", "reranker", "validation_loss", "validation_gain"]
    pd.testing.assert_frame_equal(first[chosen], second[chosen])
    assert set(first["replicates"].dropna()) == {2}
    assert not first["loss"].equals(second["loss"])


def test_replicates_that_cut_one_network_anew_do_not_choose_together(no_report):
    frontier = sweep(SCENARIO, ON_LINKS | {"data.start": 0.8}, graph=LINKS).frontier
    replicates = frontier.trials.groupby("judged_on")["replicate"].agg(set).to_dict()
    assert replicates == {"test": {0, 1}, "validation": {0}}


def test_each_recommender_is_set_against_its_own_plain_lists(no_report):
    results = sweep(SCENARIO, {"sweep.recommender": ["bm25", "jaccard"], "sweep.replicates": 1})
    last = results.metrics.query("step == 1").set_index(["recommender", "reranker.strength"])
    points = results.frontier.points.set_index(["base", "setting"])
    for name in ("bm25", "jaccard"):
        loss = 1 - last.loc[(name, 1), "ndcg"] / last.loc[(name, 0), "ndcg"]
        assert points.loc[(f"recommender={name}", 1), "loss"] == pytest.approx(loss)


@pytest.mark.parametrize("name", sorted(set(RERANKERS.built_in) - {"none"}))
def test_every_built_in_dial_at_0_gives_the_plain_lists_and_starts_a_curve(name, no_report):
    table = {
        "replicates": 1,
        "beside_random": False,
        f"reranker.{RERANKERS.find(name).dial}": [0, 1],
    }
    results = sweep(SCENARIO, {"sweep": table, "reranker": name})
    model = SocialNetwork(SCENARIO, reranker="none", seed=1)
    model.run_model()
    (plain,) = results.frontier.trials.query("reranker == 'none'").itertuples()
    expected = model.metrics.iloc[-1][["ndcg", "clustering_complement"]].tolist()
    assert [plain.ndcg, plain.clustering_complement] == pytest.approx(expected)
    assert results.frontier.points["loss"].iloc[-1] > 0


def test_a_setting_that_fails_costs_no_other_curve(no_report, monkeypatch):
    Path("fragile.py").write_text(
        "from weakties import Field, Reranker\n"
        "class Fragile(Reranker):\n"
        "    dial = 'x'\n"
        "    x: float = Field(0, ge=0, le=1)\n"
        "    def rerank(self, graph, pool, k, communities, seed=0):\n"
        "        assert self.x < 1\n"
        "        return pool\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    table = {"replicates": 1, "frontier": True, "reranker": ["modularity", "fragile:Fragile"]}
    with pytest.warns(UserWarning, match="Fragile:x=1.*failed"):
        results = sweep(SCENARIO, {"sweep": table})
    assert results.manifest["status"] == "partial"
    assert results.frontier.gains.query("reranker == 'modularity'")["gain"].notna().all()


def test_report_redraws_the_frontier_from_the_tables_alone(refined, weakties):
    folder = Path(shutil.copytree(refined.folder, "copy"))
    shutil.rmtree(folder / "runs")
    (folder / "report.html").unlink()
    assert weakties("report", folder, "--figures", "svg").status == 0
    page = (folder / "report.html").read_text()
    assert (folder / "figures/frontier_1.svg").is_file()
    assert all(name in page for name in refined.frontier.to_ship["reranker"] if name != "none")
    written = pd.read_csv(folder / "frontier.csv")
    np.testing.assert_allclose(refined.frontier.gains["gain"], written["gain"], atol=1e-12)


@pytest.mark.parametrize("version", [1, 2])
def test_results_stored_without_a_frontier_report_one_and_gain_no_file(version, weakties):
    stored = Path(__file__).parents[1] / "stored" / f"format_{version}" / "sweep"
    folder = Path(shutil.copytree(stored, "old"))
    for status in ("complete", "running"):
        manifest = json.loads((folder / "manifest.json").read_text()) | {"status": status}
        (folder / "manifest.json").write_text(json.dumps(manifest))
        assert weakties("report", folder).status == 0
        assert "The frontier" in (folder / "report.html").read_text()
        assert tables(folder).keys() == tables(stored).keys()
    results = SweepResults.open(folder)
    effect = results.effects.set_index("measure").loc["modularity_complement", "difference"]
    assert results.frontier.points["modularity_complement"].tolist() == pytest.approx([0, effect])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sweep": {"frontier": True}, "reranker": "none"}, "has a dial"),
        ({"steps": 0}, "has a dial"),
        ({"data.start": 1}, "no test links"),
        ({"sweep.ship_loss": 5}, "ship_loss: must be above 0 and below 1"),
    ],
)
def test_a_frontier_that_cannot_be_had_is_refused_before_any_run(changes, message):
    with pytest.raises(InputError, match=message):
        Sweep(SCENARIO, SEARCH | changes)
