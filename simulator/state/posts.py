"""The posts of a run: the real ones as they fall due, and those that agents write."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from recommenders import Corpus, InputError
from recommenders.kernels.compiled import Array
from recommenders.links import on_one_clock
from recommenders.posts import PostsSoFar, incidence
from simulator.data.dataset import Dataset
from simulator.data.hashtags import as_hashtags
from simulator.diffusion.schedule import Publication, Reposted, Schedule
from simulator.state.cache import Cache


class Draft(NamedTuple):
    id: str
    author: int
    hashtags: list[str]
    text: str | None


class Posts:
    def __init__(self, dataset: Dataset, schedule: Schedule, ignored: Iterable[str]) -> None:
        self.corpus = dataset.corpus
        """All the real posts, the later ones too, and after them those that agents wrote."""
        self.so_far = dataset.graph.posts_so_far
        """What lies before the present. It is replaced whenever that changes."""
        self._schedule, self._concealed = schedule, dataset.concealed
        self._ignored = as_hashtags(ignored)
        self._real_count = len(dataset.corpus or ())
        self._drafts: list[Draft] = []
        self._serial, self._cache = 0, Cache()
        self._until, self._known = dataset.posts_until, dataset.known_posts
        # Under `replay` the real posts' present stands still, and only the links' clock moves.
        start = np.array([dataset.graph.now]) if dataset.graph.has_times else None
        times = self.corpus.times if self.corpus else None
        self._ages_by_links = schedule.bounds is None and on_one_clock(start, times)

    def write(self, author: int, hashtags: str | Iterable[str], text: str | None) -> str:
        """A post that goes out when posts next spread. Returns its id."""
        words = hashtags.split() if isinstance(hashtags, str) else list(hashtags)
        if not all(isinstance(word, str) for word in words) or not isinstance(text, str | None):
            raise InputError(
                f"a post's hashtags and text must be text, not {hashtags!r}, {text!r}."
            )
        tags = sorted(as_hashtags(words) - self._ignored)
        self._serial += 1
        while self.corpus is not None and f"written {self._serial}" in self.corpus.ids:
            self._serial += 1
        self._drafts.append(Draft(f"written {self._serial}", author, tags, text))
        return self._drafts[-1].id

    def due(self, step: int) -> Publication | None:
        """What the schedule has for a step. None before a timeline's first."""
        if self._schedule.bounds is not None and not step:
            return None
        due, more = self._schedule.at(step), len(self.corpus or ()) - self._real_count
        if not more:
            return due
        written = np.pad(due.written, (0, more), constant_values=True)
        return Publication(np.pad(due.published, (0, more)), written)

    def with_reposted(self, due: Publication) -> Publication:
        """With what users know from reposting, where that counts."""
        if not self._schedule.knows_reposted or self.corpus is None:
            return due
        until = np.inf if self._schedule.bounds is None else self._until
        inputs = self.corpus, due.written.tobytes(), until
        make = partial(Reposted.of, self.corpus, due.written, until)
        return replace(due, known_by_reposting=self._cache.get(Reposted, inputs, make))

    def take_drafts(self, user_count: int, has_left: Array, now: float) -> Array:
        """Add to the corpus what agents have written, and return those posts' indices.

        `now` is the step's time on the links' clock.
        """
        drafts, self._drafts = [d for d in self._drafts if not has_left[d.author]], []
        if not drafts:
            return np.empty(0, int)
        corpus = Corpus.empty(user_count) if self.corpus is None else self.corpus
        self.corpus = _extended(
            corpus, drafts, self._until, now if self._ages_by_links else -np.inf
        )
        self._known = np.pad(self._known, (0, len(drafts)))
        return np.arange(len(corpus), len(self.corpus))

    def goes_out_once(self) -> Array:
        """All posts under `timeline`. Under `replay` the real ones come again at every step."""
        is_written = np.arange(len(self.corpus or ())) >= self._real_count
        return is_written | (self._schedule.bounds is not None)

    def advance(self, step: int, published: Array) -> None:
        """Move the present past a step's posts."""
        bounds, until = self._schedule.bounds, self._until
        new = published & self.goes_out_once() & ~self._known
        if bounds is not None:
            until = bounds[min(step, len(bounds) - 1)]
        if new.any() or until != self._until:
            self._known, self._until = self._known | new, until
            self._cut()

    def make_room(self, user_count: int) -> None:
        if self.corpus is not None:
            self.corpus = self.corpus.with_users(user_count)
            self._cut()

    def stop_reposts(self, has_left: Array) -> None:
        """Those who have left make none of their later reposts."""
        if self.corpus is not None and self._schedule.bounds is not None:
            reposts = self.corpus.reposts
            assert reposts.times is not None
            kept = ~has_left[reposts.users] | (reposts.times < self._until)
            if not kept.all():
                self.corpus = replace(self.corpus, reposts=reposts[kept])

    def _cut(self) -> None:
        assert self.corpus is not None
        self.so_far = PostsSoFar(self.corpus, self._known, self._until, self._concealed)


def _extended(corpus: Corpus, drafts: list[Draft], until: float, now: float) -> Corpus:
    """New posts and new hashtags come last, so that no index changes."""
    ids, authors, tags, texts = zip(*drafts, strict=True)
    used = pd.Index([tag for own in tags for tag in own], dtype="str")
    hashtags = corpus.hashtags.append(used[corpus.hashtags.get_indexer(used) < 0].unique())
    mentioning, mentioned = corpus.mentions.tocoo().coords
    old, count = corpus.tags.tocoo(), len(corpus) + len(drafts)
    rows = np.repeat(np.arange(len(corpus), count), list(map(len, tags)))
    places = np.append(old.row, rows), np.append(old.col, hashtags.get_indexer(used))
    times, all_texts = corpus.times, corpus.texts
    if times is not None:
        time = max(until if np.isfinite(until) else times.max(initial=0), now)
        times = np.pad(times, (0, len(drafts)), constant_values=time)
    if all_texts is not None or any(texts):
        earlier = pd.Index([None] * len(corpus), dtype="str") if all_texts is None else all_texts
        all_texts = earlier.append(pd.Index(texts, dtype="str"))
    return replace(
        corpus,
        ids=corpus.ids.append(pd.Index(ids, dtype="str")),
        authors=np.append(corpus.authors, authors).astype(np.int32),
        times=times,
        hashtags=hashtags,
        tags=incidence(*places, (count, len(hashtags))),
        mentions=incidence(mentioning, mentioned, (count, corpus.mentions.shape[1])),
        texts=all_texts,
    )
