"""Jobs that are stopped from outside keep what they have finished."""

import multiprocessing
import os
import pty
import shutil
import signal
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.keeping.processes import WEAKTIES, contents, ended, wait_for
from weakties import Graph, Results, SweepResults, run

TABLES = ["metrics", "links", "user_changes", "user_metrics"]
SCRIPT = "import weakties; weakties.run('study.toml', out='out'); print('went on')"


def assert_holds_steps(results, whole, steps):
    assert (results.manifest["status"], results.manifest["steps_finished"]) == ("partial", steps)
    for name in TABLES:
        if name != "user_metrics" or whole.scenario.record.users:
            expected = getattr(whole, name).query("step <= @steps")
            found = getattr(results, name)
            # A column that comes later is empty until then.
            assert expected.drop(columns=list(found)).isna().all().all()
            pd.testing.assert_frame_equal(found, expected[list(found)], check_dtype=False)


@pytest.mark.parametrize(
    ("number", "from_python"),
    [(signal.SIGTERM, False), (signal.SIGHUP, False), (signal.SIGTERM, True)],
)
def test_a_signal_stores_the_finished_steps_and_ends_the_process(
    study, processes, number, from_python
):
    if from_python:
        process = processes.held(SCRIPT, program=[sys.executable, "-c"], hold="1:3")
    else:
        process = processes.held("run", study, "--out=out", hold="1:3")
    process.send_signal(number)
    status, said = ended(process)
    assert status == 128 + number
    assert said == "" if from_python else "Stopped after step 2 of 5" in said
    results = Results.open("out")
    assert_holds_steps(results, run(study, out="whole"), 2)
    assert b"Partial" in contents("out")["report.html"]
    assert contents("out").keys() == results.files


def test_a_terminal_that_is_closed_costs_no_step(study, processes):
    ours, theirs = pty.openpty()
    login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    program = [sys.executable, "-c", login, *WEAKTIES]
    process = processes.held("run", study, "--out=out", hold="1:3", program=program, stdin=theirs)
    os.close(theirs)
    os.close(ours)
    assert ended(process)[0] == 128 + signal.SIGHUP
    assert Results.open("out").metrics.step.tolist() == [0, 1, 2]
    assert Path("out/report.html").is_file()


def test_under_nohup_a_run_goes_on(study, processes):
    process = processes.held("run", study, "--out=out", hold="1:3", program=["nohup", *WEAKTIES])
    process.send_signal(signal.SIGHUP)
    Path("go").touch()
    assert ended(process)[0] == 0
    assert Results.open("out").manifest["status"] == "complete"


def test_a_process_that_a_users_code_forks_ends_as_usual(study):
    codes = []

    def watch(model):
        context = multiprocessing.get_context("fork")
        started = context.Event()
        child = context.Process(target=lambda: (started.set(), signal.pause()))
        child.start()
        started.wait()
        child.terminate()
        child.join()
        codes.append(child.exitcode)

    run(study, {"steps": 0}, watch=watch)
    assert codes == [-signal.SIGTERM]


def test_a_signal_is_heard_inside_a_kernel_that_never_ends(study, processes):
    script = """
import numba, numpy as np, pathlib, weakties
from recommenders.kernels.compiled import in_parallel

@numba.njit("void(float64[:], int64, int64)", nogil=True)
def spin(values, part, parts):
    while values[part] < 2:
        values[part] = np.cos(values[part])

def work(part, parts):
    pathlib.Path("held").touch()
    spin(np.zeros(parts), part, parts)

weakties.run("study.toml", out="out", watch=lambda model: model.steps == 2 and in_parallel(work))
"""
    process = processes.held(script, program=[sys.executable, "-c"], hold="")
    process.terminate()
    assert ended(process)[0] == 128 + signal.SIGTERM
    assert Results.open("out").manifest["steps_finished"] == 2


