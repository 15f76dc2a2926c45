"""What stands between the network and every handler: who may call, and how every reply ends."""

import asyncio
import re
from collections.abc import Collection
from contextlib import suppress

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nmt_runtime.console import say
from nmt_runtime.errors import InputError
from nmt_runtime.server.options import parse_origin
from nmt_runtime.server.replies import error_reply, failure_reply

# Any port will do, so that a forwarded one works. A name that a stranger's DNS points here will not.
_LOOPBACK_HOST = re.compile(r"(?:localhost|127\.0\.0\.1|\[::1\])(?::[0-9]{1,5})?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_MOST_ORIGINS_NAMED = 20
_LINGER_SECONDS = 5


class Guard:
    """Refuses other hosts and origins, and keeps every reply out of caches and frames."""

    def __init__(self, app: ASGIApp, origins: Collection[str]) -> None:
        self._app = app
        self._origins = origins
        self._named: set[str] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        reason = self._objection(Headers(scope=scope))
        await (error_reply(403, reason) if reason else self._app)(scope, receive, send_with_headers)

    def _objection(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not _LOOPBACK_HOST.fullmatch(host):
            return "the Host header must be 127.0.0.1, localhost or [::1]"
        if origin is None:
            # A browser names no origin when another site embeds an address, as a script or an image.
            embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site")
            followed = headers.get("sec-fetch-mode") == "navigate"
            return "other sites may not embed this server's replies" if embedded and not followed else None
        return None if origin == f"http://{host}" or origin in self._origins else self._refuse(origin)

    def _refuse(self, sent: str) -> str:
        try:
            origin = parse_origin(sent[:300])
        except InputError:
            return "calls from this web origin are refused"
        advice = f"start the server with --allow-origin {origin} if you trust it"
        # An add-on seldom shows the reply, and its origin is hard to find in any other way.
        if origin not in self._named and len(self._named) < _MOST_ORIGINS_NAMED:
            self._named.add(origin)
            say(f"Refused a call from {origin}: {advice}.")
        return f"calls from other web origins are refused: {advice}"


class Failures:
    """Answers any exception itself. Starlette's last resort would pass it on to be logged in full."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            await (await failure_reply(Request(scope), error))(scope, receive, send)


class Linger:
    """Sends a refusal at once, but discards the rest of the body before the connection may close.

    Many clients read nothing until they have sent everything, and would see only a broken connection.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread = scope["method"] == "POST"

        async def noting_receive() -> Message:
            nonlocal unread
            message = await receive()
            unread = unread and message.get("more_body", False)
            return message

        async def lingering_send(message: Message) -> None:
            if unread and message["type"] == "http.response.body" and not message.get("more_body"):
                await send({**message, "more_body": True})
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LINGER_SECONDS):
                        while unread:
                            await noting_receive()
                message = {"type": "http.response.body"}
            await send(message)

        await self._app(scope, noting_receive, lingering_send)
