"""The served page, in a real browser, against the model run apart from it."""

import time

import networkx as nx
import pandas as pd
import pytest
from playwright.sync_api import expect

from recommenders import RECOMMENDERS
from tests.web.driving import SMALL, model_after


def test_play_pause_step_and_reset(tab):
    tab.type(tab.setting("steps"), "500")
    tab.setting("recommender.name").select_option("jaccard")
    expect(tab.find(".settings")).to_contain_text("Parameters of jaccard")
    tab.button("Play").click()
    expect(tab.find(".counter")).not_to_contain_text("Step 0")
    tab.button("Pause").click()
    expect(tab.button("Play")).to_be_visible()
    expect(tab.find(".working")).to_have_attribute("aria-busy", "false")
    paused = int(tab.find("canvas").get_attribute("data-step"))
    time.sleep(1.5)
    expect(tab.find(".counter")).to_have_text(f"Step {paused} of 500")
    tab.step_to(paused + 1)

    tab.button("Reset").click()
    tab.reaches(0)
    expect(tab.setting("steps")).to_have_value("500")
    expect(tab.setting("recommender.name")).to_have_value("jaccard")


def test_the_downloaded_scenario_runs_to_the_downloaded_metrics(tab, weakties, tmp_path):
    options = tab.setting("recommender.name").locator("option")
    expect(options).to_have_text(RECOMMENDERS.names())
    tab.page.get_by_text("Parameters of bm25").click()
    tab.type(tab.setting("recommender.k1"), "2")
    tab.setting("reranker.name").select_option("modularity")
    expect(tab.find(".settings")).to_contain_text("Parameters of modularity")
    tab.page.get_by_label("Strength slider").fill("0.8")
    tab.setting("acceptance.name").select_option("first")
    tab.type(tab.setting("list_size"), "4")
    tab.type(tab.setting("seed"), "7")
    tab.button("Play").click()
    tab.reaches(3)
    expect(tab.button("Play")).to_be_disabled()

    assert weakties("run", tab.download("Scenario"), "--out", "again").status == 0
    metrics = tab.download("Metrics")
    assert metrics.read_bytes() == (tmp_path / "again/metrics.csv").read_bytes()
    chosen = {"recommender": "bm25:k1=2", "acceptance": "first", "list_size": 4, "seed": 7}
    runs = pd.read_csv(tab.download("All runs"))
    for title, changes in {
        "This run": {"reranker": "modularity:strength=0.8"},
        "Without reranker": {"reranker": "none"},
        "No recommender": {"recommender": "none"},
    }.items():
        expected = model_after(3, **chosen | changes).metrics["novelty"].tolist()
        assert runs[runs["run"] == title]["novelty"].tolist() == pytest.approx(expected, rel=1e-12)


def test_a_bad_setting_is_explained_and_the_run_goes_on(tab):
    tab.step_to(1)
    tab.type(tab.setting("reranker.strength"), "7")
    alert = tab.find(".alert")
    expect(alert).to_contain_text("reranker.strength: must be a number, at least 0 and at most 1")
    expect(tab.setting("reranker.strength")).to_have_value("0.3")
    tab.step_to(2)
    expect(alert).to_be_hidden()


def test_the_network_shows_new_ties_and_the_matrix_counts_links(tab):
    start = tab.picture()
    assert tab.amber_pixels() == 0
    tab.step_to(1)
    model = model_after(1)
    network = model.to_networkx()
    community = nx.get_node_attributes(network, "community")
    new = model.link_changes
    weak = (new["source"].map(community) != new["target"].map(community)).sum()
    expect(tab.find(".weak-count")).to_have_text(str(weak))
    expect(tab.find(".strong-count")).to_have_text(str(len(new) - weak))
    expect(tab.find(".story")).to_contain_text(f"{weak / len(new):.1%} are weak ties")
    assert tab.amber_pixels() > 500

    def cells():
        return tab.find(".grid rect").evaluate_all("all => all.map(cell => +cell.dataset.links)")

    order = {name: place for place, name in enumerate(model.communities.names)}
    mixing = nx.attribute_mixing_matrix(network, "community", mapping=order, normalized=False)
    assert cells() == mixing.ravel().tolist()
    tab.choose("Added")
    assert sum(cells()) == len(new)

    # Nothing has happened in the control, and nobody has moved.
    tab.choose("No recommender")
    assert tab.picture() == start


