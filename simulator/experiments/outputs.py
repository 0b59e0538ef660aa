"""Where outputs go. Nothing is lost unasked, and a bad place is refused before the long work."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from recommenders import InputError
from simulator.data.writing import refuse_to_overwrite

OUTPUTS = Path("outputs")


def check_file(file: Path, overwrite: bool, inputs: Collection[Path] = ()) -> None:
    for parent in file.parents:
        if parent.exists() and not parent.is_dir():
            raise InputError(f"{parent} is a file, and not a folder. Choose another place.")
    if file.resolve() in map(Path.resolve, inputs):
        raise InputError(
            f"{file} is an input, or is in use already. Choose another place for the output."
        )
    refuse_to_overwrite(file, overwrite)


@dataclass(frozen=True)
class Destination:
    """The folder for some results: `out`, or else one under `outputs` that bears their name."""

    name: str
    files: tuple[str, ...]
    out: str | Path | None
    overwrite: bool

    @property
    def fixed(self) -> Path | None:
        """None where the first free of `<name>`, `<name>-2`, `<name>-3` will do."""
        if self.out is not None:
            return Path(self.out)
        return OUTPUTS / self.name if self.overwrite else None

    def choose(self, inputs: Collection[Path]) -> Path:
        """Refuses a folder in which the files would cost something. Nothing is made."""
        folder = self.fixed or next(f for f in self._numbered() if not f.exists())
        for file in (folder / name for name in self.files):
            check_file(file, overwrite=True, inputs=inputs)
            if file.exists() and not self.overwrite:
                raise InputError(
                    f"{folder} already holds {file.name}. "
                    "Choose another folder, or pass --overwrite."
                )
        return folder

    def make(self, inputs: Collection[Path]) -> Path:
        folder = self.choose(inputs)
        if self.fixed:
            folder.mkdir(parents=True, exist_ok=True)
            return folder
        # Another process may want the same name, and only one can make it.
        for folder in self._numbered():
            try:
                folder.mkdir(parents=True)
            except FileExistsError:
                continue
            break
        return folder

    def _numbered(self) -> Iterator[Path]:
        return (OUTPUTS / (self.name + f"-{number}" * (number > 1)) for number in count(1))


def earlier_folders(name: str) -> list[Path]:
    """Those under `outputs` that bear this name, in the order of their numbers."""
    pattern = re.compile(re.escape(name) + r"(-\d+)?")
    found = [folder for folder in OUTPUTS.glob("*") if pattern.fullmatch(folder.name)]
    return sorted(found, key=lambda folder: (len(folder.name), folder.name))
