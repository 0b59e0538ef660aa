"""python -m benchmarks.synthetic_statistics [USERS ...]: the table of docs/synthetic.md."""

import argparse

import numpy as np
import pandas as pd
import scipy.sparse as sp

from benchmarks.job import DATA
from recommenders import RECOMMENDERS, Communities, Graph, Links
from recommenders.candidates import CandidateFilter
from recommenders.evaluation.accuracy import accuracy_by_user, undisclosed
from recommenders.kernels.compiled import Array
from recommenders.posts import Corpus, incidence
from recommenders.structure.clustering import clustering_complement
from recommenders.structure.gini import gini
from recommenders.structure.modularity import modularity_complement
from simulator.data.dataset import Dataset
from simulator.data.loading import load_dataset
from simulator.data.settings import DataSettings
from simulator.data.synthetic_settings import SyntheticSettings

Figures = dict[str, float]
FUTURE_SAMPLE = 100_000


def statistics(data: Dataset) -> Figures:
    communities = Communities.detect(data.graph)
    figures = _of_network(data.graph.among_present, communities.among(data.graph.present))
    figures |= _of_groups(data)
    figures |= _of_future(data, communities.of_user)
    if data.corpus is not None:
        figures |= _of_posts(data.corpus, data.graph, communities.of_user)
    return figures


def _crossing(links: Links, part: Array) -> float:
    return float(np.mean(part[links.sources] != part[links.targets]))


def _of_network(graph: Graph, communities: Communities) -> Figures:
    links, linked = graph.links(), graph.linked
    follows, followers = graph.degrees("out")[linked], graph.degrees("in")[linked]
    busiest = np.argmax(graph.degrees("in") * graph.degrees("out"))
    without_busiest = graph.without_links(
        links[(links.sources == busiest) | (links.targets == busiest)]
    )
    return {
        "users": graph.user_count,
        "share of users with a link": linked.mean(),
        "links per linked user": follows.mean(),
        "Gini of users followed": gini(follows),
        "Gini of followers": gini(followers),
        "most users followed": int(follows.max()),
        "most followers": int(followers.max()),
        "rank correlation of the two degrees": pd.Series(follows).corr(
            pd.Series(followers), method="spearman"
        ),
        "share of links returned": graph.has(Links(links.targets, links.sources)).mean(),
        "clustering": 1 - clustering_complement(graph),
        "clustering without the user on most paths": 1 - clustering_complement(without_busiest),
        "modularity": 1 - 2 * modularity_complement(graph, communities),
        "share of linked users in the largest community": np.mean(communities.of_user[linked] == 0),
        "share of links across communities": _crossing(links, communities.of_user),
    }


def _of_groups(data: Dataset) -> Figures:
    if "group" not in data.users:
        return {}
    group, links = pd.factorize(data.users["group"])[0], data.graph.links()
    known = links[(group[links.sources] >= 0) & (group[links.targets] >= 0)]
    sizes = np.bincount(group[data.graph.present & (group >= 0)])
    return {
        "share of users in the larger group": sizes.max() / sizes.sum(),
        "share of links across groups": _crossing(known, group),
    }


def _of_future(data: Dataset, community: Array) -> Figures:
    """Of the future links that could be recommended at the start."""
    graph, allowed = data.graph, CandidateFilter.for_links(data.graph)
    future = Graph.from_links(graph.labels, data.future)
    links = future.links()
    links = links[allowed.allows(links)]
    sample = links[np.arange(0, len(links), 1 + len(links) // FUTURE_SAMPLE)]
    friends = graph.follows[sample.sources].tocoo()
    closes = graph.has(Links(friends.col, sample.targets[friends.row]))
    figures = {
        "share of future links across communities": _crossing(links, community),
        "share of future links to a friend's friend": len(np.unique(friends.row[closes]))
        / len(sample),
    }
    relevant = undisclosed(future, graph)
    for name in ("bm25", "popularity", "random"):
        lists = RECOMMENDERS.build(name).recommend(graph)
        figures[f"nDCG@10 of `{name}`"] = accuracy_by_user(lists, relevant, allowed)["ndcg"].mean()
    return figures


def _of_posts(corpus: Corpus, graph: Graph, community: Array) -> Figures:
    tags = corpus.tags.astype(np.int64)
    uses = tags.sum(axis=0)
    shape = (community.max() + 1, len(corpus))
    by_community: sp.csr_array = (
        incidence(community[corpus.authors], np.arange(len(corpus)), shape) @ tags
    )
    posts, reposters = corpus.reposters.nonzero()
    reposts = Links(reposters, corpus.authors[posts]).without_self_links()
    written = np.diff(corpus.by_author.indptr)[graph.present]
    return {
        "posts per user": written.mean(),
        "Gini of posts per user": gini(written),
        "share of users who never post": np.mean(written == 0),
        "hashtags per post": tags.nnz / len(corpus),
        "distinct hashtags per post": len(uses) / len(corpus),
        "Gini of posts per hashtag": gini(uses),
        "share of hashtags used once": np.mean(uses == 1),
        "share of posts with the commonest hashtag": uses.max() / len(corpus),
        "share of hashtag uses that repeat the author's own": 1
        - (corpus.by_author @ tags).nnz / tags.nnz,
        "share of hashtag uses in the hashtag's main community": by_community.max(axis=0).sum()
        / tags.nnz,
        "reposts per post": len(reposts) / len(corpus),
        "most reposts of a post": int(np.diff(corpus.reposters.indptr).max()),
        "share of reposts by the author's followers": graph.has(reposts).mean(),
        "share of reposts across communities": _crossing(reposts, community),
    }


def _cell(figure: float | None) -> str:
    if figure is None:
        return ""
    if isinstance(figure, int):
        return f"{figure:,}"
    return f"{figure:.3f}" if abs(figure) < 0.2 else f"{figure:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("users", nargs="*", type=int, default=[5000, 100_000])
    sources = {
        f"synthetic, {users:,}": DataSettings(synthetic=SyntheticSettings(users=users))
        for users in parser.parse_args().users
    }
    if not DATA.is_dir():
        parser.error(f"no data sets in {DATA}. Set WEAKTIES_BENCHMARK_DATA to their folder.")
    conover, twitter = DATA / "conover2010", DATA / "twitter_1month"
    sources[conover.name] = DataSettings(
        posts=conover / "posts.csv.gz", users=conover / "users.csv", start=0.8
    )
    sources[twitter.name] = DataSettings(
        edges=twitter / "train.tsv", test_edges=twitter / "test.tsv"
    )
    columns = [statistics(load_dataset(source)) for source in sources.values()]
    print(f"| | {' | '.join(sources)} |\n|---{'|--:' * len(sources)}|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(_cell(column.get(name)) for column in columns)} |")


if __name__ == "__main__":
    main()
