"""Every recommender's formula, written the slow and obvious way on a NetworkX graph.

Each function returns {(user, candidate): score} for the pairs that have one.
"""

from math import e, log, log2, pi, sqrt

import networkx as nx
import numpy as np

NEED_COUNTS = ("vsm", "pl2", "dfree", "dfree_klim", "dlh", "dph")


def as_read(network, model):
    """The network with the weights that the model reads, and whether it reads any.

    A link's `events` are (time, weight). Without them it was made at time 0.
    """
    if not getattr(model, "half_life", 0) or not network.edges:
        return network, getattr(model, "weighted", False)
    faded = network.copy()
    events = {
        (u, v): link.get("events", [(0, link["weight"])]) for u, v, link in faded.edges(data=True)
    }
    times = [time for each in events.values() for time, _ in each]
    half_life = model.half_life * (max(times) - min(times) or 1)
    left = {
        link: sum(weight * 2 ** (-(max(times) - time) / half_life) for time, weight in each)
        for link, each in events.items()
    }
    for link, weight in left.items():
        faded.edges[link]["weight"] = weight / np.mean(list(left.values()))
    return faded, True


def neighbourhoods(network, orientation, weighted):
    all_ones = all(weight == 1 for *_, weight in network.edges(data="weight"))
    found = {user: {} for user in network}
    for source, target, weight in network.edges(data="weight"):
        if orientation != "in" or not network.is_directed():
            found[source][target] = found[source].get(target, 0) + weight
        if orientation != "out" or not network.is_directed():
            found[target][source] = found[target].get(source, 0) + weight
    if all_ones or not weighted:
        return {user: dict.fromkeys(row, 1) for user, row in found.items()}
    return found


def read_by(network, model, orientation):
    network, weighted = as_read(network, model)
    return neighbourhoods(network, orientation, weighted)


def shared_neighbours(network, model):
    network, weighted = as_read(network, model)
    queries = neighbourhoods(network, model.query, weighted)
    documents = neighbourhoods(network, model.document, weighted)
    if model.name in NEED_COUNTS and model.half_life:
        for row in (*queries.values(), *documents.values()):
            row.update({t: 1 + f for t, f in row.items()})
    either = neighbourhoods(network, "both", False)
    n = len(network)
    df = {t: sum(t in document for document in documents.values()) for t in network}
    cf = {t: sum(document.get(t, 0) for document in documents.values()) for t in network}
    total = sum(cf.values())
    lengths = neighbourhoods(network, getattr(model, "length", "out"), weighted)
    lengths = {user: sum(row.values()) for user, row in lengths.items()}

    def tf_idf(vector):
        return {t: (1 + log2(f)) * log2(1 + n / (1 + df[t])) for t, f in vector.items()}

    def norm(vector):
        return sqrt(sum(value**2 for value in vector.values()))

    def of_term(query, v, t):
        document = documents[v]
        q, f, size = query[t], document[t], sum(document.values())
        rsj = log((n - df[t] + 0.5) / (df[t] + 0.5))
        b = getattr(model, "b", 0)
        penalty = 1 - b + b * lengths[v] / (sum(lengths.values()) / n)
        p, posterior, c = f / size, (f + 1) / (size + 1), cf[t] / total
        rest = 1 - (0.99999 if f == size else p)
        share = q / max(query.values())
        match model.name:
            case "bm25":
                return rsj * (model.k1 + 1) * f / (model.k1 * penalty + f)
            case "extreme_bm25":
                return rsj * f / penalty
            case "bir":
                return rsj
            case "qljm":
                return q * log(1 + model.lam / (1 - model.lam) * (f / size) * (total / cf[t]))
            case "qld":
                return q * log(1 + f * total / (model.mu * cf[t]))
            case "qll":
                return q * log(1 + f / model.gamma)
            case "vsm":
                return tf_idf(query)[t] * tf_idf(document)[t] / norm(tf_idf(document))
            case "pl2":
                x, theta = f * log2(1 + model.c * total / (n * size)), cf[t] / n
                bits = x * log2(x / theta) + (theta - x) * log2(e) + 0.5 * log2(2 * pi * x)
                return share * bits / (x + 1)
            case "dfree":
                gain = log2(posterior / p)
                inner = (f + 1) * log2(posterior / c) - f * log2(p / c) + 0.5 * gain
                return share * f * gain * inner
            case "dfree_klim":
                return share * f * log2(posterior / p) * log2(p / c)
            case "dlh":
                bits = f * log2(p / c) + (size - f) * log2(rest) + 0.5 * log2(2 * pi * f * rest)
                return share * bits / (f + 0.5)
            case "dph":
                bits = f * log2(p / c) + 0.5 * log2(2 * pi * f * rest)
                return share * rest**2 / (f + 1) * bits
            case "common_neighbours":
                return 1
            case "adamic_adar":
                return 1 / log2(2 + len(either[t]))
            case "resource_allocation":
                return 1 / len(either[t])
            case "jaccard":
                return 1 / len(query.keys() | document.keys())
            case "sorensen":
                return 2 / (len(query) + len(document))
            case "hub_promoted":
                return 1 / min(len(query), len(document))
            case "hub_depressed":
                return 1 / max(len(query), len(document))
            case "leicht_holme_newman":
                return 1 / (len(query) * len(document))
            case "cosine":
                return q * f / (norm(query) * norm(document))
        raise AssertionError(f"{model.name} has no literal version.")

    def of_pair(query, v):
        score = sum(of_term(query, v, t) for t in query if t in documents[v])
        query_size, size = sum(query.values()), sum(documents[v].values())
        if model.name == "qld":
            return score - query_size * log(1 + size / model.mu)
        if model.name == "qll":
            return score + query_size * log(model.gamma / (size + model.gamma * n))
        return score

    return {
        (u, v): of_pair(queries[u], v)
        for u in network
        for v in network
        if queries[u].keys() & documents[v].keys()
    }


