"""Under `--overwrite` the old results stay until the new are whole, and then exactly they go."""

import json
import os
import resource
import shutil
import signal
from itertools import product
from pathlib import Path

import pytest

from tests.keeping.processes import contents, ended, wait_for
from weakties import InputError, Results, run, sweep

UNFINISHED = "weakties-unfinished"
STORED = Path(__file__).parents[1] / "stored"
MINE = {"notes.txt": b"1", "figures/mine.svg": b"2", "runs/mine.json": b"3"}


def earlier(folder="out"):
    """What is there, but for an attempt's own files."""
    found = contents(folder)
    return {name: found[name] for name in found if not name.startswith((UNFINISHED, ".weakties"))}


def add_mine():
    for name, content in MINE.items():
        Path("out", name).parent.mkdir(exist_ok=True)
        Path("out", name).write_bytes(content)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize(("command", "point"), [("run", "1:3"), ("sweep", "2:1")])
def test_a_stopped_replacement_costs_neither(study, processes, weakties, command, point, number):
    shutil.copytree(STORED / "format_1" / command, "out")
    before = contents("out")
    process = processes.held(command, study, "--out=out", "--overwrite", hold=point)
    wait_for(lambda: command == "run" or any(Path("out", UNFINISHED).glob("runs/[!.]*.json")))
    os.killpg(process.pid, number)
    said = ended(process)[1]
    assert number == signal.SIGKILL or "The earlier results in out stay" in said
    assert earlier() == before
    assert weakties("report", f"out/{UNFINISHED}").status == 0
    assert len(Results.open(f"out/{UNFINISHED}").metrics) == (3 if command == "run" else 6)

    again = weakties(command, study, "--out=out", "--overwrite")
    assert command == "run" or "Stored: 1. To do: 1." in again.out
    assert Results.open("out").manifest["status"] == "complete"
    assert contents("out").keys() == set(Results.open("out").manifest["files"])


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "study.toml", "--out=out"],
        ["sweep", "study.toml", "--out=out", "--set=steps=1"],
        ["calibrate", "study.toml", "--out=out", "--replicates=2"],
        ["export", STORED / "format_1/run", "--out=out/network.gexf"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_disk_that_fills_costs_no_earlier_result(processes, weakties, arguments):
    assert weakties(*arguments).status == 0
    before = contents("out")
    # Only the largest file fails, which is written late.
    most = max(map(len, before.values())) * 9 // 10
    status, said = processes.finished(
        *arguments,
        "--overwrite",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)),
    )
    assert (status, "File too large" in said) == (2, True)
    assert earlier() == before


@pytest.mark.filterwarnings("ignore:.*failed")
def test_a_step_or_a_run_that_fails_replaces_nothing(study, monkeypatch):
    before = contents(run(study, out="out").folder)
    monkeypatch.setattr("held_parts.hold", lambda point: 1 / (point != "1:2"))
    with pytest.raises(ZeroDivisionError):
        run(study, out="out", overwrite=True)
    assert Results.open(f"out/{UNFINISHED}").metrics.step.tolist() == [0, 1]
    assert sweep(study, out="out", overwrite=True).folder == Path("out", UNFINISHED)
    assert earlier() == before


@pytest.mark.parametrize("first", ["run", "sweep"])
@pytest.mark.parametrize("second", ["run", "sweep"])
def test_all_that_weakties_wrote_is_replaced_and_nothing_else(study, weakties, first, second):
    weakties(first, study, "--out=out", "--set=steps=1")
    assert weakties("report", "out", "--figures=svg").status == 0
    assert contents("out").keys() == set(Results.open("out").manifest["files"])
    assert any(Path("out/figures").iterdir())
    add_mine()
    changes = ["--set=steps=0", "--set=record.users=false", "--overwrite"]
    for out in ("out", "fresh"):
        assert weakties(second, study, "--out", out, *changes).status == 0
    assert contents("out").keys() == contents("fresh").keys() | MINE.keys()
    assert MINE.items() <= contents("out").items()
    assert contents("out")["metrics.csv"] == contents("fresh")["metrics.csv"]


def test_a_wider_sweep_keeps_saved_figures_until_it_may_overwrite(study, weakties):
    arguments = ["sweep", study, "--out=out", "--set=steps=1"]
    weakties(*arguments, "--set=sweep.replicates=1")
    weakties("report", "out", "--figures=svg")
    figures = contents("out/figures")
    assert "Stored: 1. To do: 1." in weakties(*arguments).out
    assert contents("out/figures") == figures != {}
    assert "Stored: 2. To do: 0." in weakties(*arguments, "--overwrite").out
    assert not Path("out/figures").exists()


@pytest.mark.parametrize("kind", ["run", "sweep"])
def test_figures_saved_from_results_of_format_1_are_replaced_with_them(study, weakties, kind):
    shutil.copytree(STORED / "format_1" / kind, "out")
    weakties("report", "out", "--figures=svg")
    assert Results.open("out").manifest["format_version"] == 1
    stored = run(study, {"steps": 0, "record.users": False}, out="out", overwrite=True)
    assert contents("out").keys() == stored.files
    assert not [entry for entry in Path("out").iterdir() if entry.is_dir()]


