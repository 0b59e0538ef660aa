"""The tables of tradeoff.md.

python docs/measure_tradeoff.py DATA_FOLDER once twitter_1month bm25 [GOAL ...]
python docs/measure_tradeoff.py DATA_FOLDER steps [SEED ...]
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from recommenders.base import Context, Fitted, reranked
from recommenders.candidates import CandidateFilter
from recommenders.evaluation.accuracy import accuracy_by_user, undisclosed
from recommenders.posts import numbering
from recommenders.rerankers.tradeoff.outsiders import in_tiers
from recommenders.structure.measures import measure_structure
from simulator.diffusion.schedule import Attention, Diffusion, Schedule
from simulator.diffusion.spread import Spread
from weakties import (
    RECOMMENDERS,
    RERANKERS,
    Communities,
    DataSettings,
    Goal,
    Graph,
    Lists,
    SocialNetwork,
    load_dataset,
)

STRUCTURE = ["modularity", "community_gini", "clustering"]
READING = ["reader_novelty", "reader_entropy", "diversity"]
LOSS, SEED, K = 0.05, 1, 10


class Prolific(Goal):
    """Those who have posted the most hashtags, whatever the reader knows or reads."""

    needs = ("posts",)

    def outsiders(self, plan):
        return in_tiers(plan, plan.reuse(self.volumes))

    def prices(self, plan, users, candidates):
        return np.log1p(plan.reuse(self.volumes))[candidates]

    def volumes(self, plan):
        return plan.graph.posts.by_author @ np.diff(plan.graph.posts.tags.indptr)


def data_of(folder, name):
    folder = Path(folder) / name
    return {
        "twitter_1month": {"edges": folder / "train.tsv", "test_edges": folder / "test.tsv"},
        "conover2010": {"posts": folder / "posts.csv.gz", "start": 0.7},
        "nlp2021": {
            "edges": folder / "follows.csv",
            "posts": folder / "posts.csv.gz",
            "start": 0.8,
        },
        "collegemsg": {"edges": folder / "CollegeMsg.txt.gz", "start": 0.8},
        "facebook": {"edges": folder / "facebook_combined.txt.gz", "directed": False, "start": 0.8},
    }[name]


class Round:
    """One round of lists, all accepted."""

    def __init__(self, data, recommender):
        self.dataset = dataset = load_dataset(DataSettings.model_validate(data).seeded(SEED))
        self.graph = graph = dataset.graph.among_present
        later = dataset.future.renumbered(numbering(dataset.graph.present))
        self.future = undisclosed(Graph.from_links(graph.labels, later, graph.directed), graph)
        self.communities = Communities.detect(graph, SEED)
        fitted, allowed = Fitted.of(recommender, graph, SEED), CandidateFilter.for_links(graph)
        self.context = Context(fitted, allowed, chances=lambda lists: lists.filled)
        self.pool = fitted.top(100, allowed, seed=SEED)
        self.plain = self.pool.top(K)
        self.ndcg = accuracy_by_user(self.plain, self.future, allowed).ndcg
        self.plain_measures = self.measures(self.plain)

    def trial(self, **table):
        """The lists, the share of nDCG that they lose, and its standard error."""
        reranker = RERANKERS.build(table)
        lists = reranked(reranker, self.context, self.pool, K, self.communities, SEED)
        lost = self.ndcg - accuracy_by_user(lists, self.future, self.context.allowed).ndcg
        return lists, lost.mean() / self.ndcg.mean(), lost.sem() / self.ndcg.mean()

    def measures(self, lists):
        found = measure_structure(self.graph.with_links(lists.links()), self.communities)
        found = {name.removesuffix("_complement"): value for name, value in found.items()}
        dataset, corpus = self.dataset, self.dataset.corpus
        if corpus is not None:
            graph = dataset.graph.with_links(lists.among_all(dataset.graph.present).links())
            due = Schedule(Diffusion(posts="later"), dataset, 1).at(1)
            groups = np.full(graph.user_count, -1, np.int8)
            spread = Spread(graph, corpus, due, corpus.reposters, Attention(), groups)
            found |= {name: np.nanmean(each) for name, each in spread.by_reader.items()}
            found |= spread.measures()
        return pd.Series(found)

    def gains(self, lists):
        """With everyone's new list, and with only those of the users who have a test link."""
        judged = np.isin(np.arange(self.graph.user_count), self.ndcg.index)[:, None]
        theirs = Lists(np.where(judged, lists.candidates, self.plain.candidates), lists.scores)
        both = {"all": self.measures(lists), "judged": self.measures(theirs)}
        return pd.DataFrame(both).sub(self.plain_measures, axis=0)

    def at_measured_loss(self, dial, highest, **table):
        """The dial's value and the gains there, by bisection and then interpolation."""
        low, high = (0, self.plain, 0), None
        for _ in range(7):
            value = (low[0] + (high[0] if high else highest)) / 2
            point = value, *self.trial(**table, **{dial: value})[:2]
            low, high = (point, high) if point[2] <= LOSS else (low, point)
        if high is None:
            return low[0], self.gains(low[1])
        share = (LOSS - low[2]) / (high[2] - low[2])
        gains = (1 - share) * self.gains(low[1]) + share * self.gains(high[1])
        return (1 - share) * low[0] + share * high[0], gains


