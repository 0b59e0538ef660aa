"""An evaluation as text for the terminal."""

import math

import pandas as pd
import tomli_w

from recommenders.components.family import as_table
from recommenders.evaluation.comparison import Evaluation
from recommenders.evaluation.lists import LIST_MEASURES
from recommenders.evaluation.tuning import Tuning
from simulator.reports.frontier_tables import describe_frontier

_LONGEST_NAME = 32
_KEY = """\
±          half the width of nDCG's 95% confidence interval over users
p          paired t-test of nDCG against the best, Holm-corrected for every pair of rows
clust., modul., Gini
           clustering, modularity and community Gini complements of the network with every list
           added: higher means more weak ties"""
_KEY_OF_LISTS = """\
coverage, Gini, top 1%
           the share of users who are on any list, the inequality of being on one, and the share of
           places that go to the 1% with the most followers
long tail  the share of users who do not follow a recommended account
unexp., diversity
           the chance that a candidate is of another community than a followee, or another candidate
no list    the share of users with links who get none"""


def describe(evaluation: Evaluation) -> str:
    """The table, any frontier, the features that mattered and the tuned settings."""
    parts = [_accuracy(evaluation), _KEY, _lists(evaluation), _KEY_OF_LISTS]
    if evaluation.frontier:
        parts.append(describe_frontier(evaluation.frontier))
    for name, shares in evaluation.importances.items():
        lines = [f"{share:6.1%}  {feature}" for feature, share in shares.items()]
        parts.append("\n".join([f"Features of {name}, by their share of what it learned:", *lines]))
    parts += [_winner(each, evaluation.k) for each in evaluation.tunings if len(each.trials)]
    return "\n\n".join(parts)


def row_names(table: pd.DataFrame) -> list[str]:
    """Each row's recommender and reranker, without the parameters where they are long."""
    recommenders = _shortened(table["recommender"])
    rerankers = _shortened(table["reranker"].fillna("none"))
    return [
        recommender if reranker == "none" else f"{recommender} + {reranker}"
        for recommender, reranker in zip(recommenders, rerankers, strict=True)
    ]


def _shortened(texts: pd.Series) -> list[str]:
    names = {text: as_table(text)["name"] for text in texts if "=" in text}
    taken = [*names.values(), *(set(texts) - set(names))]
    return [
        f"{names[text]}:…"
        if text in names and len(text) > _LONGEST_NAME and taken.count(names[text]) == 1
        else text
        for text in texts
    ]


def _accuracy(evaluation: Evaluation) -> str:
    table, k = evaluation.table, evaluation.k
    figures = {
        f"nDCG@{k}": table["ndcg"],
        "±": (table["ndcg_high"] - table["ndcg_low"]) / 2,
        "p": table["p_value"],
        "MAP": table["map"],
        "prec.": table["precision"],
        "recall": table["recall"],
        "clust.": table["clustering_complement"],
        "modul.": table["modularity_complement"],
        "Gini": table["community_gini_complement"],
        "seconds": table["seconds"],
    }
    return _table(table, figures)


def _lists(evaluation: Evaluation) -> str:
    table = evaluation.table[:-1]
    titles = ["coverage", "Gini", "top 1%", "long tail", "unexp.", "diversity", "no list"]
    return _table(table, {t: table[name] for t, name in zip(titles, LIST_MEASURES, strict=True)})


def _table(table: pd.DataFrame, figures: dict[str, pd.Series]) -> str:
    names = ["recommender", *row_names(table)]
    columns = [[name.ljust(max(map(len, names))) for name in names]]
    for title, values in figures.items():
        cells = [title, *(_cell(title, value) for value in values)]
        if title == "p":
            cells[1] = "best"
        columns.append([cell.rjust(max(map(len, cells))) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _cell(title: str, value: float) -> str:
    if math.isnan(value):
        return ""
    if title == "p":
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    return f"{value:.2f}" if title == "seconds" else f"{value:.4f}"


def _winner(tuning: Tuning, k: int) -> str:
    scenario = tomli_w.dumps({"recommender": tuning.best.table(defaults=False)})
    return (
        f"# Best of {len(tuning.trials)} settings, with validation nDCG@{k} "
        f"{tuning.trials['ndcg'].max():.4f}: -r {tuning.best}\n{scenario.rstrip()}"
    )
