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

# Solara reads these when it is first imported.
_SOLARA = {
    "SOLARA_APP": "simulator.web.app",
    "SOLARA_MODE": "production",
    "SOLARA_TELEMETRY_MIXPANEL_ENABLE": "false",
    "SOLARA_TELEMETRY_SERVER_USER_ID": "none",
    "SOLARA_ASSETS_PROXY": "true",
    "SOLARA_ASSETS_FONTAWESOME_ENABLED": "false",
    "SOLARA_KERNEL_CULL_TIMEOUT": "1h",
    "SOLARA_SERVER_HTTP_GZIP": "false",
    "SOLARA_THEME_LOADER": "plain",
    "SOLARA_THEME_SHOW_BANNER": "false",
    "SOLARA_THEME_TITLE": "weakties",
}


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
    os.environ.update(_SOLARA)
    # They are about embedding the page in another site.
    warnings.filterwarnings("ignore", "Cookies with samesite")
    import uvicorn
    from solara.server import settings
    from solara.server.cdn_helper import cdn_url_path
    from solara.server.starlette import app as solara_app
    from starlette.routing import Mount
    from starlette.staticfiles import StaticFiles

    from simulator.web import app
    from simulator.web.guard import Guard

    app.served.append(world)
    settings.assets.extra_locations = [str(Path(__file__).with_name("assets"))]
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
