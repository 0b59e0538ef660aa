"""Keeps other web sites, open in the same browser, away from the page and its data."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", re.IGNORECASE)
# The browser then loads from this server alone. Vue compiles its templates with eval.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'none'"


class Guard:
    def __init__(self, app: ASGIApp, is_private: bool) -> None:
        self._app = app
        self._is_private = is_private

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and not self._allows(Headers(scope=scope)):
            refusal = PlainTextResponse("Open the address that `weakties serve` printed.", 403)
            app = refusal if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send_with_policy)

    def _allows(self, headers: Headers) -> bool:
        host = headers.get("host", "")
        # Any site can point a name of its own at 127.0.0.1, and can open a WebSocket to it.
        if self._is_private and not _LOOPBACK.fullmatch(host):
            return False
        return "origin" not in headers or headers["origin"].partition("://")[2] == host
