"""What was read, as plain Python values that a test can spell out."""

from datetime import UTC, datetime

from simulator.data.loading import load_population
from simulator.data.settings import DataSettings


def read(folder, name, content, key="edges", **settings):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_population(DataSettings(**{key: path}, **settings))


def events(population):
    """(source, target[, weight][, time]), sorted."""
    links, labels = population.links, population.labels
    columns = [labels[links.sources], labels[links.targets], links.weights, links.times]
    return sorted(zip(*(each.tolist() for each in columns if each is not None), strict=True))


def pairs(population):
    return [event[:2] for event in events(population)]


def originals(population):
    """(author, hashtags, reposters) for each post, in the corpus's order."""
    corpus, labels = population.corpus, population.labels
    return [
        (
            labels[corpus.authors[post]],
            " ".join(corpus.hashtags[corpus.tags[[post]].indices]),
            " ".join(labels[corpus.reposters[[post]].indices]),
        )
        for post in range(len(corpus))
    ]


def notes(population):
    return "\n".join(population.provenance.notes)


def utc(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()
