"""Replacing a folder's results. The new ones are made beside the old, which stay until then."""

import json
import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from recommenders import InputError
from simulator.experiments.results import MANIFEST, SWAP, UNFINISHED, Results, write_manifest


def written_files(folder: Path, manifest: str = MANIFEST) -> set[str]:
    """The names of the files that weakties wrote for the results in a folder, if it holds any."""
    try:
        return Results.open(folder, manifest).files
    except InputError:
        return set()


def begin(folder: Path, manifest: str = MANIFEST, keep: Collection[str] = ()) -> Path:
    """The place for results that `finish` moves to the folder. An earlier attempt's files go."""
    place = folder / UNFINISHED
    remove(place, written_files(place, manifest).difference(keep))
    return place


def finish(folder: Path, manifest: str = MANIFEST) -> None:
    """Put the whole new results in the place of the old."""
    place = folder / UNFINISHED
    new = [name for name in written_files(place, manifest) if (place / name).is_file()]
    for name in new:
        # A network's disk may tell only now that it is full.
        with (place / name).open("rb+") as file:
            os.fsync(file.fileno())
    old = written_files(folder, manifest).difference(new)
    write_manifest({"manifest": manifest, "old": sorted(old), "new": sorted(new)}, place, SWAP)
    complete_swap(folder)


def complete_swap(folder: Path) -> None:
    """Do what is left of a swap. It can be cut short at any point, and be called again."""
    place = folder / UNFINISHED
    if not (place / SWAP).is_file():
        return
    swap = json.loads((place / SWAP).read_bytes())
    manifest, new = swap["manifest"], _inside(place, swap["new"])
    if manifest in new and (place / manifest).is_file():
        # The manifest goes first and comes back last: it never describes other results' tables.
        (folder / manifest).unlink(missing_ok=True)
        remove(folder, swap["old"])
        for name in sorted(new, key=lambda name: name == manifest):
            if (place / name).is_file():
                (folder / name).parent.mkdir(exist_ok=True)
                shutil.move(place / name, folder / name)
    remove(place, [*new, SWAP])
    remove_if_empty(place)


def remove(folder: Path, names: Iterable[str]) -> None:
    """These files, and the subfolders that they leave empty."""
    files = [folder / name for name in _inside(folder, names)]
    remove_leftovers(files)
    # Until the manifest has gone, a later call can find the others.
    for file in sorted(files, key=lambda file: file.name == MANIFEST):
        if not file.is_dir():
            file.unlink(missing_ok=True)
    for subfolder in {file.parent for file in files} - {folder}:
        remove_if_empty(subfolder)


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def remove_leftovers(files: Collection[Path]) -> None:
    """What a killed process had begun to write of these files."""
    wanted = set(files)
    for parent in {file.parent for file in files}:
        for leftover in parent.glob(".unfinished-*-*"):
            if parent / leftover.name.split("-", 2)[2] in wanted:
                leftover.unlink(missing_ok=True)


def _inside(folder: Path, names: Iterable[str]) -> list[str]:
    """A manifest may come from anyone, and must not reach out of its folder."""
    is_inside = cache(lambda parent: (folder / parent).resolve().is_relative_to(folder.resolve()))
    return [name for name in names if is_inside(Path(name).parent)]
