"""The conversation itself, and the commands that act on its turns."""

import asyncio
from collections.abc import Callable
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Static

from nmt_runtime.languages.tags import native_name
from nmt_tui.commands import qualified
from nmt_tui.conversation.customs import customs, languages_with
from nmt_tui.conversation.phrases import both
from nmt_tui.conversation.session import Session
from nmt_tui.conversation.turns import MAX_MESSAGE_CHARACTERS, Register
from nmt_tui.screens.help import Help
from nmt_tui.screens.wordings import Wordings
from nmt_tui.widgets import cards
from nmt_tui.widgets.desk import Desk
from nmt_tui.widgets.hints import Hints
from nmt_tui.widgets.prose import Paragraph, Part, Prose
from nmt_tui.widgets.transcript import Transcript

_NEXT_POLITENESS: dict[Register | None, Register | None] = {
    "formal": "informal",
    "informal": None,
    None: "formal",
}


class ChatScreen(Screen[None]):
    """Its keys come through the editor, which always has the focus."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "cancel")]

    def __init__(self, session: Session, remember: Callable[..., None]) -> None:
        """`remember` saves the settings that it is given by name."""
        super().__init__()
        self.session, self._remember = session, remember
        self.transcript, self.desk = Transcript(session), Desk(session)
        self._header, self._notice = Static(Prose(), id="header"), Static(Prose(), id="notice")
        self._hints = Hints(session.pair, ["help"])
        self._notice.display = False

    def compose(self) -> ComposeResult:
        yield from (self._header, self.transcript, self._notice, self.desk, self._hints)

    def on_mount(self) -> None:
        self.set_focus(self.desk.editor)
        self.show(self.session)

    def show(self, session: Session) -> None:
        self.session = self.desk.session = session
        session.on_change, session.on_failure, session.on_trouble = self._changed, self._failed, self.complain
        self.transcript.show(session)
        useful = ["romanise"] * self._has("romanised") + ["edit"] + ["politeness"] * self._has("forms")
        self._hints.show(session.pair, ["flip", "wordings", *useful, "save", "quit", "help"])
        self._update_header()
        self.tell()
        self.desk.redraft()
        self.call_after_refresh(session.start)  # loading would slow the first paint

    def tell(self, *lines: Part) -> None:
        """Show these above the editor, until the next message is sent."""
        if lines or self._notice.display:
            self._notice.update(Prose(*map(Paragraph, lines)))
            self._notice.display = bool(lines)

    def complain(self, message: str) -> None:
        self.tell((message, "$error"))

    def on_editor_refused(self) -> None:
        self.complain(both(self.session.pair, "too_long", limit=MAX_MESSAGE_CHARACTERS))

    def on_transcript_opened(self) -> None:
        self.action_wordings()

    def action_send(self) -> None:
        if len(self.desk.message) > MAX_MESSAGE_CHARACTERS:
            self.on_editor_refused()
        elif self.desk.message:
            self.desk.send()
            self.transcript.follow()
            self.tell()
        elif self.transcript.selected is not None:
            self.action_wordings()

    def action_cancel(self) -> None:
        if self.desk.editing is not None:
            self.desk.reset()
        self.transcript.follow()
        self.tell()

    def action_select(self, step: int) -> None:
        self.transcript.select(step)

    def action_page(self, step: int) -> None:
        self.transcript.scroll_rows(step * max(self.transcript.size.height - 2, 1))

    def action_flip(self) -> None:
        if self.desk.message:
            self.desk.flip()
        elif self.session.turns:
            self.session.flip(self._current())

    def action_edit(self) -> None:
        if self.session.turns:
            self.transcript.follow()
            self.desk.edit(len(self.session.turns) - 1)

    def action_romanise(self) -> None:
        if self._applies("romanised"):
            self.transcript.romanised = not self.transcript.romanised
            self.transcript.refresh()

    def action_politeness(self) -> None:
        if self._applies("forms"):
            pair, politeness = self.session.pair, _NEXT_POLITENESS[self.session.politeness]
            self.session.politeness = politeness
            self.tell(f"{both(pair, 'from_now')}: {both(pair, politeness or 'any')}")
            self._remember(politeness=politeness)
            self._update_header()
            self.desk.redraft()

    def action_wordings(self) -> None:
        if self._translated():
            index, turn = self._current(), self.session.turns[self._current()]
            sheet = Wordings(self.session, turn, romanised=self.transcript.romanised)
            self.app.push_screen(
                sheet, lambda wording: self.session.choose(index, wording) if wording else None
            )

    @work
    async def action_copy(self) -> None:
        if text := self._translated():
            self.app.copy_to_clipboard(text)  # through the terminal, which also works over SSH
            sure = await asyncio.to_thread(_copy_on_this_machine, text)
            self.tell((both(self.session.pair, "copied" if sure else "copied_maybe"), "$success"))

    def action_help(self, language: str | None = None) -> None:
        def run(action: str | None) -> None:
            if action:
                self.call_later(self.run_action, qualified(action))  # once the help has closed

        self.app.push_screen(Help(self.session.pair, language or self.session.pair[0]), run)

    def _current(self) -> int:
        selected = self.transcript.selected
        return len(self.session.turns) - 1 if selected is None else selected

    def _translated(self) -> str | None:
        """The current turn's translation. Says so where there is none."""
        if self.session.turns and (wording := self.session.turns[self._current()].wording):
            return wording.text
        self.tell(both(self.session.pair, "no_turn"))
        return None

    def _has(self, custom: str) -> bool:
        return any(getattr(customs(language), custom) for language in self.session.pair)

    def _applies(self, custom: str) -> bool:
        if not self._has(custom):
            names = ", ".join(map(native_name, sorted(languages_with(custom))))
            self.tell(f"{both(self.session.pair, 'only_in')}: {names}")
        return self._has(custom)

    def _changed(self) -> None:
        self.transcript.refresh()
        self.desk.update()

    def _failed(self, index: int) -> None:
        """Give the text back to be changed, unless someone has gone on. The turn keeps it either way."""
        if index == len(self.session.turns) - 1 and not self.desk.editor.text:
            self.desk.edit(index)

    def _update_header(self) -> None:
        pair = self.session.pair
        title = [cards.name(pair, pair[0]), (" ⇄ ", "$quiet"), cards.name(pair, pair[1])]
        if self.session.politeness and self._has("forms"):
            title += [cards.DOT, (both(pair, self.session.politeness), "$quiet")]
        models = cards.models(pair, self.session.routes)
        self._header.update(Prose(Paragraph(*title), Paragraph((models, "$quiet"))))


def _copy_on_this_machine(text: str) -> bool:
    """Many terminals ignore a request to copy."""
    import pyperclip

    try:
        pyperclip.copy(text)
    except (pyperclip.PyperclipException, OSError):
        return False
    return True
