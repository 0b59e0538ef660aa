"""A job that would take hours says so before its work. `benchmarks.estimates` checks the times."""

import re
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from simulator.setup.scenario_file import shipped_scenarios
from simulator.workflows.sweeping import Sweep
from tests.keeping.processes import ended
from weakties import (
    RECOMMENDERS,
    RERANKERS,
    Graph,
    Links,
    LongJobWarning,
    SocialNetwork,
    calibrate,
    evaluate,
    run,
    sweep,
)

# As an error it ends a job where it is raised, so none of these runs for hours.
pytestmark = pytest.mark.filterwarnings("error::weakties.LongJobWarning")
USERS = 500_000


@pytest.fixture(autouse=True)
def _one_core(monkeypatch):
    monkeypatch.setenv("WEAKTIES_THREADS", "1")


@pytest.fixture(scope="module")
def large():
    """A ring, and one user whom all follow."""
    users = np.arange(1, USERS, dtype=np.int32)
    targets = np.concatenate([users % (USERS - 1) + 1, np.zeros_like(users)])
    return Graph.from_links(pd.RangeIndex(USERS), Links(np.tile(users, 2), targets))


@pytest.mark.parametrize(
    ("slow", "remedy", "quick"),
    [
        ("pagerank", "pagerank a budget", "pagerank:budget=2000"),
        ("money:alpha=0.3", "money a budget", "money:alpha=0.3,budget=2000"),
        ("imf:factors=600", "imf a shortlist", "imf:shortlist=200"),
        (
            "lambdamart",
            "samplers and features with a budget",
            "lambdamart:samplers=bm25,features=bm25",
        ),
    ],
)
def test_the_setting_that_is_named_makes_the_job_ordinary(large, slow, remedy, quick):
    with pytest.raises(LongJobWarning, match=rf"about [\d.,]+ (hours|days)\. .*{remedy}"):
        RECOMMENDERS.build(slow).recommend(large)
    assert sum(RECOMMENDERS.build(quick).core_seconds(large).values()) < 3600


def test_lists_for_a_few_users_are_no_long_job(large):
    assert RECOMMENDERS.build("pagerank").recommend(large, users=np.array([5])).filled[5].any()


def test_a_hub_makes_a_run_of_user_knn_long(large):
    users = pd.DataFrame({"user": [0, 1], "community": ["a", "b"]})
    with pytest.raises(LongJobWarning, match=r"similarity\.budget"):
        SocialNetwork(graph=large, users=users, recommender="user_knn")


@pytest.mark.parametrize("job", [run, sweep])
def test_cascades_that_reach_everyone_are_told_from_those_that_die_out(job, weakties):
    changes = {"data.synthetic.users": 10_000, "steps": 200, "sweep.replicates": 1}
    with pytest.raises(LongJobWarning, match=r"Lower attention\.repost"):
        job(None, changes | {"attention.repost": 0.9})
    assert not Path("outputs").exists()
    Sweep(None, changes | {"attention.repost": 0.002})


def test_many_ordinary_parts_add_up(study):
    with pytest.raises(LongJobWarning, match=r"Lower steps or sweep\.replicates"):
        Sweep(study, {"steps": 1000, "sweep.replicates": 2000})
    with pytest.raises(LongJobWarning, match="Lower replicates or steps"):
        calibrate(study, {"steps": 1000}, replicates=1000)
    chain = pd.DataFrame({"source": range(60_000), "target": range(1, 60_001)})
    with pytest.raises(LongJobWarning, match="pagerank a budget"):
        evaluate(chain, "pagerank:restart=0.01,tolerance=1e-9")


@pytest.mark.parametrize("job", ["recommend", "evaluate", "run", "sweep", "frontier"])
def test_the_fits_that_a_reranker_learns_from_are_counted(job, monkeypatch, weakties):
    """Each fit is said to take an hour, so the warning tells how many are foreseen."""
    monkeypatch.setattr(type(RECOMMENDERS.build("bm25")), "core_seconds", lambda *_: {"x": 3600})
    nx.write_edgelist(nx.les_miserables_graph(), "links.txt", data=False)
    changes = {"data": {"edges": "links.txt", "start": 0.8}, "steps": 1, "recommender": "bm25"}
    design = {"replicates": 1, "beside_random": False, "frontier": job == "frontier"}

    def hours(reranker):
        with pytest.raises(LongJobWarning) as warning:
            if job == "recommend":
                graph, built = (
                    Graph.from_networkx(nx.karate_club_graph()),
                    RERANKERS.build(reranker),
                )
                RECOMMENDERS.build("bm25").recommend(graph, reranker=built)
            elif job == "evaluate":
                evaluate("links.txt", "bm25", rerankers=reranker)
            elif job == "run":
                run(None, changes | {"reranker": reranker})
            else:
                Sweep(None, changes | {"sweep": design | {"reranker": ["none", reranker]}})
        return float(re.search(r"about ([\d.]+)", str(warning.value))[1]) * (
            24 if "days" in str(warning.value) else 1
        )

    # So small a network has all five folds hidden in turn.
    more = hours("tradeoff") - hours("modularity")
    assert more > 50 if job == "frontier" else more == 5


def test_the_command_says_it_in_one_line_before_the_first_step(study, processes, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    changes = ["--set=recommender=pagerank:restart=0.01,tolerance=1e-9", "--set=steps=5000"]
    changes += ["--set=data.synthetic.users=2000", "--set=record.users=false"]
    process = processes.held("run", study, *changes, hold="1:0")
    process.kill()
    (line,) = ended(process)[1].splitlines()
    assert line.startswith("This may take about")
    assert line.endswith("Give pagerank a budget, such as budget=2000.")


@pytest.mark.parametrize("name", shipped_scenarios())
def test_no_shipped_scenario_is_a_long_job(name, weakties):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        Sweep(name)
    assert not [each for each in caught if each.category is LongJobWarning]
