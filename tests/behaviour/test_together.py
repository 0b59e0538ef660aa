"""Rules beside one another: their random draws, and the record that they leave."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommenders import InputError
from simulator.history import UNFOLLOWED, network_at
from simulator.model import SocialNetwork
from simulator.workflows.running import run
from tests.behaviour.pairs import links_of, pairs
from tests.networks import networks

ORGANIC = {
    "friends_of_friends": {"rate": 0.3, "skew": 0.5},
    "popularity": {"rate": 0.3},
    "strangers": {"rate": 0.3, "fade": 0.1},
    "newcomers": {"links": 1.5, "followed": 0.5},
    "reposts": {"rate": 0.3},
    "real_future": {},
}
EVERY_RULE = {
    "activity": "even:share=0.7",
    "intervention.treated": 0.8,
    "acceptance": "position:variation=0.5",
    "cooldown": 2,
    "unfollowing": "random:rate=0.1",
    "attention.read": 0.7,
    "attention.repost": 0.01,
    **{f"organic.{name}": table for name, table in ORGANIC.items()},
}


def first_draws(model):
    """What each rule drew at the first step, where all start from the same network."""
    start, drawn, spread = model.graph, {}, model.spread
    drawn["attention"] = spread.counts.received.tolist()
    model.step()
    model.graph, model.spread = start, spread
    for name, rule in model.settings.organic.items():
        drawn[f"organic.{name}"] = pairs(rule.new_links(model, model.stream(f"organic {name}")))
        assert pairs(model.history.of(1, name)) <= drawn[f"organic.{name}"]
    drawn["activity"] = model.settings.activity.active(model).tolist()
    drawn["intervention"] = model.treated.tolist()
    drawn["unfollowing"] = pairs(model.history.of(1, UNFOLLOWED))
    return drawn


@pytest.mark.parametrize("off", EVERY_RULE)
def test_turning_a_rule_on_leaves_the_draws_of_the_others(build, off):
    with_it = build(**EVERY_RULE)
    without = build(**{key: EVERY_RULE[key] for key in EVERY_RULE if key != off})
    drawn, other = first_draws(with_it), first_draws(without)
    # What users read decides whom they meet through reposts.
    depends = {off, off.partition(".")[0]} | ({"organic.reposts"} if "attention" in off else set())
    for rule in drawn.keys() - depends:
        assert drawn[rule] and drawn[rule] == other[rule], rule
    both = with_it.audience & without.audience
    assert both.sum() > 1000
    assert (with_it.lists.candidates[both] == without.lists.candidates[both]).all()
    if off != "acceptance":
        assert (with_it.accepted[both] == without.accepted[both]).all()


def test_draws_stay_shared_after_the_networks_have_diverged(build):
    rules = {"unfollowing": "random:rate=0.1", "activity": "even:share=0.5"}
    plain, grown = build(3, **rules), build(3, organic={"strangers": {"rate": 1}}, **rules)
    both = links_of(plain.graph) & links_of(grown.graph)
    linked = plain.graph.linked & grown.graph.linked
    plain.step()
    grown.step()
    assert links_of(plain.graph) != links_of(grown.graph)
    assert (plain.accepted[linked] == grown.accepted[linked]).all()
    went = [pairs(model.history.of(4, UNFOLLOWED)) & both for model in (plain, grown)]
    assert went[0] and went[0] == went[1]


def test_two_tables_of_one_rule_draw_apart(build):
    model = build(1, organic={"early": "strangers:rate=1", "late": "strangers:rate=1"})
    early, late = (len(model.history.of(1, origin)) for origin in ("early", "late"))
    assert late == pytest.approx(early, rel=0.01)


def test_a_run_with_every_rule_is_the_same_on_any_number_of_threads(build, monkeypatch):
    tables = []
    for threads in ("1", "3"):
        monkeypatch.setenv("WEAKTIES_THREADS", threads)
        tables.append(build(3, **EVERY_RULE | {"unfollowing": "one_for_one"}).link_changes)
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize("unfollowing", ["random:rate=0.3", "age:lifetime=1", "one_for_one"])
def test_links_csv_replays_to_the_network_of_each_step(dataset, tmp_path, unfollowing):
    graphs = []
    changes = EVERY_RULE | {"steps": 4, "unfollowing": unfollowing}
    watch = lambda model: graphs.append(model.graph)  # noqa: E731
    stored = run(None, changes, out=tmp_path, dataset=dataset, watch=watch)
    assert set(stored.links["origin"]) == {"recommended", UNFOLLOWED, *ORGANIC}
    for step, graph in enumerate(graphs):
        assert (network_at(dataset.graph, stored.links, step).follows != graph.follows).nnz == 0
    counts = pd.crosstab(stored.links["step"], stored.links["origin"])
    rows = stored.metrics.set_index("step").loc[1:]
    assert rows["accepted"].tolist() == counts["recommended"].tolist()
    assert rows["organic"].tolist() == counts[list(ORGANIC)].sum(axis=1).tolist()
    assert rows["unfollowed"].tolist() == counts[UNFOLLOWED].tolist()


@given(
    networks().filter(lambda network: network.number_of_edges()),
    st.sampled_from(["random:rate=0.5", "age:lifetime=1,starting_links=true", "one_for_one"]),
)
def test_every_row_is_a_real_change_and_replays_in_any_order(network, unfollowing):
    organic = {name: {"rate": 1} for name in list(ORGANIC)[:4]}
    model = SocialNetwork(
        seed=1, graph=network, acceptance="all", organic=organic, unfollowing=unfollowing
    )
    literal = network.copy()
    for step in range(1, 5):
        model.step()
        table = model.link_changes
        for _, source, target, origin in table[table["step"] == step].itertuples(index=False):
            assert source != target
            assert literal.has_edge(source, target) == (origin == UNFOLLOWED)
            if origin == UNFOLLOWED:
                literal.remove_edge(source, target)
            else:
                literal.add_edge(source, target, weight=1)
        assert model.history.added_count == (table["origin"] != UNFOLLOWED).sum()
        replayed = network_at(model.dataset.graph, table.sample(frac=1, random_state=0), step)
        for graph in (model.graph, replayed):
            assert nx.utils.edges_equal(
                graph.to_networkx().edges(data=True), literal.edges(data=True)
            )
            assert links_of(graph) == links_of(model.graph)


def test_replaying_links_of_other_users_is_refused(dataset):
    table = pd.DataFrame({"step": np.ones(1), "source": "x", "target": "y", "origin": "strangers"})
    with pytest.raises(InputError, match="does not have"):
        network_at(dataset.graph, table, 1)
