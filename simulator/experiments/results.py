"""Results on disk: one folder with a manifest that says what it holds."""

import hashlib
import json
import platform
from collections.abc import Iterable
from copy import copy
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from functools import cache, cached_property
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any, Self

import pandas as pd

import recommenders
import simulator
from recommenders import InputError
from simulator.data.dataset import Dataset
from simulator.data.loading import load_population, starting
from simulator.data.writing import atomically, unguard_formulas
from simulator.history import STRINGS
from simulator.scenario import Scenario
from simulator.setup.scenario_file import load_scenario

FORMAT_VERSION = 2
MANIFEST, METRICS, LINKS, USER_CHANGES, USER_METRICS, REPORT = RUN_FILES = (
    "manifest.json",
    "metrics.csv",
    "links.csv",
    "user_changes.csv",
    "user_metrics.csv",
    "report.html",
)
EFFECTS, EQUAL_LINKS, BESIDE_RANDOM, RANDOM_METRICS = _SWEEPS_OWN = (
    "effects.csv",
    "effects_equal_links.csv",
    "effects_beside_random.csv",
    "random_metrics.csv",
)
SWEEP_FILES = (MANIFEST, METRICS, USER_METRICS, REPORT, *_SWEEPS_OWN)
FRONTIER, FRONTIER_TRIALS, TO_SHIP = FRONTIER_FILES = (
    "frontier.csv",
    "frontier_trials.csv",
    "frontier_to_ship.csv",
)
CALIBRATION_FILES = ("calibration.json", "calibration.csv", "calibration.png", "calibrated.toml")
RUNS = "runs"
UNFINISHED = "weakties-unfinished"
"""The subfolder for results that will replace those of its folder, once they are whole."""
SWAP = "swap.json"
"""It lies in that subfolder while files change places."""
_LIBRARIES = "mesa numpy scipy pandas numba scikit-network lightgbm"


@cache
def versions() -> dict[str, str]:
    """A checkout changes between releases, so our own version carries a digest of the source."""
    folders = (Path(package.__path__[0]) for package in (recommenders, simulator))
    sources = (file.read_bytes() for folder in folders for file in sorted(folder.rglob("*.py")))
    checksum = hashlib.sha256(b"".join(sources).replace(b"\r", b"")).hexdigest()[:8]
    libraries = {library: version(library) for library in _LIBRARIES.split()}
    return {"weakties": f"{version('weakties')}+{checksum}", **libraries}


def run_keys(manifest: dict[str, Any]) -> set[str]:
    """Of a sweep's arms."""
    return {key for arm in manifest["sweep"]["arms"] for key in arm["runs"] + arm["random_runs"]}


def frontier_keys(manifest: dict[str, Any]) -> set[str]:
    """Of the runs on a sweep's frontier, which may be its arms' too."""
    return {
        key for point in manifest.get("frontier", {}).get("points", ()) for key in point["runs"]
    }


def tables_of_sweep(manifest: dict[str, Any]) -> tuple[str, ...]:
    """All that it may write, besides its runs."""
    if "frontier" not in manifest:
        return SWEEP_FILES
    chooses = manifest["frontier"]["ship_loss"] is not None
    return (*SWEEP_FILES, FRONTIER, FRONTIER_TRIALS, *[TO_SHIP] * chooses)


def files_of_run(key: str) -> tuple[str, str]:
    """The names, in a sweep's folder, of one run's users' rows and of its record."""
    return f"{RUNS}/{key}.users.csv", f"{RUNS}/{key}.json"


def read_run(folder: Path, key: str) -> dict[str, Any] | None:
    """None if a sweep's run is not there, or not whole, as after a power cut."""
    users, file = (folder / name for name in files_of_run(key))
    try:
        record = json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return None if record["scenario"]["record"]["users"] and not users.is_file() else record


def files_of_sweep(manifest: dict[str, Any]) -> set[str]:
    """All that it may write."""
    keys = run_keys(manifest) | frontier_keys(manifest)
    return {*tables_of_sweep(manifest), *(name for key in keys for name in files_of_run(key))}


def new_manifest(kind: str, name: str, scenario: Scenario, dataset: Dataset) -> dict[str, Any]:
    """What every manifest starts with."""
    return {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "name": name,
        "created": datetime.now(UTC).isoformat(timespec="microseconds"),
        "scenario": scenario.model_dump(mode="json"),
        "data": {
            **{key: value for key, value in asdict(dataset.provenance).items() if key != "files"},
            "users": dataset.graph.user_count,
            "later_users": int((~scenario.diffusion.start_of(dataset).graph.present).sum()),
            "links": dataset.graph.link_count,
            "directed": dataset.graph.directed,
            "posts": len(dataset.corpus) if dataset.corpus else 0,
            "hashtags": len(dataset.corpus.hashtags) if dataset.corpus else 0,
        },
        "versions": {"python": platform.python_version(), **versions()},
    }


def write_manifest(manifest: dict[str, Any], folder: Path, name: str = MANIFEST) -> None:
    with atomically(folder / name) as unfinished:
        text = json.dumps(manifest, indent=2, ensure_ascii=False, allow_nan=False)
        unfinished.write_text(text + "\n", encoding="utf-8")


def slug(title: str) -> str:
    """What a figure's file is named by."""
    return "".join(letter if letter.isalnum() else "_" for letter in title.lower())


