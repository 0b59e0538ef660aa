"""Interpolation, refinement and the choice of a setting, on curves that are given as formulas."""

import math
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pydantic import Field
from scipy import stats

from recommenders import RERANKERS, InputError, Reranker
from recommenders.evaluation.dial import dials_of
from recommenders.evaluation.frontier import Frontier
from recommenders.evaluation.frontier_search import as_trials, needed

LEVELS = [0.02, 0.05, 0.1, 0.25]
MEASURE = "modularity_complement"


class Turning(Reranker):
    def rerank(self, graph, pool, k, communities, seed=0):
        return pool.top(k)


class Whole(Turning):
    dial = "places"
    places: int = Field(1, ge=0, le=10)


class Backwards(Turning):
    dial = "keep"
    keep: float = Field(0.5, gt=0, le=1)


class Unbounded(Turning):
    dial = "weight"
    dial_values: ClassVar = (1, 10, 100)
    weight: float = Field(1, ge=0)


def trial(setting, loss, gain, replicate=0, judged_on="test", reranker="mine"):
    """Against plain lists with an nDCG of .2 and a measure of .3."""
    names = {"reranker": reranker, "dial": "strength", "setting": setting}
    if setting is None:
        names = {"reranker": "none"}
    measured = {"ndcg": 0.2 * (1 - loss), MEASURE: 0.3 + gain}
    return {"base": "b", "judged_on": judged_on, **names, "replicate": replicate, **measured}


def curve(points, **where):
    return [trial(None, 0, 0, **where), *(trial(s, *p, **where) for s, p in enumerate(points))]


def literal_gain(points, level):
    for (loss, gain), (next_loss, next_gain) in reversed([*pairwise([(0, 0), *points])]):
        if loss < level <= next_loss:
            share = (level - loss) / (next_loss - loss)
            return (1 - share) * gain + share * next_gain
    return math.nan


def searched(rerankers, outcome, ship_loss=0.05):
    """`outcome(judged_on, reranker)` gives a setting's loss and gain."""
    dials, rows = dials_of(map(RERANKERS.build, rerankers)), {}
    while True:
        frontier = Frontier(as_trials(rows.values()), ship_loss)
        if not (new := [each for each in needed(frontier, "b", dials) if each not in rows]):
            return frontier
        for each in new:
            loss, gain = outcome(each.judged_on, each.reranker) if each.dial else (0, 0)
            rows[each] = trial(0, loss, gain) | each.columns


def cliff(middle, steepness, most=0.8):
    def logistic(strength):
        return 1 / (1 + math.exp(-steepness * (strength - middle)))

    return lambda strength: most * (logistic(strength) - logistic(0))


cliffs = st.builds(cliff, st.floats(0.2, 0.8), st.floats(5, 60), st.floats(0.03, 0.9))
few = settings(max_examples=8, phases=[Phase.generate])
# Never exactly at a level, where rounding would decide.
losses = st.integers(-50, 600).map(lambda thousandths: (thousandths + 0.5) / 1000)
some_points = st.lists(st.tuples(losses, st.floats(-1, 1)), min_size=1, max_size=8)


@given(some_points, st.randoms(), st.sampled_from(["modularity", "tradeoff:goal=clustering"]))
def test_a_gain_lies_on_the_line_where_the_curve_last_rises_to_the_loss(points, random, name):
    rows = curve(points, reranker=name)
    random.shuffle(rows)
    gains = Frontier(as_trials(rows)).gains
    assert gains["loss"].tolist() == LEVELS
    expected = [literal_gain(points, level) for level in LEVELS]
    assert gains["gain"].tolist() == pytest.approx(expected, abs=1e-9, nan_ok=True)


def test_mild_settings_that_lose_much_do_not_hide_a_stronger_one_that_loses_little():
    def outcome(_, reranker):
        return (0.11 if reranker.loss < 0.01 else 0.03 + reranker.loss), reranker.loss

    gains = searched(["tradeoff"], outcome).gains.set_index("loss")["gain"]
    assert gains[[0.05, 0.1, 0.25]].tolist() == pytest.approx([0.02, 0.07, 0.22])


