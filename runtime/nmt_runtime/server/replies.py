"""JSON replies, and the reply for each kind of failure."""

import traceback
from collections.abc import Mapping
from typing import Any

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from nmt_runtime.console import describe, printable, say
from nmt_runtime.errors import InputError, NmtError
from nmt_runtime.models.routes import NoRouteError
from nmt_runtime.server.pool import AbandonedError


def json_reply(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(content), status, headers, "application/json; charset=utf-8")


def error_reply(status: int, reason: str, headers: Mapping[str, str] | None = None) -> Response:
    return json_reply({"error": printable(reason)}, status, headers)


async def failure_reply(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_reply(error.status_code, error.detail, error.headers)
    if isinstance(error, InputError | NoRouteError):
        return error_reply(400, str(error))
    if isinstance(error, AbandonedError | ClientDisconnect):  # only the first has anyone left to tell
        return error_reply(503, "the server is stopping")
    if isinstance(error, NmtError | OSError):
        say(f"error: {describe(error)}")
        return error_reply(500, describe(error))
    # An exception's message may quote the user's text, so only its type and place are shown.
    say(f"error: unexpected {type(error).__name__}")
    for frame in traceback.extract_tb(error.__traceback__):
        say(f"  {frame.filename}:{frame.lineno} in {frame.name}")
    return error_reply(500, f"unexpected {type(error).__name__}: the server's terminal shows where")
