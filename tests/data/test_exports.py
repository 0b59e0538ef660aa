"""The tables in the real data's folder of exports, against the values that come with them."""

import pytest

from recommenders import InputError
from simulator.data.inspecting import key_for
from simulator.data.loading import load_population
from simulator.data.settings import DataSettings
from tests.data.plain import originals, pairs, utc

THE_USUAL_THREE = ["hydrator.csv", "twarc1.csv", "4cat.csv", "snscrape.jsonl", "tags_sheet.csv"]
THE_USUAL_THREE += ["mastodon.jsonl", "v1_search_page.json"]
# Users, links, posts, reposts, hashtags, and whether there are times.
COUNTS = {
    "ids_and_rt.csv": (3, 2, 2, 1, 2, True),
    "twint.csv": (3, 2, 2, 0, 2, True),
    "rtweet.csv": (2, 1, 1, 1, 3, True),
    "multiline.csv": (3, 3, 3, 0, 2, False),
    "r_missing_hashtags.csv": (2, 2, 3, 0, 1, False),
    "r_missing_target.csv": (3, 2, 0, 0, 0, False),
    "jetstream_v2.jsonl": (2, 1, 1, 1, 1, True),
    "jetstream_deleted_account.jsonl": (2, 1, 1, 1, 1, True),
    "netzschleuder/edges.csv": (4, 4, 0, 0, 0, False),
    "nodexl.csv": (3, 2, 0, 0, 0, True),
    "date_and_time.csv": (3, 3, 0, 0, 0, True),
}
USERS = {
    "ids_and_rt.csv": "ids_and_rt_users.csv",
    "netzschleuder/edges.csv": "netzschleuder/nodes.csv",
}
REFUSALS = {
    "display_names.csv": "authors have display names.* have handles",
    "tweets.js": "one author, and no network",
    "rounded_times.csv": "has been rounded",
}


def test_each_table_gives_its_values_or_its_refusal(real_data):
    folder = real_data / "exports"
    if not folder.is_dir():
        pytest.skip("the real data has no exports")

    def load(name):
        given = {key_for(folder / name, DataSettings()): folder / name}
        return load_population(
            DataSettings(**given, users=USERS.get(name) and folder / USERS[name])
        )

    for name in THE_USUAL_THREE:
        population = load(name)
        assert pairs(population) == [("11", "22"), ("22", "33"), ("33", "11")], name
        assert originals(population) == [("11", "tea", "33"), ("22", "jam", "")], name
        assert (len(population.labels), len(population.corpus.times)) == (3, 2), name
    for name, expected in COUNTS.items():
        population = load(name)
        posts = originals(population) if population.corpus else []
        assert expected == (
            len(population.labels),
            len({pair for pair in pairs(population) if pair[0] != pair[1]}),
            len(posts),
            sum(len(reposters.split()) for *_, reposters in posts),
            len({tag for _, tags, _ in posts for tag in tags.split()}),
            population.links.times is not None,
        ), name
    assert load("netzschleuder/edges.csv").users["group"].tolist() == list("aabb")
    assert load("date_and_time.csv").links.times[1] == utc(2021, 3, 2, 9)
    assert load("tags_sheet.csv").corpus.times[0] == utc(2021, 3, 1, 10)
    for name, message in REFUSALS.items():
        with pytest.raises(InputError, match=message):
            load(name)
