"""What a benchmark is, and where its real data lies."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("WEAKTIES_BENCHMARK_DATA") or Path(__file__).parents[2] / "shared/data")
STORE = "WEAKTIES_BENCHMARK_STORE"
"""The variable that names the folder for generated inputs. Set it to keep them between runs."""

Work = Callable[[], object]


@dataclass(frozen=True)
class Job:
    """Each job runs in a process of its own, in a scratch working directory."""

    name: str
    prepare: Callable[[], Work]
    """Loads the input, untimed, and returns the work to time."""
    target: float | None = None
    """The most that it should take, in yardsticks."""
    relison: float | None = None
    """What RELISON took, in yardsticks."""
    rival: tuple[str, Callable[[], Work]] | None = None
    """Another way to do the same job, timed in the same run: its name and its `prepare`."""
    repeats: int = 5
    """The best of this many runs counts."""
    warm_up: bool = True
    """Run once first, untimed, so that kernels are loaded."""
    large: bool = False
    """Runs only under `--large`."""
    data: str = ""
    """The data set, by its name in `inputs`. It is made beforehand, in another process."""

    @property
    def title(self) -> str:
        return f"{self.name}, {self.data}" if self.data else self.name
