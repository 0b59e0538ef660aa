import hashlib
import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders import RECOMMENDERS, Graph, InputError
from simulator import Results, SocialNetwork, UserAgent, export, run, sweep
from simulator.data.writing import write_csv, write_long_csv
from simulator.experiments.results import versions
from simulator.experiments.sweep.pool import ThisProcess
from simulator.history import STRINGS
from tests.networks import random_network, random_posts

STORED = Path(__file__).parents[1] / "stored/format_1"
SMALL = ["quickstart", "--set", "data.synthetic.users=200", "--set", "steps=3"]
SMALL_TABLE = {"steps": 6, "data": {"synthetic": {"users": 200}}}


def test_a_run_writes_its_four_files_and_a_summary(weakties):
    outcome = weakties("run", *SMALL)
    folder = Path("outputs/quickstart")
    assert outcome.status == 0
    assert outcome.out.index("A reader's novelty") < outcome.out.index("Pooled novelty")
    assert "3/3" in outcome.err
    files = {"metrics.csv", "links.csv", "manifest.json", "report.html"}
    assert {file.name for file in folder.iterdir()} == files
    results = Results.open(folder)
    assert results.metrics.step.tolist() == [0, 1, 2, 3]
    assert list(results.links) == ["step", "source", "target", "origin"]
    assert len(results.links) == results.metrics.accepted.sum()
    assert results.manifest["scenario"]["recommender"]["k1"] == 0.1
    assert results.scenario.reranker.name == "community_gini"

    report = (folder / "report.html").read_text(encoding="utf-8")
    assert "Synthetic data" in report
    assert not re.search(r'(src|href)="(?!data:)', report)
    for name in ("ndcg", "novelty", "diversity", "clustering_complement"):
        assert f'alt="{results.manifest["measures"][name]["title"]} at each step"' in report


def test_earlier_results_are_never_overwritten_unasked(weakties):
    weakties("run", *SMALL)
    metrics = Path("outputs/quickstart/metrics.csv")
    first = metrics.read_bytes()
    assert "quickstart-2" in weakties("run", *SMALL, "--set", "steps=0").out
    refused = weakties("run", *SMALL, "--set", "steps=0", "--out", metrics.parent)
    assert (refused.status, metrics.read_bytes()) == (2, first)
    assert "--overwrite" in refused.err
    assert weakties("run", *SMALL, "--set", "steps=0", "--overwrite").status == 0
    assert len(Results.open(metrics.parent).metrics) == 1


def test_an_input_is_never_overwritten(weakties):
    Path("links.csv").write_text("a,b\nb,c\n")
    for arguments in (
        ["run", "quickstart", "--set", "data.edges=links.csv", "--out", "."],
        ["recommend", "links.csv", "--out", "links.csv"],
        ["evaluate", "edges.txt", "-r", "bm25", "--set", "edges=links.csv", "--out", "links.csv"],
    ):
        assert re.search("an input|named twice", weakties(*arguments, "--overwrite").err)
    assert Path("links.csv").read_text() == "a,b\nb,c\n"


@pytest.mark.parametrize(
    "write",
    [
        lambda path, **out: run({"steps": 0}, graph=path, **out),
        lambda path, **out: run(
            {"steps": 0}, dataset=SocialNetwork(seed=1, graph=path).dataset, **out
        ),
        lambda path, **out: sweep({"steps": 0, "sweep": {"replicates": 1}}, graph=path, **out),
        lambda path, out, **more: export(
            SocialNetwork(seed=1, graph=path), out / "links.csv", **more
        ),
    ],
)
def test_nor_is_one_that_python_gave_in_any_way(tmp_path, write):
    shutil.copytree(STORED / "run", tmp_path, dirs_exist_ok=True)
    (path := tmp_path / "links.csv").write_text("a,b\nb,c\n")
    with pytest.raises(InputError, match=r"an input|own files"):
        write(str(path), out=tmp_path, overwrite=True)
    assert path.read_text() == "a,b\nb,c\n"


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", *SMALL],
        ["sweep", *SMALL],
        ["calibrate", *SMALL],
        ["recommend", "edges.txt"],
        ["evaluate", "edges.txt", "-r", "bm25"],
        ["export", STORED / "run"],
    ],
    ids=lambda arguments: arguments[0],
)
@pytest.mark.parametrize("out", ["notes/out.csv", "notes/deeper/out.csv"])
def test_an_output_under_a_file_is_refused_before_any_work(weakties, arguments, out):
    Path("edges.txt").write_text("a b\nb c\n")
    Path("notes").write_text("mine")
    message = "weakties: notes is a file, and not a folder. Choose another place.\n"
    assert weakties(*arguments, "--out", out, "--overwrite") == (2, "", message)


