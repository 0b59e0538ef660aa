from pathlib import Path

import pytest

from recommenders import InputError
from simulator import load_scenario
from simulator.setup.scenario_file import parse_assignments, shipped_scenarios, to_toml


def changed(*assignments, scenario="quickstart"):
    return load_scenario(scenario, parse_assignments(assignments))


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("step=3", "Did you mean 'steps'"),
        ("recomender.name=bm25", "Did you mean 'recommender'"),
        ("recommender.name=bm52", "recommender: unknown recommender 'bm52'. Did you mean 'bm25'"),
        ("reranker.strenght=1", "Did you mean 'strength'"),
        ("reranker.strength=2", "reranker.strength: must be a number, at least 0 and at most 1"),
        ("reranker.strength=nan", "at least 0 and at most 1"),
        ("list_size=100", "nothing to swap into lists of 100 from a pool of 100"),
        ("steps=-1", "steps: must be a whole number, at least 0"),
        ("steps=2.5", "whole number"),
        ("steps=true", "must be a number"),
        ("diffusion.schedule=timelime", "Did you mean 'timeline'"),
        ("data.synthetic.user=5", "Did you mean 'users'"),
        ("organic.stranger.rate=1", "Did you mean 'strangers'"),
        ("recommender.name=no_such_module:Mine", "cannot import"),
        ("agent=pathlib:Path", "not a subclass of UserAgent"),
        ("steps.size=1", "not a table"),
        ("record=3", "must be a table"),
        ("steps", "key=value"),
    ],
)
def test_a_mistake_is_explained(assignment, message):
    with pytest.raises(InputError, match=message):
        changed(assignment)


def test_a_new_name_drops_old_parameters_in_any_order():
    assert changed("reranker.name=none").reranker.name == "none"
    assignments = ["reranker.pool=20", "reranker.name=modularity"]
    assert changed(*assignments) == changed(*reversed(assignments))
    assert str(changed(*assignments).reranker) == "modularity:pool=20"


def test_a_scenario_can_be_changed_again():
    first = changed("recommender.b=0.3", "organic.strangers.rate=0.2")
    second = load_scenario(first, {"recommender.k1": 2, "organic.strangers.skew": 1})
    assert second.recommender.table(defaults=False) == {"name": "bm25", "b": 0.3, "k1": 2}
    assert (second.organic["strangers"].rate, second.organic["strangers"].skew) == (0.2, 1)
    assert first.recommender.k1 == 0.1


def test_paths_count_from_the_file_or_from_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "mine.toml").write_text('[data]\nposts = "posts.csv"')
    monkeypatch.chdir(tmp_path)
    data = changed("data.users=2024", scenario="study/mine.toml").data
    assert (data.posts, data.users) == (tmp_path / "study" / "posts.csv", tmp_path / "2024")


@pytest.mark.parametrize("source", ["posts=a.csv", "edges=a.csv", "dataset=conover2010"])
def test_real_data_replaces_the_synthetic_table(source):
    assert changed(f"data.{source}").data.synthetic is None


def test_generated_posts_can_still_be_asked_for_on_a_real_network():
    assert changed("data.synthetic.posts=3", "data.edges=a.csv").data.synthetic.posts == 3


@pytest.mark.parametrize("name", shipped_scenarios())
def test_a_scenario_reads_back_from_its_toml(name, tmp_path):
    scenario = changed("data.edges=a.csv", "data.start=2010-10-20", scenario=name)
    (tmp_path / "again.toml").write_text(to_toml(scenario), encoding="utf-8")
    assert load_scenario(tmp_path / "again.toml").model_dump() == scenario.model_dump()


def test_a_file_as_people_type_it(tmp_path):
    typed = '\ufeffSteps = 3\r\nList-Size = "5"\r\n[Recommender]\r\nName = "Adamic-Adar"\r\n'
    (tmp_path / "typed.toml").write_bytes(typed.encode())
    clean = {"steps": 4, "list_size": 5, "recommender": "adamic_adar"}
    assert changed("steps=4", scenario=tmp_path / "typed.toml") == load_scenario(clean)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"steps = 3\nseed = ", "line 2|end of document"),
        (b"steps = 3\n[recommender]\nname = bm25\n", "line 3"),
        ("steps = 3".encode("utf-16"), "UTF-8"),
        (b"steps = 3\nSteps = 4", "set twice"),
        (b"#" * (2**20 + 1), "too large"),
        (b"# steps = 3\n", "sets nothing"),
        ("steps =\xa03\n".encode(), r"line 1.*\\xa0"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named(content, message, tmp_path):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.toml.*({message})"):
        load_scenario(tmp_path / "bad.toml")


def test_a_missing_scenario_is_named():
    with pytest.raises(InputError, match="Did you mean 'quickstart'"):
        load_scenario("quikstart")
    with pytest.raises(InputError, match="no scenario file"):
        load_scenario(Path("nowhere.toml"))
