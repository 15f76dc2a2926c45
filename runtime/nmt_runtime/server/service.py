"""Translates what one request holds. It knows nothing of HTTP, and each call blocks its thread."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from nmt_runtime.engine.sessions import choose_device
from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import Document, ReadOptions, first_prose, prose_of
from nmt_runtime.formats.html import page
from nmt_runtime.formats.plain.document import PlainDocument
from nmt_runtime.formats.registry import format_for
from nmt_runtime.languages.foreign import check_language
from nmt_runtime.languages.tags import parse_tag, parse_target, same_language
from nmt_runtime.models.routes import describe_languages
from nmt_runtime.passage import Flag
from nmt_runtime.server.directory import Detected, Directory, Listing
from nmt_runtime.server.options import ServerOptions
from nmt_runtime.server.parameters import FileRequest, Languages, TextRequest
from nmt_runtime.server.pool import AbandonedError, TranslatorPool
from nmt_runtime.translator import OnProgress, Translator

_language, _target = map(lru_cache(maxsize=256), (parse_tag, parse_target))

_Reader = Callable[[ReadOptions], Sequence[Document]]


@dataclass(frozen=True, slots=True)
class Item:
    """One text or file, translated."""

    content: bytes
    flags: Sequence[Flag] = ()
    alternatives: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Choice:
    """The languages that a request turned out to have."""

    source: str
    target: str
    detected: Detected | None
    listing: Listing | None  # None: the text is in the target language, or holds no words to detect

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(source=self.source, target=self.target)


class Service:
    def __init__(self, options: ServerOptions) -> None:
        self.options = options
        self.directory = Directory(options.models)
        choose_device(options.engine)  # so that a missing device stops the start, and not each request
        load = partial(Translator, engine=options.engine, search=options.search)
        self._pool = TranslatorPool(load, options.limits.models)
        self.stopping = threading.Event()

    def is_long(self, request: TextRequest) -> bool:
        return sum(map(len, request.texts)) > self.options.limits.short_characters

    def translate_texts(self, request: TextRequest, abandoned: threading.Event) -> tuple[Choice, list[Item]]:
        read = partial(_read_texts, request)
        choice = self._choose(request, read)
        if choice.listing is None:
            return choice, [Item(text.encode()) for text in request.texts]
        with self._pool.lease(choice.listing, abandoned, long=self.is_long(request)) as translator:
            if request.alternatives and request.format == "text":
                return choice, _with_alternatives(translator, request, self._watch(abandoned))
            return choice, _translate_documents(translator, read(choice.read_options), self._watch(abandoned))

    def translate_file(
        self, request: FileRequest, name: str, data: bytes, abandoned: threading.Event
    ) -> tuple[Choice, Item]:
        read = partial(_read_file, name, data, request.encoding)
        choice = self._choose(request, read)
        documents = read(choice.read_options)
        if choice.listing is None:
            if documents[0].passages and choice.source == choice.target:
                raise InputError(f"{describe_languages(choice.source, choice.target)} needs no translation")
            return choice, Item(data)
        if not choice.detected:
            check_language(prose_of(documents[0]), choice.source)
        if choice.listing.route.phrasebook and not self.options.models:
            warning, better, anyway = choice.listing.route.phrasebook_advice()
            raise InputError(f"{warning}: {better}, and `nmt-runtime serve {anyway}` uses it anyway")
        with self._pool.lease(choice.listing, abandoned, long=True) as translator:
            return choice, _translate_documents(translator, documents, self._watch(abandoned))[0]

    def _choose(self, request: Languages, read: _Reader) -> Choice:
        target, detected = _target(request.target), None
        if request.source.lower() == "auto":
            detected = self.directory.detect(first_prose(read(ReadOptions(source=None, target=None))), target)
        source = detected.language if detected else _language(request.source)
        needless = same_language(source, target) or (detected is not None and not detected.confidence)
        return Choice(source, target, detected, None if needless else self.directory.find(source, target))

    def _watch(self, abandoned: threading.Event) -> OnProgress:
        def stop_if_unwanted(_done: int) -> None:
            if abandoned.is_set() or self.stopping.is_set():
                raise AbandonedError

        return stop_if_unwanted


def _read_texts(request: TextRequest, options: ReadOptions) -> list[Document]:
    if request.format == "html":
        # The text has been decoded already, whatever charset it may declare.
        return [page.read(text.encode(), replace(options, encoding="utf-8")) for text in request.texts]
    return [PlainDocument(text) for text in request.texts]


def _read_file(name: str, data: bytes, encoding: str | None, options: ReadOptions) -> list[Document]:
    try:
        return [format_for(name).read(data, replace(options, encoding=encoding))]
    except InputError as error:
        # The formats advise in terms of the command line.
        advice = re.sub(r"pass --format (\w+)", r"give the file the extension .\1", str(error))
        raise InputError(advice.replace("--encoding", "the parameter encoding")) from error


def _translate_documents(
    translator: Translator, documents: Sequence[Document], watch: OnProgress
) -> list[Item]:
    results = translator.translate_documents(documents, on_progress=watch)
    return [
        Item(result.content, result.flags + (translator.caveats if document.passages else ()))
        for document, result in zip(documents, results, strict=True)
    ]


def _with_alternatives(translator: Translator, request: TextRequest, watch: OnProgress) -> list[Item]:
    texts, cache = request.texts, dict[str, str]()
    translate = partial(
        translator.translate_detailed, alternatives=request.alternatives, on_progress=watch, cache=cache
    )
    if len(texts) > 1:
        translate("\n\n".join(texts))  # in full batches; each text then finds its sentences in the cache
    return [
        Item(result.text.encode(), result.flags, [each.text for each in result.alternatives])
        for result in map(translate, texts)
    ]
