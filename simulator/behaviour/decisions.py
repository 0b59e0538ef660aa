"""Asking the agents that have a mind of their own, and turning their answers into arrays."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

from recommenders import InputError
from recommenders.kernels.compiled import Array
from recommenders.posts import Corpus, incidence
from simulator.agents import UserAgent
from simulator.diffusion.schedule import Publication

if TYPE_CHECKING:
    from simulator.model import SocialNetwork


def overriding(model: "SocialNetwork", method: str) -> list[UserAgent]:
    """The agents whose class has its own version of a method."""
    usual = getattr(UserAgent, method)
    return [
        agent
        for kind, agents in model.agents_by_type.items()
        if issubclass(kind, UserAgent) and getattr(kind, method) is not usual
        for agent in agents
    ]


def _answers(model: "SocialNetwork", decision: str) -> dict[UserAgent, list[Hashable]]:
    answers = {}
    for agent in overriding(model, decision):
        answer = getattr(agent, decision)()
        if answer is None or isinstance(answer, str):
            kind = type(agent).__name__
            raise InputError(f"{kind}.{decision} must return a list, not {answer!r}.")
        answers[agent] = list(answer)
    return answers


def ask_acceptance(model: "SocialNetwork") -> Array:
    """For each place of everyone's list, whether it is accepted."""
    accepted = model.inclined.copy()
    for agent, answer in _answers(model, "accept").items():
        shown = agent.recommendations
        accepted[agent.index] = False
        for label in answer:
            if label not in shown:
                raise InputError(
                    f"user {agent.label!r} accepted {label!r}, who is not on its list."
                )
            accepted[agent.index, shown.index(label)] = True
    return accepted


def ask_publishing(model: "SocialNetwork", corpus: Corpus, due: Publication) -> Publication:
    answers = _answers(model, "publish")
    if not answers:
        return due
    users, posts = _as_indices(answers, corpus)
    for wrong in np.flatnonzero(corpus.authors[posts] != users):
        user, post = model.labels[users[wrong]], corpus.ids[posts[wrong]]
        raise InputError(f"user {user!r} published {post!r}, which is not its own post.")
    published = due.published & ~np.isin(corpus.authors, [agent.index for agent in answers])
    published[posts] = True
    return Publication(published, due.written | published)


def ask_reposting(model: "SocialNetwork", corpus: Corpus) -> sp.csr_array:
    """posts × users: who passes a post on if it reaches them."""
    answers = _answers(model, "repost")
    if not answers:
        return corpus.reposters
    users, posts = _as_indices(answers, corpus)
    real = corpus.reposters.tocoo()
    kept = ~np.isin(real.col, [agent.index for agent in answers])
    return incidence(np.append(real.row[kept], posts), np.append(real.col[kept], users), real.shape)


def _as_indices(answers: dict[UserAgent, list[Hashable]], corpus: Corpus) -> tuple[Array, Array]:
    ids = [str(post) for answer in answers.values() for post in answer]
    posts = corpus.text_ids.get_indexer(ids)
    for unknown in np.flatnonzero(posts < 0):
        raise InputError(f"an agent named the post {ids[unknown]!r}, which is no original post.")
    users = np.repeat([agent.index for agent in answers], [len(a) for a in answers.values()])
    return users, posts
