"""What a plug-in returns is checked, and what it is given cannot be changed."""

import copy
import pickle

import networkx as nx
import numpy as np
import pytest
from pydantic import create_model

from simulator.experiments.sweep.pool import ThisProcess
from tests.networks import random_network
from weakties import (
    Acceptance,
    BlockScores,
    DataSettings,
    HalfLife,
    InputError,
    Lists,
    ProductScores,
    Recommender,
    Reranker,
    RerankerContract,
    Scores,
    SharedScores,
    SocialNetwork,
    WeightedNeighbours,
    evaluate,
    load_dataset,
    sweep,
)

NETWORK = random_network(1, 40, 0.15, weighted=True)


def first(pool, k):
    return pool.candidates[:, :k].copy(), pool.scores[:, :k].copy()


def with_first_place(value):
    def answer(pool, k):
        candidates, scores = first(pool, k)
        candidates[:, 0] = value
        return Lists(candidates, scores)

    return answer


def sorting_in_place(pool, k):
    pool.scores.sort()


WRONG_LISTS = {
    "twice": lambda pool, k: Lists(pool.candidates[:, [0] * k], pool.scores[:, :k]),
    "holds the user itself": with_first_place(np.arange(40)),
    "no user's index": with_first_place(40),
    "has a gap": with_first_place(-1),
    r"k places, shape \(40, 10\), not \(40, 20\)": lambda pool, k: pool,
    "not their places": lambda pool, k: Lists(
        np.tile(np.arange(1, k + 1), (40, 1)), first(pool, k)[1]
    ),
    "users' indices, not float64": lambda pool, k: Lists(*first(pool, k)[::-1]),
    "must return Lists, not ndarray": lambda pool, k: first(pool, k)[0],
    r"read-only array \(test_plugins.py, line": sorting_in_place,
}


class Faulty(Reranker):
    fault: int

    def pool_size(self, k):
        return 20

    def rerank(self, graph, pool, k, communities, seed=0):
        return list(WRONG_LISTS.values())[self.fault](pool, k)


class Unfiltered(Scores):
    def select(self, selection):
        selection.candidates[selection.users, 0] = selection.scores[selection.users, 0] = 0


def scaling_in_place(graph):
    follows = graph.neighbours("out")
    follows *= 2


WRONG_SCORES = {
    "must return SharedScores": lambda graph: graph.degrees("in"),
    r"has shape \(3,\)": lambda graph: SharedScores(np.ones(3)),
    "block of scores has shape": lambda graph: BlockScores(lambda users: np.ones(3)),
    "query has shape": lambda graph: ProductScores(graph.follows[:5], graph.follows),
    "not a finite number": lambda graph: SharedScores(np.full(graph.user_count, np.inf)),
    "may not be recommended": lambda graph: Unfiltered(),
    "read-only array": scaling_in_place,
}


class Broken(Recommender):
    fault: int

    def fit(self, graph, seed):
        return list(WRONG_SCORES.values())[self.fault](graph)


def in_a_run(recommender, reranker, weakties):
    SocialNetwork(seed=1, graph=NETWORK, recommender=recommender, reranker=reranker).step()


def in_evaluate(recommender, reranker, weakties):
    evaluate(NETWORK, [recommender], rerankers=[reranker])


def in_recommend(recommender, reranker, weakties):
    nx.write_edgelist(NETWORK, "edges.txt", data=False)
    parts = ["-r", recommender, "--reranker", reranker]
    outcome = weakties("recommend", "edges.txt", *parts, "--out", "lists.csv")
    if outcome.status == 2:
        raise InputError(outcome.err)


everywhere = pytest.mark.parametrize("use", [in_a_run, in_evaluate, in_recommend])


@everywhere
@pytest.mark.parametrize(("fault", "message"), list(enumerate(WRONG_LISTS)))
def test_a_rerankers_wrong_answer_names_it(use, fault, message, weakties):
    with pytest.raises(InputError, match=f"the reranker '.*:Faulty'.*{message}"):
        use("popularity", Faulty(fault=fault), weakties)


@everywhere
@pytest.mark.parametrize(("fault", "message"), list(enumerate(WRONG_SCORES)))
def test_a_recommenders_wrong_answer_names_it(use, fault, message, weakties):
    with pytest.raises(InputError, match=f"the recommender '.*:Broken'.*{message}"):
        use(Broken(fault=fault), "none", weakties)


@pytest.mark.parametrize("size", [3, 2.5, None, 10**6])
def test_a_wrong_pool_size_names_the_reranker(size):
    kind = type(Faulty)(
        "Shallow", (Faulty,), {"pool_size": lambda *_: size, "__module__": __name__}
    )
    with pytest.raises(InputError, match=r"Shallow.*`pool_size` must return"):
        SocialNetwork(graph=NETWORK, reranker=kind(fault=0))