@pytest.mark.parametrize("earlier", ["run", "sweep"])
@pytest.mark.parametrize("later", ["run", "sweep"])
def test_overwriting_leaves_no_earlier_table_and_all_else(weakties, monkeypatch, earlier, later):
    monkeypatch.setattr("simulator.workflows.sweeping.Processes", lambda *_, **__: ThisProcess())
    folder = shutil.copytree(STORED / earlier, Path("out"))
    (folder / "figures").mkdir()
    # Format 1 does not tell which figures weakties saved.
    own = {folder / "figures/novelty.pdf", folder / "figures/links.png", folder / "a.csv"}
    if earlier == later == "sweep":
        own.add(folder / "links.csv")
    for file in own:
        file.touch()

    def files(folder):
        return {
            file.relative_to(folder) for file in folder.rglob("*.*") if "runs" not in file.parts
        }

    for out in (folder, "fresh"):
        arguments = [*SMALL, "--set=steps=0", "--set=sweep.replicates=1", "--overwrite"]
        assert weakties(later, *arguments, "--out", out).status == 0
    assert files(folder) == files(Path("fresh")) | {file.relative_to(folder) for file in own}


@pytest.mark.parametrize("assignment", ["steps=many", "data.posts=none.csv", "acceptance.name=al"])
def test_a_mistake_gives_status_two_one_message_and_no_files(weakties, assignment):
    outcome = weakties("run", "quickstart", "--set", assignment)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert not Path("outputs").exists()


def test_results_are_the_same_for_any_row_order_and_thread_count(weakties, monkeypatch):
    posts = random_posts(5, [f"u{user}" for user in range(150)], 400)
    for threads in (1, 2, 5):
        posts.sample(frac=1, random_state=threads).to_csv("posts.csv", index=False)
        monkeypatch.setenv("WEAKTIES_THREADS", str(threads))
        arguments = ["--set", "data.posts=posts.csv", "--set", "steps=3", "--out", threads]
        assert weakties("run", "quickstart", *arguments).status == 0
    for file in ("metrics.csv", "links.csv"):
        assert len({Path(folder, file).read_bytes() for folder in "125"}) == 1
    checksum = hashlib.sha256(Path("posts.csv").read_bytes()).hexdigest()
    assert Results.open("5").manifest["data"]["checksums"] == {"posts": checksum}


@pytest.mark.parametrize(("presses", "kept"), [(1, 3), (2, 2)])
def test_ctrl_c_keeps_the_finished_steps(presses, kept, tmp_path):
    class Impatient(UserAgent):
        def publish(self):
            if (self.model.steps, self.index) == (3, 0):
                for _ in range(presses):
                    signal.raise_signal(signal.SIGINT)
            return super().publish()

    results = run(SMALL_TABLE, out=tmp_path / "stopped", agent_class=Impatient)
    whole = run(SMALL_TABLE, {"steps": kept}, out=tmp_path / "whole")
    assert (results.manifest["status"], whole.manifest["status"]) == ("partial", "complete")
    assert "Partial" in (results.folder / "report.html").read_text(encoding="utf-8")
    pd.testing.assert_frame_equal(results.metrics, whole.metrics)
    pd.testing.assert_frame_equal(results.links, whole.links)


def test_a_failing_step_costs_no_finished_one(tmp_path):
    with pytest.raises(ZeroDivisionError):
        run(SMALL_TABLE, out=tmp_path, collectors={"odd": lambda model: 1 / (model.steps - 2)})
    results = Results.open(tmp_path)
    assert (results.manifest["status"], results.metrics.step.tolist()) == ("partial", [0, 1])


