"""Mesa's own tools on our model, and the seeds of runs that state none."""

import subprocess
import sys
import warnings

import mesa
import pandas as pd
import pytest

import weakties as front_door
from simulator.setup.scenario_file import shipped_scenarios
from weakties import SocialNetwork, load_scenario, page, run, sweep

SMALL = {"data.synthetic.users": 100, "data.synthetic.links": 4, "steps": 5}
pytestmark = pytest.mark.filterwarnings("ignore:The `iterations` keyword")


def batch(period=1, iterations=1, max_steps=1000, **changes):
    options = {"data_collection_period": period, "display_progress": False, "max_steps": max_steps}
    return pd.DataFrame(
        mesa.batch_run(SocialNetwork, SMALL | changes, iterations=iterations, **options)
    )


def finished(scenario=None, **changes):
    model = SocialNetwork(scenario, **SMALL | changes)
    model.run_model()
    return model


@pytest.mark.parametrize("scenario", [None, "quickstart"])
def test_iterations_differ_and_each_can_be_repeated_from_its_seed(scenario):
    rows = batch(iterations=3, scenario=scenario).query("step == 4")
    assert rows.seed.nunique() == rows.clustering_complement.nunique() == 3
    for row in rows.itertuples():
        again = finished(scenario, seed=row.seed).metrics
        assert again.clustering_complement[4] == row.clustering_complement
        assert set(again.seed) == {row.seed}


def test_a_stated_seed_is_kept_and_no_shipped_scenario_states_one():
    assert set(batch(iterations=2, seed=1).seed) == {1}
    assert finished({"seed": 1}).settings.seed == finished(rng=1).settings.seed == 1
    for name in shipped_scenarios():
        assert "seed" not in load_scenario(name).model_fields_set


def test_commands_runs_sweeps_and_the_page_keep_the_seed_1(weakties):
    expected = finished(seed=1).metrics.clustering_complement.tolist()
    weakties("run", "quickstart", *(f"--set={k}={v}" for k, v in SMALL.items()), "--out", "command")
    assert set(pd.read_csv("command/metrics.csv").seed) == {1}
    swept = sweep(None, SMALL | {"sweep": {"replicates": 1, "beside_random": False}}, workers=1)
    for results in (run(None, SMALL), swept):
        assert results.metrics.clustering_complement.tolist() == pytest.approx(expected)
    widget = page({}, SMALL)
    assert {model.settings.seed for model in widget.session.comparison.models.values()} == {1}
    widget.close()


@pytest.mark.parametrize("every", [2, 3, 10])
@pytest.mark.parametrize(("period", "max_steps"), [(-1, 1000), (1, 1000), (2, 1000), (1, 3)])
def test_batch_run_gives_true_rows_whatever_is_recorded(every, period, max_steps):
    rows = batch(period, max_steps=max_steps, seed=1, **{"record.every": every})
    expected = finished(seed=1).metrics.set_index("step")
    assert (rows.step <= rows.Step).all() and (rows.Step - rows.step < every).all()
    assert rows.links.tolist() == expected.links[rows.step].tolist()


def test_the_data_collector_has_the_recorded_rows_by_step():
    model = finished(seed=1, record={"every": 2})
    table = model.datacollector.get_model_vars_dataframe()
    assert table.index.tolist() == table.step.tolist() == [0, 2, 4, 5]
    assert table.links.tolist() == model.metrics.links.tolist()


@pytest.mark.parametrize("users", [False, True])
@pytest.mark.parametrize("reporters", [{}, {"audience": lambda agent: len(agent.followers)}])
def test_the_agent_table_has_reporters_and_the_users_columns(users, reporters):
    model = finished(seed=1, record={"users": users, "every": 5}, agent_reporters=reporters)
    if not users and not reporters:
        # Mesa 3.3 raises the warning, and 3.5 only gives it.
        as_error = warnings.catch_warnings(action="error", category=UserWarning)
        with as_error, pytest.raises(UserWarning, match="No agent reporters"):
            model.datacollector.get_agent_vars_dataframe()
        return
    table = model.datacollector.get_agent_vars_dataframe()
    assert table.index.names == ["Step", "AgentID"] and len(table) == 200
    followers = {agent.unique_id: len(agent.followers) for agent in model.agents}
    for column in [*reporters, *["followers"] * users]:
        assert table.loc[5][column].to_dict() == followers


def test_a_batch_has_the_users_rows_whatever_is_recorded():
    rows = batch(-1, seed=1, steps=4, **{"record.users": True, "record.every": 2})
    assert len(rows) == 100 and rows.followers.sum() == rows.links[0]


def test_in_a_batch_a_users_columns_do_not_replace_the_models():
    rows = batch(seed=1, **{"record.users": True}).query("step == 2")
    model = finished(seed=1, record={"users": True})
    assert set(rows.novelty) == {model.metrics.novelty[2]}
    assert rows.user_accepted.tolist() == model.user_metrics.query("step == 2").accepted.tolist()


def test_the_front_door_has_every_name_and_opens_at_once():
    for name in front_door.__all__:
        assert getattr(front_door, name) is not None
    code = "import sys, weakties; print({'numpy', 'mesa'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_module_called_scenarios_hides_no_shipped_one(tmp_path):
    (tmp_path / "scenarios.py").write_text("MINE = 1\n")
    code = "import scenarios as s, weakties as w; print(s.MINE, w.load_scenario('long_run').steps)"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path)
    assert printed.split() == ["1", "50"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (["intervention.first_step=9"], "first_step is 9, and the run ends at step 5"),
        (["intervention.last_step=0"], "last_step is 0"),
        (["intervention.treated=0"], "treated is 0"),
        (["activity.share=0"], "share is 0"),
        (["recommender=none"], None),
        (["intervention.last_step=1", "record.every=5"], None),
    ],
)
@pytest.mark.parametrize("command", ["run", "sweep"])
def test_a_run_that_never_shows_a_list_says_so(weakties, tmp_path, command, changes, cause):
    (tmp_path / "own.toml").write_text("[sweep]\nreplicates = 1\nbeside_random = false\n")
    changes = [*(f"{key}={value}" for key, value in SMALL.items()), *changes]
    options = ["--workers", 1] * (command == "sweep")
    outcome = weakties(
        command, "own.toml", *(f"--set={c}" for c in changes), "--out", "out", *options
    )
    assert outcome.status == 0
    for text in (outcome.out, (tmp_path / "out" / "report.html").read_text()):
        assert ("No list was ever shown" in text) == bool(cause)
        assert not cause or cause in text
