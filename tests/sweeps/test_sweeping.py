"""Whole sweeps, in worker processes."""

import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from recommenders import InputError
from simulator import SocialNetwork, run
from simulator.experiments.sweep.pool import ThisProcess
from simulator.reports import sweep as report
from simulator.reports import sweep_figures as figures
from simulator.reports.sweep_summary import Summary
from simulator.workflows import sweeping as running
from simulator.workflows.sweeping import Sweep, sweep

SCENARIO = """
steps = 2
reranker = "modularity"
record = { users = true, collectors = ["sweep_parts:Gate"] }
data.synthetic.users = 120
[sweep]
replicates = 2
recommender = ["bm25", "imf:factors=8"]
"reranker.strength" = [0, 1]
control = { "reranker.strength" = 0 }
"""
PARTS = """
import multiprocessing.connection, os, time
from simulator import Collector

class Gate(Collector):
    '''Holds up or kills a process, where the test asks for it.'''
    def collect(self, model):
        if model.settings.seed == 2 and (hold := os.environ.get("SWEEP_HOLD")):
            time.sleep(int(hold))
        if (ticket := os.environ.get("SWEEP_DIE_ONCE")) and os.path.exists(ticket):
            os.remove(ticket)
            os._exit(1)
        if model.settings.list_size == 7:
            raise RuntimeError("unlucky")
        if model.settings.list_size == 6:
            os._exit(3)
        if model.settings.list_size == 4:
            # It dies in the middle of its answer, as it may when memory runs out.
            def half(self, data):
                os.write(self.fileno(), bytes(data)[:10])
                os._exit(4)
            multiprocessing.connection.Connection._send = half
        return {"own": model.graph.link_count / 7}
"""
ONE_RUN = {"sweep": {"replicates": 1, "beside_random": False}}


def tables(folder):
    return {file.name: file.read_bytes() for file in Path(folder).glob("*.csv")}


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "sweep_parts.py").write_text(PARTS)
    (folder / "study.toml").write_text(SCENARIO)
    return folder / "study.toml"


@pytest.fixture(scope="module")
def left_alone(scenario):
    return sweep(scenario, out=scenario.parent / "alone", workers=2)