@pytest.mark.parametrize(
    ("reranker", "strength_of"),
    [
        ("tradeoff", lambda reranker: reranker.loss),
        (Whole(), lambda reranker: reranker.places / 10),
        (Backwards(), lambda reranker: 1 - reranker.keep),
    ],
)
def test_a_curve_that_gains_accuracy_still_ends_at_its_strongest_setting(reranker, strength_of):
    frontier = searched([reranker], lambda _, each: (-strength_of(each), strength_of(each)))
    ((_, _, found),) = frontier.curves()
    assert found[MEASURE].is_monotonic_increasing


def test_a_curve_that_falls_short_is_empty_there_and_a_wide_gap_is_marked():
    gains = Frontier(as_trials(curve([(0.015, 1), (0.025, 2), (0.09, 4)]))).gains
    assert gains["gain"].tolist() == pytest.approx([1.5, 2 + 10 / 13, *[np.nan] * 2], nan_ok=True)
    assert gains["note"].fillna("").tolist() == ["", "rough", "", ""]


def test_replicates_are_read_one_by_one_and_all_must_reach_the_loss():
    curves = [[(0.01, 1), (0.3, 5)], [(0.03, 2), (0.2, 3)], [(0.04, 1), (0.4, 9)]]
    rows = [row for r, points in enumerate(curves) for row in curve(points, replicate=r)]
    gains = Frontier(as_trials(rows), confidence=0.9).gains.set_index("loss")
    each = [literal_gain(points, 0.05) for points in curves]
    interval = stats.t.interval(0.9, 2, np.mean(each), stats.sem(each))
    assert gains.loc[0.05, ["gain", "low", "high"]].tolist() == pytest.approx(
        [np.mean(each), *interval]
    )
    assert math.isnan(gains.loc[0.25, "gain"])


def literal_grid(loss_of):
    grid = [0, 0.25, 0.5, 0.75, 1]
    for _ in range(6):
        stretches = list(pairwise(grid))
        steep = {(a, b) for a, b in stretches if abs(loss_of(b) - loss_of(a)) > 0.25}
        for level in LEVELS:
            for a, b in stretches:
                gap = loss_of(b) - loss_of(a)
                if loss_of(a) < level <= loss_of(b) and gap > level / 2 and gap > 0.02:
                    steep.add((a, b))
        for a, b in steep:
            roundings = [round((a + b) / 2, decimals) for decimals in range(10)]
            grid.append(next(x for x in roundings if abs(x - (a + b) / 2) < (b - a) / 4))
        grid.sort()
    return grid


@few
@given(cliffs)
def test_the_grid_is_refined_where_it_is_steep_and_nowhere_else(loss_of):
    # With nothing to gain, no choice adds a point.
    frontier = searched(["modularity"], lambda _, reranker: (loss_of(reranker.strength), 0))
    ((_, _, found),) = frontier.curves()
    assert found["setting"].tolist() == literal_grid(loss_of)


@few
@given(cliffs)
def test_refined_gains_are_near_the_true_curves(loss_of):
    def outcome(_, reranker):
        return loss_of(reranker.strength), math.sqrt(loss_of(reranker.strength))

    for row in searched(["modularity"], outcome).gains.itertuples():
        expected = math.sqrt(row.loss) if loss_of(1) >= row.loss else math.nan
        assert row.gain == pytest.approx(expected, rel=0.07, nan_ok=True)


def test_refinement_ends_at_a_jump():
    frontier = searched(["modularity"], lambda _, reranker: (0.7 * (reranker.strength > 0.4), 1))
    assert len(frontier.trials) < 30
    assert set(frontier.gains["note"]) == {"rough"}


