"""The main figures of docs/tradeoff.md, from the script that makes them."""

import runpy
from pathlib import Path

import pytest

from weakties import RECOMMENDERS

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "measure_tradeoff.py"))


def one_round(data):
    return SCRIPT["Round"](data, RECOMMENDERS.build("bm25"))


STRUCTURE = {"modularity": 2, "community_gini": 2}
READING = {"reader_novelty": 10, "reader_entropy": 3}


# Each strength is just past the one at which that reranker of the study loses 5%.
@pytest.mark.parametrize(
    ("name", "strengths", "factors"),
    [
        ("twitter_1month", (0.31, 0.37, 0.44), STRUCTURE),
        ("conover2010", (0.29, 0.38, 0.38), STRUCTURE | READING),
    ],
)
def test_it_gains_several_times_what_the_study_does(real_data, name, strengths, factors):
    one, theirs = one_round(SCRIPT["data_of"](real_data, name)), []
    for rival, strength in zip(SCRIPT["STRUCTURE"], strengths, strict=True):
        lists, lost, _ = one.trial(name=rival, strength=strength)
        assert lost > 0.05
        theirs.append(one.gains(lists))
    for goal, factor in factors.items():
        lists, lost, _ = one.trial(name="tradeoff", goal=goal, loss=0.05)
        ours = one.gains(lists).loc[goal]
        assert lost < 0.08
        assert ours["all"] > factor * max(each.loc[goal, "all"] for each in theirs) > 0
        assert ours.judged > max(each.loc[goal, "judged"] for each in theirs)


def test_the_loss_is_as_stated_where_test_links_are_many(real_data):

    one = one_round(SCRIPT["data_of"](real_data, "facebook"))
    for loss in (0.05, 0.25):
        assert one.trial(name="tradeoff", loss=loss)[1] == pytest.approx(loss, rel=0.3)
