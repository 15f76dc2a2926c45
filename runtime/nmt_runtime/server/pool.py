"""Keeps a few models loaded, and unloads the one that was used longest ago to make room."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from nmt_runtime.models.routes import Route
from nmt_runtime.server.directory import Listing, ModelFiles
from nmt_runtime.server.options import FEWEST_MODELS
from nmt_runtime.translator import Translator


class AbandonedError(Exception):
    """The client has gone, or the server is stopping."""


@dataclass(slots=True)
class _Entry:
    models: tuple[ModelFiles, ...]
    users: Counter[bool] = field(default_factory=Counter)  # by whether their work is long
    loading: threading.Lock = field(default_factory=threading.Lock)
    translator: Translator | None = None


class TranslatorPool:
    """The library shares a model among its Translators, and frees it with the last of them."""

    def __init__(self, load: Callable[[Route], Translator], limit: int) -> None:
        self._load = load
        self._limit = limit
        self._long_limit = max(limit - 1, FEWEST_MODELS)  # long work leaves a place for a short request
        self._entries: dict[object, _Entry] = {}  # the one used longest ago first
        self._changed = threading.Condition()

    @contextmanager
    def lease(self, listing: Listing, abandoned: threading.Event, *, long: bool) -> Iterator[Translator]:
        """Waits while the models in use leave no room for the route's."""
        route = listing.route
        key = (route.source, route.target, listing.models)
        with self._changed:
            while not self._has_room(listing.models, long):
                self._changed.wait(timeout=1)
                if abandoned.is_set():
                    raise AbandonedError
            entry = self._entries[key] = self._entries.pop(key, _Entry(listing.models))
            entry.users[long] += 1
            self._unload_surplus()
        try:
            with entry.loading:
                entry.translator = entry.translator or self._load(route)
            yield entry.translator
        finally:
            with self._changed:
                entry.users[long] -= 1
                if entry.translator is None and not entry.users.total():
                    del self._entries[key]
                self._changed.notify_all()

    def _has_room(self, wanted: tuple[ModelFiles, ...], long: bool) -> bool:
        in_long_use = _models(entry for entry in self._entries.values() if entry.users[True])
        return len(self._in_use().union(wanted)) <= self._limit and (
            not long or len(in_long_use.union(wanted)) <= self._long_limit
        )

    def _in_use(self) -> set[ModelFiles]:
        return _models(entry for entry in self._entries.values() if entry.users.total())

    def _unload_surplus(self) -> None:
        in_use = self._in_use()
        for key in [key for key, entry in self._entries.items() if not in_use.issuperset(entry.models)]:
            if len(_models(self._entries.values())) <= self._limit:
                return
            del self._entries[key]


def _models(entries: Iterable[_Entry]) -> set[ModelFiles]:
    return {model for entry in entries for model in entry.models}
