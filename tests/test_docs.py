"""Every command and snippet of the manual runs, page by page and in order.

A block whose first line is a comment with a file's name is saved as that file. Long jobs are made
small with a further `--set`. Commands on a named data set need the real data.
"""

import re
import runpy
import shlex
import shutil
import tomllib
from contextlib import contextmanager
from pathlib import Path

import pytest

from simulator import load_scenario
from simulator.data.named import NAMED
from simulator.setup.scenario_file import shipped_scenarios
from tests.conftest import REAL_DATA
from tests.networks import random_posts

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PUBLISHED = {
    "conover2010/all.edgelist.gz": "conover2010/raw/all.edgelist.gz",
    "conover2010/all.nodes.gz": "conover2010/raw/all.nodes.gz",
    "twitter-1month/train.txt": "twitter_1month/train.tsv",
    "twitter-1month/test.txt": "twitter_1month/test.tsv",
    "facebook/facebook_combined.txt.gz": "facebook/facebook_combined.txt.gz",
    "collegemsg/CollegeMsg.txt.gz": "collegemsg/CollegeMsg.txt.gz",
}
NLP = ["follows.csv", "posts.csv.gz"]
# CI runs the first itself. The others start servers, time things, or redraw the manual.
NOT_RUN_HERE = ("pytest", "SOLARA_", "dask ", "python -m benchmarks", "python docs/")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """The named data sets, where a download would put them."""
    folder = tmp_path_factory.mktemp("cache")
    for name, source in PUBLISHED.items() if REAL_DATA.is_dir() else ():
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(REAL_DATA / source, folder / name)
    return folder


def made_small(words):
    changes = {"sweep": ["steps=2", "sweep.replicates=1"], "calibrate": []}.get(words[0])
    if changes is None:
        return [*words, "--port", "0"] if words[0] == "serve" else words
    if words[1] in shipped_scenarios() and not any(word.startswith("data.") for word in words):
        changes.append("data.synthetic.users=300")
    return words + [word for change in changes for word in ("--set", change)]


@contextmanager
def own_scheduler(words):
    """In place of the address that the page gives."""
    if "--scheduler" not in words:
        yield words
        return
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        yield [cluster.scheduler_address if word.startswith("tcp://") else word for word in words]


def run_command(line, weakties):
    line = line.split("&&")[-1].strip().removeprefix("python -m uv run ")
    if not line or line.startswith(NOT_RUN_HERE):
        return
    program, *words = shlex.split(line, comments=True)
    assert program == "weakties", line
    if REAL_DATA.is_dir() or not any(word.split("=")[-1] in [*NAMED, *NLP] for word in words):
        with own_scheduler(made_small(words)) as arguments:
            outcome = weakties(*arguments)
        assert outcome.status == 0, f"{line}\n{outcome.err}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_the_page_runs(page, weakties, cache, monkeypatch):
    monkeypatch.setenv("WEAKTIES_CACHE", str(cache))
    # The page's own tests drive a real server.
    monkeypatch.setattr("simulator.web.server.serve", lambda world, listener: None)
    random_posts(0, [f"u{user}" for user in range(200)], 400).to_csv("posts.csv", index=False)
    for name in NLP if REAL_DATA.is_dir() and page.name == "weak-ties.md" else ():
        shutil.copyfile(REAL_DATA / "nlp2021" / name, name)
    namespace = {"__name__": "snippet"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        assert language in ("sh", "python", "toml", "text")
        if named := re.match(r"# (\w+\.(py|toml))\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
        if language == "toml":
            load_scenario(tomllib.loads(code))
        elif language == "python" and "SLURMCluster" not in code:
            exec(compile(code, page.name, "exec"), namespace)
            for name in re.findall(r"^class (Test\w+)", code, re.MULTILINE):
                contract = namespace[name]()
                for check in (check for check in dir(contract) if check.startswith("test_")):
                    getattr(contract, check)()
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                run_command(line, weakties)


@each_page
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text("utf-8")):
        file, _, anchor = target.partition("#")
        linked = page.parent / file if file else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], target


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_scenario_reference_is_current():
    writer = runpy.run_path(str(ROOT / "docs" / "write_reference.py"))
    assert writer["PAGE"].read_text("utf-8") == writer["reference"](), "run docs/write_reference.py"
