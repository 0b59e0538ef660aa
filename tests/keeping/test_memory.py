"""The memory check honours what a container, a batch system or a shell allows."""

import resource
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders.components import memory
from simulator.experiments.sweep.pool import ThisProcess
from simulator.workflows.sweeping import Sweep
from weakties import InputError, SocialNetwork, sweep

MIB = 2**20
NO_LIMIT = {1: 9223372036854771712, 2: "max"}
FILE = {1: "memory.limit_in_bytes", 2: "memory.max"}
JOB = "slurm/uid_7/job_9/step_0"


@pytest.fixture
def group(tmp_path_factory, monkeypatch):
    """Puts this process in a control group, on files like the kernel's."""

    def enter(version, own, files, root="/"):
        process = tmp_path_factory.mktemp("process")
        mount = process / "control groups"
        for name, value in files.items():
            (mount / name).parent.mkdir(parents=True, exist_ok=True)
            (mount / name).write_text(f"{value}\n")
        place = str(mount).replace(" ", r"\040")
        if version == 1:
            groups = f"5:cpu,cpuacct:/other\n4:memory:{own}\n0::/\n"
            kind = "cgroup cgroup rw,memory"
        else:
            groups, kind = f"0::{own}\n", "cgroup2 cgroup2 rw,nsdelegate"
        (process / "cgroup").write_text(groups)
        (process / "mountinfo").write_text(
            "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
            f"30 22 0:27 / {place}/{JOB} rw - cgroup cgroup rw,cpu,cpuacct\n"
            f"31 22 0:26 {root} {place} rw,nosuid shared:9 - {kind}\n"
        )
        monkeypatch.setattr(memory, "PROCESS", process)

    return enter


def assert_allows(size):
    memory.require_memory({"Do less": size})
    with pytest.raises(InputError, match=r"container or batch job may use .* Do less"):
        memory.require_memory({"Do less": size + 1})


@given(st.sampled_from([1, 2]), st.lists(st.none() | st.integers(1, 500), min_size=5, max_size=5))
def test_the_lowest_limit_of_nested_groups_counts(group, version, limits):
    folders = [Path(JOB), *Path(JOB).parents]
    files = {
        folder / FILE[version]: limit * MIB if limit else NO_LIMIT[version]
        for folder, limit in zip(folders, limits, strict=True)
    }
    group(version, f"/{JOB}", files | {f"slurm/uid_7/job_8/{FILE[version]}": 1})
    if any(limits):
        assert_allows(min(filter(None, limits)) * MIB)
    else:
        with pytest.raises(InputError, match="the machine has"):
            memory.require_memory({"Do less": 2**60})


@pytest.mark.parametrize(
    ("version", "own", "root"),
    [(1, "/docker/ab12", "/docker/ab12"), (1, "/docker/ab12/inner", "/docker/ab12"), (2, "/", "/")],
)
def test_a_container_sees_its_own_group_as_the_top(group, version, own, root):
    group(version, own, {FILE[version]: 300 * MIB}, root)
    assert_allows(300 * MIB)


def test_version_1_tells_of_a_limit_that_is_out_of_sight(group):
    stat = f"cache 4096\nhierarchical_memory_limit {300 * MIB}\nhierarchical_memsw_limit 7"
    group(1, "/pod/a", {FILE[1]: NO_LIMIT[1], "memory.stat": stat}, "/pod/a")
    assert_allows(300 * MIB)


def test_without_control_groups_the_machine_is_the_limit(monkeypatch, tmp_path):
    monkeypatch.setattr(memory, "PROCESS", tmp_path)
    memory.require_memory({"Do less": 500 * MIB})
    with pytest.raises(InputError, match="the machine has"):
        memory.require_memory({"Do less": 2**60})


def test_a_shells_limit_counts(study, processes, monkeypatch):
    # Each thread reserves addresses of its own.
    for name in ("WEAKTIES_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.setenv(name, "1")
    status, said = processes.finished(
        "run",
        study,
        "--set=list_size=10000",
        "--set=data.synthetic.users=20000",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30,) * 2),
    )
    assert status == 2
    assert "`ulimit -v` allows 3.0 GiB. Lower list_size" in said


def test_a_sweep_starts_no_more_workers_than_fit(study, group, monkeypatch):
    counts = []
    monkeypatch.setattr(
        "simulator.workflows.sweeping.Processes",
        lambda count, threads: counts.append(count) or ThisProcess(),
    )
    monkeypatch.setenv("WEAKTIES_THREADS", "4")
    group(2, "/", {FILE[2]: 500 * MIB})
    changes = {"steps": 0, "sweep.replicates": 4}
    with pytest.raises(InputError, match=r"3 workers need .* Use at most 2"):
        sweep(study, changes, workers=3)
    sweep(study, changes)
    assert counts == [2]


def test_a_login_nodes_limit_does_not_bind_a_schedulers_workers(study, group):
    group(1, "/", {FILE[1]: 20 * MIB})
    for job in (SocialNetwork, lambda study, **changes: Sweep(study, changes)):
        with pytest.raises(InputError, match="Lower list_size"):
            job(study, list_size=10_000)
    assert Sweep(study, {"list_size": 10_000}, runs_here=False).missing
