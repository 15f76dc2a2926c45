"""The routes, with LibreTranslate's names and shapes. `flags`, `route` and `nmtRuntime` are our additions."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nmt_runtime import settings
from nmt_runtime.formats import registry
from nmt_runtime.languages import get_language
from nmt_runtime.languages.tags import language_name, native_name
from nmt_runtime.models.routes import PIVOT
from nmt_runtime.server.guard import Failures, Guard, Linger
from nmt_runtime.server.parameters import DetectRequest, FileRequest, TextRequest, read_parameters
from nmt_runtime.server.queues import RequestQueue
from nmt_runtime.server.replies import failure_reply, json_reply
from nmt_runtime.server.results import Result, Results
from nmt_runtime.server.service import Choice, Service

TYPING_PAUSE_MS = 250
# Named here, since Windows takes its types from a registry that often has them wrong.
_PAGE = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}
_UNFIT_IN_A_NAME = re.compile(r'[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"*:<>?|]')
_LONGEST_STEM = 60  # characters, of up to four bytes, in a name of at most 255 bytes


def create_app(service: Service) -> Starlette:
    api, origins = _Api(service), service.options.origins
    routes = [
        Route("/translate", api.translate, methods=["POST"]),
        Route("/detect", api.detect, methods=["POST"]),
        Route("/translate_file", api.translate_file, methods=["POST"]),
        Route("/download_file/{token}/{name}", api.download_file),
        Route("/languages", api.languages, methods=["GET", "POST"]),
        Route("/frontend/settings", api.frontend_settings),
        Route("/health", lambda _: json_reply({"status": "ok"})),
        *(Route(path, partial(_page_file, *file)) for path, file in _PAGE.items()),
    ]
    cors = Middleware(
        CORSMiddleware, origins, ["GET", "POST"], ["*"], allow_credentials=True, allow_private_network=True
    )
    middleware = [Middleware(Linger), Middleware(Guard, origins), cors, Middleware(Failures)]
    return Starlette(routes=routes, middleware=middleware, exception_handlers={HTTPException: failure_reply})


def _page_file(name: str, media_type: str, request: Request) -> Response:
    return Response((Path(__file__).parent / "static" / name).read_bytes(), media_type=media_type)


class _Api:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._limits = limits = service.options.limits
        self._short = RequestQueue("short requests", limits.short_requests)
        self._long = RequestQueue("long requests", limits.long_requests)
        self._files = RequestQueue("files", limits.files)
        self._results = Results(limits)

    async def translate(self, request: Request) -> Response:
        async with read_parameters(request, TextRequest, self._limits.text_bytes) as asked:
            queue = self._long if self._service.is_long(asked) else self._short
            with queue.place():
                choice, items = await queue.run(request, partial(self._service.translate_texts, asked))

        def shaped(value: Callable[[Any], Any]) -> Any:
            return value(items[0]) if isinstance(asked.q, str) else [value(item) for item in items]

        reply = {"translatedText": shaped(lambda item: item.content.decode())}
        if choice.detected:
            reply["detectedLanguage"] = shaped(lambda _: choice.detected)
        if asked.alternatives:
            reply["alternatives"] = shaped(lambda item: item.alternatives)
        return json_reply(reply | {"flags": shaped(lambda item: item.flags), "route": _route(choice)})

    async def detect(self, request: Request) -> Response:
        async with read_parameters(request, DetectRequest, self._limits.text_bytes) as asked:
            text = asked.q if isinstance(asked.q, str) else "\n".join(asked.q)
        with self._short.place():
            detected = await self._short.run(request, lambda _: self._service.directory.detect(text.strip()))
        return json_reply([detected])

    async def translate_file(self, request: Request) -> Response:
        with self._files.place():
            self._results.make_room()
            async with read_parameters(request, FileRequest, self._limits.file_bytes) as asked:
                name, data = _file_name(asked.file.filename), await asked.file.read()
            work = partial(self._service.translate_file, asked, str(name), data)
            choice, item = await self._files.run(request, work)
        result = Result(f"{name.stem[:_LONGEST_STEM]}.{choice.target}{name.suffix[:10]}", item.content)
        url = f"{request.base_url}download_file/{self._results.add(result)}/{quote(result.name, safe='')}"
        detected = {"detectedLanguage": choice.detected} if choice.detected else {}
        return json_reply(
            {"translatedFileUrl": url, **detected, "flags": item.flags, "route": _route(choice)}
        )

    async def download_file(self, request: Request) -> Response:
        result = self._results.fetch(request.path_params["token"])
        if result is None:
            minutes = self._limits.result_seconds / 60
            raise HTTPException(404, f"no such file: a translation is removed after {minutes:g} minutes")
        plain = re.sub(r"[^\w.-]", "_", result.name, flags=re.ASCII)
        disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(result.name, safe='')}"
        return Response(result.content, 200, {"Content-Disposition": disposition}, "application/octet-stream")

    def languages(self, request: Request) -> Response:
        listed = self._service.directory.targets().items()
        return json_reply([_named(code) | {"targets": sorted([code, *targets])} for code, targets in listed])

    def frontend_settings(self, request: Request) -> Response:
        targets = self._service.directory.targets()
        written = [code for each in (targets.get(PIVOT, []), *targets.values()) for code in each]
        saved = get_language(settings.load().target or "").for_models
        target = saved if saved in written else next(iter(written), PIVOT)
        return json_reply(
            {
                "apiKeys": False,
                "keyRequired": False,
                "suggestions": False,
                "charLimit": -1,  # the limit is on bytes
                "frontendTimeout": TYPING_PAUSE_MS,
                "filesTranslation": True,
                "supportedFilesFormat": [end for format_ in _formats() for end in format_.extensions],
                "language": {"source": {"code": "auto", "name": "Detect language"}, "target": _named(target)},
                "nmtRuntime": {
                    "nativeNames": {code: native_name(code) for code in targets},
                    "mainExtensions": [format_.extensions[0] for format_ in _formats()],
                    "textBytes": self._limits.text_bytes,
                    "fileBytes": self._limits.file_bytes,
                    "resultSeconds": self._limits.result_seconds,
                },
            }
        )


def _formats() -> list[registry.Format]:
    return [registry.format_for(None, name) for name in registry.FORMAT_NAMES]


def _named(code: str) -> dict[str, Any]:
    return {"code": code, "name": language_name(code)}


def _route(choice: Choice) -> str | None:
    return choice.listing.route.describe() if choice.listing else None


def _file_name(sent: str) -> PurePosixPath:
    """The last part of a path, without what no file system or header should be given."""
    name = _UNFIT_IN_A_NAME.sub("_", re.split(r"[/\\]", sent)[-1]).strip()
    return PurePosixPath(name if name.strip(".") else "file")