def knn(network, model):
    """Also returns whether some user's last neighbour scored the same as the first one left out."""
    similarity = shared_neighbours(network, model.similarity)
    follows = read_by(network, model, "out")
    nearest, equal, size = {}, False, model.neighbours
    for u in network:
        ranked = sorted([(s, w) for (x, w), s in similarity.items() if x == u != w], reverse=True)
        equal |= len(ranked) > size and abs(ranked[size - 1][0] - ranked[size][0]) < 1e-9
        nearest[u] = {w: s for s, w in ranked[:size]}
    first, second = (nearest, follows) if model.name == "user_knn" else (follows, nearest)
    scores = {}
    for u in network:
        for w, left in first[u].items():
            for v, right in second[w].items():
                scores[u, v] = scores.get((u, v), 0) + left * right
    return scores, equal


def _walked(network, model):
    walked = nx.DiGraph()
    walked.add_nodes_from(network)
    for u, row in read_by(network, model, model.orientation).items():
        walked.add_weighted_edges_from((u, v, weight) for v, weight in row.items())
    return walked


def pagerank(network, model):
    walked, anyone = _walked(network, model), dict.fromkeys(network, 1)
    options = {"dangling": anyone, "tol": 1e-13, "max_iter": 1000}
    return {
        (u, v): score
        for u in network
        for v, score in nx.pagerank(walked, 1 - model.restart, {u: 1}, **options).items()
    }


def _as_pairs(network, matrix):
    return {(u, v): matrix[i, j] for i, u in enumerate(network) for j, v in enumerate(network)}


def money(network, model):
    links = nx.to_numpy_array(_walked(network, model))
    forward, back = (way / way.sum(axis=1, keepdims=True).clip(1e-300) for way in (links, links.T))
    hubs = own = np.eye(len(links))
    for _ in range(200):
        authorities = hubs @ forward
        hubs = model.alpha * own + (1 - model.alpha) * authorities @ back
    return _as_pairs(network, authorities)


def katz(network, model):
    links = nx.to_numpy_array(_walked(network, model))
    beta = model.share / np.linalg.norm(links, 2) if links.any() else 0
    same = np.eye(len(links))
    return _as_pairs(network, np.linalg.inv(same - beta * links) - same)


def local_path(network, model):
    links = nx.to_numpy_array(_walked(network, model))
    lengths = range(2, model.longest + 1)
    powers = [model.beta ** (size - 2) * np.linalg.matrix_power(links, size) for size in lengths]
    return _as_pairs(network, sum(powers))


def rp3beta(network, model):
    walked, scores = _walked(network, model), {}

    def chance(link, total):
        return (walked.edges[link]["weight"] / total) ** model.alpha

    out, into = walked.out_degree(weight="weight"), walked.in_degree(weight="weight")
    for u, w in walked.edges:
        for x in walked.predecessors(w):
            for v in walked.successors(x):
                walk = chance((u, w), out[u]) * chance((x, w), into[w]) * chance((x, v), out[x])
                scores[u, v] = scores.get((u, v), 0) + walk / walked.in_degree(v) ** model.beta
    return scores


def trending(network, model):
    followers = read_by(network, model, "in")
    return {(u, v): sum(followers[v].values()) for u in network for v in network}


def preferential_attachment(network, model):
    own, theirs = (neighbourhoods(network, way, False) for way in (model.query, model.document))
    return {(u, v): len(own[u]) * len(theirs[v]) for u in network for v in network if own[u]}