@pytest.mark.parametrize(
    ("command", "name"),
    [("run", "links.csv"), ("sweep", "manifest.json"), ("calibrate", "calibrated.toml")],
)
def test_a_file_of_the_user_that_has_one_of_our_names_stays(study, weakties, command, name):
    Path("out").mkdir()
    Path("out", name).write_text('{"mine": 1}')
    outcome = weakties(command, study, "--out=out", "--overwrite")
    assert (outcome.status, name in outcome.err) == (2, True)
    assert contents("out") == {name: b'{"mine": 1}'}


def test_another_tools_manifest_has_nothing_removed(study, weakties):
    Path("out").mkdir()
    add_mine()
    for versions in ({}, {"versions": {"other": "1"}}, {"versions": 1}):
        theirs = {"format_version": 1, "files": ["manifest.json", *MINE]} | versions
        Path("out/manifest.json").write_text(json.dumps(theirs))
        before = contents("out")
        for command in ("run", "sweep"):
            outcome = weakties(command, study, "--out=out", "--overwrite")
            assert (outcome.status, "manifest.json" in outcome.err) == (2, True)
        assert "not a manifest that weakties wrote" in weakties("report", "out").err
        assert contents("out") == before


def test_a_file_in_the_place_of_a_sweeps_runs_is_refused_before_the_old_results_go(study):
    run(study, {"steps": 0}, out="out")
    Path("out/runs").write_text("mine")
    before = contents("out")
    with pytest.raises(InputError, match="runs is a file"):
        sweep(study, out="out", overwrite=True)
    assert contents("out") == before


@pytest.mark.parametrize("job", [run, sweep])
def test_results_never_give_the_tables_of_a_later_job(study, job):
    """As in a notebook's loop over one folder."""
    returned = [job(study, {"steps": steps}, out="out", overwrite=True) for steps in (0, 1)]
    opened = Results.open("out")
    returned.append(job(study, {"steps": 2}, out="out", overwrite=True))
    assert job is sweep or [results.metrics.step.max() for results in returned] == [0, 1, 2]
    assert returned[2].user_metrics.step.max() == 2
    for results, table in product([*returned[:2], opened], ["user_metrics", "user_changes"]):
        with pytest.raises(InputError, match="have been replaced"):
            getattr(results, table)


def test_a_sweep_that_is_repeated_leaves_its_first_results_readable(study):
    first, second = (sweep(study, {"steps": 0}, out="out") for _ in range(2))
    assert first.metrics.equals(second.metrics)


def test_a_run_that_was_opened_while_it_ran_can_be_read_after_its_end(study):
    opened = []
    run(study, {"steps": 2}, out="out", watch=lambda model: opened.append(Results.open("out")))
    assert [results.metrics.step.max() for results in opened] == [0, 1, 2]


def test_an_old_table_that_is_the_new_input_stays(study):
    before = contents(run(study, out="out").folder)
    with pytest.raises(InputError, match="is an input"):
        sweep({"steps": 0, "data": {"edges": "out/links.csv"}}, out="out", overwrite=True)
    assert contents("out") == before


def test_a_manifest_cannot_have_files_outside_its_folder_removed(study):
    manifest = run(study, {"steps": 0}, out="out").manifest
    Path("out/up").symlink_to(Path.cwd())
    manifest["files"] += ["../edges.txt", str(Path("edges.txt").resolve()), "up/edges.txt", ".."]
    Path("out/manifest.json").write_text(json.dumps(manifest))
    run(study, {"steps": 0}, out="out", overwrite=True)
    assert Path("edges.txt").is_file()


def test_a_swap_that_is_cut_short_anywhere_leaves_the_old_or_the_new(study, weakties, monkeypatch):
    """A copy of the folder before each move or removal is what a kill would leave."""
    weakties("run", study, "--out=out", "--set=steps=0")
    add_mine()
    old, moments = contents("out"), []

    def copying(change):
        def after_a_copy(*arguments, **options):
            if Path("out", UNFINISHED, "report.html").exists() or moments:
                moments.append(shutil.copytree("out", Path(f"moment {len(moments)}")))
            return change(*arguments, **options)

        return after_a_copy

    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink"):
            patch.setattr(os, name, copying(getattr(os, name)))
        run(study, {"steps": 1, "record.users": False}, out="out", overwrite=True)
    new, found = contents("out"), []
    monkeypatch.setattr("simulator.reports.redrawing.write_run_report", lambda results: None)
    for moment in moments:
        try:
            Results.open(moment)
            assert earlier(moment) in (old, new)
        except InputError as error:
            assert "weakties report" in str(error)
            found.append("between")
        assert weakties("report", moment).status == 0
        found.append(("old", "new")[(old, new).index(earlier(moment))])
    assert set(found) == {"old", "between", "new"}
