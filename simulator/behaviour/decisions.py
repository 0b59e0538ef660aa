"""Asking the agents that have a mind of their own, and turning their answers into arrays."""

from collections.abc import Hashable, Iterable

import numpy as np
import scipy.sparse as sp

from recommenders import Corpus, InputError
from recommenders.kernels.compiled import Array
from recommenders.posts import incidence
from simulator.agents import UserAgent
from simulator.diffusion.schedule import Publication
from simulator.state.model_state import ModelState

Answers = dict[UserAgent, list[Hashable]]


def overriding(model: ModelState, method: str) -> list[UserAgent]:
    """The agents whose class has its own version of a method."""
    usual = getattr(UserAgent, method)
    return [
        agent
        for kind, agents in model.agents_by_type.items()
        if issubclass(kind, UserAgent) and getattr(kind, method) is not usual
        for agent in agents
    ]


def ask(model: ModelState, decision: str) -> Answers:
    """All decide on one snapshot. An agent that has left by its turn, or by the end, has no say."""
    answers = {}
    with model.deciding():
        for agent in overriding(model, decision):
            if model.user_rows.present[agent.index]:
                answer = getattr(agent, decision)()
                if model.user_rows.present[agent.index] and decision != "step":
                    answers[agent] = _as_list(answer, f"{type(agent).__name__}.{decision}")
    model.settle()
    return {agent: answers[agent] for agent in answers if model.user_rows.present[agent.index]}


def _as_list(answer: object, method: str) -> list[Hashable]:
    if (
        isinstance(answer, str)
        or not isinstance(answer, Iterable)
        or getattr(answer, "ndim", 1) != 1
    ):
        raise InputError(f"{method} must return a list of ids, not {type(answer).__name__}.")
    return answer.tolist() if hasattr(answer, "tolist") else list(answer)


def ask_acceptance(model: ModelState) -> Array:
    """For each place of everyone's list, whether it is accepted."""
    answers = ask(model, "accept")
    accepted = model.inclined.copy()
    for agent, answer in answers.items():
        shown = agent.recommendations
        accepted[agent.index] = False
        for label in answer:
            if label not in shown:
                raise InputError(
                    f"{type(agent).__name__}.accept: user {agent.label!r} accepted {label!r}, "
                    "who is not on its list."
                )
            accepted[agent.index, shown.index(label)] = True
    if (has_left := model.people.has_left).any():
        accepted &= ~has_left[:, None] & ~has_left[model.lists.candidates]
    return accepted


def publication(answers: Answers, corpus: Corpus, due: Publication, new: Array) -> Publication:
    """What goes out: the posts that are due, as their authors decide, and the `new` ones."""
    if not answers and not len(new):
        return due
    users, posts = _as_indices(answers, corpus, "publish")
    for wrong in np.flatnonzero(corpus.authors[posts] != users):
        agent = next(agent for agent in answers if agent.index == users[wrong])
        raise InputError(
            f"{type(agent).__name__}.publish: user {agent.label!r} published "
            f"{corpus.ids[posts[wrong]]!r}, which is not its own post."
        )
    published = due.published & ~np.isin(corpus.authors, [agent.index for agent in answers])
    published[posts] = published[new] = True
    return Publication(published, due.written | published)


def reposters(answers: Answers, corpus: Corpus) -> tuple[sp.csr_array, sp.csr_array | None]:
    """posts × users: who passes a post on if it reaches them, and those of them who said so."""
    if not answers:
        return corpus.reposters, None
    users, posts = _as_indices(answers, corpus, "repost")
    real = corpus.reposters.tocoo()
    kept = ~np.isin(real.col, [agent.index for agent in answers])
    chosen = incidence(posts, users, real.shape)
    return incidence(real.row[kept], real.col[kept], real.shape) + chosen, chosen


def _as_indices(answers: Answers, corpus: Corpus, decision: str) -> tuple[Array, Array]:
    ids = [str(post) for answer in answers.values() for post in answer]
    posts = corpus.ids.get_indexer(ids)
    whose = np.repeat(np.arange(len(answers)), list(map(len, answers.values())))
    for unknown in np.flatnonzero(posts < 0):
        raise InputError(
            f"{type(list(answers)[whose[unknown]]).__name__}.{decision} named the post "
            f"{ids[unknown]!r}, which is no original post."
        )
    return np.array([agent.index for agent in answers], int)[whose], posts
