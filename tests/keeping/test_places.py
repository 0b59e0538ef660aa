"""A place that another job has, or that cannot be written, is refused before any work."""

import errno
import os
import shutil
import sys
from pathlib import Path

import pytest

import recommenders
from simulator.workflows.sweeping import Sweep
from tests.keeping.processes import bound_by_permissions, contents, ended, wait_for
from weakties import InputError, Results, calibrate, run

RUN = Path(__file__).parents[1] / "stored/format_1/run"
FOR_A_FOLDER = [["run", "study.toml"], ["sweep", "study.toml"], ["calibrate", "study.toml"]]
FOR_A_FILE = [
    ["recommend", "edges.txt", "-r", "held_parts:Waiting"],
    ["evaluate", "edges.txt", "-r", "held_parts:Waiting"],
    ["export", RUN],
]


def test_of_two_runs_started_together_one_is_refused(study, processes):
    both = [
        processes.start("run", study, "--out=out", f"--set=seed={seed}", hold=f"{seed}:1")
        for seed in (1, 2)
    ]
    wait_for(lambda: any(process.poll() is not None for process in both))
    Path("go").touch()
    outcomes = [ended(process) for process in both]
    (done, _), (refused, said) = sorted(outcomes)
    assert (done, refused) == (0, 2)
    assert "another job is writing to out" in said
    assert outcomes[Results.open("out").scenario.seed - 1][0] == 0


@pytest.mark.parametrize("first", ["run", "sweep"])
def test_a_folder_in_use_is_refused_to_every_job_but_can_be_looked_at(
    study, processes, weakties, first
):
    process = processes.held(first, study, "--out=out", hold="1:2")
    for arguments in FOR_A_FOLDER:
        outcome = weakties(*arguments, "--out=out", "--overwrite")
        assert (outcome.status, "another job" in outcome.err) == (2, True)
    assert "another job" in weakties("report", "out", "--figures=svg").err
    with pytest.raises(InputError, match="another job"):
        run(study, out="out", overwrite=True)
    assert weakties("report", "out").status == 0
    assert b"Partial" in contents("out")["report.html"]

    Path("go").touch()
    assert ended(process)[0] == 0
    assert b"Partial" not in contents("out")["report.html"]
    assert contents("out").keys() == Results.open("out").files


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, 524])
def test_a_file_system_without_locks_will_do(study, weakties, monkeypatch, code):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    def watch(model):
        refusal = weakties("run", study, "--out=out", "--overwrite").err
        assert "another job" in refusal
        assert Path(refusal.split("delete ")[1].strip().removesuffix(".")).is_file()
        assert weakties("report", "out").status == 0

    monkeypatch.setattr("fcntl.flock", flock)
    stored = run(study, {"steps": 0}, out="out", watch=watch)
    assert weakties("export", "out", "--out=out/a.csv").status == 0
    assert contents("out").keys() == {*stored.files, "a.csv"}


def test_a_link_to_a_folder_that_has_gone_is_refused(study, weakties):
    """Such as one to a cluster's scratch space."""
    Path("outputs").symlink_to("gone")
    for arguments in [*FOR_A_FOLDER, [*FOR_A_FILE[0], "--out=outputs/a.csv"]]:
        assert "outputs is a link that leads nowhere" in weakties(*arguments).err
    Path("gone").mkdir()
    Path("outputs/study").symlink_to("nowhere")
    assert run(study, {"steps": 0}).folder == Path("outputs/study-2")


def test_a_run_keeps_its_folder_when_the_working_directory_changes(study, monkeypatch):
    home, other = Path.cwd(), contents(shutil.copytree(RUN, "elsewhere/out"))

    def wander(model):
        monkeypatch.chdir(home / "elsewhere")

    for steps in (1, 2):
        stored = run(study, {"steps": steps}, out="out", overwrite=True, watch=wander)
        assert stored.links.step.max() == steps
        monkeypatch.chdir(home)
        assert contents("out").keys() == stored.files
        assert contents("elsewhere/out") == other


@pytest.mark.parametrize("job", ["sweep", "calibration"])
def test_other_jobs_keep_their_folders_too(study, monkeypatch, job):
    home = Path.cwd()
    Path("elsewhere").mkdir()

    def wander(*_):
        monkeypatch.chdir(home / "elsewhere")

    for _ in ("new", "replacing"):
        if job == "sweep":
            done = Sweep(study, {"steps": 1}, out="out", overwrite=True).run(watch=wander)
        else:
            generated = {"data.synthetic.users": 200, "steps": 2}
            done = calibrate(None, generated, out="out", overwrite=True, replicates=2, watch=wander)
        assert done.folder.resolve() == home / "out"
        monkeypatch.chdir(home)
        assert any(name.endswith(".csv") for name in contents("out"))
        assert not any(Path("elsewhere").iterdir())


