"""Real processes of weakties, held at a known point until a test lets them go."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

PARTS = '''
import os, time
from pathlib import Path
from weakties import Collector, Recommender, SharedScores

def hold(point):
    if os.environ.get("HOLD") == point:
        Path("held").write_text(str(os.getpid()))
        while not Path("go").exists():
            time.sleep(0.01)

class Gate(Collector):
    """Waits at a seed and a step."""
    def collect(self, model):
        hold(f"{model.settings.seed}:{model.steps}")
        return {}

class Waiting(Recommender):
    """Waits while it is fitted."""
    def fit(self, graph, seed):
        hold("fit")
        return SharedScores(graph.degrees("in"))
'''
SCENARIO = """
steps = 5
record = { users = true, collectors = ["held_parts:Gate"] }
data = { start = 0.7, synthetic.users = 150 }
sweep = { replicates = 2, beside_random = false }
"""
WEAKTIES = [sys.executable, "-m", "weakties"]


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Processes:
    """Each leads a group of its own, as a terminal's or a batch system's job does."""

    def __init__(self):
        self._started = []

    def start(self, *arguments, hold="", program=WEAKTIES, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
        # Tests that were started in the background would pass their deafness to Ctrl-C on.
        options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        process = subprocess.Popen(
            [*program, *map(str, arguments)],
            env=os.environ | {"HOLD": hold},
            start_new_session=True,
            **options,
        )
        self._started.append(process)
        return process

    def held(self, *arguments, hold, **options):
        Path("held").unlink(missing_ok=True)
        process = self.start(*arguments, hold=hold, **options)
        wait_for(lambda: Path("held").exists() or process.poll() is not None)
        assert process.poll() is None, process.communicate()[0]
        return process

    def finished(self, *arguments, **options):
        return ended(self.start(*arguments, **options))

    def close(self):
        for process in self._started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.communicate()


def ended(process):
    """The status that a shell shows, and what was printed."""
    said = process.communicate(timeout=300)[0] or ""
    return 128 - process.returncode if process.returncode < 0 else process.returncode, said


def bound_by_permissions(program=WEAKTIES):
    """Root may write anywhere, until it gives that up."""
    if os.geteuid():
        return program
    if not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to be bound by permissions")
    return ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override", *program]


def contents(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