def test_zoom_pan_and_clicking_a_user(tab):
    whole, canvas = tab.picture(), tab.find("canvas")
    box = canvas.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    mouse = tab.page.mouse

    def repainted(before):
        tab.page.wait_for_function(
            "([canvas, before]) => canvas.toDataURL() != before",
            arg=[canvas.element_handle(), before],
        )
        return tab.picture()

    mouse.move(x, y)
    mouse.wheel(0, -200)
    zoomed = repainted(whole)
    mouse.down()
    mouse.move(x + 60, y + 30, steps=3)
    mouse.up()
    panned = repainted(zoomed)
    for shift in range(0, 300, 10):
        mouse.move(x + shift, y)
        if tab.find(".tip").is_visible():
            break
    label = tab.find(".tip b").inner_text()
    assert tab.picture() == panned
    tab.button("Show everything").click()
    assert repainted(panned) == whole

    mouse.move(x, y)
    mouse.wheel(0, -200)
    mouse.down()
    mouse.move(x + 60, y + 30, steps=3)
    mouse.up()
    mouse.click(x + shift, y)
    expect(tab.find(".details h2")).to_have_text(label)


def test_charts_set_the_run_against_its_control_and_a_pinned_run(tab):
    tab.step_to(1)
    model = model_after(1)
    for measure in ("reader_novelty", "reader_entropy", "ndcg", "modularity_complement"):
        figure = tab.find(f"[data-measure={measure}]")
        expect(figure).to_contain_text(model.measures[measure]["explanation"])
        expect(figure.locator(".latest")).to_have_text(f"{model.metrics[measure][1]:#.4g}")
        assert set(tab.lines(measure)) == {"This run", "Without reranker", "No recommender"}

    tab.button("Pin this run").click()
    tab.type(tab.setting("reranker.strength"), "0")
    tab.reaches(0)
    tab.step_to(1)
    lines = tab.lines("reader_novelty")
    assert lines["This run"] == lines["Without reranker"] != lines["Pin 1: reranker strength 0.3"]
    tab.button("Remove pin 1").click()
    tab.page.get_by_role("checkbox", name="Without reranker").uncheck()
    expect(tab.find("[data-measure=reader_novelty] [data-line]")).to_have_count(2)


def test_groups_treatment_and_organic_and_dropped_links_show_when_they_apply(tab):
    tab.step_to(1)
    tab.choose("Growth")
    assert tab.lines("accepted") and not tab.lines("organic") and not tab.lines("unfollowed")
    expect(tab.page.get_by_role("tab", name="Treatment")).to_have_count(0)

    tab.page.get_by_text("How users behave").click()
    tab.type(tab.setting("intervention.treated"), "0.5")
    tab.reaches(0)
    tab.setting("organic.strangers").check()
    tab.setting("unfollowing.name").select_option("random")
    tab.step_to(1)
    assert tab.lines("organic") and tab.lines("unfollowed")
    expect(tab.find(".story")).to_contain_text("Links dropped")
    tab.choose("Treatment")
    assert {"This run, treated", "No recommender, untreated"} < set(tab.lines("treatment_novelty"))
    tab.choose("Groups")
    assert {"This run, majority", "This run, minority"} < set(tab.lines("group_homophily"))