@pytest.mark.parametrize("name", ["", " "])
def test_a_measure_without_a_name_is_refused_before_the_first_step(study, name):
    with pytest.raises(InputError, match="without a name"):
        run(study, out="out", collectors={name: lambda model: 1.0})
    assert not Path("out").exists()


def test_a_kernel_runs_though_its_cache_has_no_room(processes, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(Path("cache").resolve()))
    Path("doubling.py").write_text(
        "from recommenders.kernels.compiled import kernel\n"
        "@kernel\ndef twice(x):\n    return 2 * x\n"
    )
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); "
    call = "from doubling import twice; print(twice(21))"
    for script, is_cached in ((limit + call, False), (call, True)):
        assert processes.finished(script, program=[sys.executable, "-c"]) == (0, "42\n")
        assert any(Path("cache").rglob("*.nbc")) == is_cached


def test_without_a_given_folder_the_second_run_takes_the_next(study, processes):
    processes.held("run", study, hold="1:0")
    assert run(study, {"steps": 0}).folder == Path("outputs/study-2")


def test_a_file_in_use_is_refused_until_its_job_has_ended(processes, weakties):
    process = processes.held(*FOR_A_FILE[0], "--out=out/a.csv", hold="fit")
    for arguments in FOR_A_FILE:
        assert "another job" in weakties(*arguments, "--out=out/a.csv", "--overwrite").err
    assert weakties(*FOR_A_FILE[0], "--out=out/b.csv").status == 0
    process.kill()
    ended(process)
    assert weakties(*FOR_A_FILE[0], "--out=out/a.csv").status == 0
    assert contents("out").keys() == {"a.csv", "b.csv"}


def test_a_place_that_cannot_be_written_is_refused_before_any_work(processes):
    shutil.copytree(RUN, Path("closed")).chmod(0o555)
    Path("outputs").mkdir(0o555)
    commands = [
        *([*arguments, "--out=closed/a.csv"] for arguments in FOR_A_FOLDER + FOR_A_FILE),
        *FOR_A_FOLDER,
        [*FOR_A_FOLDER[0], "--out=closed", "--overwrite"],
        [*FOR_A_FILE[1], "--plot=closed/a.png"],
        ["report", "closed"],
    ]
    script = f"""
from weakties.cli import main
for arguments in {[list(map(str, arguments)) for arguments in commands]}:
    try:
        main(arguments)
    except SystemExit as stop:
        print("status", stop.code)
"""
    Path("held_parts.py").write_text(
        Path("held_parts.py").read_text().replace('os.environ.get("HOLD") == point', "True")
    )
    Path("go").touch()
    said = processes.finished(script, program=bound_by_permissions([sys.executable, "-c"]))[1]
    assert said.count("status 2") == said.count("weakties: cannot write to") == len(commands)
    assert said.count("Copy the results") == 1
    assert not Path("held").exists()


def test_a_read_only_install_and_home_will_do(processes, monkeypatch):
    root = Path(recommenders.__file__).parents[1]
    for package in ("weakties", "recommenders", "simulator", "scenarios"):
        shutil.copytree(root / package, Path("install", package), ignore=lambda *_: ["__pycache__"])
    Path("install/home").mkdir()
    for folder, _, _ in os.walk("install"):
        Path(folder).chmod(0o555)
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "NUMBA_CACHE_DIR", "MPLCONFIGDIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(Path("install/home").resolve()))
    monkeypatch.setenv("PYTHONPATH", str(Path("install").resolve()))
    before, program = contents("install"), bound_by_permissions()

    where = [*program[:-2], "-c", "import recommenders; print(recommenders.__file__)"]
    assert "install" in Path(processes.finished(program=where)[1]).parts
    status, said = processes.finished("list", program=program)
    assert (status, "bm25" in said) == (0, True)
    arguments = ["recommend", "edges.txt", "-r", "popularity", "--out=lists.csv"]
    assert processes.finished(*arguments, program=program)[0] == 0
    assert Path("lists.csv").is_file()
    assert contents("install") == before
