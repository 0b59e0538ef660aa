"""The command, what its server refuses, and the page in a notebook's kernel."""

import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from ipykernel.kernelspec import write_kernel_spec
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from tests.web.driving import SMALL


def test_a_taken_port_is_explained(weakties):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, err = weakties("serve", "--port", port)
    assert status == 2
    assert f"port {port} is taken" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "recommender.name=bm52"], "Did you mean 'bm25'?"),
        (["quickstrat"], "Did you mean 'quickstart'?"),
        (
            [
                "--set",
                "data.synthetic.users=50",
                "--set",
                "data.start=1",
                "--set",
                "acceptance=real_future",
            ],
            "needs a real future",
        ),
    ],
)
def test_a_bad_scenario_is_explained_before_anything_is_served(weakties, arguments, message):
    status, out, err = weakties("serve", "--port", 0, *arguments)
    assert (status, out) == (2, "")
    assert message in err


def answer(address, path="/", **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=120)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        connection.close()
        return response


def test_other_sites_get_neither_the_page_nor_a_session(address):
    assert "default-src 'self'" in answer(address).headers["Content-Security-Policy"]
    assert answer(address, Host="localhost:9000").status == 200
    assert answer(address, Host="localhost.example.org").status == 403

    session = "/jupyter/api/kernels/one/channels?session_id=one"
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    upgrade["Sec-WebSocket-Key"] = "A" * 22 + "=="
    assert answer(address, session, Origin=address, **upgrade).status == 101
    for origin in ("http://example.org", "http://127.0.0.1:1", "null"):
        assert answer(address, session, Origin=origin, **upgrade).status == 403


def test_a_script_that_is_not_installed_is_not_downloaded(address):
    # The fixture fails if the server tries.
    assert answer(address, "/_solara/cdn/missing@1.0.0/index.js").status == 404


def test_a_notebook_shows_the_page_and_steps_it(tmp_path):
    write_kernel_spec(tmp_path / "here")
    specs = KernelSpecManager(kernel_dirs=[str(tmp_path)])
    manager = KernelManager(kernel_name="here", kernel_spec_manager=specs, ip="127.0.0.1")
    manager.start_kernel()
    client = manager.blocking_client()
    client.start_channels()

    def first(wanted):
        while not wanted(content := client.get_iopub_msg(timeout=120)["content"]):
            assert "traceback" not in content, content
        return content["data"]

    try:
        client.wait_for_ready(120)
        client.execute(f"from simulator.web import page\npage({SMALL!r})")
        shown = first(lambda content: "text/plain" in content.get("data", {}))
        widget = shown["application/vnd.jupyter.widget-view+json"]["model_id"]
        step = {"method": "custom", "content": {"action": "step", "arguments": []}}
        client.shell_channel.send(client.session.msg("comm_msg", {"comm_id": widget, "data": step}))
        update = first(lambda content: "progress" in content.get("data", {}).get("state", {}))
        assert update["state"]["progress"]["step"] == 1
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
