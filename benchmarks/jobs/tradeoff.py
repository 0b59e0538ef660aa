"""The `tradeoff` reranker with its learning, and whole steps with it."""

from dataclasses import replace
from functools import partial

from benchmarks import inputs
from benchmarks.job import Job, Work
from recommenders import RECOMMENDERS, RERANKERS
from recommenders.rerankers.tradeoff import GOALS


def _lists(goal: str, data: str) -> Work:
    dataset, communities = inputs.load(data)
    bm25, reranker = RECOMMENDERS.build("bm25"), RERANKERS.build(f"tradeoff:goal={goal}")
    return lambda: bm25.recommend(
        replace(dataset.graph), reranker=reranker, communities=communities
    )


def _step(reranker: str, earlier_steps: int, data: str) -> Work:
    model = inputs.model(data, recommender="bm25", reranker=reranker)
    for _ in range(earlier_steps):
        model.step()
    return model.step


def _jobs(goal: str) -> list[Job]:
    data = "conover2010 cut" if GOALS.find(goal).needs else "twitter_1month"
    jobs = inputs.on([data], f"tradeoff for {goal}, over bm25", partial(_lists, goal), target=6)
    for earlier_steps, which in enumerate(["the step that learns", "a later step"]):
        jobs += inputs.on(
            ["100k users", "1M users"],
            f"tradeoff for {goal}, {which}",
            partial(_step, f"tradeoff:goal={goal}", earlier_steps),
            ("the community_gini reranker", partial(_step, "community_gini", earlier_steps)),
            repeats=1,
        )
    return jobs


JOBS = [job for goal in GOALS.built_in for job in _jobs(goal)]