def test_a_killed_run_leaves_its_rows_and_a_folder_that_can_be_used(study, processes, weakties):
    process = processes.held("run", study, "--out=out", hold="1:3")
    process.kill()
    ended(process)
    whole = run(study, out="whole")
    assert pd.read_csv("out/metrics.csv").step.tolist() == [0, 1, 2]
    assert_holds_steps(Results.open("out"), whole, 2)

    assert weakties("report", "out").status == 0
    assert b"stopped after step 2 of 5" in contents("out")["report.html"]
    for folder in ("out", "whole"):
        assert weakties("export", folder, "--step=2", f"--out={folder}.gexf").status == 0
    assert Path("out.gexf").read_bytes() == Path("whole.gexf").read_bytes()

    assert "--overwrite" in weakties("run", study, "--out=out").err
    assert weakties("run", study, "--out=out", "--overwrite").status == 0
    assert contents("out").keys() == contents("whole").keys()


@settings(max_examples=6, phases=[Phase.generate])
@given(
    ids=st.lists(st.from_regex(r"[a1=@'][, \"\n]?[bé]", fullmatch=True), min_size=6, unique=True),
    every=st.integers(1, 2),
    torn=st.sampled_from([b"", b"9", b'9,"a\n', b'9,"\xc3']),
)
def test_the_files_hold_the_recorded_rows_at_any_moment(
    tmp_path_factory, monkeypatch, ids, every, torn
):
    """With awkward ids, users who come and go, a new column, and half of a further row."""
    monkeypatch.setattr("simulator.workflows.running.write_run_report", lambda results: None)
    folder = tmp_path_factory.mktemp("moments")

    def watch(model):
        for table in shutil.copytree(folder / "out", folder / str(model.steps)).glob("*.csv"):
            table.write_bytes(table.read_bytes() + torn)
        if model.steps == 1:
            model.add_user("=new", followees=ids[:2], group="late")
            model.agents[0].remove()

    whole = run(
        {"steps": 4, "record": {"users": True, "every": every}, "unfollowing": "random"},
        graph=Graph.from_pairs(list(zip(ids, ids[1:] + ids[:1], strict=True))),
        posts=pd.DataFrame({"user": ids, "hashtags": "x"}),
        users=pd.DataFrame({"user": ids, "group": ["ab"[n % 2] for n in range(len(ids))]}),
        collectors={"word": lambda model: f"{model.steps}, or so"},
        out=folder / "out",
        watch=watch,
    )
    assert len(whole.metrics.columns) > len(Results.open(folder / "0").metrics.columns)
    for step in range(5):
        assert_holds_steps(Results.open(folder / str(step)), whole, step - step % every)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_a_sweep_and_its_workers_keeps_the_finished_runs(study, processes, number):
    process = processes.held("sweep", study, "--out=out", "--workers=1", hold="2:1")
    os.killpg(process.pid, number)
    status, said = ended(process)
    assert status == 128 + number
    assert "run this again to go on" in said
    assert "Traceback" not in said
    results = SweepResults.open("out")
    assert (results.manifest["status"], results.manifest["failures"]) == ("partial", [])
    assert results.metrics.replicate.tolist() == [0] * 6


def test_the_workers_of_a_killed_sweep_end_too(study, processes):
    process = processes.held("sweep", study, "--workers=1", hold="1:1")
    workers = psutil.Process(process.pid).children()
    process.kill()

    def has_ended(worker):
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert workers
    wait_for(lambda: all(map(has_ended, workers)))


@pytest.mark.parametrize("command", ["recommend", "evaluate"])
def test_a_stopped_job_for_one_file_leaves_the_earlier_one_and_nothing_else(processes, command):
    Path("out").mkdir()
    Path("out/a.csv").write_text("earlier")
    arguments = [command, "edges.txt", "-r", "held_parts:Waiting", "--out=out/a.csv", "--overwrite"]
    process = processes.held(*arguments, hold="fit")
    process.terminate()
    assert ended(process)[0] == 128 + signal.SIGTERM
    assert contents("out") == {"a.csv": b"earlier"}
