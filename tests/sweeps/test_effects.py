"""Paired differences, against SciPy and NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from simulator.experiments.sweep import effects


@given(st.integers(0, 2**32), st.integers(2, 12), st.sampled_from([0.8, 0.95, 0.99]))
def test_intervals_are_those_of_the_paired_t_test(seed, replicates, confidence):
    ours, theirs = np.random.default_rng(seed).normal(size=(2, replicates + 1, 1))
    ours[0] = np.nan
    row = effects.paired(list(zip(ours, theirs, strict=True)), ["m"], confidence).iloc[0]
    expected = stats.ttest_rel(ours[1:, 0], theirs[1:, 0]).confidence_interval(confidence)
    assert (row.low, row.high) == pytest.approx(expected)
    assert (row.control_value, row.replicates) == pytest.approx((theirs[1:].mean(), replicates))


@pytest.mark.parametrize(
    ("replicates", "note"), [(1, effects.ONE_REPLICATE), (3, effects.NO_VARIATION)]
)
def test_without_variation_there_is_a_note_and_no_interval(replicates, note):
    row = effects.paired([(np.array([0.3]), np.array([0.2]))] * replicates, ["m"], 0.95).iloc[0]
    assert (row.note, row.difference) == (note, pytest.approx(0.1))
    assert np.isnan([row.low, row.high]).all()


@given(st.integers(0, 2**32))
def test_arms_are_compared_at_the_most_links_that_both_have_added(seed):
    rng = np.random.default_rng(seed)
    ours, theirs = (
        np.column_stack([np.r_[0, rng.integers(1, 9, rows).cumsum()], rng.random(rows + 1)])
        for rows in (3, 5)
    )
    level = min(ours[-1, 0], theirs[-1, 0])
    [found] = effects.at_equal_links([ours, None], [theirs, theirs], added=0)
    for row, curve in zip(found, (ours, theirs), strict=True):
        assert row == pytest.approx([level, np.interp(level, *curve.T)])


def test_a_control_that_adds_nothing_has_no_equal_number_of_links():
    still, growing = np.array([[0.0, 1], [0, 1]]), np.array([[0.0, 1], [5, 2]])
    assert effects.at_equal_links([growing], [still], added=0) == []


def test_the_interval_of_a_share_covers_the_true_share_as_often_as_it_says():
    rng = np.random.default_rng(0)
    theirs = rng.normal(-10, 1, (8, 2000))
    ours = theirs + rng.normal(2, 0.2, theirs.shape)
    table = effects.paired(list(zip(ours, theirs, strict=True)), map(str, range(2000)), 0.95)
    assert table.share.tolist() == pytest.approx(
        (table.difference / table.control_value.abs()).tolist()
    )
    assert ((table.share_low < 0.2) & (table.share_high > 0.2)).mean() == pytest.approx(
        0.95, abs=0.015
    )
