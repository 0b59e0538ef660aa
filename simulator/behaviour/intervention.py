"""When the recommender is on, and for whom."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from recommenders import InputError
from recommenders.components.settings import Settings
from recommenders.kernels.compiled import Array
from recommenders.randomness import stream, uniforms


class Intervention(Settings):
    """When the recommender is on, and for whom."""

    first_step: int = Field(1, ge=1)
    """The first step at which it is on."""
    last_step: int | None = Field(None, ge=0)
    """The last step at which it is on. Unset, it stays on."""
    treated: float = Field(1.0, ge=0, le=1)
    """The share of users who get lists, drawn once. Below 1, both sides are also measured apart."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.last_step and self.last_step < self.first_step:
            raise InputError(f"last_step {self.last_step} is before first_step {self.first_step}.")
        return self

    def is_on(self, step: int) -> bool:
        return self.first_step <= step and (self.last_step is None or step <= self.last_step)

    def count_on(self, steps: int) -> int:
        """At how many of a run's steps it is on."""
        return sum(map(self.is_on, range(1, steps + 1)))

    def draw_treated(self, user_count: int, seed: int) -> Array:
        return uniforms(stream(seed, "treated"), np.arange(user_count)) < self.treated