@pytest.mark.parametrize("fault", [0, 4, 7, 8])
def test_the_contract_catches_a_wrong_reranker(fault):
    contract = RerankerContract()
    contract.reranker = Faulty(fault=fault)
    with pytest.raises(InputError, match="Faulty"):
        contract.test_each_list_is_drawn_from_its_users_pool()


def arrays_in(value, depth=0):
    """Every array that can be reached through public attributes, by its path."""
    if isinstance(value, np.ndarray):
        yield "", value
    elif depth < 4 and type(value).__module__.startswith(("recommenders", "simulator", "scipy")):
        names = ("data", "indices", "indptr") if hasattr(value, "indptr") else dir(value)
        for name in (name for name in names if not name.startswith("_")):
            is_fresh = isinstance(getattr(type(value), name, None), property)
            if not is_fresh or name == "posts":
                inner = arrays_in(getattr(value, name), depth + 1)
                yield from ((f".{name}{path}", array) for path, array in inner)


@pytest.mark.parametrize(
    "travel", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_no_array_that_a_rule_gets_can_be_changed(travel):
    found = {}

    class Curious(Acceptance):
        needs = ("future",)

        def choose(self, model, lists):
            names = "graph start future corpus communities lists labels treated accepted dataset"
            given = {name: getattr(model, name) for name in names.split()}
            given |= {"counts": model.spread.counts, "groups": model.groups.codes}
            given |= {"events": model.graph.changes[0].links}
            given |= {way: model.graph.neighbours(way) for way in ("out", "in", "both")}
            for name, value in given.items():
                found.update({name + path: a.flags.writeable for path, a in arrays_in(value)})
            return lists.filled

    dataset = load_dataset(DataSettings(synthetic={"users": 100, "links": 4}))
    SocialNetwork(dataset=dataset).step()
    SocialNetwork(seed=1, dataset=travel(dataset), acceptance=Curious()).step()
    assert {"graph.followers.data", "graph.posts.tags.indices", "dataset.future.times"} < set(found)
    assert [path for path, is_writable in found.items() if is_writable] == []


class Rebinding(Recommender):
    def fit(self, graph, seed):
        follows = graph.neighbours("out")
        follows.data = follows.data * np.arange(follows.nnz)
        graph.followers.data = -graph.followers.data
        return ProductScores(follows, follows)


class Forgetful(Recommender):
    def fit(self, graph, seed):
        return SharedScores(graph.degrees("in") * 1.0)

    def refit(self, graph, seed, previous):
        previous.values[:] *= -1
        return previous


@pytest.mark.filterwarnings("ignore:.*failed")
@pytest.mark.parametrize("vandal", [Rebinding(), Forgetful(), Broken(fault=6)], ids=str)
def test_a_plug_in_cannot_change_the_other_arms_of_a_sweep(vandal, tmp_path, monkeypatch):
    monkeypatch.setattr("simulator.workflows.sweeping.Processes", lambda *_, **__: ThisProcess())

    grid = {"recommender": [str(vandal), "bm25"], "acceptance": ["first", "all"], "replicates": 1}
    changes = {"steps": 2, "sweep": grid | {"beside_random": False}}
    metrics = sweep(None, changes, graph=NETWORK, out=tmp_path).metrics
    arms = metrics.groupby(["recommender", "acceptance"])
    assert len(arms) == (2 if isinstance(vandal, Broken) else 4)
    for (recommender, acceptance), rows in arms:
        alone = SocialNetwork(
            seed=1, graph=NETWORK, steps=2, recommender=recommender, acceptance=acceptance
        )
        alone.run_model()
        assert rows.in_degree_gini.tolist() == pytest.approx(alone.metrics.in_degree_gini.tolist())


class Weights(WeightedNeighbours):
    def posting_weights(self, index):
        return index.f


@pytest.mark.parametrize("name", ["check", "index"])
@pytest.mark.filterwarnings("error")
def test_everyday_names_are_free_for_a_recommenders_own_parameters(name):
    own = create_model("Own", __base__=Weights, **{name: (int, 3)})
    lists = own().recommend(SocialNetwork(graph=NETWORK, steps=0).graph)
    assert lists.filled.any()


def test_a_half_life_of_ones_own_does_not_fade_links_unawares():
    with pytest.raises(InputError, match="Own declares `half_life`"):
        create_model("Own", __base__=Weights, half_life=(float, 7))
    fading = create_model("Own", __base__=Weights, half_life=(HalfLife, "7d"))
    with pytest.raises(InputError, match="half_life is 7d, but the links have no times"):
        fading().recommend(SocialNetwork(graph=NETWORK, steps=0).graph)
