"""Every built-in recommender keeps the contract, and the contract catches those that do not."""

import numpy as np
import pytest

from recommenders import RECOMMENDERS, RERANKERS, BlockScores, Recommender, Scores, SharedScores
from recommenders.contract import RecommenderContract, RerankerContract
from recommenders.kernels.compiled import thread_count
from recommenders.rerankers.tradeoff import GOALS

# Default factorisations take long for what they add here.
SMALL = {
    "imf": "imf:factors=20,regularisation=20",
    "gf_cf": "gf_cf:factors=20",
    "lambdamart": "lambdamart:samplers=bm25+user_knn,trees=20,"
    "features=imf(factors=20,regularisation=20)+money+user_knn(similarity=vsm)+jaccard",
}
VARIANTS = [
    "imf:factors=20,shortlist=20,log_weights=true,reverse=0.5,self_links=true",
    "gf_cf:factors=20,shortlist=20,orientation=both,weighted=true",
    "knn_bandit:budget=5,prior=2",
    "pagerank:budget=50",
    "rp3beta:budget=50,half_life=0.2",
    "vsm:half_life=0.1",
    "centroid:terms=2,budget=20",
    "lambdamart:samplers=trending+topic_authority,features=twittomender,trees=5",
    "bm25:budget=5",
    "user_knn:similarity.budget=5",
    "money:budget=50,weighted=true,orientation=both",
    "user_knn:similarity=bm25,similarity.b=0.2,similarity.weighted=true",
]
TRADEOFFS = [f"tradeoff:goal={goal},loss=0.2" for goal in GOALS.built_in]


class TestBuiltIn(RecommenderContract):
    @pytest.fixture(autouse=True, params=[*RECOMMENDERS.built_in, *VARIANTS])
    def _each(self, request):
        self.recommender = RECOMMENDERS.build(SMALL.get(request.param, request.param))


class TestBuiltInRerankers(RerankerContract):
    @pytest.fixture(autouse=True, params=[*RERANKERS.built_in, *TRADEOFFS])
    def _each(self, request):
        self.reranker = RERANKERS.build(request.param)


@pytest.mark.parametrize("name", RECOMMENDERS.built_in)
def test_defaults_are_spelled_as_the_name_alone(name):
    model = RECOMMENDERS.build(name)
    assert str(model) == name
    assert RECOMMENDERS.build(model.table()) == model
    assert str(RECOMMENDERS.build(model.table())) == name


class Followees(Recommender):
    name = "followees"
    power: float = 1

    def fit(self, graph, seed):
        values = graph.degrees("out") ** self.power
        return BlockScores(lambda users: np.tile(values, (len(users), 1)))


class TestOnesOwn(RecommenderContract):
    recommender = Followees(power=2)


class Unseeded(Recommender):
    def fit(self, graph, seed):
        return SharedScores(np.random.default_rng().random(graph.user_count))


class ByThreads(Recommender):
    def fit(self, graph, seed):
        return SharedScores(graph.degrees("in") / thread_count())


class SecretlyRandom(Recommender):
    def uses_seed(self):
        return False

    def fit(self, graph, seed):
        return SharedScores(np.random.default_rng(seed).random(graph.user_count))


class ByBlock(Recommender):
    def fit(self, graph, seed):
        return BlockScores(lambda users: graph.degrees("in") + users[:, None] - users.mean())


class Vandal(Recommender):
    def fit(self, graph, seed):
        graph.follows.data[:] = 1
        return SharedScores(graph.degrees("in"))


class InPlace(Recommender):
    def fit(self, graph, seed):
        return SharedScores(graph.degrees("in"))

    def refit(self, graph, seed, previous):
        previous.values[:] = graph.degrees("in")
        return previous


class Infinite(Recommender):
    def fit(self, graph, seed):
        return SharedScores(np.full(graph.user_count, np.inf))


class Unfiltered(Recommender):
    class AlwaysTheFirst(Scores):
        def select(self, selection):
            selection.candidates[selection.users, 0] = selection.scores[selection.users, 0] = 0

    def fit(self, graph, seed):
        return self.AlwaysTheFirst()


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (Unseeded, "one seed differ"),
        (ByThreads, "one seed differ"),
        (SecretlyRandom, "the seed changes the scores"),
        (ByBlock, "depend on `users`"),
        (Vandal, "read-only array"),
        (InPlace, "changed the previous scores"),
        (Infinite, "not a finite number"),
        (Unfiltered, "may not be recommended"),
    ],
)
def test_a_fault_is_caught(faulty, message):
    contract = RecommenderContract()
    contract.recommender = faulty()
    faults = []
    for check in (name for name in dir(contract) if name.startswith("test_")):
        try:
            getattr(contract, check)()
        except (AssertionError, ValueError) as fault:
            faults.append(str(fault))
    assert any(message in fault for fault in faults)
