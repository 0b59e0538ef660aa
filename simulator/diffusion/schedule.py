"""Which posts go out at each step."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from recommenders import Corpus, InputError
from recommenders.components.settings import Settings
from recommenders.kernels.compiled import Array, Rows, rows_of
from recommenders.kernels.read_only import ReadOnly
from recommenders.links import on_one_clock
from recommenders.posts import incidence
from simulator.data.dataset import Dataset
from simulator.data.tabular.times import span


class Diffusion(Settings):
    """Which posts spread."""

    schedule: Literal["replay", "timeline"] = "replay"
    """`replay` spreads the same posts at every step; `timeline` the next later ones at each."""
    posts: Literal["all", "later"] = "all"
    """Under `replay`: every post, or only those from `start` on."""
    known: Literal["written", "reposted"] = "written"
    """A user knows the hashtags that it has written or, with `reposted`, also those it reposted."""

    def start_of(self, dataset: Dataset) -> Dataset:
        """The data as a run on this schedule starts from it."""
        return dataset.before_its_posts if self.schedule == "timeline" else dataset


class Attention(Settings):
    """How readers treat what reaches them."""

    read: float = Field(1.0, ge=0, le=1)
    """The chance of reading each post. An unread post is neither received nor reposted."""
    repost: float = Field(0.0, ge=0, le=1)
    """The chance of reposting each time that a post arrives, on top of any real reposts."""


@dataclass(frozen=True, eq=False)
class Publication(ReadOnly):
    """Two masks over the corpus."""

    published: Array
    """What goes out."""
    written: Array
    """What its author has written by now, and so knows the hashtags of."""
    known_by_reposting: "Reposted | None" = None


class Reposted(NamedTuple):
    """Under `diffusion.known = "reposted"`."""

    reposts: tuple[Array, Array]
    """The posts and the users of the real reposts that have been made by now."""
    by_hashtag: Rows
    """Who knows each hashtag from those, and has not written it."""

    @classmethod
    def of(cls, corpus: Corpus, written: Array, until: float) -> "Reposted":
        reposts, shape = corpus.reposts, corpus.by_author.shape
        made = written[reposts.posts] & (True if reposts.times is None else reposts.times < until)
        posts, users, own = reposts.posts[made], reposts.users[made], np.flatnonzero(written)
        reposted = incidence(users, posts, shape) @ corpus.tags
        new = reposted > incidence(corpus.authors[own], own, shape) @ corpus.tags
        return cls((posts, users), rows_of(new.T.tocsr()))


class Schedule:
    def __init__(self, settings: Diffusion, dataset: Dataset, steps: int):
        self._slices: Array | None = None
        self.knows_reposted = settings.known == "reposted"
        self.bounds: Array | None = None
        """Under `timeline`: slice t lasts from `bounds[t - 1]` to `bounds[t]`."""
        chosen = np.ones(len(dataset.corpus or ()), bool)
        if dataset.corpus is not None and settings.schedule == "timeline":
            times, start = _times_after(dataset, "diffusion.schedule = timeline")
            self._slices, self.bounds = equal_slices(times, start, max(steps, 1))
        elif dataset.corpus is not None and settings.posts == "later":
            times, start = _times_after(dataset, "diffusion.posts = later")
            chosen = times >= start
        self._replayed = Publication(chosen, np.ones_like(chosen))

    def at(self, step: int) -> Publication:
        """Nothing goes out before a timeline's first step."""
        if self._slices is None:
            return self._replayed
        return Publication((self._slices == step) & (step > 0), self._slices <= step)


def equal_slices(times: Array, start: float, count: int) -> tuple[Array, Array]:
    """Cut the events from `start` on into slices 1..count of equal size. Earlier events get 0.

    Returns each event's slice, and the count + 1 times between which the slices lie.
    """
    later = np.flatnonzero(times >= start)
    later = later[np.argsort(times[later], kind="stable")]
    slices = np.zeros(len(times), int)
    slices[later] = np.arange(len(later)) * count // len(later) + 1
    ends = np.append(times[later], np.nextafter(times[later[-1]], np.inf))
    return slices, np.append(start, ends[np.searchsorted(slices[later], np.arange(count) + 2)])


def time_slices(times: Array, start: float, count: int, end: float | None = None) -> Array:
    """Cut the time from `start` to `end`, or the last event, into slices 1..count.

    Earlier events get 0, and later ones `count`.
    """
    span = max((times.max(initial=start) if end is None else end) - start, np.finfo(float).tiny)
    elapsed = np.clip(times - start, 0, span)
    return np.where(times < start, 0, np.minimum(elapsed * count // span + 1, count)).astype(int)


def _times_after(dataset: Dataset, setting: str) -> tuple[Array, float]:
    assert dataset.corpus is not None
    times, start, cut = dataset.corpus.times, dataset.posts_start, dataset.start_time
    if times is None:
        raise InputError(f"{setting} needs posts with a timestamp.")
    if cut is not None and len(times) and not on_one_clock(times, np.array([cut])):
        raise InputError(
            f"[diffusion] picks posts by time, but the network is cut at {cut:g} and the "
            f"posts have {span(times)}. Give both dates, or neither."
        )
    if start is None and not dataset.links_from_posts and len(times):
        # A network that is not cut, such as a crawl of followers, precedes its posts.
        start = float(times.min())
    if start is None or not (times >= start).any():
        raise InputError(
            f"{setting} needs posts after data.start, and there are none. "
            "Set data.start to an earlier date, or to a share such as 0.7."
        )
    return times, start