@dataclass(frozen=True)
class Results:
    """What a run or a sweep wrote. Tables are read when first asked for."""

    folder: Path
    manifest: dict[str, Any]
    manifest_name: str = MANIFEST

    @classmethod
    def open(cls, folder: str | Path, manifest_name: str = MANIFEST) -> Self:
        file = Path(folder, manifest_name)
        if not file.is_file():
            if Path(folder, UNFINISHED, SWAP).is_file():
                raise InputError(
                    f"the results in {folder} were being replaced. "
                    f"`weakties report {folder}` moves the rest into place."
                )
            raise InputError(f"{folder} holds no results: it has no {manifest_name}.")
        try:
            manifest = json.loads(file.read_bytes())
            is_newer = manifest["format_version"] > FORMAT_VERSION
            # Another tool's manifest may have a version too, and list files that are not ours.
            if not is_newer and "weakties" not in manifest["versions"]:
                raise KeyError("weakties")
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file} is not a manifest that weakties wrote: {error}.") from None
        if is_newer:
            raise InputError(f"{folder} was written by a later weakties. Upgrade to open it.")
        return cls(Path(folder), manifest, manifest_name)

    def moved_to(self, folder: Path) -> Self:
        """With the tables that have been read."""
        moved = copy(self)
        vars(moved)["folder"] = folder
        return moved

    @property
    def files(self) -> set[str]:
        """The names of those that weakties wrote or, of an unfinished job, may have written."""
        manifest, kind = self.manifest, self.manifest.get("kind")
        if "files" in manifest:
            return set(manifest["files"])
        # Format 1 has no list, and does not tell which figures were saved.
        if kind == "run":
            has_users = manifest["scenario"]["record"]["users"]
            return {MANIFEST, METRICS, LINKS, REPORT, *[USER_METRICS] * has_users}
        if kind == "sweep":
            return files_of_sweep(manifest)
        return set(CALIBRATION_FILES if kind == "calibration" else ())

    @cached_property
    def scenario(self) -> Scenario:
        return self.scenario_of(*self.manifest["scenario"])

    def scenario_of(self, *keys: str) -> Scenario:
        """With only these of the stored settings: a user's own classes may be out of reach."""
        stored = {key: self.manifest["scenario"][key] for key in keys}
        if "communities" in stored and self.manifest["format_version"] == 1:
            # In that format no community is too small to keep.
            stored["communities"] = {"smallest": 0, **stored["communities"]}
        return load_scenario(stored)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self.table(METRICS)

    @cached_property
    def links(self) -> pd.DataFrame:
        return self.table(LINKS, text=["source", "target", "origin"])

    @cached_property
    def user_changes(self) -> pd.DataFrame:
        """A run in which nobody joined or left has no such file."""
        text = ["user", "change", "community", "group"]
        if (self.folder / USER_CHANGES).is_file() and self.manifest["format_version"] > 1:
            return self.table(USER_CHANGES, text)
        self._refuse_if_replaced()
        return pd.DataFrame(columns=["step", *text]).astype(
            {"step": int} | dict.fromkeys(text, STRINGS)
        )

    @cached_property
    def user_metrics(self) -> pd.DataFrame:
        return self.table(USER_METRICS, text=["user", "community", "group"])

    def table(self, name: str, text: Iterable[str] = ()) -> pd.DataFrame:
        """A stored table, exactly as it was. The `text` columns stay text: `007` is not 7."""
        if not (self.folder / name).is_file():
            raise InputError(f"{self.folder} has no {name}.")
        # A run that was killed, or is still running, may be in the middle of a further row.
        rows = self.manifest.get("rows", {}).get(name)
        with (self.folder / name).open("rb") as file:
            table = pd.read_csv(
                # pandas looks at the first row even when it is to read none.
                BytesIO(file.readline()) if rows == 0 else file,
                dtype=dict.fromkeys(text, STRINGS),
                keep_default_na=False,
                na_values=[""],
                nrows=rows,
                encoding_errors="replace",
            )
        self._refuse_if_replaced()
        return table.assign(**{column: unguard_formulas(table[column]) for column in text})

    def _refuse_if_replaced(self) -> None:
        """Or a later job's tables would pass for those that this manifest describes."""
        if self.manifest and self._job() != self.open(self.folder, self.manifest_name)._job():
            raise InputError(
                f"the results in {self.folder} have been replaced since these were opened. "
                "Open the folder again for the new ones, or give each job its own."
            )

    def _job(self) -> str:
        """A sweep that goes on or is repeated is the same job: its runs are named by content."""
        return json.dumps(self.manifest.get("sweep") or self.manifest["created"])

    def dataset(self) -> Dataset:
        """The inputs, read again. They must be what they were."""
        stored = self.manifest["data"]
        scenario = self.scenario_of("seed", "data", "diffusion")
        settings = scenario.seeded_data
        population = load_population(settings)
        if self.manifest["format_version"] == 1:
            # In that format everyone is there from the start, which decides their communities.
            population = replace(population, roster=None)
        dataset = scenario.diffusion.start_of(starting(population, settings))
        size = (dataset.graph.user_count, dataset.graph.link_count)
        if dataset.provenance.checksums != stored["checksums"] or size != (
            stored["users"],
            stored["links"],
        ):
            raise InputError(
                f"the data of {self.folder} ({stored['title']}) has changed since the run, "
                "or was given in memory."
            )
        return dataset
