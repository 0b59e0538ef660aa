"""Hashtags that say more about how the data was collected than about what users read."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from recommenders import InputError
from simulator.data.dataset import Population
from simulator.data.posts.items import folded

_LARGE_SHARE = 0.3
_FEWEST_POSTS = 50


def as_hashtags(words: Iterable[str]) -> set[str]:
    """Typed ones, in the form that those of files have."""
    return {folded(word.strip().lstrip("#＃")) for word in words} - {""}


def without_ignored_hashtags(population: Population, ignored: Sequence[str]) -> Population:
    """With a note of those, and of any other that is on a large share of the posts."""
    corpus, provenance = population.corpus, population.provenance
    names = sorted(as_hashtags(ignored))
    if corpus is None:
        if names:
            raise InputError("data.ignore_hashtags is set, but the data has no posts.")
        return population
    for name in (name for name in names if name not in corpus.hashtags):
        nearest = get_close_matches(name, corpus.hashtags, n=1)
        hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
        raise InputError(f"data.ignore_hashtags: no post has the hashtag '{name}'.{hint}")
    if names:
        corpus = corpus.without_hashtags(corpus.hashtags.isin(names))
        provenance = provenance.with_note(f"Ignored {', '.join('#' + name for name in names)}.")

    shares = np.bincount(corpus.tags.indices, minlength=1) / max(len(corpus), 1)
    common = [tag for tag in np.argsort(-shares)[:3] if shares[tag] >= _LARGE_SHARE]
    if common and len(corpus) >= _FEWEST_POSTS and not provenance.synthetic:
        told = ", ".join(f"#{corpus.hashtags[tag]} ({shares[tag]:.0%})" for tag in common)
        provenance = provenance.with_note(
            f"On a large share of the posts: {told}. If the data was collected by a hashtag, "
            "leave it out of the measures with data.ignore_hashtags."
        )
    return replace(population, corpus=corpus, provenance=provenance)