@pytest.fixture
def quick(monkeypatch, tmp_path):
    """No report, in a scratch folder. Call it to have no processes either."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(running, "write_sweep_report", lambda results: None)
    return lambda: monkeypatch.setattr(running, "Processes", lambda *_, **__: ThisProcess())


def test_each_run_equals_a_single_run_that_shares_nothing(scenario, left_alone):
    runs = left_alone.metrics.groupby(["recommender", "reranker.strength", "replicate"])
    assert len(runs) == 8
    for (recommender, strength, replicate), rows in runs:
        reranker = f"modularity:strength={strength}"
        model = SocialNetwork(
            scenario, recommender=recommender, reranker=reranker, seed=1 + int(replicate)
        )
        model.run_model()
        expected = model.metrics.drop(columns="seed").astype(float)
        pd.testing.assert_frame_equal(
            rows[list(expected)].astype(float).reset_index(drop=True), expected
        )
    assert len(left_alone.user_metrics) == 8 * 3 * 120


def test_effects_follow_from_the_metrics(left_alone):
    last = left_alone.metrics.query("step == 2")
    means = last.groupby(["recommender", "reranker.strength"])["novelty"].mean().unstack()
    found = left_alone.effects.query("measure == 'novelty'").set_index("recommender")
    assert found["difference"].to_dict() == pytest.approx((means[1] - means[0]).to_dict())


def test_a_killed_sweep_goes_on_to_the_same_tables(scenario, left_alone, quick, monkeypatch):
    monkeypatch.setenv("SWEEP_HOLD", "600")
    command = [sys.executable, "-m", "weakties", "sweep", scenario, "--workers=1"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and len(list(Path().glob("outputs/*/runs/[!.]*.json"))) < 2:
            time.sleep(0.05)
        process.kill()
    monkeypatch.delenv("SWEEP_HOLD")
    quick()
    resumed = Sweep(scenario)
    assert 0 < len(resumed.missing) <= 8
    assert tables(resumed.run().folder) == tables(left_alone.folder)


def test_dask_gives_the_same_tables_though_a_worker_dies(scenario, left_alone, quick, monkeypatch):
    distributed = pytest.importorskip("distributed")
    (ticket := Path("ticket").resolve()).touch()
    with monkeypatch.context() as patch:
        # The workers must get the user's module from the sweep, and not from this disk.
        patch.setattr(sys, "path", [p for p in sys.path if p != str(scenario.parent.resolve())])
        cluster = distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            env={"SWEEP_DIE_ONCE": str(ticket)},
        )
    with cluster:
        results = sweep(scenario, scheduler=cluster.scheduler_address)
    assert not ticket.exists()
    assert tables(results.folder) == tables(left_alone.folder)


def test_a_run_that_fails_or_kills_its_worker_costs_no_other(scenario, quick, monkeypatch):
    monkeypatch.setattr("simulator.experiments.sweep.dispatch.ATTEMPTS", 1)
    with pytest.warns(UserWarning, match="failed") as caught:
        results = sweep(scenario, ONE_RUN | {"sweep.list_size": [7, 6, 4, 5]}, workers=1)
    said = " ".join(str(warning.message) for warning in caught)
    assert "list_size=7, replicate=0 failed: RuntimeError: unlucky" in said
    assert "list_size=6, replicate=0 failed: its worker died with exit code 3" in said
    assert "list_size=4, replicate=0 failed: its worker died with exit code 4" in said
    assert set(results.metrics["list_size"]) == {5}
    assert results.manifest["status"] == "partial"


def test_wider_sweeps_go_on_and_others_never_touch_earlier_results(scenario, quick):
    quick()
    single = tables(run(scenario, {"steps": 0}).folder)
    first = sweep(scenario, ONE_RUN)
    assert first.folder.name == "study-2"

    wider = Sweep(scenario, ONE_RUN | {"sweep.steps": [2, 1]})
    assert (wider.folder, len(wider.missing)) == (first.folder, 1)
    before = tables(wider.run().folder)

    narrower = Sweep(scenario, ONE_RUN)
    assert (narrower.folder.name, narrower.missing) == ("study-3", [])
    assert len(Sweep(scenario, ONE_RUN | {"data.seed": 5}).missing) == 1
    with pytest.raises(InputError, match="other settings"):
        Sweep(scenario, ONE_RUN | {"cooldown": 1}, out=first.folder)
    assert (tables("outputs/study"), tables(first.folder)) == (single, before)


def test_a_folder_that_is_taken_after_the_check_is_left_alone(scenario, quick):
    quick()
    first, second = (Sweep(scenario, ONE_RUN | {"steps": steps}) for steps in (0, 1))
    third = Sweep(scenario, ONE_RUN, out=first.folder)
    before = tables(first.run().folder)
    assert second.run().folder != first.folder
    with pytest.raises(InputError, match="other settings"):
        third.run()
    assert tables(first.folder) == before


def test_an_edit_to_the_users_code_makes_other_runs(scenario, quick):
    keys = Sweep(scenario).plan.runs.keys()
    file = scenario.with_name("sweep_parts.py")
    file.write_text(PARTS + "# edited\n")
    try:
        assert keys.isdisjoint(Sweep(scenario).plan.runs)
    finally:
        file.write_text(PARTS)


def test_a_dry_run_lists_the_runs_and_writes_nothing(scenario, weakties):
    status, out, _ = weakties("sweep", scenario, "--dry-run")
    assert (status, out.count("to do")) == (0, 8)
    assert not Path("outputs").exists()


def test_report_redraws_a_sweep_and_saves_its_figures(left_alone, weakties):
    page = left_alone.folder / "report.html"
    before = page.read_text()
    page.unlink()
    assert weakties("report", left_alone.folder, "--figures", "svg").status == 0
    assert page.read_text() == before
    assert "do not cover the choice of data" in before
    assert not re.search(r'(src|href)="(?!data:)', before)
    assert len(list(left_alone.folder.glob("figures/*.svg"))) == before.count("<img") > 5


def test_report_redraws_a_run(scenario, weakties):
    folder = run(scenario, {"steps": 0}).folder
    (folder / "report.html").unlink()
    assert weakties("report", folder).status == 0
    assert "Novelty" in (folder / "report.html").read_text()


@pytest.mark.filterwarnings("ignore:.*failed")
@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"steps": 0}, "No arm has a control"),
        ({"list_size": 7}, "RuntimeError: unlucky"),
        ({"steps": 0, "sweep.arms": {"<b>$a": {}, "=1+1": {"data.seed": 2}}}, "&lt;b&gt;$a"),
    ],
)
def test_the_report_serves_sweeps_with_little_to_show(
    scenario, changes, said, tmp_path, monkeypatch
):
    monkeypatch.setattr(running, "Processes", lambda *_, **__: ThisProcess())
    sweep(scenario, ONE_RUN | changes, out=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert said in page
    assert "One replicate" in page
    assert "\n=" not in (tmp_path / "metrics.csv").read_text()


def test_no_arm_or_measure_is_left_out_of_the_effects_in_silence(weakties, monkeypatch):
    monkeypatch.setattr(running, "Processes", lambda *_, **__: ThisProcess())
    monkeypatch.setattr(report, "report_figures", lambda summary: [])
    Path("study.toml").write_text("""
        steps = 1
        data = { start = 0.7, synthetic.users = 120 }
        [sweep]
        replicates = 1
        list_size = [5]
        control = "usual"
        arms.usual = {}
        arms.off.intervention.last_step = 0
        arms.other.recommender = "jaccard"
        arms.short.list_size = 2
    """)
    outcome = weakties("sweep", "study.toml")
    page = Path("outputs/study/report.html").read_text()
    assert "other keys: arm=short." in " ".join(outcome.err.split())
    assert page.count("has no effects") == 1
    with pytest.warns(UserWarning, match="other keys: arm=short"):
        sweep("study.toml")
    # The first row has no accuracy, and the second has.
    assert '<th class="measure">nDCG' in page.partition("<h2>Effects")[2].partition("<details")[0]


def test_time_runs_from_the_start_for_a_measure_that_only_one_step_has(scenario, quick):
    quick()
    summary = Summary(sweep(scenario, ONE_RUN | {"steps": 1}))
    (panel,) = figures.over(summary, ["acceptance_rate"], "step").axes
    assert panel.get_xlim()[0] <= 0


def test_a_band_spans_the_interval_and_leaves_out_steps_without_a_value(scenario, quick):
    quick()
    changes = {"sweep": {"replicates": 2, "beside_random": False}, "intervention.first_step": 2}
    summary = Summary(sweep(scenario, changes | {"steps": 3}))
    mean, margin = summary.trajectories[0].of("acceptance_rate")
    margin = np.nan_to_num(margin)
    (panel,) = figures.over(summary, ["acceptance_rate"], "step").axes
    (band,) = panel.collections[0].get_paths()
    corners = {(step, mean[step] + sign * margin[step]) for step in (2, 3) for sign in (1, -1)}
    assert set(map(tuple, band.vertices)) == corners
    assert panel.get_ylim()[1] > max(mean[2:] + margin[2:])


@pytest.mark.parametrize("odd", ["a\rb", "a\nb", 'a,"b'])
def test_an_awkward_id_keeps_its_row_among_the_users(odd, tmp_path):
    users = [odd, "bo", "cy", "di"]
    graph = pd.DataFrame({"source": users, "target": np.roll(users, 1)})
    scenario = {"steps": 1, "record": {"users": True}, **ONE_RUN}
    table = sweep(scenario, graph=graph, out=tmp_path / "out", workers=1).user_metrics
    assert sorted(table["user"]) == sorted(users * 2)
