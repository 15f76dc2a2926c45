"""Where people type: Textual's text area, taught about character clusters and input methods."""

import regex
from textual import events
from textual.document import _wrapped_document
from textual.message import Message
from textual.widgets import TextArea
from textual.widgets.text_area import Location

from nmt_tui.commands import KEYS, qualified
from nmt_tui.conversation.turns import MAX_MESSAGE_CHARACTERS
from nmt_tui.conversation.typography import CLUSTER, clean, line_breaks

_COMMANDS = {key: action for action, keys in KEYS.items() for key in keys.split(",")}
# Python calls these unprintable, but Hindi is typed with the joiners and French with the spaces.
_INVISIBLE_TEXT = regex.compile(r"[\p{Zs}\u200c\u200d]")
_DEVANAGARI = regex.compile(r"\p{Devanagari}")


def _wrap_offsets(text: str, width: int, *_: object, **__: object) -> list[int]:
    return line_breaks(text, width)


# TextArea has no hook for wrapping, and its own splits conjuncts and lets vowel signs run off the screen.
_wrapped_document.compute_wrap_offsets = _wrap_offsets  # type: ignore[attr-defined]


class Editor(TextArea):
    class Refused(Message):
        """A paste was too long."""

    def __init__(self, text: str = "", *, commands: bool = False) -> None:
        """With `commands`, the chat's keys come before the text area's own."""
        super().__init__(text, highlight_cursor_line=False)
        self.cursor_blink = False
        self._commands = _COMMANDS if commands else {}

    def put(self, text: str) -> None:
        """Replace everything, the undo history too."""
        self.load_text(clean(text))
        self.move_cursor(self.document.end)

    async def on_key(self, event: events.Key) -> None:
        """Act on every key here and now. A binding would run later, after the letters that follow it."""
        if event.is_printable:
            return
        event.stop()
        event.prevent_default()
        if event.key == "ctrl+j":
            self._type("\n")
        elif event.character and _INVISIBLE_TEXT.match(event.character):
            self._type(event.character)
        elif action := self._screen_action(event.key):
            await self.run_action(qualified(action))
        elif active := self.screen.active_bindings.get(event.key):
            await self.app.run_action(active.binding.action, active.node)

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        if len(self.text) - len(self.selected_text) + len(event.text) > MAX_MESSAGE_CHARACTERS:
            self.post_message(self.Refused())
        else:
            self._type(clean(event.text))

    def get_cursor_left_location(self) -> Location:
        row, column = self.cursor_location
        starts = [each.start() for each in CLUSTER.finditer(self.document[row], 0, column)]
        return (row, starts[-1]) if starts else super().get_cursor_left_location()

    def get_cursor_right_location(self) -> Location:
        row, column = self.cursor_location
        cluster = CLUSTER.match(self.document[row], column)
        return (row, cluster.end()) if cluster else super().get_cursor_right_location()

    def action_delete_left(self) -> None:
        """A whole cluster, except in Devanagari, whose typists and input methods take back one sign."""
        row, column = self.cursor_location
        if self.selection.is_empty and column and _DEVANAGARI.match(self.document[row], column - 1):
            self.delete((row, column - 1), (row, column), maintain_selection_offset=False)
        else:
            super().action_delete_left()

    def _type(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def _screen_action(self, key: str) -> str | None:
        if key == "enter":
            return "send"
        if not self._commands or (self.selected_text and key in ("ctrl+c", "ctrl+x")):
            return None
        arrows = {} if self.text else {"up": "select(-1)", "down": "select(1)"}
        return (self._commands | arrows | {"pageup": "page(-1)", "pagedown": "page(1)"}).get(key)
