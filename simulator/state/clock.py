"""The time at which each step takes place, on the clock of the links' events."""

import numpy as np

from recommenders.kernels.compiled import Array
from recommenders.links import on_one_clock
from simulator.data.dataset import Dataset

_STEPS_A_SPAN = 20


class Clock:
    """It begins at the start, and a step lasts its slice of posts.

    Without slices it lasts a twentieth of the starting network's span, which without times is 1.
    """

    def __init__(self, dataset: Dataset, slice_bounds: Array | None) -> None:
        graph = dataset.graph
        self._start, self._elapsed = graph.now, np.zeros(1)
        start = np.array([graph.now]) if graph.has_times else None
        if slice_bounds is not None and on_one_clock(start, slice_bounds):
            self._elapsed = slice_bounds - slice_bounds[0]
        self._step_length = graph.span / _STEPS_A_SPAN

    def after(self, steps: int) -> float:
        sliced = min(steps, len(self._elapsed) - 1)
        return float(self._start + self._elapsed[sliced] + (steps - sliced) * self._step_length)