def once(folder, name, recommender, *goals):
    one = Round(data_of(folder, name), RECOMMENDERS.build(recommender))
    study = {each: one.at_measured_loss("strength", 1, name=each) for each in STRUCTURE}
    print(name, recommender, f"nDCG {one.ndcg.mean():.4f}, {len(one.ndcg):,} judged users")
    print("strengths", {each: round(float(found[0]), 3) for each, found in study.items()})
    prolific = cache(lambda: one.at_measured_loss("loss", 0.5, name="tradeoff", goal=Prolific()))
    rows = {}
    for goal in goals or STRUCTURE + READING * (name == "conover2010"):
        lists, lost, error = one.trial(name="tradeoff", goal=goal, loss=LOSS)
        dial, gains = one.at_measured_loss("loss", 0.5, name="tradeoff", goal=goal)
        theirs = pd.DataFrame([found[1].loc[goal] for found in study.values()]).max()
        rows[goal] = {
            "plain": one.plain_measures[goal],
            "study": theirs["all"],
            "tradeoff": gains.loc[goal, "all"],
            "times": gains.loc[goal, "all"] / theirs["all"],
            "among judged": gains.loc[goal, "judged"] / theirs["judged"],
            "at loss=": dial,
            "lost at .05": lost,
            "error": error,
            "gain at .05": one.gains(lists).loc[goal, "all"],
            "prolific": prolific()[1].loc[goal, "all"] if goal in READING else np.nan,
        }
    print(pd.DataFrame(rows).T.round(4).to_string())


def steps(folder, *seeds):
    """Each goal over 20 steps under `position`, against the run without a reranker."""
    arms = {goal: {"name": "tradeoff", "goal": goal} for goal in STRUCTURE + READING}
    arms["prolific"] = {"name": "tradeoff", "goal": Prolific()}
    arms["study's modularity"] = "modularity:strength=0.28"
    arms["study's Gini"] = "community_gini:strength=0.37"
    measures = [f"{goal}_complement" for goal in STRUCTURE] + READING + ["in_degree_gini"]
    scenario = {"data": data_of(folder, "conover2010"), "diffusion": {"posts": "later"}}
    dataset = load_dataset(DataSettings.model_validate(scenario["data"]))
    groups = pd.cut(dataset.graph.degrees("out"), [-1, 1, 9, np.inf], labels=["0-1", "2-9", "10+"])

    def run(reranker, seed):
        """Its metrics, and each judged user's nDCG beside that of the same step's plain list."""
        model = SocialNetwork(scenario, dataset=dataset, reranker=reranker, steps=20, seed=seed)
        lots = []
        while model.running:
            model.step()
            graph = model.recommended_on
            plain = model.settings.recommender.recommend(graph, seed=model.stream("recommending"))
            future, allowed = undisclosed(model.future, graph), CandidateFilter.for_links(graph)
            lot = accuracy_by_user(plain, future, allowed)[["ndcg"]]
            lot = lot.assign(ours=model.accuracy_by_user().ndcg, step=model.steps)
            lots.append(lot.assign(followees=groups[lot.index]))
        return model.metrics.set_index("step"), pd.concat(lots)

    rows = []
    for seed in map(int, seeds or "123"):
        control = run("none", seed)[0]
        for arm, reranker in arms.items():
            metrics, users = run(reranker, seed)
            row = {"arm": arm} | (metrics - control).loc[[1, 5, 20], measures].unstack().to_dict()
            row["lost against the control", ""] = 1 - metrics.ndcg.mean() / control.ndcg.mean()
            row["lost against plain lists", ""] = 1 - users.ours.sum() / users.ndcg.sum()
            for name, key in ("steps", pd.cut(users.step, [0, 5, 20])), ("followees", "followees"):
                sums = users.groupby(key, observed=True)[["ours", "ndcg"]].sum()
                row |= {(name, str(at)): lost for at, lost in (1 - sums.ours / sums.ndcg).items()}
            rows.append(row)
        table = pd.DataFrame(rows).groupby("arm", sort=False).mean().T.round(4)
        print(f"Up to seed {seed}", table.to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    {"once": once, "steps": steps}[sys.argv[2]](sys.argv[1], *sys.argv[3:])