@pytest.mark.parametrize(
    ("reranker", "loss_of", "tolerance"),
    [
        (Whole(), lambda reranker: 0.03 * reranker.places, 0.03),
        (Backwards(), lambda reranker: (1 - reranker.keep) ** 2, 0.01),
        (Unbounded(), lambda reranker: reranker.weight / (reranker.weight + 5), 0.01),
    ],
)
def test_a_dial_may_be_whole_turn_backwards_or_have_no_upper_bound(reranker, loss_of, tolerance):
    frontier = searched([reranker], lambda _, each: (loss_of(each), math.sqrt(loss_of(each))))
    assert frontier.gains["gain"].tolist()[1:] == pytest.approx(np.sqrt(LEVELS[1:]), rel=0.02)
    (choice,) = frontier.to_ship.itertuples()
    assert 0.05 - tolerance <= choice.loss <= 0.05
    assert loss_of(RERANKERS.build(choice.reranker)) == pytest.approx(choice.loss)


@given(some_points, some_points, st.sampled_from([0.02, 0.05, 0.3]))
def test_the_choice_gains_most_within_the_loss_on_validation_links(first, second, allowed):
    rows = curve(first, judged_on="validation", reranker="first")
    rows += curve(second, judged_on="validation", reranker="second")[1:]
    best = max((gain for loss, gain in first + second if loss <= allowed), default=0)
    (choice,) = Frontier(as_trials(rows), allowed).to_ship.itertuples()
    if 0.3 + best > 0.3:
        name, setting = choice.reranker.split(":strength=")
        loss, gain = {"first": first, "second": second}[name][int(setting)]
        assert loss <= allowed
        assert (gain, choice.validation_loss) == pytest.approx((best, loss), abs=1e-9)
    else:
        assert choice.reranker == "none"


@few
@given(cliffs, cliffs, cliffs)
def test_the_choice_is_made_on_validation_links_and_reported_on_test_links(inner, one, other):
    def choice(outer):
        def outcome(judged_on, reranker):
            loss = (inner if judged_on == "validation" else outer)(reranker.strength)
            return loss, loss * (2 if reranker.name == "clustering" else 1)

        (row,) = searched(["modularity", "clustering"], outcome).to_ship.itertuples()
        loss = outer(RERANKERS.build(row.reranker).strength)
        assert (row.loss, row.gain) == pytest.approx((loss, 2 * loss), abs=1e-9)
        return row.reranker, row.validation_loss

    assert choice(one) == choice(other)
    assert min(0.03, inner(1)) - 1e-9 <= choice(one)[1] <= 0.05


def test_a_choice_is_reported_only_on_the_replicates_that_made_it():
    rows = curve([(0.01, 1)], judged_on="validation")
    rows += curve([(0.02, 2)]) + curve([(0.5, 9)], replicate=1)
    (choice,) = Frontier(as_trials(rows), 0.05).to_ship.itertuples()
    assert (choice.loss, choice.gain, choice.replicates) == pytest.approx((0.02, 2, 1))


def test_rerankers_that_differ_in_their_dial_alone_are_one_curve():
    choices = ["modularity:strength=0.2", "modularity:strength=0.6", "modularity:pool=50", "none"]
    dials = dials_of(map(RERANKERS.build, choices))
    assert [(dial.name, dial.start) for dial in dials] == [
        ("modularity", [0.2, 0.6]),
        ("modularity:pool=50", [0, 0.25, 0.5, 0.75, 1]),
    ]


@pytest.mark.parametrize("name", sorted(set(RERANKERS.built_in) - {"none"}))
def test_every_built_in_reranker_has_a_dial_whose_curve_is_named_as_it_is_built(name):
    (dial,) = dials_of([RERANKERS.build(name)])
    assert len({dial.at(value) for value in dial.start}) > 2
    assert str(RERANKERS.build(dial.name)) == name


def test_a_dial_that_cannot_be_turned_is_refused():
    class Misspelt(Whole):
        dial = "place"

    class Endless(Unbounded):
        dial_values = ()

    with pytest.raises(InputError, match="one of its parameters"):
        dials_of([Misspelt()])
    with pytest.raises(InputError, match="both bounds"):
        _ = dials_of([Endless()])[0].start