def test_users_text_stays_text(weakties):
    ids = ["=1+1", "@bo", "007", "NA", "<b>x</b>", "'=y", "-5", "a,b"]
    pairs = list(zip(ids, ids[1:] + ids[:1], strict=True))
    changes = {"steps": 1, "acceptance": "all", "record.users": True}
    users = pd.DataFrame({"user": ids, "group": ["<script>", "$x^$"] * 4})
    results = run(None, changes, out="out", graph=Graph.from_pairs(pairs), users=users)
    assert set(results.links.source) == set(results.user_metrics.user) == set(ids)
    assert not re.search(r"(^|,)\"?[=@]", Path("out/links.csv").read_text(), re.MULTILINE)
    assert "<script>" not in Path("out/report.html").read_text(encoding="utf-8")


@given(st.lists(st.text("a1 ,\"\n\r'=-é", min_size=1, max_size=3), max_size=4))
def test_links_are_stored_as_any_other_table(tmp_path, ids):
    text = pd.Series(ids, dtype=STRINGS)
    links = pd.DataFrame({"step": text.index, "source": text, "target": text, "origin": text})
    write_long_csv(links, tmp_path / "links.csv")
    pd.testing.assert_frame_equal(Results(tmp_path, {}).links, links, check_dtype=bool(ids))
    write_csv(links, tmp_path / "usual.csv")
    if not re.search(r'[,"\n\r]', "".join(ids)):
        assert (tmp_path / "links.csv").read_bytes() == (tmp_path / "usual.csv").read_bytes()


def test_results_of_a_later_format_are_refused(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="later"):
        Results.open(tmp_path)


def test_recommend_writes_what_python_gives(weakties):
    network = random_network(1, 40, 0.1, directed=False)
    Path("edges.txt").write_text("".join(f"{u} {v}\n" for u, v in network.edges))
    arguments = ["recommend", "edges.txt", "-r", "bm25:b=0.2,k1=1", "-k", 3, "--undirected"]
    assert weakties(*arguments, "--out", "lists.csv").status == 0
    graph = Graph.from_pairs(list(network.edges), directed=False)
    expected = RECOMMENDERS.find("bm25")(b=0.2, k1=1).recommend(graph, 3).to_frame(graph.labels)
    pd.testing.assert_frame_equal(pd.read_csv("lists.csv"), expected, check_dtype=False)
    assert weakties(*arguments, "--out", "lists.csv").status == 2
    weakties(*arguments, "--reranker", "modularity:strength=1", "--out", "weak.csv")
    assert not pd.read_csv("weak.csv").candidate.equals(expected.candidate)


PLUGIN = '''
from recommenders import Recommender, SharedScores

class Least(Recommender):
    """The users with the fewest followers."""
    sign: float = -1

    def fit(self, graph, seed):
        return SharedScores(self.sign * graph.degrees("in"))
'''


@pytest.mark.parametrize("name", ["plugin_of_mine:Least", "least"])
def test_a_class_plugs_in_by_import_path_or_entry_point(weakties, name):
    Path("plugin_of_mine.py").write_text(PLUGIN)
    Path("mine-1.dist-info").mkdir()
    Path("mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    points = "[weakties.recommenders]\nleast = plugin_of_mine:Least\n"
    Path("mine-1.dist-info/entry_points.txt").write_text(points)
    Path("edges.txt").write_text("a b\nc b\nd e\n")
    weakties("recommend", "edges.txt", "-r", f"{name}:sign=2", "-k", 1, "--out", "lists.csv")
    assert "d,b,1,4\n" in Path("lists.csv").read_text()
    assert weakties("run", *SMALL, "--set", f"recommender.name={name}").status == 0
    assert Results.open("outputs/quickstart").scenario.recommender.sign == -1
    assert "fewest followers" in weakties("list").out
    assert "sign" in weakties("list", name).out


def test_list_shows_components_parameters_and_scenarios(weakties):
    shown = weakties("list").out
    for word in (
        "bm25",
        "k1=0.1",
        "community_gini",
        "position",
        "reading",
        "quickstart",
        "conover2010",
    ):
        assert word in shown
    assert "at least 0 and at most 1" in weakties("list", "bm25").out
    assert "Did you mean 'bm25'" in weakties("list", "bm52").err


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "weakties", "--help"]
    outcome = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "recommend" in outcome.stdout
    assert not re.search(r"\b(numpy|pandas|numba|mesa|pydantic)\b", outcome.stderr)


