"""Where outputs go. Nothing is lost unasked, and a bad place is refused before the long work."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from recommenders import InputError
from simulator.data.writing import refuse_to_overwrite
from simulator.experiments import locking
from simulator.experiments.replacing import remove_if_empty, remove_leftovers, written_files
from simulator.experiments.results import MANIFEST, UNFINISHED
from simulator.experiments.stopping import terminable

OUTPUTS = Path("outputs")


def check_file(file: Path, overwrite: bool, inputs: Collection[Path] = ()) -> None:
    for parent in file.parents:
        if os.path.lexists(parent) and not parent.is_dir():
            what = "a file" if parent.exists() else "a link that leads nowhere"
            raise InputError(f"{parent} is {what}, and not a folder. Choose another place.")
    if file.resolve() in map(Path.resolve, inputs):
        raise _an_input(file)
    refuse_to_overwrite(file, overwrite)


def _an_input(file: Path) -> InputError:
    return InputError(
        f"{file} is an input, or is in use already. Choose another place for the output."
    )


@contextmanager
def claim_file(file: Path, overwrite: bool, inputs: Collection[Path] = ()) -> Iterator[None]:
    """Around the work for one file. It can be written, and no other job writes it meanwhile."""
    check_file(file, overwrite, inputs)
    with locking.holding_file(file):
        # Another job may have ended in between.
        check_file(file, overwrite)
        remove_leftovers([file])
        yield


@dataclass(frozen=True)
class Destination:
    """The folder for some results: `out`, or else one under `outputs` that bears their name."""

    name: str
    files: tuple[str, ...]
    out: str | Path | None
    overwrite: bool
    manifest: str = MANIFEST

    @property
    def fixed(self) -> Path | None:
        """None where the first free of `<name>`, `<name>-2`, `<name>-3` will do."""
        if self.out is not None:
            return Path(self.out)
        return OUTPUTS / self.name if self.overwrite else None

    def choose(self) -> Path:
        """Nothing is made."""
        return self.fixed or next(
            folder for folder in self._numbered() if not os.path.lexists(folder)
        )

    def check(self, folder: Path, inputs: Collection[Path]) -> None:
        """Refuses a folder in which the files would cost something."""
        ours = written_files(folder, self.manifest)
        for name in self.files:
            check_file(folder / name, overwrite=True, inputs=inputs)
        for name in (name for name in self.files if (folder / name).exists()):
            if name not in ours:
                raise InputError(
                    f"{folder} already holds {name}, which is no part of results that this "
                    "weakties can replace. Move it, or choose another folder."
                )
            if not self.overwrite:
                raise InputError(
                    f"{folder} already holds {name}. Choose another folder, or pass --overwrite."
                )
        for place in (folder.resolve(), folder.resolve() / UNFINISHED):
            going = {place / name for name in written_files(place, self.manifest)}
            for file in (file for file in inputs if file.resolve() in going):
                raise _an_input(file)

    @contextmanager
    def claim(self, inputs: Collection[Path]) -> Iterator[Path]:
        """Around a job. Its folder is checked, can be written, and is no other job's meanwhile."""
        check_file(self.choose() / self.manifest, overwrite=True)
        with terminable(), ExitStack() as held:
            folder = self.fixed or self._make_numbered(held)
            held.enter_context(locking.holding_folder(folder))
            self.check(folder, inputs)
            ours = [folder / name for name in written_files(folder, self.manifest)]
            for subfolder in filter(Path.is_dir, {file.parent for file in ours} - {folder}):
                with locking.writing_to(subfolder):
                    locking.try_writing(subfolder)
            remove_leftovers(ours)
            yield folder

    def _make_numbered(self, held: ExitStack) -> Path:
        if not OUTPUTS.exists():
            held.callback(remove_if_empty, OUTPUTS.absolute())
        # Another process may want the same name, and only one can make it.
        for folder in self._numbered():
            with locking.writing_to(folder), suppress(FileExistsError):
                folder.mkdir(parents=True)
                break
        held.callback(remove_if_empty, folder.absolute())
        return folder

    def _numbered(self) -> Iterator[Path]:
        return (OUTPUTS / (self.name + f"-{number}" * (number > 1)) for number in count(1))


def as_named(place: Path, folder: Path, named: Path) -> Path:
    """A place in the absolute `folder`, under the name that the user gave, if that still holds.

    A job works in its absolute folder, since a plug-in may change the working directory.
    """
    return named / place.relative_to(folder) if named.absolute() == folder else place


def earlier_folders(name: str) -> list[Path]:
    """Those under `outputs` that bear this name, in the order of their numbers."""
    pattern = re.compile(re.escape(name) + r"(-\d+)?")
    found = [folder for folder in OUTPUTS.glob("*") if pattern.fullmatch(folder.name)]
    return sorted(found, key=lambda folder: (len(folder.name), folder.name))
