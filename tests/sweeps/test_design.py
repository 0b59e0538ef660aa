"""From a [sweep] table to arms, controls and runs."""

import sys

import pytest

from recommenders import InputError
from simulator.experiments.sweep.arms import describe, find_controls, list_arms
from simulator.experiments.sweep.design import load_design
from simulator.experiments.sweep.plan import Plan
from simulator.setup.scenario_file import parse_assignments, shipped_scenarios

SMALL = {"data.synthetic.users": 120}


def arms_of(source, *assignments):
    base, design = load_design(source, parse_assignments(assignments))
    arms = list_arms(base, design)
    controls = [
        None if i is None else describe(arms[i].labels) for i in find_controls(arms, design)
    ]
    return {describe(arm.labels): (arm.settings, c) for arm, c in zip(arms, controls, strict=True)}


@pytest.mark.parametrize("name", shipped_scenarios())
def test_every_arm_of_a_shipped_scenario_has_a_control(name):
    assert all(control for _, control in arms_of(name).values())


def test_arms_cross_the_grid_and_meet_the_control_that_shares_their_other_keys():
    sweep = {
        "reranker.strength": [0, 1],
        "control": {"reranker": {"strength": 0.0}},
        "arms": {"Usual": {}, "eager": {"acceptance": {"rate": 3}}, "off": {"reranker": "none"}},
    }
    arms = arms_of({"reranker": "modularity", "sweep": sweep})
    assert {name: control for name, (_, control) in arms.items()} == {
        "arm=Usual, reranker.strength=0": "arm=Usual, reranker.strength=0",
        "arm=Usual, reranker.strength=1": "arm=Usual, reranker.strength=0",
        "arm=eager, reranker.strength=0": "arm=eager, reranker.strength=0",
        "arm=eager, reranker.strength=1": "arm=eager, reranker.strength=0",
        "arm=off": None,
    }
    settings = arms["arm=eager, reranker.strength=1"][0]
    assert (settings.acceptance.rate, settings.reranker.strength) == (3, 1)


def test_the_control_defaults_to_the_first_value_of_each_key():
    arms = arms_of({"sweep": {"steps": [2, 3], "list_size": [5, 4]}})
    assert {control for _, control in arms.values()} == {"steps=2, list_size=5"}


def test_a_swept_name_keeps_only_the_parameters_that_mean_the_same():
    arms = arms_of(
        {
            "recommender": "imf:alpha=0.5",
            "reranker": "modularity:strength=1",
            "sweep": {"recommender.name": ["imf", "money"], "reranker.name": ["clustering"]},
        }
    )
    imf, money = (settings for settings, _ in arms.values())
    assert (imf.recommender.alpha, money.recommender.alpha) == (0.5, 0.99)
    assert imf.reranker.strength == 1


@pytest.mark.parametrize(
    ("assignment", "count"),
    [
        ('sweep."reranker.strength"=[0,1]', 12),
        ("sweep.reranker.strength=[0,1]", 12),
        ("sweep.recommender.name=[bm25,jaccard,imf]", 45),
        ("sweep.recommender=[bm25]", 15),
        ("sweep.reranker.name=", 10),
        ("recommender.name=jaccard", 15),
        ("recommender=bm25:b=0.5", 15),
    ],
)
def test_set_takes_the_place_of_the_files_values(assignment, count):
    assert len(arms_of("weak_ties", assignment)) == count


@pytest.mark.parametrize(
    ("assignments", "expected"),
    [
        (["recommender.name=imf"], {"imf"}),
        (["sweep.recommender.name=[imf,jaccard]"], {"imf", "jaccard"}),
        (["recommender.b=0.25"], {"bm25:b=0.25", "jaccard"}),
        (["recommender.factors=3", "recommender.name=imf"], {"imf:factors=3"}),
    ],
)
def test_set_is_not_lost_to_a_component_that_is_swept_whole(assignments, expected):
    arms = arms_of({"sweep": {"recommender": ["bm25", "jaccard"]}}, *assignments)
    assert sorted(str(settings.recommender) for settings, _ in arms.values()) == sorted(expected)


def test_swept_paths_count_from_the_file_and_are_labelled_by_name(tmp_path):
    (file := tmp_path / "study.toml").write_text('[sweep]\n"data.edges" = ["a.csv", "b.csv"]')
    assert arms_of(file)["data.edges=b.csv"][0].data.edges == tmp_path.resolve() / "b.csv"


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"replicate": 3}, "Did you mean 'replicates'"),
        ({"replicates": 0}, "at least 1"),
        ({"steps": []}, "has no values"),
        ({"steps": [1, 1.0]}, "twice"),
        ({"steps": [1, -1]}, "with steps=-1"),
        ({"recommender.k2": [1, 2]}, "unknown key 'k2'"),
        ({"steps": [1, 2], "control": {"steps": 3}}, "unknown value of steps"),
        ({"steps": [1, 2], "control": {"seed": 3}}, "unknown swept key"),
        ({"recommender": ["bm25"], "recommender.name": ["imf"]}, "both set"),
        ({"recommender": ["bm25:b=0.1", "bm25:b=0.2"], "recommender.b": [0, 1]}, "both set"),
        ({"seed": [1, 5]}, "would share runs"),
        ({"arms": {"a": {}, "b": {"seed": 2}}}, "would share runs"),
        ({"arms": ["a"]}, "give each arm a table"),
        ({"steps": list(range(400)), "seed": list(range(400))}, "the most is"),
    ],
)
def test_mistakes_are_named(sweep, message):
    with pytest.raises(InputError, match=message):
        arms_of({"sweep": sweep})


def test_arms_that_are_certain_to_agree_share_their_runs():
    plan = Plan("weak_ties", SMALL, {})
    assert len(plan.arms) == 30
    assert len(plan.runs) == 5 * (2 * (3 * 4 + 1) + 1)


def test_runs_go_by_the_content_of_their_inputs_and_not_the_path(tmp_path):
    def keys(name, text):
        (tmp_path / name).write_text(text)
        return Plan({"data": {"edges": tmp_path / name}}, {}, {}).runs.keys()

    first = keys("a.csv", "a,b\nb,c\nc,a\n")
    assert keys("moved.csv", "a,b\nb,c\nc,a\n") == first
    assert keys("a.csv", "a,b\nb,c\na,c\n").isdisjoint(first)


@pytest.mark.parametrize("edited", ["late/__init__.py", "late/inner.py", "late/deep.py"])
def test_an_edit_to_a_module_that_a_method_imports_makes_other_runs(edited, tmp_path, monkeypatch):
    files = {
        "late_part.py": "from simulator import Collector\n"
        "class Own(Collector):\n"
        "    def collect(self, model):\n"
        "        from late.inner import VALUE\n"
        "        return {'own': VALUE}\n",
        "late/__init__.py": "",
        "late/inner.py": "from .deep import VALUE\n",
        "late/deep.py": "VALUE = 1\n",
    }
    (tmp_path / "late").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "late_part", raising=False)
    scenario = {"record": {"collectors": ["late_part:Own"]}}
    before = Plan(scenario, SMALL, {}).runs.keys()
    assert Plan(scenario, SMALL, {}).runs.keys() == before
    (tmp_path / edited).write_text(files[edited] + "VALUE = 2\n")
    assert before.isdisjoint(Plan(scenario, SMALL, {}).runs)