@pytest.mark.parametrize(
    ("arguments", "needed"),
    [
        (["recommend", "edges.txt", "--out", "lists.csv"], set()),
        (["evaluate", "edges.txt", "-r", "bm25"], {"sknetwork"}),
        (["inspect", "edges.txt"], set()),
        (["list"], set()),
        (["report", "stored/run"], {"matplotlib"}),
        (["report", "stored/sweep"], {"matplotlib"}),
        (["export", "stored/run", "--out", "network.gexf"], {"sknetwork"}),
    ],
    ids=str,
)
def test_a_command_imports_only_the_slow_libraries_that_it_uses(arguments, needed, tmp_path):
    shutil.copytree(STORED, tmp_path / "stored")
    edges = random_network(1, 40, 0.2, directed=True).edges
    (tmp_path / "edges.txt").write_text("".join(f"{u} {v}\n" for u, v in edges))
    command = [sys.executable, "-X", "importtime", "-m", "weakties", *arguments]
    outcome = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"\| +(\w+)$", outcome.stderr, re.MULTILINE))
    slow = {"mesa", "sknetwork", "matplotlib", "networkx", "lightgbm", "solara", "pooch"}
    assert "pandas" in loaded
    assert loaded & slow <= needed


@pytest.mark.parametrize(
    "keywords",
    [{"graph": "links.csv"}, {"data": {"edges": "links.csv"}}, {"data.edges": Path("links.csv")}],
)
def test_an_input_named_by_keyword_is_never_overwritten(weakties, keywords):
    shutil.copytree(STORED / "run", ".", dirs_exist_ok=True)
    Path("links.csv").write_text("a,b\nb,c\n")
    with pytest.raises(InputError, match="is an input"):
        run(out=".", overwrite=True, steps=0, **keywords)
    assert Path("links.csv").read_text() == "a,b\nb,c\n"


def test_recommend_takes_the_settings_that_messages_ask_for(weakties):
    Path("edges.txt").write_text("a b friend\nb c friend\n")
    arguments = ["recommend", "edges.txt", "-r", "popularity", "--out"]
    assert "data.third_column" in weakties(*arguments, "lists.csv").err
    settings = ["--set", "data.third_column=ignore", "--set", "list_size=1"]
    assert "must end in .csv" in weakties(*arguments, "lists.parquet", *settings).err
    assert weakties(*arguments, "lists.csv", *settings).status == 0
    assert pd.read_csv("lists.csv").candidate.tolist() == ["c", "a"]


def test_export_needs_the_data_but_not_the_classes_of_a_run(weakties):
    Path("edges.txt").write_text("a b\nb c\n")
    manifest = run(graph="edges.txt", steps=1, out="out").manifest
    manifest["scenario"] |= {"recommender": {"name": "gone:Mine"}, "agent": "gone:Agent"}
    Path("out/manifest.json").write_text(json.dumps(manifest))
    assert weakties("export", "out", "--out", "first.gexf").status == 0

    users = pd.DataFrame({"user": list("abc"), "community": list("xyy")})
    run(graph="edges.txt", users=users, steps=1, out="mixed")
    assert "in memory" in weakties("export", "mixed", "--out", "second.gexf").err


def test_the_version_in_a_manifest_changes_with_the_source(tmp_path, monkeypatch):
    monkeypatch.setattr("recommenders.__path__", [str(tmp_path)])
    found = set()
    for source in ("k = 1", "k = 2", "k = 1"):
        (tmp_path / "model.py").write_text(source)
        found.add(versions.__wrapped__()["weakties"])
    assert len(found) == 2