def test_one_user_and_one_hashtag(tab):
    tab.step_to(1)
    model = model_after(1)
    agent = next(a for a in model.agents if a.accepted and 0 < len(a.timeline()) < 40)
    tab.search("User", f" @{agent.label.upper()}")
    expect(tab.find(".list .person")).to_have_text(agent.recommendations)
    expect(tab.find(".list .accepted .person")).to_have_text(agent.accepted)
    timeline = agent.timeline()
    authors = tab.find(".timeline .person:first-child").all_inner_texts()
    assert sorted(authors) == sorted(timeline["author"])
    new = set(timeline["hashtags"].explode().dropna()) - agent.known_hashtags
    assert set(tab.find(".timeline .new").all_inner_texts()) == {f"#{tag}" for tag in new}
    expect(tab.find(".novel h4")).to_have_text(f"{len(new)} hashtags new to it")

    chip = tab.find(".novel .hashtag").first
    hashtag = chip.inner_text()
    chip.click()
    expect(tab.find(".details h2")).to_have_text(hashtag)
    posts = model.spread.posts_with(hashtag)
    read = model.spread.readers_of(posts)
    parts = [model.corpus.authors[posts], read["reader"][read["reposted"]], read["reader"]]
    expect(tab.find(".tiles b")).to_have_text([str(len(set(users))) for users in parts])
    expect(tab.find(".key")).to_contain_text("Passed it on")

    tab.search("Hashtag", "nothing (like it")
    expect(tab.find(".details")).to_have_text("No hashtag matches “nothing (like it”.")


def test_the_cards_follow_a_step_that_changes_nothing(serve, open_tab, tmp_path):
    (tmp_path / "links.csv").write_text("source,target\na,b\nb,c\n")
    tab = open_tab(serve({"recommender": "none", "data": {"edges": tmp_path / "links.csv"}}))
    tab.search("User", "a")
    expect(tab.find(".list")).to_contain_text("Lists come with the first step")
    tab.step_to(1)
    expect(tab.find(".list")).to_contain_text("shown no list at this step")
    tab.choose("Communities")
    expect(tab.find(".summary")).to_contain_text("at the start")


def test_two_tabs_do_not_share_a_model(tab, open_tab, address):
    tab.type(tab.setting("seed"), "5")
    tab.step_to(1)
    other = open_tab(address)
    expect(other.setting("seed")).to_have_value("1")
    other.step_to(1)
    other.step_to(2)
    assert len(pd.read_csv(tab.download("Metrics"))) == 2


def test_ids_hashtags_and_groups_stay_text(serve, open_tab, tmp_path):
    marked, names = "<img src=x onerror=alert(1)>", ["007", "7", "=1+1", "{{ 2 }}", "null"]
    names.append(marked)
    ring = [(names[i - 1], name) for i, name in enumerate(names)] + [("007", marked)]
    pd.DataFrame(ring, columns=["source", "target"]).to_csv(tmp_path / "edges.csv", index=False)
    posts = {"post_id": range(6), "user": names, "hashtags": "<b>x</b>"}
    pd.DataFrame(posts).to_csv(tmp_path / "posts.csv", index=False)
    users = {"user": names, "group": [marked, "=2"] * 3, "community": [marked] * 3 + ["<i>"] * 3}
    pd.DataFrame(users).to_csv(tmp_path / "users.csv", index=False)
    files = {key: tmp_path / f"{key}.csv" for key in ("edges", "posts", "users")}
    tab = open_tab(serve({"data": files, "recommender": "popularity"}))

    tab.step_to(1)
    tab.choose("Groups")
    expect(tab.find(".figures")).to_contain_text(marked)
    for name in names:
        tab.search("User", name)
        expect(tab.find(".details h2")).to_have_text(name)
    tab.search("Hashtag", "<B>x</B>")
    expect(tab.find(".details h2")).to_have_text("#<b>x</b>")
    expect(tab.find(".by-community")).to_contain_text(marked)
    expect(tab.find(".page img, .page i")).to_have_count(0)


def test_a_large_network_shows_a_labelled_sample_and_measures_all_of_it(serve, open_tab):
    data = {"synthetic": {"users": 26_000, "links": 1, "posts": 0}}
    tab = open_tab(serve(SMALL | {"data": data, "reranker": "none"}))
    expect(tab.find(".sample")).to_contain_text("A sample is drawn: 25,000 of 26,000 users")
    tab.choose("Growth")
    links = model_after(0, data=data).graph.link_count
    expect(tab.find("[data-measure=links] .latest")).to_have_text(f"{links:,}")


def test_everything_fits_a_small_laptop(tab):
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    tab.step_to(1)
    for part in (".downloads", ".network", ".grid", ".charts", "[name=steps]"):
        expect(tab.find(part)).to_be_in_viewport(ratio=0.99)
