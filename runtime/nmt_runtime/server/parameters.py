"""A request's parameters, from JSON, a form or the query string, read within a limit and checked."""

import codecs
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import parse_qsl

import msgspec
from msgspec import Meta, Struct
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from nmt_runtime.errors import InputError
from nmt_runtime.formats.limits import MEGABYTE
from nmt_runtime.server.options import MAX_ALTERNATIVES

_MAX_FIELDS = 10_000
_Name = Annotated[str, Meta(max_length=64)]
Parameters = TypeVar("Parameters", bound=Struct)


class DetectRequest(Struct, frozen=True, kw_only=True):
    q: str | list[str]


class Languages(Struct, frozen=True, kw_only=True):
    source: _Name
    target: _Name


class TextRequest(Languages, frozen=True, kw_only=True):
    q: str | list[str]
    format: Literal["text", "html"] = "text"
    alternatives: Annotated[int, Meta(ge=0, le=MAX_ALTERNATIVES)] = 0

    @property
    def texts(self) -> list[str]:
        return [self.q] if isinstance(self.q, str) else self.q


class FileRequest(Languages, frozen=True, kw_only=True):
    file: Any  # an UploadFile
    encoding: _Name | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.file, UploadFile) or not self.file.filename:
            raise InputError("the parameter file must be one named file, in a multipart/form-data body")


_EXPECTED = {
    "q": "a string or a list of strings",
    "source": "a language code, or auto",
    "target": "a language code",
    "format": "text or html",
    "alternatives": f"a whole number from 0 to {MAX_ALTERNATIVES}",
    "encoding": "the name of an encoding",
}


@asynccontextmanager
async def read_parameters(request: Request, kind: type[Parameters], limit: int) -> AsyncIterator[Parameters]:
    """An uploaded file lasts as long as the block."""
    request = _limited(request, limit)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    async with AsyncExitStack() as stack:
        if media_type == "multipart/form-data":
            form = request.form(max_files=1, max_fields=_MAX_FIELDS, max_part_size=limit)
            fields = _gather((await stack.enter_async_context(form)).multi_items())
        else:
            fields = parse_body(media_type, await request.body())
        yield convert(_parse_form(request.scope["query_string"]) | fields, kind)


def parse_body(media_type: str, body: bytes) -> dict[str, Any]:
    body = body.removeprefix(codecs.BOM_UTF8)
    if media_type == "application/json" or media_type.endswith("+json"):
        try:
            return msgspec.json.decode(body, type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"the body is not a JSON object in UTF-8: {error}") from None
    if body.lstrip().startswith(b"{"):
        raise InputError("a JSON body needs the header Content-Type: application/json")
    if body and media_type not in ("application/x-www-form-urlencoded", ""):
        raise InputError("the body must be JSON or a form, and its Content-Type must say which")
    return _parse_form(body)


def convert(fields: dict[str, Any], kind: type[Parameters]) -> Parameters:
    """Parameters that we have no use for, such as `api_key`, are ignored."""
    given = {name: value for name, value in fields.items() if value not in (None, "", [])}
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        if wrong := re.search(r"at `\$\.(\w+)[^`]*`$", str(error)):
            raise InputError(f"the parameter {wrong[1]} must be {_EXPECTED[wrong[1]]}") from None
        names = (field.name for field in msgspec.structs.fields(kind) if field.required)
        missing = " and ".join(name for name in names if name not in given)
        raise InputError(f"the request lacks {missing}") from None


def _parse_form(encoded: bytes) -> dict[str, Any]:
    """Starlette's own parser reads unescaped bytes as Latin-1, which garbles `curl -d q=Grüße`."""
    try:
        return _gather(parse_qsl(encoded.decode(), True, errors="strict", max_num_fields=_MAX_FIELDS))
    except UnicodeDecodeError:
        raise InputError("the parameters are not in UTF-8") from None
    except ValueError:
        raise InputError(f"a form may have at most {_MAX_FIELDS:,} fields") from None


def _gather(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A field that is repeated is a list."""
    values: dict[str, list[Any]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {name: found if len(found) > 1 else found[0] for name, found in values.items()}


def _limited(request: Request, limit: int) -> Request:
    """Starlette's own limit answers in plain text, which no LibreTranslate client could read."""
    received = 0

    def check(size: int) -> None:
        if size > limit:
            raise HTTPException(413, f"the request is over the limit of {limit / MEGABYTE:g} MB")

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    check(int(request.headers.get("content-length", 0)))
    return Request(request.scope, receive)
