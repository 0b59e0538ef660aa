import gzip
import hashlib
import os
import shutil
import socket
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from recommenders import InputError
from simulator.data import conover, named
from simulator.data.files import checksum
from simulator.data.loading import load_dataset
from simulator.data.settings import DataSettings


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A folder that a loopback server serves in place of the data sets' homes."""
    folder = tmp_path / "home"
    folder.mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("WEAKTIES_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("WEAKTIES_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield folder
    server.shutdown()
    server.server_close()


def publish(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


@pytest.fixture
def tiny(home, monkeypatch):
    """Stands in for `facebook`."""
    mirror = os.environ["WEAKTIES_MIRROR"]
    monkeypatch.delenv("WEAKTIES_MIRROR")
    (home / "links.txt").write_text("1 2\n2 3\n")
    download = named.Download(f"{mirror}/links.txt", hashlib.sha256(b"1 2\n2 3").hexdigest())
    monkeypatch.setitem(
        named.NAMED, "facebook", replace(named.NAMED["facebook"], files={"edges": download})
    )
    return home.parent / "cache/facebook"


def test_a_download_is_kept_and_credited(home, tiny):
    first = load_dataset(DataSettings(dataset="Facebook"))
    (home / "links.txt").unlink()
    again = load_dataset(DataSettings(dataset="facebook"))
    assert (again.graph.link_count, again.graph.directed) == (2, False)
    assert first.provenance == again.provenance
    assert any("McAuley" in note and "Licence" in note for note in again.provenance.notes)


def test_other_data_is_neither_used_nor_kept(home, tiny):
    (home / "links.txt").write_text("<html>Sign in</html>")
    with pytest.raises(InputError, match="another checksum"):
        load_dataset(DataSettings(dataset="facebook"))
    (home / "links.txt").unlink()
    with pytest.raises(InputError, match="404"):
        load_dataset(DataSettings(dataset="facebook"))
    assert not list(tiny.iterdir())
    (tiny / "links.txt").write_text("1 2\n")
    with pytest.raises(InputError, match=r"links\.txt is not the published data"):
        load_dataset(DataSettings(dataset="facebook"))


def test_offline_the_message_says_which_file_to_put_where(tiny, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("WEAKTIES_MIRROR", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(
            InputError, match=rf"Save http.*/links\.txt as {tiny}/links\.txt \(no connection"
        ):
            load_dataset(DataSettings(dataset="facebook"))
        (tiny / "links.txt.gz").write_bytes(gzip.compress(b"# a copy\r\n2\t3\r\n1\t2\r\n"))
        assert load_dataset(DataSettings(dataset="facebook")).graph.link_count == 2


@pytest.mark.parametrize(
    ("name", "sources", "counts"),
    [
        ("facebook", ["facebook/facebook_combined.txt.gz"], (4039, 88_234, 0)),
        ("collegemsg", ["collegemsg/CollegeMsg.txt.gz"], (1899, 20_296, 0)),
        (
            "twitter_1month",
            ["twitter_1month/train.tsv", "twitter_1month/test.tsv"],
            (9528, 170_425, 54_355),
        ),
    ],
)
def test_the_published_networks(real_data, home, name, sources, counts):
    data = named.find_named(name)
    for source, download in zip(sources, data.files.values(), strict=True):
        publish(real_data / source, home / data.name / download.name)
    dataset = load_dataset(DataSettings(dataset=name))
    assert (dataset.graph.user_count, dataset.graph.link_count, len(dataset.future)) == counts


def test_conover2010_is_converted_to_the_reference_table(real_data, home):
    folder = real_data / "conover2010"
    for name in ("all.edgelist", "all.nodes"):
        publish(folder / f"raw/{name}.gz", home / "conover2010" / name)
    ours = load_dataset(DataSettings(dataset="conover2010", start=0.7))
    theirs = load_dataset(
        DataSettings(posts=folder / "posts.csv.gz", users=folder / "users.csv", start=0.7)
    )
    assert (ours.graph.follows != theirs.graph.follows).nnz == 0
    assert (ours.corpus.tags != theirs.corpus.tags).nnz == 0
    assert (ours.corpus.reposters != theirs.corpus.reposters).nnz == 0
    assert (ours.corpus.times == theirs.corpus.times).all()
    assert ours.users.equals(theirs.users)
    # Otherwise it would be converted again at every use.
    for key, expected in conover.CHECKSUMS.items():
        assert checksum(home.parent / f"cache/conover2010/{key}.csv") == expected
