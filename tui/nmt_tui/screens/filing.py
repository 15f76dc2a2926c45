"""The questions that saving, exporting and opening ask. Call these from a worker."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from textual.app import App

from nmt_runtime.errors import NmtError
from nmt_tui.conversation import markdown, storage
from nmt_tui.conversation.interpreter import explain
from nmt_tui.conversation.phrases import both
from nmt_tui.conversation.session import Session
from nmt_tui.conversation.turns import Pair
from nmt_tui.screens.sheets import Menu, Prompt, heading, labels, question
from nmt_tui.widgets.prose import Paragraph, Prose


class Filing:
    """Knows which file is the conversation's own: the only one that is replaced without a question."""

    def __init__(self, app: App[Any], session: Session, path: Path | None = None) -> None:
        self._app, self.session = app, session
        self._stamp = storage.stamp(path) if path else None

    async def save(self) -> Path | None:
        session, own = self.session, self._stamp and self._stamp[0]
        name = (own.stem if own.parent == storage.folder().resolve() else str(own)) if own else self._name()
        path = await self._write(
            "save",
            name,
            storage.SUFFIX,
            storage.folder(),
            lambda: storage.encode(session.pair, session.turns),
        )
        if path:
            self._stamp, session.unsaved = storage.stamp(path), False
        return path

    async def export(self) -> Path | None:
        session = self.session
        return await self._write(
            "export",
            self._name(),
            ".md",
            Path.cwd(),
            lambda: markdown.render(session.pair, session.turns).encode(),
        )

    async def may_leave(self) -> bool:
        """Whether nothing would be lost, or the user does not mind."""
        if not self.session.unsaved:
            return True
        pair = self.session.pair
        answer = await self._app.push_screen_wait(
            question(pair, heading(pair, "unsaved"), "cancel", "save", "discard")
        )
        return answer == "discard" or (answer == "save" and await self.save() is not None)

    def _name(self) -> str:
        return f"{datetime.now():%Y-%m-%d-%H%M}-{'-'.join(self.session.pair)}"

    async def _write(
        self, key: str, name: str, suffix: str, base: Path, content: Callable[[], bytes]
    ) -> Path | None:
        pair = self.session.pair
        trouble: list[str] = []
        while True:
            title = heading(pair, key, f"{both(pair, 'file_name')} ({base})", *trouble)
            if (typed := await self._app.push_screen_wait(Prompt(pair, title, name))) is None:
                return None
            name, trouble = typed, []
            try:
                path = storage.locate(typed, suffix, base)
                if await self._may_write(path):
                    storage.write_private(path, content())
                    return path
            except (NmtError, OSError) as error:
                trouble = [f"✗ {explain(error)}"]

    async def _may_write(self, path: Path) -> bool:
        if not path.exists() or storage.stamp(path) == self._stamp:
            return True
        pair = self.session.pair
        asking = question(pair, heading(pair, "exists", str(path)), "rename", "replace")
        return await self._app.push_screen_wait(asking) == "replace"


async def choose_saved(app: App[Any], pair: Pair) -> Path | None:
    options: list[tuple[Path | str, Prose]] = [
        (path, Prose(Paragraph(path.stem))) for path in storage.saved_files()
    ]
    options.append(("other_file", labels(pair, "other_file")[0]))
    chosen = await app.push_screen_wait(Menu(pair, heading(pair, "open", str(storage.folder())), options))
    if not isinstance(chosen, str):
        return chosen
    typed = await app.push_screen_wait(Prompt(pair, heading(pair, "file_name")))
    return storage.find(typed) if typed else None
