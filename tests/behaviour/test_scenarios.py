"""The shipped scenarios of behaviour, on a small population."""

import pandas as pd
import pytest

from simulator.experiments.sweep.arms import list_arms
from simulator.experiments.sweep.design import load_design
from simulator.model import SocialNetwork


def metrics(name):
    """Of one run of each arm."""
    small, tables = {"data.synthetic.users": 200, "data.synthetic.links": 5}, []
    for arm in list_arms(*load_design(name, small)):
        model = SocialNetwork(arm.settings.seeded())
        model.run_model()
        tables.append(model.metrics.assign(**arm.labels))
    return pd.concat(tables)


def test_filter_bubble_measures_groups_against_a_control_that_is_history():
    last = metrics("filter_bubble").query("step == 20").set_index("arm")
    assert (last["future_found"] == 1).all()
    assert last["added"].idxmin() == "no_recommender"
    assert last["group_homophily[minority]"].is_unique


def test_switch_off_ends_with_as_many_links_as_its_control_where_they_age():
    table = metrics("switch_off")
    assert set(table.query("accepted > 0")["step"]) == {5}
    links = table.query("step == 25").set_index(["unfollowing", "arm"])["links"]
    assert links["age:lifetime=10"].tolist() == pytest.approx([links.min()] * 3, rel=0.02)
    assert links["none", "bm25"] > links["none", "never_on"] + 500


def test_every_arm_of_robustness_differs_from_the_others():
    last = metrics("robustness").query("step == 5")
    assert len(last) == 18 and last["receptions"].is_unique
