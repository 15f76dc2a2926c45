"""The application: which conversation is open, with which models, and what is remembered."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

from msgspec.structs import replace
from textual import work
from textual.app import App
from textual.binding import BindingType

from nmt_runtime import settings
from nmt_runtime.errors import NmtError
from nmt_runtime.languages import ENGLISH
from nmt_tui.commands import key_label
from nmt_tui.conversation import storage
from nmt_tui.conversation.interpreter import explain
from nmt_tui.conversation.library import Coverage, Library
from nmt_tui.conversation.phrases import both, say
from nmt_tui.conversation.session import Session
from nmt_tui.conversation.turns import Turn
from nmt_tui.screens import picker
from nmt_tui.screens.chat import ChatScreen
from nmt_tui.screens.filing import Filing, choose_saved
from nmt_tui.screens.install import Install
from nmt_tui.screens.sheets import heading, question
from nmt_tui.themes import DARK, LIGHT


class ChatApp(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "nmt-runtime chat"
    # Without Textual's priority, under which it would overtake a message that was sent just before.
    BINDINGS: ClassVar[list[BindingType]] = [("ctrl+q", "quit")]
    ENABLE_COMMAND_PALETTE = False  # it would offer to write a screenshot of the conversation to disk

    def __init__(
        self,
        library: Library,
        coverage: Coverage | None = None,
        turns: Sequence[Turn] = (),
        path: Path | None = None,
    ) -> None:
        """Without `coverage`, it asks for the languages. `path` is the file that `turns` came from."""
        super().__init__()
        self._library, self._opening = library, (coverage, turns, path)
        self._settings = settings.load().chat
        self._open: tuple[ChatScreen, Filing] | None = None
        for theme in (DARK, LIGHT):
            self.register_theme(theme)
        self.theme = self._settings.theme

    @property
    def chat(self) -> ChatScreen:
        assert self._open, "no command runs before a conversation is open"
        return self._open[0]

    @property
    def _filing(self) -> Filing:
        assert self._open, "no command runs before a conversation is open"
        return self._open[1]

    async def on_mount(self) -> None:
        coverage, turns, path = self._opening
        if coverage and (coverage.routes or turns):
            await self._begin(coverage, turns, path)
            self._offer_once(coverage)
        else:
            self._start_with_questions(coverage)

    def on_unmount(self) -> None:
        if self._open:
            self.chat.session.close()

    def remember(self, **changes: Any) -> None:
        """Settings hold choices only, never anything that was said."""
        if replace(self._settings, **changes) == self._settings:
            return
        self._settings = replace(self._settings, **changes)
        try:
            saved = settings.load()  # another chat may have changed the rest
            settings.save(replace(saved, chat=replace(saved.chat, **changes)))
        except (NmtError, OSError) as error:
            self.chat.complain(f"The settings were not saved: {explain(error)}")

    def action_theme(self) -> None:
        self.theme = LIGHT.name if self.theme == DARK.name else DARK.name
        self.remember(theme=self.theme)

    def action_save(self) -> None:
        self._ask(lambda: self._write(self._filing.save))

    def action_export(self) -> None:
        self._ask(lambda: self._write(self._filing.export))

    def action_open(self) -> None:
        self._ask(self._open_saved)

    def action_new(self) -> None:
        self._ask(self._start_afresh)

    def action_languages(self) -> None:
        self._ask(self._change_languages)

    def action_download(self) -> None:
        self._ask(self._download)

    async def action_quit(self) -> None:
        if not self._open or not self.chat.session.unsaved:
            self.exit()
        elif not any(worker.group == "quit" for worker in self.workers):
            self.run_worker(self._quit_if_allowed(), group="quit")

    @work
    async def _ask(self, questions: Callable[[], Awaitable[None]]) -> None:
        """Run a command that waits for answers. If it fails, the conversation goes on."""
        try:
            await questions()
        except (NmtError, OSError) as error:
            self.chat.complain(explain(error))

    async def _begin(self, coverage: Coverage, turns: Sequence[Turn] = (), path: Path | None = None) -> None:
        session = Session(self._library.open(coverage), turns, self._settings.politeness)
        if self._open:
            self.chat.session.close()
            self._open = self.chat, Filing(self, session, path)
            self.chat.desk.clear()
            self.chat.show(session)
        else:
            self._open = ChatScreen(session, self.remember), Filing(self, session, path)
            await self.push_screen(self.chat)
        self.call_after_refresh(self.remember, languages=coverage.pair)

    def _use(self, coverage: Coverage) -> None:
        """Go on with the same conversation, and the best models that there are now."""
        session = self.chat.session
        if coverage.routes != session.routes:
            session.use(self._library.open(coverage))
            self.chat.show(session)
            self.chat.tell((both(session.pair, "installed"), "$success"))

    def _offer_once(self, coverage: Coverage) -> None:
        if coverage.download_mb and _name(coverage) not in self._settings.offered:
            reader = coverage.pair[0]
            self.chat.tell(
                f"{say(reader, 'offer', size=coverage.download_mb)} → {key_label('download', reader)}"
            )
            self.call_after_refresh(self._offered, coverage)

    @work
    async def _start_with_questions(self, wanted: Coverage | None) -> None:
        coverage = await (self._settle_models(wanted) if wanted else self._pick(ENGLISH))
        if coverage:
            await self._begin(coverage)
            self._offered(coverage)
        else:
            self.exit()

    async def _pick(self, reader: str) -> Coverage | None:
        while first := await self.push_screen_wait(picker.first_language(self._library.survey(), reader)):
            while chosen := await self.push_screen_wait(
                picker.second_language(self._library.survey(), first)
            ):
                if coverage := await self._settle_models(chosen):
                    return coverage
        return None

    async def _settle_models(self, coverage: Coverage) -> Coverage | None:
        """Offer what can be downloaded. None where the user backs out, or there is still no model."""
        pair, size = coverage.pair, coverage.download_mb
        if size:
            title = heading(pair, "offer" if coverage.routes else "not_yet", size=size)
            decline = "use_installed" if coverage.routes else "cancel"
            answer = await self.push_screen_wait(question(pair, title, decline, "fetch", size=size))
            if answer is None:
                return None
            if answer == "fetch":
                await self.push_screen_wait(Install(self._library, pair))
                coverage = self._library.for_reading(pair)
        return coverage if coverage.routes else None

    def _offered(self, coverage: Coverage) -> None:
        if coverage.download_mb and _name(coverage) not in self._settings.offered:
            self.remember(offered=(*self._settings.offered, _name(coverage)))

    async def _download(self) -> None:
        coverage = self._library.coverage(self.chat.session.pair)
        self.chat.tell(*[] if coverage.download_mb else [both(coverage.pair, "nothing_better")])
        if settled := await self._settle_models(coverage):
            self._use(settled)

    async def _change_languages(self) -> None:
        pair = self.chat.session.pair
        if coverage := await self._pick(pair[0]):
            self._offered(coverage)
            if coverage.pair == pair:
                self._use(coverage)
            elif await self._filing.may_leave():
                await self._begin(coverage)

    async def _start_afresh(self) -> None:
        if await self._filing.may_leave():
            await self._begin(self._library.for_reading(self.chat.session.pair))

    async def _open_saved(self) -> None:
        if path := await choose_saved(self, self.chat.session.pair):
            storage.read(path)  # a file that cannot be opened should cost no question
            if await self._filing.may_leave():
                saved = storage.read(path)  # the answer may have been to save to this very file
                await self._begin(self._library.for_reading(saved.languages), saved.turns, path)

    async def _write(self, write: Callable[[], Awaitable[Path | None]]) -> None:
        if path := await write():
            self.chat.tell((f"{both(self.chat.session.pair, 'saved')}: {path}", "$success"))

    async def _quit_if_allowed(self) -> None:
        if await self._filing.may_leave():
            self.exit()


def _name(coverage: Coverage) -> str:
    return "-".join(sorted(coverage.pair))
