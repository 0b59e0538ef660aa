"""Running the page in Solara's server, with nothing sent to or taken from anywhere else."""

import errno
import ipaddress
import os
import socket
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recommenders import InputError

if TYPE_CHECKING:
    from simulator.web.world import World


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"port {port} is taken. Choose another with --port, or any free one with --port 0."
            ) from None
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}.") from None


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_private(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def serve(world: "World", listener: socket.socket) -> None:
    """Until Ctrl-C."""
    _configure_solara()
    import uvicorn
    from solara.server import settings
    from solara.server.cdn_helper import cdn_url_path
    from solara.server.starlette import app as solara_app
    from starlette.routing import Mount
    from starlette.staticfiles import StaticFiles

    from simulator.web import app
    from simulator.web.guard import Guard

    app.served.append(world)
    # Solara's own route downloads any script that solara-assets did not install.
    installed: Any = StaticFiles(directory=settings.assets.proxy_cache_dir)
    solara_app.routes.insert(0, Mount(f"/{cdn_url_path}", installed))
    config = uvicorn.Config(
        Guard(solara_app, is_private(listener)),
        log_level="warning",
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
    )
    uvicorn.Server(config).run([listener])


def _configure_solara() -> None:
    """Not through its environment variables: a user's own module may have imported it already."""
    from solara.server import settings
    from solara.settings import assets

    os.environ["SOLARA_APP"] = "simulator.web.app"
    settings.telemetry.mixpanel_enable = False
    # In any other mode its first page loads a frame from Solara's site.
    settings.main.mode = "production"
    assets.proxy = True
    settings.assets.fontawesome_enabled = False
    settings.assets.extra_locations = [str(Path(__file__).with_name("assets"))]
    settings.kernel.cull_timeout = "1h"
    settings.server.http_gzip = False
    settings.theme.loader = "plain"
    settings.theme.show_banner = False
    settings.theme.title = "weakties"
    # They are about embedding the page in another site.
    warnings.filterwarnings("ignore", "Cookies with samesite")
