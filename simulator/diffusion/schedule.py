"""Which posts go out at each step."""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from recommenders import InputError
from recommenders.components.settings import Settings
from recommenders.kernels.compiled import Array
from recommenders.posts import Corpus


class Diffusion(Settings):
    """Which posts spread."""

    schedule: Literal["replay", "timeline"] = "replay"
    """`replay` spreads the same posts at every step; `timeline` one slice of time a step."""
    posts: Literal["all", "later"] = "all"
    """Under `replay`: every post, or only those from `start` on."""


class Attention(Settings):
    """How readers treat what reaches them."""

    read: float = Field(1.0, ge=0, le=1)
    """The chance of reading each post. An unread post is neither received nor reposted."""
    repost: float = Field(0.0, ge=0, le=1)
    """The chance of reposting each time that a post arrives, on top of any real reposts."""


class Publication(NamedTuple):
    """Two masks over the corpus."""

    published: Array
    """What goes out."""
    written: Array
    """What its author has written by now, and so knows the hashtags of."""


def time_slices(times: Array, start: float, count: int) -> Array:
    """Cut the time from `start` to the last event into slices 1..count. Earlier events get 0."""
    span = max(times.max(initial=start) - start, np.finfo(float).tiny)
    elapsed = np.maximum(times - start, 0)
    return np.where(times < start, 0, np.minimum(elapsed * count // span + 1, count)).astype(int)


class Schedule:
    def __init__(self, settings: Diffusion, corpus: Corpus, start: float | None, steps: int):
        self._slices: Array | None = None
        chosen = np.ones(len(corpus), bool)
        if settings.schedule == "timeline":
            times, start = _times_after(corpus, start, "diffusion.schedule = timeline")
            self._slices = time_slices(times, start, max(steps, 1))
        elif settings.posts == "later":
            times, start = _times_after(corpus, start, "diffusion.posts = later")
            chosen = times >= start
        self._replayed = Publication(chosen, chosen)

    def at(self, step: int) -> Publication | None:
        """None when nothing spreads: before a timeline's first step."""
        if self._slices is None:
            return self._replayed
        return Publication(self._slices == step, self._slices <= step) if step else None


def _times_after(corpus: Corpus, start: float | None, setting: str) -> tuple[Array, float]:
    if corpus.times is None:
        raise InputError(f"{setting} needs posts with a timestamp.")
    if start is None or not (corpus.times >= start).any():
        raise InputError(
            f"{setting} needs posts after data.start, and there are none. "
            "Set data.start to an earlier date, or to a share such as 0.7."
        )
    return corpus.times, start
