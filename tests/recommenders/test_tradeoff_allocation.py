"""The allocation against a search through every possible list."""

from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders.lists import discounts
from recommenders.rerankers.tradeoff.allocation import allocate
from recommenders.rerankers.tradeoff.options import accuracies

K, WIDTH = 3, 6
CHANCES = {
    "all": np.ones(K),
    "position": discounts(K) / discounts(K).sum(),
    "between": 0.2 + 0.5 * discounts(K),
}


def market(seed, chances, users):
    """Some lists are short, and prices are often equal. Users' chances differ by a factor."""
    rng = np.random.default_rng(seed)
    lengths = rng.choice([K, K, 2, 1], users)
    is_offered = (np.arange(WIDTH) < lengths[:, None]) | (np.arange(WIDTH) >= K)
    worths = rng.random((users, WIDTH)) * rng.random((users, 1))
    least = np.where(is_offered, worths, np.inf)[:, :K].min(axis=1, keepdims=True)
    worths[:, K:] = least * rng.random((users, WIDTH - K))
    prices = rng.normal(size=(users, WIDTH)) if seed % 2 else rng.integers(3, size=(users, WIDTH))
    candidates = np.where(is_offered, np.arange(WIDTH), -1).astype(np.int32)
    return candidates, worths * is_offered, prices * 1.0, chances * rng.random((users, 1))


def outcome(terms, user, listed):
    """Its loss against the plain list's best order, and its chance-weighted price."""
    _, worths, prices, chances = (part[user] for part in terms)
    best = sum(d * w for d, w in zip(discounts(K), sorted(worths[:K], reverse=True), strict=True))
    loss = best - sum(discounts(K)[place] * worths[slot] for place, slot in enumerate(listed))
    return loss, sum(chances[place] * prices[slot] for place, slot in enumerate(listed))


def plain(terms, user):
    return [slot for slot in terms[0][user, :K] if slot >= 0]


def every_outcome(terms, user):
    offered = [slot for slot in terms[0][user] if slot >= 0]
    return [outcome(terms, user, each) for each in permutations(offered, len(plain(terms, user)))]


def undominated(outcomes):
    return [a for a in outcomes if not any(b[0] < a[0] and b[1] >= a[1] for b in outcomes)]


seeds, shares = st.integers(0, 10**6), st.sampled_from([0.02, 0.1, 0.3, 1.0])


@pytest.mark.parametrize("rule", CHANCES)
@given(seed=seeds, share=shares)
def test_no_other_lists_gain_more_for_the_same_loss(rule, seed, share):
    terms = market(seed, CHANCES[rule], users=3)
    terms[1][:, :K] = -np.sort(-terms[1][:, :K])
    choice = allocate(*terms, share * accuracies(terms[1], K).sum(), cap=1)
    ours = [outcome(terms, u, choice.slots[u, : len(plain(terms, u))]) for u in range(3)]
    assert choice.losses == pytest.approx([loss for loss, _ in ours], abs=1e-12)
    loss, gain = np.sum(ours, axis=0)
    rivals = product(*(undominated(every_outcome(terms, user)) for user in range(3)))
    totals = np.array([np.sum(rival, axis=0) for rival in rivals])
    assert totals[totals[:, 0] <= loss + 1e-12, 1].max() == pytest.approx(gain)
    if share == 1:
        assert totals[:, 1].max() == pytest.approx(gain)


@pytest.mark.parametrize("chances", [*CHANCES.values(), np.arange(K) == 0], ids=[*CHANCES, "first"])
@given(seed=seeds, share=shares, cap=shares)
def test_the_budget_and_each_cap_hold_and_every_change_serves_the_goal(chances, seed, share, cap):
    terms = market(seed, chances, users=30)
    own = accuracies(terms[1], K)
    choice = allocate(*terms, share * own.sum(), cap)
    for user in range(30):
        before = plain(terms, user)
        after = choice.slots[user, : len(before)].tolist()
        assert len(set(after)) == len(before) and (terms[0][user, after] >= 0).all()
        assert (terms[0][user, choice.slots[user, len(before) :]] == -1).all()
        (disorder, old), (loss, new) = (outcome(terms, user, each) for each in (before, after))
        stated = choice.losses[user], choice.reordering[user]
        assert stated == pytest.approx((0, 0) if after == before else (loss, disorder), abs=1e-12)
        assert after == before or new > old
    assert (choice.losses <= cap * own).all()
    assert choice.losses.sum() <= share * own.sum()


@pytest.mark.parametrize("rule", CHANCES)
@given(seed=seeds)
def test_a_user_at_its_cap_gets_the_best_list_that_any_rate_gives_below_it(rule, seed):
    terms = market(seed, CHANCES[rule], users=1)
    terms[1][:, :K] = -np.sort(-terms[1][:, :K])
    most, outcomes = 0.25 * accuracies(terms[1], K)[0], np.array(every_outcome(terms, 0))
    rates = np.geomspace(1e-5, 1e5, 5000)[:, None]
    best = outcomes[(rates * outcomes[:, 1] - outcomes[:, 0]).argmax(axis=1)]
    listed = allocate(*terms, budget=np.inf, cap=0.25).slots[0, : len(plain(terms, 0))]
    assert outcome(terms, 0, listed)[1] >= best[best[:, 0] <= most, 1].max() - 1e-12


@pytest.mark.parametrize("sample", [None, 1000])
def test_many_users_spend_nearly_all_of_the_budget(sample):
    terms = market(1, CHANCES["all"], users=4000)
    budget = 0.05 * accuracies(terms[1], K).sum()
    spent = allocate(*terms, budget, 0.5, sample).losses.sum()
    assert spent == pytest.approx(budget, rel=0.15 if sample else 0.011)


def test_nothing_is_spent_on_a_user_or_a_place_that_accepts_nothing():
    terms = market(1, np.arange(K) == 0, users=200)
    terms[3][::2] = 0
    slots = allocate(*terms, budget=np.inf, cap=1).slots
    assert (slots[::2] == np.arange(K)).all()
    assert (slots[:, 0] >= K).any() and (slots[:, 1:] < K).all()
