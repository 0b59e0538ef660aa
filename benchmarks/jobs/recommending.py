"""Everyone's top 10 under each recommender, fitting included."""

from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks import inputs, rivals
from benchmarks.job import Job, Work
from recommenders import RECOMMENDERS

TWITTER = "twitter_1month"

_RETRIEVAL = ["bm25", "extreme_bm25", "bir", "qljm", "qld", "qll", "vsm"]
_FRIENDS = ["common_neighbours", "adamic_adar", "resource_allocation", "jaccard", "cosine"]
_OVERLAPS = ["sorensen", "hub_promoted", "hub_depressed", "leicht_holme_newman"]
_CONTENT = ["twittomender", "centroid", "topic_authority"]
# Our target and RELISON's time. Where only a family's range is known, its fastest counts.
_YARDSTICKS: dict[str, tuple[float | None, float | None]] = {
    **dict.fromkeys(_RETRIEVAL + _FRIENDS, (0.15, 4.3)),
    **dict.fromkeys(["pl2", "dfree", "dfree_klim", "dlh", "dph"], (0.2, 14)),
    **dict.fromkeys(_OVERLAPS, (0.15, None)),
    **dict.fromkeys(["trending", "rp3beta", "twittomender", "centroid"], (0.5, None)),
    **dict.fromkeys(["topic_authority", "preferential_attachment", "follow_back"], (None, None)),
    "popularity": (0.05, 32),
    "random": (0.05, None),
    "user_knn": (0.5, 12),
    "item_knn": (0.5, 11),
    "pagerank": (6, 6000),
    "money": (6, 5500),
    "katz": (6, None),
    "local_path": (6, None),
    "imf": (15, 6500),
    "gf_cf": (15, None),
    "simclusters": (None, None),
    "knn_bandit": (None, None),
    "lambdamart": (180, None),
}
_RIVALS = {
    "bm25": ("sparse_dot_topn", rivals.sparse_top_n),
    "item_knn": ("implicit", rivals.implicit_neighbours),
    "imf": ("implicit", rivals.implicit_factors),
}
# These take time in the square of the users or of the hubs, so they get their bounded forms.
_FADED = "bm25:half_life=0.1"
_KNN = "user_knn(similarity.budget=300)"
_BOUNDED = {
    "user_knn": "user_knn:similarity.budget=300",
    "lambdamart": f"lambdamart:samplers=bm25+{_KNN},"
    f"features=bm25+{_KNN}+money(budget=2000)+imf(factors=64)",
    "pagerank": "pagerank:budget=2000",
    "money": "money:budget=2000",
    "katz": "katz:budget=2000",
    "rp3beta": "rp3beta:budget=2000",
    **{name: f"{name}:terms=20,budget=100" for name in _CONTENT},
    "local_path": "local_path:budget=2000",
    "imf": "imf:factors=64,shortlist=200",
    "gf_cf": "gf_cf:factors=64,shortlist=200",
    "knn_bandit": "knn_bandit:budget=100",
}


def _in_python(choice: str, data: str, users: Any = None) -> Work:
    graph, recommender = inputs.load(data).dataset.graph, RECOMMENDERS.build(choice)
    # A fresh graph each time, so that its cached transposes are paid for.
    options: dict[str, Any] = {"users": users, "recommend_followers": choice == "follow_back"}
    return lambda: recommender.recommend(replace(graph), **options)


def _command(choice: str, data: str) -> Work:
    edges = inputs.edge_list(data)
    options = ["--out", "lists.csv", "--overwrite"]
    options += ["--recommend-followers"] if choice == "follow_back" else []
    return inputs.command("recommend", edges, "-r", choice, *options)


def _jobs(name: str) -> list[Job]:
    target, relison = _YARDSTICKS[name]
    scalable = _BOUNDED.get(name, name)
    commands = [] if name in _CONTENT else [(name, [TWITTER]), (scalable, list(inputs.SIZES))]
    return [
        *inputs.on(
            ["conover2010" if name in _CONTENT else TWITTER],
            name,
            partial(_in_python, name),
            _RIVALS.get(name),
            target=target,
            relison=relison,
            repeats=7 if target and target < 1 else 1,
        ),
        *inputs.on(inputs.SIZES, scalable, partial(_in_python, scalable), repeats=1),
        *(
            job
            for choice, data_sets in commands
            for job in inputs.on(
                data_sets,
                f"weakties recommend -r {choice}",
                partial(_command, choice),
                repeats=1,
                warm_up=False,
            )
        ),
    ]


JOBS = [
    *(job for name in _YARDSTICKS for job in _jobs(name)),
    *inputs.on(["conover2010", *inputs.SIZES], _FADED, partial(_in_python, _FADED), repeats=1),
    *inputs.on(
        ["collegemsg", "conover2010"], "lambdamart", partial(_in_python, "lambdamart"), repeats=1
    ),
    *inputs.on(
        ["collegemsg"],
        "adamic_adar",
        partial(_in_python, "adamic_adar"),
        ("NetworkX", rivals.networkx_adamic_adar),
        repeats=1,
    ),
    *inputs.on(
        [TWITTER],
        f"pagerank for {len(rivals.SOME_USERS)} users",
        partial(_in_python, "pagerank", users=rivals.SOME_USERS),
        ("scikit-network", rivals.sknetwork_pagerank),
    ),
    *inputs.on(
        ["100k users"], "bm25 beside a library", partial(_in_python, "bm25"), _RIVALS["bm25"]
    ),
    *(
        job
        for choice in ["bm25", _BOUNDED["user_knn"], "item_knn", _BOUNDED["money"]]
        for job in inputs.on(
            ["1M users + celebrity", "conover2010 + 100 steps"], choice, partial(_in_python, choice)
        )
    ),
]
