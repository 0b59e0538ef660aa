"""When the service fits its recommender again."""

from unittest import mock

import pytest

from recommenders import RECOMMENDERS
from simulator import SocialNetwork


@pytest.mark.parametrize(
    ("choice", "rate", "fits"),
    [
        ("bm25", 0, 1),
        ("popularity", 0, 1),
        ("money", 0, 1),
        ("bm25", 1, 3),
        ("bm25:budget=3", 0, 3),
        ("money:budget=20", 0, 3),
        ("user_knn", 0, 3),
    ],
)
def test_scores_are_kept_only_if_a_new_fit_would_give_the_same(choice, rate, fits):
    def run():
        data = {"synthetic": {"users": 100, "links": 5}}
        model = SocialNetwork(
            seed=1, data=data, steps=3, recommender=choice, acceptance=f"position:rate={rate}"
        )
        model.run_model()
        return model.lists.candidates.tolist()

    kind = type(RECOMMENDERS.build(choice))
    with mock.patch.object(kind, "fit", autospec=True, side_effect=kind.fit) as fit:
        lists = run()
    assert fit.call_count == fits
    with mock.patch.object(kind, "uses_seed", return_value=True):
        assert run() == lists


@pytest.mark.parametrize("name", ["popularity", "bm25", "money"])
@pytest.mark.parametrize("method", ["fit", "refit"])
def test_a_subclass_that_fits_in_its_own_way_is_taken_to_use_its_seed(name, method):
    parent, own_way = RECOMMENDERS.find(name), {method: lambda *_: None, "__module__": __name__}
    assert not type("Heir", (parent,), {"__module__": __name__})().uses_seed()
    assert type("Own", (parent,), dict(own_way))().uses_seed()
    assert type(
        "Mixed", (type("Mixin", (), own_way), parent), {"__module__": __name__}
    )().uses_seed()
